"""Who is where, and how the room is lit, at each moment of the demo."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_app.sources.demo.rendering import Lamp, Stance

ENROLLED = ("Demo Amber", "Demo Basalt", "Demo Cedar", "Demo Dune")
STRANGER = "Demo Stranger"
FPS = 30
SCENE_FRAMES = 90

Cast = list[tuple[str, Stance]]


class ScriptedScene(NamedTuple):
    """The people and the lamp at one moment."""

    people: Cast
    light: Lamp
    has_infrared: bool = False  # whether the frame has infrared beside its colour


_AMBER, _BASALT, _CEDAR, _DUNE = ENROLLED
_SCENES = ((_AMBER,), (_BASALT,), (STRANGER,), (_CEDAR, _DUNE), (_DUNE,), (_CEDAR,))
LIT_FRAMES = len(_SCENES) * SCENE_FRAMES
# After the scenes, the first person comes back, and the lamp goes out for three seconds.
# Each pair is a frame, counted from that moment, and the lamp's brightness at it.
_BLACKOUT = np.array([(0, 1), (40, 1), (46, 0.02), (136, 0.02), (142, 1), (180, 1)])
N_FRAMES = LIT_FRAMES + int(_BLACKOUT[-1, 0])


def shot(index: int) -> ScriptedScene:
    """Return the scene of frame `index`. The lamp ends where it began, so the demo can loop."""
    if index >= LIT_FRAMES:
        people, light, _ = shot(0)
        people = [(name, _swaying(0.0, 800.0, index / FPS)) for name, _ in people]
        brightness = float(np.interp(index - LIT_FRAMES, *_BLACKOUT.T))
        red, green, blue = (brightness * each for each in light.gain)
        return ScriptedScene(people, Lamp(light.azimuth, (red, green, blue)), has_infrared=True)
    seconds = index / FPS
    names = _SCENES[index // SCENE_FRAMES]
    places = [(0.0, 800.0)] if len(names) == 1 else [(-190.0, 1040.0), (185.0, 980.0)]
    people = [
        (name, _swaying(*place, seconds + 1.9 * number))
        for number, (name, place) in enumerate(zip(names, places, strict=True))
    ]
    lap = 2 * math.pi * index / LIT_FRAMES
    brightness, warmth = 0.95 + 0.07 * math.cos(2 * lap), 0.04 * math.sin(3 * lap)
    gain = (brightness * (1 + warmth), brightness, brightness * (1 - warmth))
    return ScriptedScene(people, Lamp(48 * math.sin(4 * lap - 0.9), gain))


def enrolment_shots(name: str) -> list[ScriptedScene]:
    """Return the scenes that enrol a person: nearer than in the demo, and under a cooler lamp."""
    gain = (1.0, 1.04, 1.08)
    views = ((0, 0, 0), (-13, 4, 20), (13, -4, -20))
    return [
        ScriptedScene(
            [(name, Stance((0, 100, 740), yaw, pitch))], Lamp(azimuth, gain), has_infrared=True
        )
        for yaw, pitch, azimuth in views
    ]


def _swaying(x_mm: float, z_mm: float, seconds: float) -> Stance:
    def wave(period_s: float, phase: float = 0.0) -> float:
        return math.sin(2 * math.pi * seconds / period_s + phase)

    neck = (x_mm + 28 * wave(5.3), 104 + 5 * wave(2.9, 1), z_mm + 35 * wave(7.1, 2))
    return Stance(neck, yaw=14 * wave(3.7), pitch=7 * wave(2.6, 0.5), roll=3 * wave(4.7, 0.4))
