"""What a user chooses about a training, from the command line, the window or the API."""

from dataclasses import dataclass
from pathlib import Path

from rgbd_app.errors import InputError

EMBEDDING_INPUTS = {  # the first is the default
    "arcface": "RGB from -1 to 1",
    "adaface": "BGR from -1 to 1",
    "raw": "RGB from 0 to 255",
}


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """Settings that contradict each other are refused.

    features: the name of a recipe.
    embedding: the ONNX file of a user's face network, which is added to the dense features.
    embedding_input: how that network reads pixels, as a key of `EMBEDDING_INPUTS`.
    n_atoms: the size of each dictionary. By default it is S²CDL's.
    """

    features: str = "dense"
    embedding: str | Path | None = None
    embedding_input: str | None = None
    n_atoms: int | None = None

    def __post_init__(self) -> None:
        if self.embedding is not None and self.features != "dense":
            raise InputError(
                f"Your own embedding is added to the dense features, and not to {self.features}; "
                "leave out the features or the embedding."
            )
        if self.embedding_input not in (None, *EMBEDDING_INPUTS):
            raise InputError(
                f"There is no embedding input called {self.embedding_input!r}; "
                f"choose from {', '.join(EMBEDDING_INPUTS)}."
            )
        if self.embedding_input and self.embedding is None:
            raise InputError(
                "The embedding input applies only to your own embedding; "
                "give its ONNX file too, or leave the input out."
            )
        if self.n_atoms is not None and self.n_atoms < 1:
            raise InputError(f"A dictionary needs one atom or more, not {self.n_atoms}.")


DEFAULT_SETTINGS = TrainingSettings()
