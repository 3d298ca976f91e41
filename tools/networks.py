"""Training a network with PyTorch, and saving it where face/onnx_network.py finds it."""

from collections.abc import Callable

import torch
from torch import nn
from tqdm import trange

from rgbd_app.paths import resource


def minimize(
    loss: Callable[[], torch.Tensor],
    model: nn.Module,
    *,
    steps: int,
    rate: float,
    decay: float = 0.05,
    max_gradient: float = torch.inf,
) -> None:
    """AdamW over one cycle of the learning rate. `loss` draws a new batch at each call."""
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.1)
    for _ in (bar := trange(steps, desc="training", mininterval=10)):
        optimizer.zero_grad()
        value = loss()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_gradient)
        optimizer.step()
        schedule.step()
        bar.set_postfix(loss=f"{value.item():.3f}", refresh=False)


def export(model: nn.Module, sample_shape: tuple[int, ...], name: str) -> None:
    model = model.eval().to(memory_format=torch.contiguous_format)
    path = resource(f"models/{name}.onnx")
    torch.onnx.export(model, (torch.zeros(1, *sample_shape),), path, dynamo=False, opset_version=13)
