"""What a user chooses about a training, from the command line, the window or the API."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

from rgbd_app.errors import InputError
from rgbd_app.face.features.embedding import EMBEDDINGS_BY_NAME

# The keys of `RECIPES`, for the commands' help, which must not wait for NumPy to be imported.
FEATURES = ("sift", "lbp", "dense", *EMBEDDINGS_BY_NAME)
BLOCKS = ("code", "detail", "outline", "portrait", "texture", "embedding")  # see `Encoder`
EMBEDDING_INPUTS = {  # the first is the default
    "arcface": "RGB from -1 to 1",
    "adaface": "BGR from -1 to 1",
    "raw": "RGB from 0 to 255",
}


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The options of a training. Options that contradict each other are refused.

    features: the name of a recipe.
    embedding: the ONNX file of a user's face network, which is added to the dense features.
    embedding_input: how that network reads pixels, as a key of `EMBEDDING_INPUTS`.
    n_atoms: the size of each dictionary. By default it is S²CDL's.
    sparsity: the paper's α, for all three dictionaries. By default each has the paper's own.
    coupling: the paper's γ, for colour and for depth. By default it suits the features.
    blocks: the blocks that are scored, as `parse_blocks` takes them. By default all that help.
    """

    features: str = "dense"
    embedding: str | Path | None = None
    embedding_input: str | None = None
    n_atoms: int | None = None
    sparsity: float | None = None
    coupling: float | None = None
    blocks: Sequence[str] | None = None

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
        if not (self.n_atoms is None or (isinstance(self.n_atoms, Integral) and self.n_atoms > 0)):
            raise InputError(f"A dictionary needs one atom or more, not {self.n_atoms!r}.")
        for name, weight in ("sparsity", self.sparsity), ("coupling", self.coupling):
            if not (weight is None or (isinstance(weight, Real) and 0 < weight < math.inf)):
                raise InputError(f"The {name} must be a number above 0, not {weight!r}.")
        object.__setattr__(self, "blocks", parse_blocks(self.blocks))


def parse_blocks(blocks: Sequence[str] | None) -> tuple[str, ...] | None:
    """Parse a list of names, or a text such as "code+outline", into the order of `BLOCKS`.

    None and "all" give None.
    """
    if blocks is None or blocks == "all":
        return None
    names = re.split(r"\s*[+,]\s*", blocks.strip()) if isinstance(blocks, str) else blocks
    if unknown := [name for name in names or [""] if name not in BLOCKS]:
        raise InputError(
            f"There is no block called {unknown[0]!r}; choose from {', '.join(BLOCKS)}."
        )
    return tuple(name for name in BLOCKS if name in names)


DEFAULT_SETTINGS = TrainingSettings()
