import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.errors import InputError, RgbdError
from rgbd_app.face.canonical.canonical_face import canonical_face
from rgbd_app.face.canonical.fusing import fuse_heads
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import light_visibility
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.imaging.pictures import BACKDROP
from rgbd_app.imaging.relighting import direction
from rgbd_app.live.pictures import PictureMaker
from tests.support.portraits import seen

LEFT_CHEEK, RIGHT_CHEEK, FOREHEAD = 50, 280, 151


def relit(frame, face):
    return canonical_face(frame, face, size=192).relit_frame(frame).color


def at(color, face, point):
    x, y = np.rint(face.mesh[point, :2]).astype(int)
    return color[y - 3 : y + 4, x - 3 : x + 4].mean(axis=(0, 1))


def imbalance(color, face):
    return abs(at(color, face, LEFT_CHEEK) - at(color, face, RIGHT_CHEEK)).max()


def shaded(frame, face, left, right):
    """Pixel values scaled by `left` on one cheek, and by `right` on the other."""
    across = (np.arange(frame.shape[1]) - face.box.centre[0]) / (0.4 * face.box.width) + 0.5
    gain = np.add(left, np.subtract(right, left) * across.clip(0, 1)[:, None])
    return replace(frame, color=cv2.convertScaleAbs(frame.color * gain).clip(1))


@pytest.mark.parametrize("use", ["rgbd", "rgb"])
@pytest.mark.parametrize("lamp", [-60, 60])
def test_a_side_light_is_found_and_taken_out(use, lamp):
    frame, face = seen(lamp=lamp, use=use)
    canonical = canonical_face(frame, face)
    assert canonical.estimated == (use == "rgb") == (canonical.depth_mm is None)
    assert canonical.light.direction[0] * np.sign(lamp) > 0.3
    assert imbalance(relit(frame, face), face) < 0.25 * imbalance(frame.color, face)


def test_lamps_of_two_colours_leave_one_skin_colour():
    frame, face = seen()
    lit = shaded(frame, face, (1, 0.8, 0.7), (0.7, 0.8, 1))
    assert imbalance(relit(lit, face), face) < 0.25 * imbalance(lit.color, face)


def test_a_side_that_is_lost_in_shadow_is_filled_from_the_other_and_marked():
    frame, face = seen()
    lit = shaded(frame, face, 0.06, 1)
    left, right = np.hsplit(canonical_face(lit, face).filled, [192])
    assert left.sum() > 1000 and left.sum() > 5 * right.sum()
    assert imbalance(relit(lit, face), face) < 25
    assert canonical_face(frame, face).filled.max() < 0.1


@pytest.mark.parametrize("darker", [1, 0.6, 0.35])
def test_skin_keeps_its_tone_however_dark(darker):
    frame, face = seen()
    color = shaded(frame, face, darker, darker).color
    before, after = (
        at(c, face, FOREHEAD) for c in (color, relit(replace(frame, color=color), face))
    )
    assert 0.85 < after.mean() / before.mean() < 1.3
    assert after / after.sum() == pytest.approx(before / before.sum(), abs=0.01)


@pytest.mark.parametrize("darker", [1, 0.35])
def test_the_frontal_face_is_no_paler_than_the_canonical_one(darker):
    frame, face = seen()
    dark = shaded(frame, face, darker, darker)
    frontal = canonical_face(dark, face).frontal
    turned, points = FaceFinder().find(Frame(frontal))[0], (LEFT_CHEEK, RIGHT_CHEEK, FOREHEAD)
    before, after = (
        np.mean([at(*picture, point) for point in points])
        for picture in ((relit(dark, face), face), (frontal, turned))
    )
    assert after == pytest.approx(before, rel=0.08)


def test_a_grey_photograph_stays_grey():
    frame, face = seen(use="rgb")
    grey = Frame(frame.color[..., [1, 1, 1]])
    assert np.ptp(canonical_face(grey, face).canonical, axis=2).max() <= 1


def test_a_highlight_is_dimmed():
    frame, face = seen(1)
    x, y = np.rint(face.mesh[FOREHEAD, :2]).astype(int)
    spot = cv2.GaussianBlur(cv2.circle(np.zeros(frame.shape), (x, y), 5, 70, -1), (0, 0), 2)
    shiny = replace(frame, color=cv2.convertScaleAbs(frame.color + spot[..., None]))
    added = (at(relit(shiny, face), face, FOREHEAD) - at(relit(frame, face), face, FOREHEAD)).mean()
    assert added < 0.5 * spot[y - 3 : y + 4, x - 3 : x + 4].mean()


