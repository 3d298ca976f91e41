import pickle
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.errors import GalleryError, InputError
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.statements import NotInGallery
from rgbd_app.imaging.camera import Orthographic
from rgbd_app.imaging.frame import RGBD_USES, Frame, Use
from tests.support.galleries import AWKWARD_NAMES, noise_view, toy_model
from tests.support.heads import draw_head

MODEL = toy_model()


@pytest.fixture
def gallery():
    gallery = Gallery()
    gallery.add("Ada", [noise_view(0), noise_view(1)], MODEL)
    gallery.add("bo", [noise_view(2)], MODEL)
    return gallery


def test_reading_a_gallery_that_is_not_there_makes_no_file(home):
    assert Gallery().people() == []
    assert not any(home.iterdir())


@pytest.mark.parametrize("use", RGBD_USES)
@pytest.mark.parametrize("camera", [None, Orthographic(0.32, 1.5, 2.5), "as made"])
def test_a_capture_comes_back_bit_for_bit(use, camera):
    capture = noise_view(0, use).capture
    if camera != "as made":
        capture = replace(capture, frame=replace(capture.frame, camera=camera))
    gallery = Gallery()
    gallery.add("Ada", [View(capture)], MODEL)
    stored = gallery.capture(gallery.captures()[0].id)
    np.testing.assert_array_equal(stored.frame.color, capture.frame.color)
    np.testing.assert_array_equal(stored.frame.depth_mm, capture.frame.depth_mm)
    assert stored.frame.camera == capture.frame.camera
    assert (stored.box, stored.corner, stored.condition) == (capture.box, (7, 9), "neutral")


def test_a_face_found_in_depth_alone_keeps_no_colour():
    head = draw_head()
    capture = Capture.of(head.frame, replace(head.face, mesh=None))
    assert capture.frame.color is None
    assert capture.thumbnail()[48, 48].min() > 200  # the nose is nearest, so brightest


def test_a_capture_is_known_again_in_the_frame_it_was_cut_from():
    head = draw_head()
    wide = Frame(*(np.concatenate([i, i, i]) for i in (head.frame.color, head.frame.depth_mm)))
    gallery = Gallery()
    gallery.add("Ada", [View(Capture.of(wide, head.face))], MODEL)
    assert gallery.capture(1).frame.shape != wide.shape
    for same in (wide, wide.only(Use.DEPTH), gallery.capture(1).frame):
        assert gallery.is_cut_from(1, same)
    assert not gallery.is_cut_from(1, replace(wide, depth_mm=wide.depth_mm + 1))


def test_the_same_capture_is_stored_once(gallery):
    assert gallery.add("Ada", [noise_view(1), noise_view(3), noise_view(3)], MODEL) == 1
    assert gallery.add("Cy", [noise_view(2)], MODEL) == 0
    assert gallery.people() == [("Ada", 3), ("bo", 1)]


def test_names_stay_plain_text():
    gallery = Gallery()
    for seed, name in enumerate(AWKWARD_NAMES):
        gallery.add(name, [noise_view(seed)], MODEL)
    assert {person.name for person in gallery.people()} == set(AWKWARD_NAMES)
    assert gallery.people("%") == [("100%_", 1)]
    assert gallery.people("o'BR") == [("O'Brien", 1)]


def test_two_spellings_of_an_accent_are_one_name():
    gallery = Gallery()
    gallery.add("Zoe\u0308 ", [noise_view(0)], MODEL)
    gallery.add("Zo\u00eb", [noise_view(1)], MODEL)
    assert gallery.people() == [("Zo\u00eb", 2)]


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "a\0b", "\x1b[2J", "\udcff", "x" * 201])
def test_an_unusable_name_is_refused(name):
    with pytest.raises(InputError, match="A name must"):
        Gallery().add(name, [noise_view(0)], MODEL)


def test_renaming_onto_a_taken_name_changes_nothing(gallery):
    with pytest.raises(GalleryError, match="merge"):
        gallery.rename("Ada", "bo")
    assert gallery.people() == [("Ada", 2), ("bo", 1)]


def test_merging_a_person_into_themselves_loses_nothing(gallery):
    with pytest.raises(GalleryError, match="themselves"):
        gallery.merge("Ada", "Ada")
    assert gallery.people() == [("Ada", 2), ("bo", 1)]


def test_several_people_are_deleted_together_or_not_at_all(gallery):
    with pytest.raises(NotInGallery, match="Cy"):
        gallery.delete("Ada", "Cy")
    assert len(gallery.people()) == 2
    gallery.delete("Ada", "bo")
    assert gallery.people() == gallery.captures() == []


def test_a_person_goes_with_their_last_capture(gallery):
    (last,) = gallery.captures("bo")
    gallery.delete_capture(last.id)
    assert "bo" not in gallery
    assert gallery.thumbnail(last.id) is gallery.portrait("bo") is None
    with pytest.raises(NotInGallery):
        gallery.capture(last.id)


def test_each_model_has_its_own_templates(gallery):
    other = toy_model("other")
    assert (gallery.unencoded(MODEL), gallery.unencoded(other)) == ([], [1, 2, 3])
    gallery.add_templates(other, {1: noise_view(0).template, 2: None, 99: None})
    assert gallery.unencoded(other) == [3]
    assert [bool(c.problem) for c in gallery.captures(model=other)] == [False, True, False]
    assert not any(capture.problem for capture in gallery.captures(model=MODEL))


def test_samples_can_be_sent_to_a_training_process(gallery):
    samples = pickle.loads(pickle.dumps(gallery.samples()))
    assert [sample.labels.subject for sample in samples] == ["Ada", "Ada", "bo"]
    assert samples[2].labels.is_neutral
    frame = samples[2].load(Use.RGB)
    assert frame.depth_mm is None
    np.testing.assert_array_equal(frame.color, noise_view(2).capture.frame.color)
