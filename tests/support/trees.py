"""Small folders in each data set's real layout, with generated faces. Each returns its folder."""

import struct
from functools import cache

import cv2
import numpy as np

from rgbd_app.datasets.manifest import MANIFEST_HEADER, manifest_line
from rgbd_app.datasets.sample import Labels
from rgbd_app.face.finding.color_finder import ColorFinder
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from tests.support.portraits import portrait

EURECOM_STATES = (
    "Neutral", "Smile", "OpenMouth", "LightOn", "OcclusionEyes", "OcclusionMouth",
    "OcclusionPaper", "LeftProfile", "RightProfile",
)  # fmt: skip
EURECOM_CORNER = (192, 74)
# Mesh points in mirrored pairs and on the midline. The 19th is the tip of the nose.
TEXAS_POINTS = [
    33, 263, 133, 362, 70, 300, 107, 336, 98, 327, 61, 291, 48, 278, 234, 454, 168, 6, 1,
    2, 0, 13, 17, 200, 152,
]  # fmt: skip
YALE_LIGHTS = ((0, 0), (10, 0), (-25, 0), (35, 15), (-50, -40), (70, 45), (-10, -20), (20, 10))
BIWI_BASELINE_MM = 25


def write_manifest_tree(folder, people=3, views=3):
    """Subjects p0, p1…, each with one neutral capture and then free ones."""
    lines = [MANIFEST_HEADER]
    for person, view in np.ndindex(people, views):
        frame, stem = portrait(person, view), f"p{person}/{view}"
        write_color(_new(folder / f"{stem}_color.png"), frame.color)
        write_depth(folder / f"{stem}_depth.png", frame.depth_mm)
        labels = Labels(subject=f"p{person}", condition="free" if view else "neutral")
        files = {"color": f"{stem}_color.png", "depth": f"{stem}_depth.png"}
        lines.append(manifest_line(labels, **files, camera=frame.camera))
    (folder / "manifest.csv").write_text("".join(lines), encoding="utf-8")
    return folder


def eurecom_frame(person, session, state):
    view = EURECOM_STATES.index(state) + (session - 1) * len(EURECOM_STATES)
    yaw = {"LeftProfile": -35, "RightProfile": 35}.get(state)
    return portrait(person, view, size=(256, 256), focal=525, yaw=yaw)


