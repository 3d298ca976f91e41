"""What each of the demo's people looks like. Colours are sRGB, lengths millimetres."""

from dataclasses import dataclass

Rgb = tuple[int, int, int]


@dataclass(frozen=True, kw_only=True)
class Traits:
    seed: int  # draws the shape of the head
    unlike: tuple[int, ...] = ()  # seeds of heads to lean away from; one given twice counts double
    build: float  # standard deviations from a slight face to a heavy-boned one
    smile: float
    skin: Rgb
    lips: Rgb
    iris: Rgb
    hair: Rgb
    brows: Rgb
    shirt: Rgb
    haircut: str  # "long", "bob", "short" or "curly"
    hair_mm: float
    hairline_mm: float = 0.0  # above the average
    brow_mm: float = 7.0
    brow_arch_mm: float = 4.0
    lashes: float = 0.6
    beard: float = 0.0  # 0.3 is stubble
    beard_reach_mm: float = 90.0  # to each side of the mouth
    freckles: float = 0.0
    age: float = 0.0  # 0 to 1


CAST = {
    "amber": Traits(
        seed=3, build=-1.6, smile=0.35, skin=(232, 184, 160), lips=(200, 112, 110),
        iris=(84, 116, 84), hair=(122, 66, 40), brows=(112, 64, 40), shirt=(38, 122, 128),
        haircut="long", hair_mm=13, brow_mm=5.5, brow_arch_mm=5, lashes=1, freckles=0.8,
    ),
    "basalt": Traits(
        seed=11, build=0.8, smile=0.35, skin=(152, 106, 80), lips=(128, 76, 68),
        iris=(56, 36, 26), hair=(36, 30, 28), brows=(28, 22, 20), shirt=(214, 160, 58),
        haircut="curly", hair_mm=14, hairline_mm=2, beard=0.8, beard_reach_mm=33,
    ),
    "cedar": Traits(
        seed=5, build=1.3, smile=0.25, skin=(222, 168, 146), lips=(186, 116, 112),
        iris=(92, 122, 148), hair=(146, 142, 138), brows=(104, 98, 94), shirt=(48, 66, 108),
        haircut="short", hair_mm=11, hairline_mm=12, brow_mm=8, brow_arch_mm=2, beard=1, age=1,
    ),
    "dune": Traits(
        seed=8, build=-1.3, smile=0.3, skin=(202, 152, 118), lips=(164, 80, 80),
        iris=(58, 38, 26), hair=(40, 32, 32), brows=(32, 24, 22), shirt=(172, 58, 62),
        haircut="bob", hair_mm=14, hairline_mm=-5, brow_mm=6.5, brow_arch_mm=6, lashes=1,
    ),
    "stranger": Traits(
        seed=103, unlike=(3, 11, 11, 5, 8), build=-0.3, smile=0.4,
        skin=(230, 180, 156), lips=(196, 122, 116),
        iris=(92, 66, 42), hair=(150, 112, 68), brows=(92, 64, 42), shirt=(104, 118, 96),
        haircut="short", hair_mm=18, hairline_mm=-4, brow_mm=8.5, brow_arch_mm=1.5, beard=0.2,
    ),
}  # fmt: skip
