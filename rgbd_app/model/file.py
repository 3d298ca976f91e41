"""The model file: one .npz of plain arrays, one of which is a JSON header."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_app.atomic import replacing
from rgbd_app.errors import ModelError
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.calibration import Calibration
from rgbd_app.model.encoder import Encoder, Projection
from rgbd_app.model.model import Model
from rgbd_app.model.template import PAIRINGS

FORMAT, VERSION = "rgbd-app model", 1
MAX_UNPACKED_MB = 1000


def save_model(model: Model, path: str | Path) -> None:
    """Replace `path` in one step, so that a crash leaves the old model or the new."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "recipe": model.recipe,
        "weights": {pairing.key: weights.tolist() for pairing, weights in model.weights.items()},
        "calibration": model.calibration.to_json(),
        "info": model.info,
    }
    arrays: dict[str, Any] = {key: value.astype("<f4") for key, value in model.arrays().items()}
    try:
        with replacing(Path(path)) as stream:
            np.savez_compressed(stream, header=json.dumps(header), **arrays)
    except OSError as error:
        raise ModelError(
            f"The model cannot be saved as {path} ({error.strerror}); "
            "choose a writable folder with free space."
        ) from error


def load_model(path: str | Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_mb = sum(member.file_size for member in archive.infolist()) / 1e6
        if unpacked_mb > MAX_UNPACKED_MB:
            raise ModelError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB, the limit for a model.")
        with np.load(path) as arrays:
            return _model(_header(arrays, path), arrays)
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
    KeyError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _header(arrays: Mapping[str, np.ndarray], path: str | Path) -> dict[str, Any]:
    header = json.loads(str(arrays["header"]))
    if header["format"] != FORMAT:
        raise ValueError(header["format"])
    if header["version"] > VERSION or header["recipe"] not in RECIPES:
        raise ModelError(f"{path} was made by a newer rgbd-app; update this one to use it.")
    return header


def _model(header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    def array(key: str) -> np.ndarray:
        return np.asarray_chkfinite(arrays[key])

    def projection(key: str) -> Projection:
        return Projection(array(f"{key}.mean"), array(f"{key}.matrix"))

    def coder(key: str) -> Coder:
        alpha = float(array(f"{key}.alpha"))
        return Coder(array(f"{key}.dictionary"), alpha, array(f"{key}.transform"))

    def encoder(modality: str) -> Encoder:
        made = Encoder(
            reduce=projection(f"{modality}.reduce"),
            coder=coder(f"{modality}.coder"),
            metric=projection(f"{modality}.metric"),
            detail=projection(f"{modality}.own"),
            outline=projection(f"{modality}.outline"),
            embedding=projection(f"{modality}.shared"),
        )
        made.blocks(made.reduce.mean)  # raises if the arrays do not fit together
        return made

    return Model(
        name=header["name"],
        recipe=header["recipe"],
        color_encoder=encoder("color"),
        depth_encoder=encoder("depth"),
        canonical=coder("canonical"),
        weights={pairing: np.array(header["weights"][pairing.key]) for pairing in PAIRINGS},
        calibration=Calibration.from_json(header["calibration"]),
        info=header["info"],
    )
