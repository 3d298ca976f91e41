"""What a user may choose for an evaluation in the window, and the request that results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation.roles import Roles
from rgbd_app.model.store import ModelEntry, list_models
from rgbd_app.model.training_settings import parse_blocks

ROLE_LABELS = ("session", "condition")


class EvaluationChoices(NamedTuple):
    """The usable models, and in `labels` the sessions and the conditions of the data set."""

    data: Path
    models: list[ModelEntry]
    labels: dict[str, list[str]]


def read_choices(data: Path) -> EvaluationChoices:
    samples = open_dataset(data).samples
    found = {name: dict.fromkeys(getattr(s.labels, name) for s in samples) for name in ROLE_LABELS}
    labels = {name: list(filter(None, values)) for name, values in found.items()}
    return EvaluationChoices(data, [entry for entry in list_models() if entry.available], labels)


@dataclass(frozen=True)
class EvaluationRequest:
    """The arguments for `evaluate`."""

    data: Path
    models: tuple[Path, ...]
    roles: Roles = field(default_factory=Roles)
    force: bool = False
    blocks: tuple[str, ...] | None = None

    @property
    def problem(self) -> str:
        """What is wrong with the blocks, or "" if they are valid."""
        try:
            for each in self.blocks or ():
                parse_blocks(each)
        except InputError as error:
            return str(error)
        return ""


def split_blocks(text: str) -> tuple[str, ...] | None:
    """The choices of blocks in a text such as "all, detail+outline", or None if it has none."""
    return tuple(filter(None, map(str.strip, text.split(",")))) or None
