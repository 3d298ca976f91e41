"""The faces from which a model's pictures are drawn. They are held in memory only."""

from collections.abc import Iterable, Mapping, Sequence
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
    """One capture. What it holds under colour or depth was read from that modality alone.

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
    """The faces of the first source with enough people, or generated ones, and whence they came.

    A source's key is what a sentence calls it, such as "the gallery".
    """
    finder, passed = FaceFinder(), ""
    for name, samples in {**sources, GENERATED: blended_people(GENERATED_PEOPLE)}.items():
        chosen, found, unusable = _spread(samples), [], 0
        if _count_people(sample.labels.subject for sample in chosen) >= FEWEST_PEOPLE:
            for done, sample in enumerate(chosen):
                progress("Describing faces", done, len(chosen))
                if example := _describe(model, finder, sample):
                    found.append(example)
            unusable = len(chosen) - len(found)
        if (people := _count_people(each.person for each in found)) >= FEWEST_PEOPLE:
            told = f"Drawn from {name}: {counted(len(found), 'face')} of {people} people."
            if unusable:
                told += f" Left out {unusable} without a face in both colour and depth."
            return sorted(found, key=lambda each: each.person), told + passed
        if samples:
            passed += f" In {name}, under {FEWEST_PEOPLE} named people have colour and depth."
    raise InputError(f"There are no faces to draw from.{passed}")


def _count_people(names: Iterable[str | None]) -> int:
    return len(set(names))


def _spread(samples: Sequence[Sample]) -> list[Sample]:
    """At most `MOST_FACES`, taken from each named person in turn, neutral captures first."""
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
    seen, felt, both = faces
    if not (seen and felt and both and both.use is Use.RGBD and seen.box.overlap(felt.box)):
        return None
    assert seen.mesh is not None and felt.camera is not None and felt.pose is not None
    assert frame.color is not None and frame.depth_mm is not None
    relit = relight(frame, both).relit_frame(frame).color
    assert relit is not None
    picture, canonical = (
        alignment.frontal_color(*alignment.face_crop(color, seen.mesh))
        for color in (frame.color, relit)
    )
    surface = alignment.frontal_depth(frame.depth_mm, felt.camera, felt.pose)
    features = model.recipe.color(photograph, seen), model.recipe.depth(depth, felt)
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
    """The side that a turned face hides is taken from the other."""
    hidden = np.clip(2 - 2.5 * picture.weight / picture.weight[:, ::-1], 0, 1)[..., None]
    return picture.image * (1 - hidden) + picture.image[:, ::-1] * hidden