def write_eurecom(folder, people=2, states=EURECOM_STATES, sessions=(1, 2)):
    left, top = EURECOM_CORNER
    pixels = [f"{left + x}\t{top + y}\t" for y, x in np.ndindex(256, 256)]
    template = "%d\t\r\n".join(pixels) + "%d\t\r\n"
    for person, session, state in (
        (p, s, t) for p in range(people) for s in sessions for t in states
    ):
        frame, name = eurecom_frame(person, session, state), f"{person + 1:04}_s{session}_{state}"
        here = folder / f"{person + 1:04}" / f"s{session}"
        write_color(_new(here / f"RGB/rgb_{name}.bmp"), frame.color)
        write_color(_new(here / f"Depth/DepthBMP/depth_{name}.bmp"), frame.color // 9)
        (here / "RGB/Thumbs.db").write_bytes(b"\xd0\xcf")
        text = template % tuple(frame.depth_mm.astype(int).ravel().tolist())
        _new(here / f"Depth/DepthKinect/depth_{name}.txt").write_bytes(text.encode())
        if "Profile" not in state:
            mesh = _mesh(frame.color)
            points = [mesh[[33, 133]].mean(0), mesh[[362, 263]].mean(0), *mesh[[1, 61, 291, 152]]]
            np.savetxt(_new(here / f"Mark/MarkRGB/rgb_{name}_Points.txt"), points, "%d", "\t")
    return folder


def write_texas(folder, people=2, views=2, *, rows_first=False):
    """A long lens stands in for the scanner's parallel rays. Sizes are the real 501×751."""
    for image, (person, view) in enumerate(np.ndindex(people, views), 1):
        far = portrait(person, view, size=(167, 250), focal=4000 / 0.96, distance_mm=4090, yaw=0)
        color = cv2.resize(far.color, (501, 751))
        near = cv2.medianBlur(np.where(far.depth_mm > 3000, 4200 - far.depth_mm, 0), 5)
        near = cv2.resize(cv2.blur(near, (3, 3)), (501, 751))
        grey = (255 - (near.max() - near) / 0.32).clip(0).astype(np.uint8)
        stem = f"Clean_{image:04}_{person + 1:03}_200509131150{view:02}"
        write_color(_new(folder / f"PreprocessedImages/{stem}_Portrait.png"), color)
        cv2.imwrite(str(folder / f"PreprocessedImages/{stem}_Range.png"), grey)
        points = _mesh(color)[TEXAS_POINTS][:, :: -1 if rows_first else 1]
        np.savetxt(
            _new(folder / f"ManualFiducialPoints/{stem}_Fiducials.txt"), points, "%.2f", "\t"
        )
    return folder


def biwi_frame(sequence, number):
    """As the colour camera sees it."""
    return portrait(int(sequence), number, size=(640, 480), focal=520)


def write_biwi(folder, sequences=("01", "03", "15"), frames=(4, 5)):
    """The depth camera stands to the right of the colour camera."""
    for sequence in sequences:
        for name, shift in (("depth", 0), ("rgb", BIWI_BASELINE_MM)):
            _new(folder / sequence / f"{name}.cal").write_text(
                "520 0 319.5 \n0 520 239.5 \n0 0 1 \n\n0 0 0 0 \n\n"
                f"1 0 0 \n0 1 0 \n0 0 1 \n\n{shift} 0 0 \n\n640 480\n"
            )
        for number in frames:
            frame, stem = biwi_frame(sequence, number), folder / sequence / f"frame_{number:05}"
            write_color(stem.with_name(f"{stem.name}_rgb.png"), frame.color)
            rows, columns = np.nonzero((frame.depth_mm > 0) & (frame.depth_mm < 1500))
            z, depth = frame.depth_mm[rows, columns], np.zeros((480, 640), np.int16)
            depth[rows, np.rint(columns - 520 * BIWI_BASELINE_MM / z).astype(int)] = z
            stem.with_name(f"{stem.name}_depth.bin").write_bytes(biwi_runs(depth))
    return folder


def biwi_runs(depth):
    values, data, done = depth.astype("<i2").ravel(), struct.pack("<ii", *depth.shape[::-1]), 0
    for start, end in np.flatnonzero(np.diff(values != 0, prepend=0, append=0)).reshape(-1, 2):
        data += struct.pack("<ii", start - done, end - start) + values[start:end].tobytes()
        done = end
    return data + struct.pack("<ii", values.size - done, 0) * int(done < values.size)


def write_yale_b(folder, people=3, lights=YALE_LIGHTS):
    for person in range(people):
        name = f"yaleB{person + 1:02}"
        for azimuth, elevation in lights:
            color = portrait(person, size=(84, 96), lamp=-azimuth).color
            path = _new(folder / name / f"{name}_P00A{azimuth:+04}E{elevation:+03}.pgm")
            cv2.imwrite(str(path), cv2.cvtColor(color, cv2.COLOR_RGB2GRAY))
        (folder / name / f"{name}_P00_Ambient.pgm").write_bytes(path.read_bytes())
        (folder / name / f"{name}_P00A+095E+00.pgm.bad").write_bytes(path.read_bytes())
    return folder


def write_lfw(folder, folds=2, people_per_fold=2, views=3):
    """Each fold has people of its own, and as many different pairs as same pairs."""
    lines = [f"{folds}\t{people_per_fold * (views - 1)}"]
    for fold in range(folds):
        people = range(fold * people_per_fold, (fold + 1) * people_per_fold)
        names = [f"Made_Up_{person}" for person in people]
        for person, name in zip(people, names, strict=True):
            for view in range(views):
                path = _new(folder / name / f"{name}_{view + 1:04}.jpg")
                write_color(path, portrait(person, view, size=(128, 128)).color)
        later = range(2, views + 1)
        lines += [f"{name}\t1\t{view}" for name in names for view in later]
        others = zip(names, names[1:] + names[:1], strict=True)
        lines += [f"{name}\t1\t{other}\t{view}" for name, other in others for view in later]
    (folder / "pairs.txt").write_text("\n".join(lines) + "\n")
    return folder


def _new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


_finder = cache(ColorFinder)


def _mesh(color):
    return _finder().find(color)[0].mesh[:, :2]
