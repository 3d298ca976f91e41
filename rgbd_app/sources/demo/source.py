"""The demo as a source of frames."""

from collections.abc import Iterator

from rgbd_app.datasets.sample import Labels
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Reading, Replay
from rgbd_app.sources.demo import assets, script
from rgbd_app.sources.demo.noise import noisy_color, noisy_depth, noisy_infrared
from rgbd_app.sources.demo.rendering import Canvas, Lamp


class DemoSource(Replay):
    """The demo: four enrolled people and a stranger, in scenes of three seconds each.

    At the end, the first person comes back and the lamp goes out for a while.
    """

    name = "Demo (synthetic)"
    is_synthetic = True
    notes = ("The demo's people are synthetic: they show how the program works, not how well.",)
    fps = float(script.FPS)

    def __len__(self) -> int:
        return script.N_FRAMES

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        frame = photograph(script.shot(index), index, use, timestamp=index / self.fps)
        return Reading(index, frame, self.labels(index))

    def labels(self, index: int) -> Labels:
        people = script.shot(index).people
        return Labels(subject=people[0][0] if len(people) == 1 else None)


def enrolment_captures() -> Iterator[tuple[str, Frame]]:
    """Yield three captures of each person who starts enrolled. None is a frame of the demo."""
    for name in script.ENROLLED:
        for number, shot in enumerate(script.enrolment_shots(name)):
            yield name, photograph(shot, script.LIT_FRAMES + number)


def photograph(
    shot: script.ScriptedScene, seed: int, use: Use = Use.RGBD, *, timestamp: float | None = None
) -> Frame:
    """Render a scene as the demo's sensor sees it. `seed` chooses the noise."""
    canvas = _drawn(shot.people, shot.light)
    infrared = None
    if use.has_infrared or (use.reads_infrared and shot.has_infrared):
        infrared = noisy_infrared(_drawn(shot.people, Lamp()).color, canvas.depth_mm, seed)
    return Frame(
        color=noisy_color(canvas.color, seed) if use.has_color else None,
        depth_mm=noisy_depth(canvas.depth_mm, seed) if use.has_depth else None,
        camera=assets.CAMERA,
        timestamp=timestamp,
        infrared=infrared,
    )


def _drawn(people: script.Cast, light: Lamp) -> Canvas:
    room = assets.room()
    canvas = Canvas(room.lit(light.azimuth, light.gain), room.shape_mm.copy(), assets.CAMERA)
    for name, stance in people:
        canvas.draw(assets.figure(name), stance, light)
    return canvas
