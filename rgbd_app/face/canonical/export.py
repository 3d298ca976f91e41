"""A canonical face as files: pictures for a paper, and the numbers behind them."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from rgbd_app.atomic import private_file, private_folder, replacing
from rgbd_app.errors import InputError
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.inspection import DEFAULT_TITLES, TITLES, face_mesh, picture_of
from rgbd_app.face.canonical.light import Light
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.face.canonical.tiles import Cell, Tiling
from rgbd_app.imaging.files.depth import encode_depth
from rgbd_app.imaging.pictures import Background
from rgbd_app.outputs import SheetContents

_STEPS_ACROSS = 4  # as in the Steps view


@dataclass(frozen=True)
class Export:
    """Writes faces, heads and contact sheets into one folder.

    as_points: whether a PLY file holds only points, and no triangles.
    extras: whether to add the float arrays, and the pictures that show how the face was made.
    """

    folder: Path
    background: Background = "dark"
    as_points: bool = False
    extras: bool = False

    def reserve(self, stems: Iterable[str], digest: str | None = None) -> str:
        """Claim and return the first of `stems` that is free to write.

        A stem is free if no file has it, or if its files were made from the input with `digest`.
        """
        with self._writing():
            return next(stem for stem in stems if self._claim(stem, digest))

    def face(self, canonical: CanonicalFace, stem: str, digest: str | None = None) -> None:
        """Write the files that docs/inspection.md lists, as far as this face has them."""
        with self._writing():
            for name in TITLES if self.extras else DEFAULT_TITLES:
                if cutout := picture_of(canonical, name):
                    self._save(f"{stem}_{name}.png", cutout.against(self.background))
            described = json.dumps(_description(canonical) | {"input": digest}, indent=2)
            self._write(f"{stem}.json", f"{described}\n".encode())
            if canonical.depth_mm is not None:
                self._write(f"{stem}_depth_mm.png", encode_depth(canonical.depth_mm, ".png"))
                face_mesh(canonical).write_ply(
                    self.folder / f"{stem}.ply", as_points=self.as_points
                )
            if self.extras:
                for name, array in _float_arrays(canonical).items():
                    self._save_array(f"{stem}_{name}.npy", array)

    def steps(self, canonical: CanonicalFace, names: Sequence[str], stem: str) -> None:
        """Write STEM_steps.png and STEM_steps.pdf of those named pictures that the face has."""
        tiling = Tiling(canonical.size, self.background)
        titles = TITLES | {"normals": "Estimated shape"} if canonical.estimated else TITLES
        cells = [
            Cell([tiling.tile(cutout)], titles[name])
            for name in names
            if (cutout := picture_of(canonical, name))
        ]
        with self._writing():
            for format, content in tiling.files(cells, _STEPS_ACROSS, SheetContents()).items():
                self._write(f"{stem}_steps.{format}", content)

    def head(self, head: TexturedHead, stem: str, size: int) -> None:
        """Write STEM_head.ply, and STEM_head.png of it from three sides."""
        views = [head.picture(size, yaw=yaw).against(self.background) for yaw in (-35, 0, 35)]
        with self._writing():
            head.mesh().write_ply(self.folder / f"{stem}_head.ply", as_points=self.as_points)
            self._save(f"{stem}_head.png", np.hstack(views))

    def sheet(self, files: Mapping[str, bytes], digests: Sequence[str]) -> None:
        """Write each format as the first sheet_N that is free, or that shows the same inputs."""
        with self._writing():
            stems = (f"sheet_{number}" for number in count(1))
            stem = next(stem for stem in stems if self._claim_sheet(stem, digests))
            for format, content in files.items():
                self._write(f"{stem}.{format}", content)

    def _claim(self, stem: str, digest: str | None) -> bool:
        description = self.folder / f"{stem}.json"
        if description.exists():
            with suppress(ValueError, LookupError, TypeError, OSError):
                return bool(digest) and json.loads(description.read_bytes())["input"] == digest
        elif not any(self.folder.glob(f"{stem}[._]*")):
            with suppress(FileExistsError):  # another process was quicker
                private_file(description).write_text(json.dumps({"input": digest}), "utf-8")
                return True
        return False

    def _claim_sheet(self, stem: str, digests: Sequence[str]) -> bool:
        with suppress(OSError):  # a file cannot be read, or another process was quicker
            earlier = [SheetContents.read(path) for path in self.folder.glob(f"{stem}.*")]
            if not earlier:
                private_file(self.folder / f"{stem}.png")
            return all(sheet and sheet.inputs == digests for sheet in earlier)
        return False

    def _save(self, name: str, pixels: np.ndarray) -> None:
        with replacing(self.folder / name) as stream:
            Image.fromarray(pixels).save(stream, "PNG", compress_level=3)

    def _save_array(self, name: str, array: np.ndarray) -> None:
        encoded = io.BytesIO()  # saving straight to the file can miss a full disk
        np.save(encoded, array.astype(np.float32))
        self._write(name, encoded.getvalue())

    def _write(self, name: str, content: bytes) -> None:
        with replacing(self.folder / name) as stream:
            stream.write(content)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            private_folder(self.folder)
            yield
        except OSError as error:
            raise InputError(
                f"The face cannot be saved in {self.folder} ({error.strerror or error}); "
                "choose another folder."
            ) from error


def _float_arrays(canonical: CanonicalFace) -> dict[str, np.ndarray]:
    """Return the arrays that this face has, by name. Each is 0 outside the head."""
    arrays = {
        "normals": canonical.normals,
        "albedo": canonical.linear_albedo,
        "shading": canonical.shading,
    }
    found = {name: a * canonical.mask[..., None] for name, a in arrays.items() if a is not None}
    return found if canonical.depth_mm is None else found | {"depth_mm": canonical.depth_mm}


def _description(canonical: CanonicalFace) -> dict[str, object]:
    light, (height, width) = canonical.light, canonical.shape
    return {
        "estimated": canonical.estimated,
        "box": canonical.box._asdict(),
        "width": width,
        "height": height,
        "intrinsics": {name: float(value) for name, value in asdict(canonical.camera).items()},
        "light": None if light is None else _light_description(light),
        "why_no_frontal": canonical.why_no_frontal,
    }


def _light_description(light: Light) -> dict[str, object]:
    lamps = [
        {"direction": direction.tolist(), "rgb": rgb.tolist()}
        for direction, rgb in zip(light.directions, light.lamps, strict=True)
        if rgb.any()
    ]
    return {
        "direction": light.direction.tolist(),
        "ambient": light.ambient.tolist(),
        "lamps": lamps,
    }
