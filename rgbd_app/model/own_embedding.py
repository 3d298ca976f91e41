"""A user's own face network: checking it before training, and keeping a copy afterwards."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError, ModelError
from rgbd_app.face.features.embedding import ARCFACE_CROP, Embedding, own_embedding
from rgbd_app.face.features.embedding_network import aligned_crop, infer
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.training_settings import EMBEDDING_INPUTS
from rgbd_app.progress import Progress

MAX_LENGTH = 4096  # a model holds a square matrix of this side
_INPUT_SHAPE = (1, 3, ARCFACE_CROP.side, ARCFACE_CROP.side)
_TRIAL_PEOPLE, _TRIAL_CAPTURES_EACH = 12, 3
# See `_Separation`. On Kinect faces, SFace has a ROC area of 0.99 and a gap of 0.55. With a wrong
# range of pixels it has at most 0.78 and 0.04, and a random network has a ROC area of 0.63.
_MIN_ROC_AREA = 0.85
_MAX_GAP_RATIO = 5  # near copies of a capture give a high area even with the wrong convention


class _Separation(NamedTuple):
    """How well cosines separate genuine pairs from impostor pairs.

    roc_area: the chance that a genuine cosine is higher than an impostor one.
    gap: the mean genuine cosine minus the mean impostor one.
    """

    roc_area: float
    gap: float


def open_embedding(file: Path, input: str | None) -> Embedding:
    """Check the network in `file` and describe it. It stays there until `keep_embedding`."""
    try:
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read ({error.strerror}); check the path.") from error
    _check_graph(content, file)
    digest, length = hashlib.sha256(content).hexdigest(), _output_length(content, file)
    embedding = own_embedding(file.name, digest, length, input or next(iter(EMBEDDING_INPUTS)))
    return replace(embedding, file=str(file.absolute()))


def keep_embedding(opened: Embedding) -> Embedding:
    """Copy the network into the data folder, and return the copy's description."""
    from rgbd_app.face.features.embedding_install import install_embedding

    kept = own_embedding(opened.title, opened.sha256, opened.length, opened.input)
    install_embedding(kept, opened.path)
    return kept


def check_separation(embedding: Embedding, samples: Sequence[Sample], progress: Progress) -> None:
    """Refuse a network that does not tell a few of the samples' people apart."""
    crops, people = _trial_faces(samples, progress)
    if not 1 < len(set(people)) < len(people):
        return  # training refuses such a set, and says what it needs
    chosen, others = _separation(embedding, crops, people), {}
    for name in (name for name in EMBEDDING_INPUTS if name != embedding.input):
        try:
            others[name] = _separation(replace(embedding, input=name), crops, people)
        except ModelError:  # pixels in a range that it was not made for may overflow
            others[name] = _Separation(0, 0)
    best = max(others, key=lambda name: others[name].gap)
    works = others[best].roc_area >= _MIN_ROC_AREA
    is_outdone = works and others[best].gap > _MAX_GAP_RATIO * chosen.gap
    if chosen.roc_area >= _MIN_ROC_AREA and not is_outdone:
        return
    label = {name: f"{name} ({pixels})" for name, pixels in EMBEDDING_INPUTS.items()}
    fault = f"{embedding.title} does not tell people apart with the input {label[embedding.input]}"
    if works:
        raise ModelError(
            f"{fault}, but does with {label[best]}; "
            f"choose that from the embedding inputs {', '.join(EMBEDDING_INPUTS)}."
        )
    raise ModelError(
        f"{fault}, nor with {' or '.join(label[name] for name in others)}; "
        "check that it is a face embedding, and that the captures have the right subjects."
    )


def _check_graph(content: bytes, file: Path) -> None:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load_model_from_string(content).graph
    except DecodeError:
        graph = onnx.GraphProto()
    if not graph.node:
        raise ModelError(f"{file} is damaged or is not an ONNX file; export the network as ONNX.")
    constants = (attribute.t for node in graph.node for attribute in node.attribute)
    if any(tensor.external_data for tensor in (*graph.initializer, *constants)):
        raise ModelError(f"{file} keeps its weights in another file; export it as a single file.")
    weights = {tensor.name for tensor in graph.initializer}
    shapes = [
        [max(side.dim_value, 0) for side in each.type.tensor_type.shape.dim]  # 0 where it is free
        for each in graph.input
        if each.name not in weights
    ]
    if [len(shape) for shape in shapes] != [4] or any(
        side not in (0, needed) for side, needed in zip(shapes[0], _INPUT_SHAPE, strict=True)
    ):
        raise ModelError(
            f"{file} takes {_in_words(shapes)}; a face embedding takes one picture, "
            f"as {_in_words([_INPUT_SHAPE])}."
        )


def _output_length(content: bytes, file: Path) -> int:
    """Return the length of the first output that is one vector, and so skip AdaFace's norm."""
    noise = np.random.default_rng(0).random(_INPUT_SHAPE, np.float32)
    try:
        network = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        network.setInput(noise)
        outputs = network.forward(network.getUnconnectedOutLayersNames())
    except cv2.error as error:
        raise ModelError(
            f"OpenCV cannot run {file} ({' '.join(error.err.split())}); "
            "export it with standard operators and 32-bit floats."
        ) from error
    for output in outputs:
        if 1 < output.size <= MAX_LENGTH and output.shape[:2] == (1, output.size):
            return output.size
    raise ModelError(
        f"{file} gives {_in_words([output.shape for output in outputs])}; a face embedding gives "
        f"one vector of 2 to {MAX_LENGTH} numbers, such as 1×512."
    )


def _in_words(shapes: Sequence[Sequence[int]]) -> str:
    each = ("×".join(str(side or "N") for side in shape) or "no shape" for shape in shapes)
    return " and ".join(each) or "nothing"


def _trial_faces(
    samples: Sequence[Sample], progress: Progress
) -> tuple[list[np.ndarray], list[str]]:
    """Return crops of a few people, and their names. People with several captures come first."""
    by_person = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(samples)).tolist():
        if subject := samples[index].labels.subject:
            by_person[subject].append(samples[index])
    finder, found = FaceFinder(), dict[str, list[np.ndarray]]()
    for person, own in sorted(by_person.items(), key=lambda item: len(item[1]) == 1):
        progress("Trying the embedding", len(found), min(len(by_person), _TRIAL_PEOPLE))
        crops = (crop for sample in own if (crop := _crop(sample, finder)) is not None)
        if some := list(islice(crops, _TRIAL_CAPTURES_EACH)):
            found[person] = some
        if len(found) == _TRIAL_PEOPLE:
            break
    return (
        [crop for some in found.values() for crop in some],
        [person for person, some in found.items() for _ in some],
    )


def _crop(sample: Sample, finder: FaceFinder) -> np.ndarray | None:
    try:
        frame = sample.load(Use.RGB)
    except InputError:  # training counts it as skipped
        return None
    if frame.color is None or not (faces := finder.find(frame)) or faces[0].mesh is None:
        return None
    return aligned_crop(ARCFACE_CROP, frame.color, faces[0].mesh)


def _separation(embedding: Embedding, crops: list[np.ndarray], people: list[str]) -> _Separation:
    vectors = unit_rows(np.array([infer(embedding, crop) for crop in crops], float))
    first, second = np.triu_indices(len(people), 1)
    cosines = (vectors[first] * vectors[second]).sum(axis=1)
    is_same = np.take(people, first) == np.take(people, second)
    differences = np.subtract.outer(cosines[is_same], cosines[~is_same])
    return _Separation(float(np.mean(differences > 0)), float(differences.mean()))
