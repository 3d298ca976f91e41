"""The model file: one .npz of plain arrays, one of which is a JSON header."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_app.errors import InputError, ModelError
from rgbd_app.face.features.embedding import own_embedding
from rgbd_app.face.features.recipes import OWN_EMBEDDING, RECIPES, Recipe, recipe_with
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.calibration import calibration_from_json, calibration_to_json
from rgbd_app.model.encoder import Encoder, Projection
from rgbd_app.model.model import MODALITY_KEYS, Model
from rgbd_app.model.population import Population
from rgbd_app.model.template import ALL_PAIRINGS, Pairing, Template, Term
from rgbd_app.model.training_settings import BLOCKS
from rgbd_app.outputs import MODEL

FORMAT, VERSION = "rgbd-app model", 3
MAX_UNPACKED_MB = 1000
_EMBEDDING_KEYS = ("title", "sha256", "length", "input")


def save_model(model: Model, path: str | Path) -> None:
    """Write a model file in one step, so that a crash leaves either the old file or the new.

    An existing file is replaced only if it is a model.
    """
    header = {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "recipe": model.recipe.name,
        "weights": {
            pairing.key: {"/".join(term): weight for term, weight in weights.items()}
            for pairing, weights in model.weights.items()
        },
        "calibration": calibration_to_json(model.calibration),
        "info": model.info,
    }
    if model.recipe.name == OWN_EMBEDDING:
        header["embedding"] = {key: getattr(model.recipe.embedding, key) for key in _EMBEDDING_KEYS}
    arrays: dict[str, Any] = {key: value.astype("<f4") for key, value in model.arrays().items()}
    for key in [key for key in arrays if key.startswith("infrared.")]:
        if np.array_equal(arrays[key], arrays[_in_color(key)]):
            del arrays[key]
    try:
        with MODEL.writing(path) as stream:
            np.savez_compressed(stream, header=json.dumps(header), **arrays)
    except InputError as error:
        raise ModelError(str(error)) from None


def load_model(path: str | Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_mb = sum(member.file_size for member in archive.infolist()) / 1e6
        if unpacked_mb > MAX_UNPACKED_MB:
            raise ModelError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB, the limit for a model.")
        with np.load(path) as arrays:
            return _model(_header(arrays, path), dict(arrays))
    except OSError as error:
        raise ModelError(f"The model {path} cannot be read ({error.strerror}).") from error
    except _DAMAGE as error:
        raise ModelError(
            f"{path} is damaged or is not a model; restore a copy, or run `rgbd-app train`."
        ) from error


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _in_color(key: str) -> str:
    """Return the colour's key for an infrared key. An array that they share is stored once."""
    return key.replace("infrared.", "color.")


def _header(arrays: Mapping[str, np.ndarray], path: str | Path) -> dict[str, Any]:
    header = json.loads(str(arrays["header"]))
    if header["format"] != FORMAT:
        raise ValueError(header["format"])
    if header["version"] > VERSION or header["recipe"] not in (*RECIPES, OWN_EMBEDDING):
        raise ModelError(f"{path} was made by a newer rgbd-app; update this one to use it.")
    return header


def _recipe(header: dict[str, Any]) -> Recipe:
    if header["recipe"] == OWN_EMBEDDING:
        return recipe_with(own_embedding(**header["embedding"]))
    return RECIPES[header["recipe"]]


def _weights(stored: dict[str, Any], pairing: Pairing) -> dict[Term, float]:
    """Read one pairing's weights from a header of any version.

    Versions 1 and 2 store a table of (enrolled modalities, probe's modalities, blocks). Version 1
    has only the first four blocks, and no infrared, which then gets the colour's weights.
    """
    as_color = Pairing(*(Use.of(color=bool(use.picture), depth=use.has_depth) for use in pairing))
    weights = stored[pairing.key if pairing.key in stored else as_color.key]
    if isinstance(weights, dict):
        named = ((key.split("/"), float(weight)) for key, weight in weights.items())
        return {Term(Use(one), Use(other), block): weight for (one, other, block), weight in named}
    rows = np.reshape(weights, (len(pairing.parts), -1)).tolist()
    return {
        Term(*part, block): weight
        for part, row in zip(pairing.parts, rows, strict=True)
        for block, weight in zip(BLOCKS, row, strict=False)
        if weight
    }


def _model(header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    if "infrared.coder.dictionary" in arrays:
        shared = {
            k.replace("color.", "infrared."): a for k, a in arrays.items() if k.startswith("color.")
        }
        arrays = {**shared, **arrays}

    def array(key: str) -> np.ndarray:
        return np.asarray_chkfinite(arrays[key])

    def projection(key: str) -> Projection:
        return Projection(array(f"{key}.mean"), array(f"{key}.matrix"))

    def coder(key: str) -> Coder:
        alpha = float(array(f"{key}.alpha"))
        return Coder(array(f"{key}.dictionary"), alpha, array(f"{key}.transform"))

    def population(key: str) -> Population | None:
        return Population.read(arrays, key) if f"{key}.mean" in arrays else None

    def encoder(modality: str) -> Encoder:
        plain = f"{modality}.embedding"
        return Encoder(
            reduce=projection(f"{modality}.reduce"),
            coder=coder(f"{modality}.coder"),
            metric=projection(f"{modality}.metric"),
            detail=projection(f"{modality}.own"),
            outline=projection(f"{modality}.outline"),
            portrait=projection(f"{modality}.shared"),
            texture=population(f"{modality}.texture"),
            embedding=projection(plain)
            if f"{plain}.mean" in arrays
            else population(f"{modality}.likeness"),
        )

    model = Model(
        name=header["name"],
        recipe=_recipe(header),
        encoders={
            use: encoder(key)
            for use, key in MODALITY_KEYS.items()
            if use is not Use.IR or f"{key}.reduce.mean" in arrays
        },
        canonical=coder("canonical"),
        weights={pairing: _weights(header["weights"], pairing) for pairing in ALL_PAIRINGS},
        calibration=calibration_from_json(header["calibration"]),
        info=header["info"],
    )
    for gallery, probe in ALL_PAIRINGS:  # raises if the arrays and the weights do not fit together
        size = sum(model.encoder(part).size for part in probe.parts)
        model.query(Template(probe, np.zeros(size)), gallery)
    return model
