"""Turns the fields of the Train page into a request, and words the outcome."""

from dataclasses import dataclass, replace
from pathlib import Path

from rgbd_app.errors import RgbdError
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.model.blocks import blocks_of, check_blocks
from rgbd_app.model.store import user_model_path
from rgbd_app.model.training import MIN_PEOPLE_TO_CALIBRATE
from rgbd_app.model.training_settings import TrainingSettings


@dataclass(frozen=True)
class TrainingRequest:
    """What to train, and where to save it. `data` is a data set, or a gallery if `is_gallery`."""

    data: Path
    is_gallery: bool
    settings: TrainingSettings
    out: Path


@dataclass(frozen=True, kw_only=True)
class TrainingForm:
    """The fields as the user left them. A setting of 0 or "" means automatic.

    `features` is a recipe's name; any other value asks for the user's own `embedding`.
    """

    data: Path | None
    is_gallery: bool
    name: str
    features: str
    embedding: Path | None
    embedding_input: str
    n_atoms: int
    sparsity: float
    coupling: float
    blocks: str

    def request(self) -> TrainingRequest:
        """Check the fields. An `RgbdError` says what the user has to change."""
        if self.data is None:
            raise RgbdError("No data set is chosen; choose its folder, or train on the gallery.")
        if not self.name.strip():
            raise RgbdError("The model has no name; type one.")
        out = user_model_path(self.name.strip())
        return TrainingRequest(self.data, self.is_gallery, self._settings(), out)

    def _settings(self) -> TrainingSettings:
        settings = TrainingSettings(
            n_atoms=self.n_atoms or None,
            sparsity=self.sparsity or None,
            coupling=self.coupling or None,
            blocks=self.blocks.strip() or None,
        )
        recipe = RECIPES.get(self.features)
        if recipe is None:
            if self.embedding is None:
                raise RgbdError("No embedding is chosen; choose its ONNX file.")
            return replace(settings, embedding=self.embedding, embedding_input=self.embedding_input)
        if recipe.embedding and not recipe.is_installed:
            raise RgbdError(
                f"These features need {recipe.embedding.title}; "
                f"select {recipe.name} in the list of models and press Install."
            )
        check_blocks(settings.blocks, blocks_of(recipe), recipe)
        return replace(settings, features=recipe.name)


def saved_message(path: Path, has_thresholds: bool, summary: str) -> tuple[str, str]:
    """The message that follows training, and its tone."""
    saved = f"Saved as {path.stem}. {summary}"
    if has_thresholds:
        return f"{saved} Evaluate it on people it was not trained on.", "good"
    advice = (
        f"With under {MIN_PEOPLE_TO_CALIBRATE} people it has no thresholds, "
        "so it gives candidates and names nobody. Train it on more."
    )
    return f"{saved} {advice}", "warning"
