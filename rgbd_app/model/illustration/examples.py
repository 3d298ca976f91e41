"""The faces from which a model's pictures are drawn. They are held in memory only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.face.canonical.relit import relight
from rgbd_app.face.features import alignment, cross_modal
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.demo.blends import blended_people
from rgbd_app.text import counted

MOST_FACES, FEWEST_PEOPLE, GENERATED_PEOPLE = 120, 8, 40
GENERATED = "generated heads, which are all blends of five"
SENSED = (Use.RGB, Use.DEPTH)


@dataclass(frozen=True, eq=False)
class Example:
    """One capture of an example face. Its colour and its depth were each described alone.

    features: reduced, as the dictionaries code them.
    pictures: on the face grid; RGB, head z in millimetres, and under `Use.RGBD` the relit RGB.
    """

    person: str
    features: dict[Use, np.ndarray]
    pictures: dict[Use, np.ndarray]
    outlines: dict[Use, np.ndarray]
    portrait: np.ndarray


def gather(
    model: Model, sources: Mapping[str, Sequence[Sample]], progress: Progress = no_progress
) -> tuple[list[Example], str]:
    """Return example faces, and a sentence that says where they came from.

    They are from the first source that has enough people, or else they are generated. A source's
    key is its name in that sentence, such as "the gallery".
    """
    finder, skipped_note = FaceFinder(), ""
    for name, samples in {**sources, GENERATED: blended_people(GENERATED_PEOPLE)}.items():
        chosen, found, unusable = _spread(samples), [], 0
        if len({sample.labels.subject for sample in chosen}) >= FEWEST_PEOPLE:
            for done, sample in enumerate(chosen):
                progress("Describing faces", done, len(chosen))
                if example := _describe(model, finder, sample):
                    found.append(example)
            unusable = len(chosen) - len(found)
        people = len({each.person for each in found})
        if people >= FEWEST_PEOPLE:
            origin = f"Drawn from {name}: {counted(len(found), 'face')} of {people} people."
            if unusable:
                origin += f" Left out {unusable} without a face in both colour and depth."
            return sorted(found, key=lambda each: each.person), origin + skipped_note
        if samples:
            skipped_note += f" In {name}, under {FEWEST_PEOPLE} named people have colour and depth."
    raise InputError(f"There are no faces to draw from.{skipped_note}")


def _spread(samples: Sequence[Sample]) -> list[Sample]:
    """Take at most `MOST_FACES` samples, from each named person in turn, neutral ones first."""
    by_person: dict[str, list[Sample]] = {}
    for sample in sorted(samples, key=lambda each: not each.labels.is_neutral):
        if sample.labels.subject:
            by_person.setdefault(sample.labels.subject, []).append(sample)
    return list(filter(None, chain(*zip_longest(*by_person.values()))))[:MOST_FACES]


def _describe(model: Model, finder: FaceFinder, sample: Sample) -> Example | None:
    try:
        frame = sample.load(Use.RGBD)
    except InputError:
        return None
    if frame.color is None or frame.depth_mm is None:
        return None
    frame = Frame(color=frame.color, depth_mm=frame.depth_mm, camera=frame.camera)
    photograph, depth = frame.only(Use.RGB), frame.only(Use.DEPTH)
    faces = [next(iter(finder.find(each)), None) for each in (photograph, depth, frame)]
    in_color, in_depth, both = faces
    if not (in_color and in_depth and both):
        return None
    if both.use is not Use.RGBD or not in_color.box.overlap(in_depth.box):
        return None
    assert in_color.mesh is not None and in_depth.camera is not None and in_depth.pose is not None
    assert frame.color is not None and frame.depth_mm is not None
    relit = relight(frame, both).relit_frame(frame).color
    assert relit is not None
    picture, canonical = (
        alignment.frontal_color(*alignment.face_crop(color, in_color.mesh))
        for color in (frame.color, relit)
    )
    surface = alignment.frontal_depth(frame.depth_mm, in_depth.camera, in_depth.pose)
    features = model.recipe.color(photograph, in_color), model.recipe.depth(depth, in_depth)
    return Example(
        str(sample.labels.subject),
        {use: model.encoder(use).reduced(f) for use, f in zip(SENSED, features, strict=True)},
        {Use.RGB: _completed(picture), Use.DEPTH: surface.image, Use.RGBD: _completed(canonical)},
        {
            Use.RGB: cross_modal.color_outline(picture),
            Use.DEPTH: cross_modal.depth_outline(surface),
        },
        cross_modal.portrait(surface),
    )


def _completed(picture: alignment.Aligned) -> np.ndarray:
    """Fill in the hidden side of a turned face by mirroring the other side."""
    hidden = np.clip(2 - 2.5 * picture.weight / picture.weight[:, ::-1], 0, 1)[..., None]
    return picture.image * (1 - hidden) + picture.image[:, ::-1] * hidden
