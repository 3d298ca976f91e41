"""Make resources/demo: python -m tools.demo_people ICT_FACEKIT.npz [NAME...]"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.paths import resource
from rgbd_app.sources.demo import capsule
from rgbd_app.sources.demo.assets import SHAPE_UNIT_MM
from tools.demo_people.brushes import blur, linear, mix, to_srgb, unit
from tools.demo_people.cast import CAST, Traits
from tools.demo_people.hair import grow_beard, grow_hair
from tools.demo_people.head import draw_head
from tools.demo_people.lighting import lit_views, normals_of
from tools.demo_people.room import draw_room
from tools.demo_people.skin import paint_skin
from tools.demo_people.torso import draw_torso

SKIN_GLOSS = np.full(3, 0.075)


def make_person(model: Mapping[str, np.ndarray], name: str, traits: Traits) -> None:
    rng = np.random.default_rng(traits.seed)
    head = draw_head(model, traits)
    beard, hair = grow_beard(head, traits, rng), grow_hair(head, traits, rng)
    albedo = hair.painted_on(beard.painted_on(paint_skin(head, traits, rng), traits), traits)
    radius = hair.radius_mm + beard.radius_mm - head.radius_mm
    cover = hair.cover[..., None]
    normals = unit(
        head.normals * (1 - cover) + normals_of(capsule.surface(blur(radius, 2))) * cover
    )
    sheen = (0.03 + 0.45 * linear(traits.hair)) * hair.tone[..., None] ** 2
    gloss = mix(SKIN_GLOSS * (1 - beard.cover[..., None]), sheen, hair.cover)
    views = [shrunk(view, 2) for view in lit_views(albedo, normals, radius, gloss, rng)]
    save(f"{name}_head", shrunk(radius, 4) / SHAPE_UNIT_MM, views)

    x, y, z = np.moveaxis(capsule.surface(head.radius_mm), -1, 0)
    relief, views = draw_torso(traits, abs(x[(abs(y + 94) < 2) & (abs(z) < 10)]).max(), rng)
    save(f"{name}_torso", np.rint(relief * 2) / 2 / SHAPE_UNIT_MM, views)


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(image, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)


def save(stem: str, shape: np.ndarray, views: list[np.ndarray]) -> None:
    write_depth(resource(f"demo/{stem}.png"), shape)
    picture = Image.fromarray(to_srgb(np.vstack(views)))
    picture.save(resource(f"demo/{stem}.jpg"), quality=90, subsampling=0, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape_model", type=Path)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(CAST)}; default all")
    args = parser.parse_args()
    model = dict(np.load(args.shape_model))
    for name in args.names or CAST:
        make_person(model, name, CAST[name])
    save("room", *draw_room(np.random.default_rng(0)))


if __name__ == "__main__":
    main()
