"""Files as tools and people make them, through the commands."""

import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from rgbd_app.cli import console
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.infrared import write_infrared
from rgbd_app.imaging.turning import turned
from tests.support.command import enrolled, refusal, run, still, write_frames
from tests.support.folders import made, put_text, save_depth

PRINT = replace(still(0, 1), depth_mm=np.full(still(0, 1).shape, 850))


def put(folder, color, depth, frame, units=1):
    write_color(made(folder / color), frame.color)
    save_depth(folder / depth, frame.depth_mm * units)


def answers(*words):
    return [
        face["name"] or face["status"]
        for line in run("identify", *words, "--json").lines
        for face in line["faces"]
    ]


def test_a_print_is_a_spoof_in_every_layout(three_enrolled, tmp_path):
    layouts = [
        ("rgb/1700000000.133000.png", "depth/1700000000.121000.png", 5),
        ("color0001.png", "depth0001.png", 1),
        ("a_Color_1700000000133.5.png", "a_Depth_1700000000133.5.png", 1),
        ("color/0.png", "aligned_depth/0.png", 1),
        ("a_Color.png", "a_Depth.raw", 1),
        ("rgb/0.jpg", "depth/0.exr", 1),
    ]
    for number, (color, depth, units) in enumerate(layouts):
        put(tmp_path / f"all/take{number}", color, depth, PRINT, units)
    assert answers(tmp_path / "all", "--use", "rgbd") == ["spoof"] * 6
    put_text(
        tmp_path / "print.csv", "color,depth_path\nall/take1/color0001.png,all/take1/depth0001.png"
    )
    assert answers(tmp_path / "print.csv") == ["spoof"]


def test_unpaired_depth_names_nobody_until_colour_alone_is_chosen(three_enrolled, tmp_path):
    put(tmp_path, "rgb/morning.png", "depth/scan7.png", PRINT)
    assert "--use rgb" in refusal("identify", tmp_path)
    assert answers(tmp_path, "--use", "rgb") == ["Ada"]


@pytest.mark.parametrize(
    "files",
    ["rgb/{}/1.png depth/{}/1.png", "train/{}/1.png train/{}/1_depth.png", "{}.png {}_depth.png"],
)
def test_people_are_enrolled_wherever_they_are_named(tmp_path, files):
    for person, name in enumerate(("Ann", "Bo")):
        put(tmp_path, *files.format(name, name).split(), still(person))
    run("enroll", tmp_path)
    assert enrolled() == {"Ann": 1, "Bo": 1}


def test_phones_and_browsers_pictures_are_enrolled(tmp_path):
    files = {"A/1.HEIC": "HEIF", "B/1.jfif": "JPEG", "C/1.avif": "AVIF", "D/1.heic": "AVIF"}
    for person, (name, kind) in enumerate(files.items()):
        Image.fromarray(still(person).color).save(made(tmp_path / name), kind, quality=90)
    run("enroll", tmp_path)
    assert list(enrolled()) == list("ABCD")


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_turned_sensors_faces_are_named_with_or_without_rotate(three_enrolled, tmp_path, degrees):
    frames = write_frames(tmp_path, [("", turned(still(n, 1), degrees)) for n in range(2)])
    assert answers(frames) == answers(frames, "--rotate", 360 - degrees) == ["Ada", "Bo"]


def test_all_twelve_small_faces_of_a_large_group_photograph_are_found(three_enrolled, tmp_path):
    picture = np.full((3000, 4000, 3), 150, np.uint8)
    for number in range(12):
        top, left = 900 + number // 6 * 700, 300 + number % 6 * 580
        picture[top : top + 192, left : left + 160] = still(number % 5).color
    cv2.imwrite(tmp_path / "group.jpg", picture[..., ::-1])
    (line,) = run("identify", tmp_path / "group.jpg", "--json").lines
    assert len(line["faces"]) == 12
    assert max(face["box"][2] for face in line["faces"]) <= 85


def test_infrared_with_a_glint_is_matched_and_not_called_dark(three_enrolled, tmp_path):
    infrared = cv2.cvtColor(still(0, 1).color, cv2.COLOR_RGB2GRAY).astype(np.uint16) * 8
    infrared[0, 0] = 30000
    write_infrared(tmp_path / "ir.png", infrared)
    ((face,),) = (line["faces"] for line in run("identify", tmp_path / "ir.png", "--json").lines)
    assert face["candidates"][0]["name"] == "Ada"
    assert "dark" not in (face["reason"] or "")


def test_ctrl_c_says_that_it_stopped_early(portraits, monkeypatch):
    monkeypatch.setattr(console, "show", lambda _: signal.raise_signal(signal.SIGINT) or True)
    assert "Stopped early, after 1 of 3 frames." in run("identify", portraits).err
