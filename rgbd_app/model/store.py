"""The models that can be chosen by name, and which one is current."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_app import paths
from rgbd_app.atomic import replacing
from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import EMBEDDINGS_BY_NAME, Embedding
from rgbd_app.face.features.embedding_network import infer
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.model.file import load_model
from rgbd_app.model.model import Model
from rgbd_app.model.plain_embedding import dense_with_embedding
from rgbd_app.progress import Progress, no_progress
from rgbd_app.text import file_stem

BUILT_IN = ("dense", *EMBEDDINGS_BY_NAME)  # the preferred one is last


class ModelEntry(NamedTuple):
    """A listed model.

    available: False if its file is gone, or if it is built in and its embedding is not installed.
    """

    name: str
    path: Path
    built_in: bool
    available: bool
    current: bool


def list_models() -> list[ModelEntry]:
    """The built-in models, then the user's, then the current one if it is a file elsewhere."""
    current = _current()
    names = [*BUILT_IN, *sorted(path.stem for path in _folder().glob("*.npz"))]
    return [
        ModelEntry(
            name,
            _path(name),
            built_in=name in BUILT_IN,
            available=RECIPES[name].is_installed if name in BUILT_IN else _path(name).is_file(),
            current=name == current,
        )
        for name in dict.fromkeys([*names, current])
    ]


def best_built_in() -> str:
    """Return the name of the preferred built-in model among those that are installed."""
    return [name for name in BUILT_IN if RECIPES[name].is_installed][-1]


def falls_back_to_dense() -> bool:
    """Whether `dense` is current only because nothing better is installed."""
    return not _chosen() and best_built_in() == "dense"


def missing_embedding(model: Model) -> Embedding | None:
    return None if model.recipe.is_installed else model.recipe.embedding


def open_model(name_or_path: str | Path | None = None) -> Model:
    """Open a listed model, a model file, or by default the current model."""
    choice = name_or_path or _current()
    if not name_or_path and choice not in BUILT_IN and not _path(choice).is_file():
        raise ModelError(
            f"The current model {choice} is gone; run `rgbd-app models use {best_built_in()}`."
        )
    model = read_model(choice)
    if missing := missing_embedding(model):
        raise ModelError(f"The model {choice} needs {missing.title}; {missing.remedy}.")
    return model


def use_model(name_or_path: str | Path) -> Model:
    """Open a model and make it the current one."""
    model = open_model(name_or_path)
    path = _path(name_or_path).absolute()
    is_listed = any(entry[:2] == (path.stem, path) for entry in list_models())
    with replacing(_choice_file()) as stream:
        stream.write((path.stem if is_listed else str(path)).encode())
    return model


def install_model(
    name_or_path: str | Path, file: Path | None = None, progress: Progress = no_progress
) -> Model:
    """Install a model's embedding from `file`, or else from its makers, and make it current."""
    from rgbd_app.face.features.embedding_install import install_embedding

    embedding = read_model(name_or_path).recipe.embedding
    if embedding is None:
        raise ModelError(
            f"{name_or_path} needs nothing installed; run `rgbd-app models use {name_or_path}`."
        )
    if file or not _works(embedding):
        install_embedding(embedding, file, progress)
    return use_model(name_or_path)


def user_model_path(name: str) -> Path:
    """Where to save a model so that it is listed."""
    stem = file_stem(name)
    if stem.casefold() in BUILT_IN:
        raise ModelError(f"{stem} is a built-in model's name; choose another.")
    return _folder() / f"{stem}.npz"


def delete_model(name: str) -> None:
    """Delete one of the user's models, or forget a file that was chosen from elsewhere.

    The copy of a user's own network is deleted with the last listed model that uses it.
    """
    if name in BUILT_IN:
        raise ModelError(f"{name} is built in and cannot be deleted; choose another model instead.")
    if name == _current():
        _choice_file().unlink()
    path = _path(name)
    if path.parent != _folder():
        return
    network = _own_network(path)
    path.unlink(missing_ok=True)
    others = (entry.path for entry in list_models() if not entry.built_in)
    if network and network not in map(_own_network, others):
        network.unlink(missing_ok=True)


def read_model(name_or_path: str | Path) -> Model:
    """Read a listed model or a model file, whether or not its embedding is installed.

    A built-in embedding that has no model file in resources/ is added to the `dense` model.
    """
    path = _path(name_or_path)
    if path.is_file():
        return load_model(path)
    if path.stem in EMBEDDINGS_BY_NAME and path == _path(path.stem):
        return dense_with_embedding(load_model(_path("dense")), RECIPES[path.stem])
    names = ", ".join(entry.name for entry in list_models() if entry.path != path)
    raise ModelError(f"There is no model {name_or_path}; choose a model file or one of {names}.")


def _own_network(model_path: Path) -> Path | None:
    """Return the path of the copy of a user's own network, if the model can be read and has one."""
    with suppress(ModelError):
        embedding = load_model(model_path).recipe.embedding
        if embedding and not embedding.name:
            return embedding.path
    return None


def _works(embedding: Embedding) -> bool:
    try:
        infer(embedding, np.zeros((embedding.crop.side, embedding.crop.side, 3), np.uint8))
    except ModelError:
        return False
    return True


def _folder() -> Path:
    return paths.data_home().absolute() / "models"


def _choice_file() -> Path:
    return paths.data_home() / "current-model.txt"


def _chosen() -> str:
    return _choice_file().read_text("utf-8", "replace").strip() if _choice_file().exists() else ""


def _current() -> str:
    return _chosen() or best_built_in()


def _path(choice: str | Path) -> Path:
    """A listed name is preferred to a file of the same name, which can be given as ./NAME."""
    if choice in BUILT_IN:
        return paths.resource(f"models/{choice}.npz")
    listed = (path for path in _folder().glob("*.npz") if path.stem == choice)
    return next(listed, paths.expanded(choice))