def test_the_nose_casts_a_shadow_away_from_the_lamp():
    model = head_model()
    x, y, z = np.moveaxis(model.mean_mm, 2, 0)
    reach = light_visibility(
        model.mean_mm, model.normals, direction(70, 0) * np.float32([1, -1, -1])
    )
    beside = (abs(abs(x) - 26) < 5) & (abs(y) < 8) & (z < 40)
    assert reach[beside & (x < 0)].mean() < 0.2 < 0.9 < reach[beside & (x > 0)].mean()


def test_blanks_show_as_captured_and_are_filled_and_marked_in_the_canonical_face():
    frame, face = seen()
    color, (x, y) = frame.color.copy(), np.rint(face.mesh[LEFT_CHEEK, :2]).astype(int)
    color[y - 8 : y + 8, x - 2 : x + 3] = 0
    canonical = canonical_face(replace(frame, color=color), face)
    streak = (canonical.picture("color") == 0).all(axis=2)
    assert streak.sum() > 50
    assert canonical.canonical[streak].min() > 30 and canonical.filled[streak].mean() > 0.7


def test_holes_in_the_depth_bite_nothing_out_of_the_head():
    frame, face = seen()
    depth, (x, y) = frame.depth_mm.copy(), np.rint(face.mesh[10, :2]).astype(int)
    depth[: y + 6, x - 15 : x + 15] = 0
    whole, holed = (canonical_face(f, face) for f in (frame, replace(frame, depth_mm=depth)))
    assert np.sum(whole.mask & ~holed.mask) < 0.01 * whole.mask.sum()
    assert np.percentile(abs(holed.depth_mm - whole.depth_mm)[whole.mask & holed.mask], 90) < 6


def test_noise_in_the_depth_hardly_moves_the_fitted_normals():
    frame, face = seen()
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 14, frame.shape), (0, 0), 1)
    noisy = replace(frame, depth_mm=(frame.depth_mm + noise) * (frame.depth_mm > 0))
    before, after = (canonical_face(each, face) for each in (frame, noisy))
    fitted, measured = (
        abs(getattr(before, kind) - getattr(after, kind))[170:270, 130:200].mean()
        for kind in ("normals", "measured_normals")
    )
    assert fitted < 0.4 * measured


@pytest.mark.parametrize(
    "options", [{"yaw": 30}, {"yaw": -25, "use": "rgb"}, {"person": 1, "distance_mm": 1300}]
)
def test_the_frontal_face_is_upright_whole_and_in_one_place(options):
    finder = FaceFinder()
    pictures = [canonical_face(*each).frontal for each in (seen(), seen(**options))]
    usual, face = (finder.find(Frame(picture))[0] for picture in pictures)
    assert np.abs(face.angles).max() < 8
    assert np.linalg.norm(face.fiducials - usual.fiducials, axis=1).mean() < 6
    margin = np.ones((384, 384), bool)
    margin[6:-6, 6:-6] = False
    assert (pictures[1][margin] == BACKDROP).all()


def test_the_frontal_head_and_the_face_alone_fill_their_squares():
    canonical = canonical_face(*seen(), size=200)
    assert (canonical.frontal_cutout.coverage > 0.5).any(axis=1).mean() > 0.85
    assert canonical.portrait.pixels.shape == (200, 200, 3)
    box = FaceFinder().find(Frame(canonical.portrait.against()))[0].box
    assert box.height > 150 and np.abs(np.subtract(box.centre, 100)).max() < 15


def test_hair_that_gives_no_depth_stays_and_the_wall_does_not():
    frame, face = seen()
    whole, brow = canonical_face(frame, face), round(face.box.y)
    depth_mm = frame.depth_mm.copy()
    depth_mm[:brow] = 4000  # dark hair lets the readings of the wall behind it through
    canonical = canonical_face(replace(frame, depth_mm=depth_mm), face)
    above = np.s_[: round((brow - whole.box.y) * whole.shape[0] / whole.box.height)]
    assert canonical.coverage[above].sum() == pytest.approx(whole.coverage[above].sum(), rel=0.15)
    assert canonical.coverage[:20, :20].max() == 0 < canonical.original[:20, :20].min()


