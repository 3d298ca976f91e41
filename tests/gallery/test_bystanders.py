from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face.canonical.inspection import inspect_face
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.transfer import export_gallery, import_gallery
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model
from tests.support.portraits import portrait, seen


def with_bystander(reach=0.85):
    """A frame, its face, and the middle of a small face that is `reach` face boxes to its right."""
    frame, face = seen(0, size=(400, 300), focal=600)
    other, their_face = seen(1, focal=420, distance_mm=1700)
    head = their_face.box.grown(1.4).slices(other.shape)
    height, width = other.color[head].shape[:2]
    x, y = round(face.box.centre[0] + reach * face.box.height), round(face.box.centre[1]) - 30
    place = np.s_[y - height // 2 :, x - width // 2 :]
    color, depth = frame.color.copy(), frame.depth_mm.copy()
    color[place][:height, :width] = other.color[head]
    depth[place][:height, :width] = other.depth_mm[head]
    infrared = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    return replace(frame, color=color, depth_mm=depth, infrared=infrared), face, (x, y)


def around(image, middle, corner=(0, 0)):
    x, y = np.subtract(middle, corner)
    part = image[y - 12 : y + 12, x - 12 : x + 12]
    assert part.size
    return part


@pytest.mark.parametrize(("use", "reach"), [("rgbd", 0.85), ("rgbd", 1.12), ("ir", 0.85)])
def test_a_bystander_is_not_stored_even_in_part_and_the_face_is_untouched(use, reach):
    frame, _, middle = with_bystander(reach)
    frame, gallery = frame.only(use), Gallery()
    enroller = Enroller(open_model(), gallery, force=True)
    assert [enroller.enrol("Ada", frame), enroller.enrol("Ada", frame)] == [1, 0]
    stored = gallery.capture(1)
    for kind in ("color", "depth_mm", "infrared"):
        if (whole := getattr(frame, kind)) is not None:
            image, (x, y) = getattr(stored.frame, kind), stored.corner
            assert not around(image, middle, stored.corner).any()
            on_face = stored.box.slices(image.shape)
            assert np.array_equal(image[on_face], whole[y:, x:][on_face])
    assert np.array_equal(gallery.thumbnail(1), stored.thumbnail())
    assert gallery.is_cut_from(1, frame) and gallery.is_cut_from(1, stored.frame)


def test_a_bystander_in_depth_alone_is_not_stored():
    frame = portrait(0, size=(400, 300), focal=600).only(Use.DEPTH)
    behind = np.roll(portrait(1, size=(400, 300), focal=600, distance_mm=1400).depth_mm, 115, 1)
    frame = replace(frame, depth_mm=np.where(frame.depth_mm > 1200, behind, frame.depth_mm))
    model, gallery = open_model(), Gallery()
    _, other = model.finder().find(frame)
    Enroller(model, gallery, force=True).enrol("Ada", frame)
    stored, middle = gallery.capture(1), np.round(other.box.centre).astype(int)
    assert not around(stored.frame.depth_mm, middle, stored.corner).any()


def test_a_capture_stored_earlier_is_blanked_on_export_and_is_still_the_same_capture(tmp_path):
    frame, _, middle = with_bystander()
    model, gallery = open_model(), Gallery()
    view = Enroller(model, gallery, force=True).view(frame)
    gallery.add("Ada", [view], model)
    export_gallery(gallery, tmp_path / "out")
    exported = read_color(tmp_path / "out/captures/000001_color.png")
    assert not around(exported, middle, view.capture.corner).any()
    assert import_gallery(gallery, tmp_path / "out", model).already_there == 1


def test_inspection_has_no_bystander():
    frame, face, middle = with_bystander()
    canonical, _ = inspect_face(frame, face)
    assert not around(canonical.crop.color, middle, np.array(canonical.box[:2], int)).any()


def test_a_capture_of_one_person_is_stored_as_it_was():
    enroller = Enroller(open_model(), Gallery(), force=True)
    enroller.save("Ada", [view := enroller.view(portrait(0))])
    assert np.array_equal(enroller.gallery.capture(1).frame.color, view.capture.frame.color)
