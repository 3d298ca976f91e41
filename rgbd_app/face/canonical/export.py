"""A canonical face as files: pictures for a paper, and the numbers behind them."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from rgbd_app.atomic import private_file, private_folder, replacing
from rgbd_app.errors import InputError
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.inspection import face_mesh, papers_version
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.imaging import pictures
from rgbd_app.imaging.files import encode_depth
from rgbd_app.imaging.pictures import Background, Cutout


@dataclass(frozen=True)
class Export:
    """extras: also the float arrays, and the pictures that show how the face was made."""

    folder: Path
    background: Background = "dark"
    as_points: bool = False
    extras: bool = False

    def reserve(self, stems: Iterable[str], digest: str | None = None) -> str:
        """The first of `stems` that no file has, or whose files are of the input with `digest`."""
        with self._writing():
            return next(stem for stem in stems if self._takes(stem, digest))

    def face(self, canonical: CanonicalFace, stem: str, digest: str | None = None) -> None:
        """Write the files that docs/inspection.md lists, as far as this face has them."""
        cutouts = {str(step): canonical.cutout(step) for step in Step}
        cutouts["frontal"] = canonical.head.picture(canonical.size)
        if self.extras:
            cutouts |= _extra_pictures(canonical)
        with self._writing():
            for name, cutout in cutouts.items():
                if cutout is not None:
                    self._save(f"{stem}_{name}.png", cutout.against(self.background))
            described = json.dumps(_description(canonical) | {"input": digest}, indent=2)
            self._write(f"{stem}.json", f"{described}\n".encode())
            if canonical.depth_mm is not None:
                self._write(f"{stem}_depth_mm.png", encode_depth(canonical.depth_mm, ".png"))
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

    def sheet(self, pixels: np.ndarray, labels: Iterable[str], digest: str) -> None:
        """Write the first sheet_N.png that is free, or that shows the inputs with `digest`."""
        with self._writing():
            names = (f"sheet_{number}.png" for number in count(1))
            name = next(name for name in names if self._takes_sheet(name, digest))
            self._save(name, pixels, Description="\n".join(labels), Source=digest)

    def _takes(self, stem: str, digest: str | None) -> bool:
        description = self.folder / f"{stem}.json"
        if description.exists():
            with suppress(ValueError, LookupError, TypeError, OSError):
                return bool(digest) and json.loads(description.read_bytes())["input"] == digest
        elif not any(self.folder.glob(f"{stem}[._]*")):
            with suppress(FileExistsError):  # another process was quicker
                private_file(description).write_text(json.dumps({"input": digest}), "utf-8")
                return True
        return False

    def _takes_sheet(self, name: str, digest: str) -> bool:
        with suppress(FileExistsError):
            private_file(self.folder / name)
            return True
        with suppress(OSError), Image.open(self.folder / name, formats=["PNG"]) as earlier:
            return earlier.info.get("Source") == digest
        return False

    def _save(self, name: str, pixels: np.ndarray, **texts: str) -> None:
        info = PngInfo()
        for key, text in texts.items():
            info.add_text(key, text.encode(errors="replace").decode())
        with replacing(self.folder / name) as stream:
            Image.fromarray(pixels).save(stream, "PNG", compress_level=3, pnginfo=info)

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