def test_a_head_near_profile_has_no_frontal_face_and_says_why():
    canonical = canonical_face(*seen(yaw=55))
    assert canonical.frontal is None and canonical.portrait is None
    assert "for a frontal face" in canonical.why_no_frontal
    shown = PictureMaker().make(*seen(yaw=55), scene_depth=False, frontal=True, time_s=0)
    assert shown.canonical is None and shown.why_no_frontal == canonical.why_no_frontal
    assert canonical_face(*seen(yaw=30)).why_no_frontal is None


def test_neither_a_collar_nor_a_mirrored_headset_is_painted_on_a_head():
    model = head_model()
    x, y, z = np.moveaxis(model.mean_mm, 2, 0)
    ear, collar = (x > 70) & (abs(y) < 25) & (z > 75) & (z < 105), (y > 110) & (z < 70)
    color = np.full(model.mean_mm.shape, (190, 140, 120), np.float32)
    color[ear], color[collar] = (10, 10, 60), 255
    albedo = TexturedHead(model.mean_mm, 1, color, (x > -40).astype(np.float32)).albedo
    assert albedo[ear][:, 0].max() < 30 and albedo[ear[:, ::-1]][:, 0].min() > 140
    assert albedo[collar][:, 2].max() < 130


@pytest.mark.parametrize("turn", [{"yaw": 25}, {"pitch": 20}])
def test_a_head_turns_its_nose_right_and_up(turn):
    picture = canonical_face(*seen()).head.picture(**turn).against()
    (name, degrees), angles = *turn.items(), FaceFinder().find(Frame(picture))[0].angles
    assert getattr(angles, name) == pytest.approx(degrees, abs=10)


def test_views_from_both_sides_see_more_of_a_head_than_either():
    faces = [canonical_face(*seen(yaw=yaw)) for yaw in (-30, 30)]
    head = fuse_heads(faces)
    assert head.views == 2
    assert (head.weight > 0.5).sum() > 1.15 * max((f.head.weight > 0.5).sum() for f in faces)
    assert cv2.absdiff(head.picture().against(), canonical_face(*seen()).frontal).mean() < 5


def test_fusing_heads_names_an_open3d_that_does_not_load(monkeypatch):
    face = canonical_face(*seen(), size=64)
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(RgbdError, match=r"Open3D.*doctor"):
        fuse_heads([face, face])


def test_a_profile_adds_to_a_fused_head_but_makes_none_alone():
    profile, front = (canonical_face(*seen(yaw=yaw)) for yaw in (55, 0))
    assert fuse_heads([profile, front]).views == 2
    with pytest.raises(InputError, match="from the front"):
        fuse_heads([profile])


def test_a_face_found_in_depth_has_shape_but_reads_no_colour():
    canonical = canonical_face(seen().frame, seen(use="depth").face)
    assert [step for step in Step if canonical.picture(step) is not None] == ["depth", "normals"]
    assert np.ptp(canonical.frontal[150:250, 150:230], axis=2).max() == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spoilt", ["black", "white", "no readings", "out of the frame"])
def test_a_hopeless_capture_still_gives_pictures(spoilt):
    frame, face = seen()
    color = {"black": frame.color * 0, "white": frame.color | 255}.get(spoilt, frame.color)
    frame = Frame(color, frame.depth_mm * (spoilt != "no readings"), frame.camera)
    box = Box(-200, 40, 70, 90) if spoilt == "out of the frame" else face.box
    canonical = canonical_face(frame, replace(face, box=box), size=64)
    assert all(canonical.picture(step).shape == (*canonical.shape, 3) for step in Step)
    assert np.isfinite(canonical.normals).all()
    if spoilt == "out of the frame":
        assert canonical.frontal is None and "Too little" in canonical.why_no_frontal
    else:
        assert canonical.frontal.shape == (64, 64, 3)


def test_a_frame_with_no_face_is_refused():
    with pytest.raises(InputError, match="No face"):
        canonical_face(Frame(np.zeros((64, 64, 3), np.uint8)))


def test_real_side_lit_photographs_come_near_the_frontally_lit_one(data):
    scores = []
    for folder in sorted((data / "yale-b").iterdir())[:8]:
        side, front = (read_color(next(folder.glob(f"*A+0{a}E+00*"))) for a in ("50", "00"))
        frame = Frame(side)
        color = canonical_face(frame, size=96).relit_frame(frame).color
        scores.append(np.corrcoef(color.ravel(), front.ravel())[0, 1])
    assert np.mean(scores) > 0.65
