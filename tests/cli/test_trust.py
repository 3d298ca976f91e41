"""Inputs on which a stranger could be given a name, or liveness be skipped, as users meet them."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.files.color import read_color, write_color
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.frame import Frame, Use
from tests.support.command import attempt, enrolled, refusal, run, still
from tests.support.covered import in_sunglasses, masked
from tests.support.embedding import install_test_embedding
from tests.support.portraits import portrait


@pytest.fixture
def people(data, embedding_file):
    """Two photographs each of people whom no model has seen. `deep` is the current model."""
    install_test_embedding(embedding_file)
    folders = (sorted(folder.glob("*.jpg")) for folder in sorted((data / "lfw").glob("[AB]*")))
    return [[Frame(read_color(file)) for file in files[:2]] for files in folders if files[1:]]


def write(folder, frames):
    """Each frame under its name, without a suffix."""
    for name, frame in frames.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_color(folder / f"{name}_color.png", frame.color)
        if frame.depth_mm is not None:
            write_depth(folder / f"{name}_depth.png", frame.depth_mm)
    return folder


def write_video(folder, frames):
    rows = ["color,depth,timestamp,fx,fy,cx,cy"]
    folder.mkdir()
    for number, frame in enumerate(frames):
        color, depth = (
            f"c{number}.png" * frame.use.has_color,
            f"d{number}.png" * frame.use.has_depth,
        )
        if color:
            write_color(folder / color, frame.color)
        if depth:
            write_depth(folder / depth, frame.depth_mm)
        rows.append(",".join(map(str, [color, depth, number / 30, *vars(frame.camera).values()])))
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


def faces(*words):
    return [face for line in run("identify", *words, "--json").lines for face in line["faces"]]


def known_and_strangers(folder, frames, n_known):
    known = {f"p{number}/0": frame for number, frame in enumerate(frames[:n_known])}
    strangers = {f"s{number}": frame for number, frame in enumerate(frames[n_known:])}
    return write(folder / "known", known), write(folder / "strangers", strangers)


def n_named(folder):
    return sum(face["name"] is not None for face in faces(folder))


def test_strangers_in_ordinary_photographs_are_seldom_named(people, tmp_path):
    known, strangers = known_and_strangers(tmp_path, [pair[0] for pair in people[:120]], 20)
    run("enroll", known)
    assert n_named(strangers) <= 3


@pytest.mark.parametrize(("cover", "advice"), [(masked, "mask"), (in_sunglasses, "sunglasses")])
def test_a_covering_is_refused_and_is_no_likeness_even_if_forced(people, tmp_path, cover, advice):
    finder = FaceFinder()
    frames = [cover(f, finder.find(f)[0].mesh, np.random.default_rng(1)) for f, _ in people[:30]]
    known, strangers = known_and_strangers(tmp_path, frames, 10)
    assert f"take off the {advice}" in attempt("enroll", known).err
    assert enrolled() == {}
    run("enroll", known, "--force")
    assert n_named(strangers) == 0


def test_a_mask_on_colour_and_depth_is_no_likeness(data, tmp_path):
    finder, frames = FaceFinder(), []
    for sample in open_dataset(data / "kinect-dev" / "gallery.csv").samples[:20]:
        frame = sample.load(Use.RGBD)
        covered = masked(frame, finder.find(frame)[0].mesh, np.random.default_rng(1))
        cloth = cv2.blur(
            cv2.erode(np.where(frame.depth_mm > 0, frame.depth_mm, 9999), None), (3, 3)
        )
        is_cloth = (covered.color != frame.color).any(axis=2)
        frames.append(replace(covered, depth_mm=np.where(is_cloth, cloth, frame.depth_mm)))
    known, strangers = known_and_strangers(tmp_path, frames, 10)
    assert "Nothing was enrolled" in refusal("enroll", known)
    run("enroll", known, "--force")
    assert n_named(strangers) == 0


def test_being_upside_down_is_no_likeness(people, tmp_path):
    frames = [Frame(np.rot90(frame.color, 2)) for frame, _ in people[:30]]
    known, strangers = known_and_strangers(tmp_path, frames, 10)
    attempt("enroll", known)
    assert n_named(strangers) == 0


def test_a_stray_photograph_in_someones_folder_is_refused_unless_forced(people, tmp_path):
    known = write(tmp_path, {f"A/{n}": f for n, f in enumerate([*people[0], people[3][0]])})
    assert "A/2_color.png: This face is unlike the captures of A" in run("enroll", known).err
    assert enrolled() == {"A": 2}
    run("enroll", known, "--force")
    assert enrolled() == {"A": 3}


def test_one_name_goes_to_one_face_of_a_frame(people, tmp_path):
    run("enroll", write(tmp_path / "known", {f"p{n}/0": people[n][0] for n in range(5)}))
    group = Frame(np.hstack([people[3][1].color, people[3][0].color, people[52][0].color]))
    found = sorted(faces(write(tmp_path / "group", {"0": group})), key=lambda face: face["box"])
    assert [face["name"] for face in found] == [None, "p3", None]
    assert "Another face" in found[0]["reason"]
    assert {face["liveness"] for face in found} == {"not_checked"}


@pytest.mark.parametrize("dropped", [0, 3])
@pytest.mark.parametrize("flags", [(), ("--stills",)])
def test_a_print_gains_nothing_from_a_frame_without_depth(tmp_path, dropped, flags):
    run("enroll", write(tmp_path / "known", {"Ada/0": still(0)}))
    flat = replace(still(0), depth_mm=np.full(still(0).shape, 780))
    clip = write_video(
        tmp_path / "clip", [flat.only(Use.RGB) if n == dropped else flat for n in range(5)]
    )
    statuses = [face["status"] for face in faces(clip, *flags)]
    assert statuses.pop(dropped) == ("spoof" if dropped and not flags else "low_quality")
    assert statuses == ["spoof"] * 4
    refusal("enroll", clip, "--name", "Bo", *flags, "--gallery", tmp_path / "new.db")
    assert faces(clip, "--use", "rgb")[0]["name"] == "Ada"


def test_a_first_frame_without_colour_does_not_spoil_an_enrolment(tmp_path):
    frames = [still(0, yaw=yaw) for yaw in (0, 0, 8, 16)]
    clip = write_video(tmp_path / "clip", [frames[0].only(Use.DEPTH), *frames[1:]])
    run("enroll", clip, "--name", "Ada")
    assert [each.use for each in Gallery().captures()] == [Use.RGBD] * 3


@pytest.mark.parametrize("is_video", [False, True])
def test_a_poster_does_not_block_an_enrolment(tmp_path, is_video):
    room = portrait(0, size=(480, 192))
    color = room.color.copy()
    color[:, :160] = still(1, distance_mm=750).color
    frame = replace(room, color=color)
    source = (
        write_video(tmp_path / "clip", [frame] * 2) if is_video else write(tmp_path, {"a": frame})
    )
    run("enroll", source, "--name", "Ada")
    assert [face["name"] or face["status"] for face in faces(source)][:2] == ["spoof", "Ada"]


def test_unregistered_depth_is_not_called_a_photograph(data, tmp_path):
    frames, shrink = {}, cv2.getRotationMatrix2D((300, 240), 0, 0.63)
    for sample in open_dataset(data / "kinect-dev" / "probes.csv").samples[::10]:
        frame, margins = sample.load(Use.RGBD), [(91, 91), (201, 201)]
        color, depth = (i.repeat(2, 0).repeat(2, 1) for i in (frame.color, frame.depth_mm))
        depth = cv2.warpAffine(
            np.pad(depth, margins, constant_values=2500),
            shrink,
            (640, 480),
            flags=cv2.INTER_NEAREST,
            borderValue=2500,
        )
        frames[sample.labels.subject] = Frame(np.pad(color, [*margins, (0, 0)]), depth)
    found = faces(write(tmp_path, frames))
    assert {face["status"] for face in found} <= {"low_quality", "unknown"}
    assert sum("do not line up" in face["reason"] for face in found) >= 0.75 * len(frames)
