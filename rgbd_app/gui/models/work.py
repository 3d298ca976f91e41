"""What the Models workspace runs in a process of its own."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation import runs
from rgbd_app.evaluation.overlap import GALLERY_SET
from rgbd_app.evaluation.protocols import evaluate
from rgbd_app.evaluation.roles import Roles
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.work.process import TaskProxy
from rgbd_app.model.file import save_model
from rgbd_app.model.training import summary, train, train_on
from rgbd_app.model.training_settings import TrainingSettings
from rgbd_app.outputs import MODEL


@dataclass(frozen=True)
class EvaluationRequest:
    data: Path
    models: tuple[Path, ...]
    roles: Roles = field(default_factory=Roles)
    force: bool = False
    blocks: tuple[str, ...] | None = None


@dataclass(frozen=True)
class TrainingRequest:
    """`data` is a data set, or with `is_gallery` a gallery file."""

    data: Path
    is_gallery: bool
    settings: TrainingSettings
    out: Path


def train_and_save(parent: TaskProxy, order: TrainingRequest) -> tuple[bool, str]:
    """Reports each iteration's terms. Returns whether the model has thresholds, and its summary."""
    MODEL.check(order.out)
    parent.progress("Reading the data", 0, 0)
    learn = partial(train_on, [order.data])
    if order.is_gallery:
        learn = partial(train, Gallery(order.data).samples(), training_sets=[GALLERY_SET])
    model = learn(
        order.settings,
        name=order.out.stem,
        progress=parent.progress,
        on_iteration=lambda _, terms: parent.report(terms),
    )
    save_model(model, order.out)
    return bool(model.calibration), summary(model)


def evaluate_and_keep(parent: TaskProxy, order: EvaluationRequest) -> Path:
    roles = asdict(order.roles)
    done = evaluate(
        order.data,
        *order.models,
        **roles,
        force=order.force,
        blocks=order.blocks,
        progress=parent.progress,
    )
    present = {sample.labels.subject for sample in open_dataset(order.data).samples}
    if not present >= runs.people_in(done):  # or the run would outlive their withdrawal
        raise InputError("Someone left the data set during the evaluation; evaluate again.")
    return runs.keep(done)
