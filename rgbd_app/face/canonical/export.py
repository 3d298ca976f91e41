"""A canonical face as files: pictures for a paper, and the numbers behind them."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.inspection import face_mesh, papers_version
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.imaging import pictures
from rgbd_app.imaging.files import write_depth
from rgbd_app.imaging.pictures import Background, Cutout


@dataclass(frozen=True)
class Export:
    """extras: also the float arrays, and the pictures that show how the face was made."""

    folder: Path
    background: Background = "dark"
    as_points: bool = False
    extras: bool = False

    def face(self, canonical: CanonicalFace, stem: str) -> None:
        """Write the files that docs/inspection.md lists, as far as this face has them."""
        cutouts = {str(step): canonical.cutout(step) for step in Step}
        cutouts["frontal"] = canonical.head.picture(canonical.size)
        if self.extras:
            cutouts |= _extra_pictures(canonical)
        with self._writing():
            for name, cutout in cutouts.items():
                if cutout is not None:
                    self._save(f"{stem}_{name}.png", cutout.against(self.background))
            described = json.dumps(_description(canonical), indent=2)
            (self.folder / f"{stem}.json").write_text(described + "\n", "utf-8")
            if canonical.depth_mm is not None:
                write_depth(self.folder / f"{stem}_depth_mm.png", canonical.depth_mm)
                face_mesh(canonical).write_ply(
                    self.folder / f"{stem}.ply", as_points=self.as_points
                )
            if self.extras:
                self._save_array(
                    f"{stem}_normals.npy", canonical.normals * canonical.mask[..., None]
                )
                if canonical.depth_mm is not None:
                    self._save_array(f"{stem}_depth_mm.npy", canonical.depth_mm)

    def head(self, head: TexturedHead, stem: str, size: int) -> None:
        """Write STEM_head.ply, and STEM_head.png of it from three sides."""
        views = [head.picture(size, yaw=yaw).against(self.background) for yaw in (-35, 0, 35)]
        with self._writing():
            head.mesh().write_ply(self.folder / f"{stem}_head.ply", as_points=self.as_points)
            self._save(f"{stem}_head.png", np.hstack(views))

    def picture(self, name: str, pixels: np.ndarray) -> None:
        with self._writing():
            self._save(name, pixels)

    def _save(self, name: str, pixels: np.ndarray) -> None:
        Image.fromarray(pixels).save(self.folder / name, compress_level=3)

    def _save_array(self, name: str, array: np.ndarray) -> None:
        encoded = io.BytesIO()  # saving straight to the file can miss a full disk
        np.save(encoded, array.astype(np.float32))
        (self.folder / name).write_bytes(encoded.getbuffer())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise InputError(
                f"The face cannot be saved in {self.folder} ({error.strerror or error}); "
                "choose another folder."
            ) from error


def _extra_pictures(canonical: CanonicalFace) -> dict[str, Cutout | None]:
    found, coverage = {"paper": papers_version(canonical)}, canonical.coverage
    if (normals := canonical.measured_normals) is not None:
        found["measured_normals"] = Cutout(pictures.normals_picture(normals), coverage)
    if canonical.canonical is not None and canonical.filled is not None:
        found["filled"] = Cutout(pictures.marked(canonical.canonical, canonical.filled), coverage)
        found["frontal_filled"] = canonical.head.picture(canonical.size, mark_filled=True)
    return found


def _description(canonical: CanonicalFace) -> dict[str, object]:
    light, (height, width) = canonical.light, canonical.shape
    return {
        "estimated": canonical.estimated,
        "box": canonical.box._asdict(),
        "width": width,
        "height": height,
        "intrinsics": {name: float(value) for name, value in asdict(canonical.camera).items()},
        "light": light
        and {
            "direction": light.direction.tolist(),
            "ambient": light.ambient.tolist(),
            "lamps": [
                {"direction": direction.tolist(), "rgb": rgb.tolist()}
                for direction, rgb in zip(light.directions, light.lamps, strict=True)
                if rgb.any()
            ],
        },
    }
