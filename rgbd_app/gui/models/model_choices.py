"""The models that the window lists, and what can be done with each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import RECOMMENDED, Embedding
from rgbd_app.model import store
from rgbd_app.model.model import Model
from rgbd_app.model.store import ModelEntry
from rgbd_app.text import counted


class ListedModel(NamedTuple):
    """A model in the list. If its file cannot be read, `model` is None and `problem` says why."""

    entry: ModelEntry
    model: Model | None
    problem: str = ""

    @property
    def title(self) -> str:
        return self.entry.path.stem

    @property
    def missing_embedding(self) -> Embedding | None:
        return store.missing_embedding(self.model) if self.model else None


def read_models() -> list[ListedModel]:
    listed = []
    for entry in store.list_models():
        try:
            listed.append(ListedModel(entry, store.read_model(entry.path)))
        except ModelError as error:
            listed.append(ListedModel(entry, None, str(error)))
    return listed


class ModelChoices(NamedTuple):
    """The listed models, and the model that the window recognises with."""

    listed: Sequence[ListedModel]
    in_use: Model | None

    def is_in_use(self, listed: ListedModel) -> bool:
        if listed.model is None or self.in_use is None:
            return False
        has_name = listed.model.name == self.in_use.name
        return has_name and listed.model.fingerprint == self.in_use.fingerprint

    def can_use(self, listed: ListedModel) -> bool:
        works = listed.model is not None and not listed.missing_embedding
        return works and not self.is_in_use(listed)

    def can_delete(self, listed: ListedModel) -> bool:
        return not listed.entry.built_in and not self.is_in_use(listed)

    def status(self, listed: ListedModel) -> tuple[str, str]:
        """The line beneath a model's name, and its tone."""
        if listed.model is None:
            return "Cannot be opened", "bad"
        if self.is_in_use(listed):
            return "In use", "good"
        if listed.missing_embedding:
            return "Not installed", "warning"
        if listed.entry.built_in:
            return "Built in", "muted"
        return f"{listed.model.recipe.name} features", "muted"

    def row_to_select(self, wanted: Path | None) -> int:
        """The row of the model at `wanted`, or else of the model in use, or else the first."""
        preference = [(each.entry.path == wanted, self.is_in_use(each)) for each in self.listed]
        return preference.index(max(preference))

    def to_install(self, selected: ListedModel | None) -> ListedModel | None:
        """The selected model if it lacks its embedding, or else the recommended one if it does."""
        recommended = [each for each in self.listed if each.entry.name == RECOMMENDED.name]
        candidates = [selected, *recommended] if selected else recommended
        return next((each for each in candidates if each.missing_embedding), None)


def describe(model: Model) -> str:
    """A few lines on a model's features and training. Any part of its `info` may be missing."""
    lines = [model.recipe.description, ""]
    match model.info:
        case {"people": int(people), "captures": int(captures)}:
            counts = counted(captures, "capture"), counted(people, "person", "people")
            lines.append("Trained on {} of {}".format(*counts))
    match model.info:
        case {"training_sets": [_, *_] as sets}:
            lines.append(f"From {'; '.join(map(str, sets))}")
    return "\n".join(
        [*lines, f"Features: {model.recipe.name}", f"Fingerprint: {model.fingerprint[:12]}"]
    )
