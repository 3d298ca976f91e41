import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from rgbd_app.errors import GalleryError
from rgbd_app.gallery import index
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.template_matrix import Entry, TemplateMatrix
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.template import Pairing
from rgbd_app.recognition.audit import gallery_warning, usual_decisions
from rgbd_app.recognition.matcher import Matcher
from tests.support.galleries import AWKWARD_NAMES, noise_view, toy_model

MODEL = toy_model()
PROBE = noise_view(1000).template


def names(candidates):
    return [candidate.name for candidate in candidates]


def test_one_person_with_many_good_captures_does_not_crowd_out_the_rest():
    gallery = Gallery()
    gallery.add("Ada", [noise_view(seed, vector=(1, seed / 1e3)) for seed in range(60)], MODEL)
    gallery.add("Bo", [noise_view(100, vector=(1, 1)), noise_view(101, vector=(-1, 0))], MODEL)
    gallery.add("Cy", [noise_view(102, vector=(0, 1))], MODEL)
    found = Matcher(MODEL, gallery).search(noise_view(0, vector=(1, 0)).template, top=2)
    assert [(c.name, round(c.score, 2), c.capture_id) for c in found] == [
        ("Ada", 1.0, 1),
        ("Bo", 0.71, 61),
    ]


def test_a_matrix_that_has_grown_ranks_every_row():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(300, 101))).astype(np.float32)
    matrix, exact = TemplateMatrix(101), vectors @ vectors[7]
    for row, vector in enumerate(vectors):
        matrix.append(Entry(str(row), row), vector)
    entries, scores = zip(*matrix.best(vectors[7], 5), strict=True)
    assert [entry.capture_id for entry in entries] == np.argsort(-exact)[:5].tolist()
    np.testing.assert_allclose(scores, np.sort(exact)[::-1][:5], atol=1e-6)


def test_a_mixed_gallery_is_ranked_by_z_score_with_each_pairings_threshold():
    gallery = Gallery()
    gallery.add("Depth", [noise_view(0, Use.DEPTH, vector=(1, 0))], MODEL)
    gallery.add("Colour", [noise_view(1, Use.RGB, vector=(1, 0.2))], MODEL)
    colour, depth = Matcher(MODEL, gallery).search(noise_view(2, vector=(1, 0)).template)
    assert (colour.name, colour.passes) == ("Colour", True)
    assert colour.threshold == pytest.approx(0.2 * 2.5758, abs=1e-4)  # for two templates, not one
    assert (depth.score, depth.threshold, depth.passes) == (1, None, False)


def test_the_usual_threshold_is_the_one_that_the_enrolled_are_judged_by():
    matcher, views = Matcher(MODEL, Gallery()), [noise_view(seed) for seed in range(7)]
    for number, view in enumerate(views):
        matcher.gallery.add(f"P{number}", [view], MODEL)
    used = [matcher.search(view.template)[0].threshold for view in views]
    shown = usual_decisions(matcher, 0.01)[Pairing(Use.RGBD, Use.RGBD)].threshold
    assert shown == pytest.approx(np.median(used), abs=1e-3)


def test_a_gallery_whose_people_pass_for_each_other_is_warned_of():
    matcher = Matcher(MODEL, Gallery())
    for number in range(4):
        matcher.gallery.add(f"P{number}", [noise_view(number, vector=np.eye(8)[number])], MODEL)
    matcher.refresh()
    assert gallery_warning(matcher, 0.03) is None
    for number in range(2):
        matcher.gallery.add(f"Q{number}", [noise_view(9 + number, vector=np.eye(8)[number])], MODEL)
    matcher.refresh()
    assert "does not hold for this gallery: of 6 enrolled people" in gallery_warning(matcher, 0.03)


def test_changes_never_reload_the_other_templates(monkeypatch):
    monkeypatch.setattr(index, "_ROWS_AT_ONCE", 4)
    gallery, loaded, append = Gallery(), [], index.TemplateMatrix.append
    gallery.add("Ada", [noise_view(seed) for seed in range(9)], MODEL)
    matcher = Matcher(MODEL, gallery)
    matcher.refresh()
    assert len(matcher.index) == 9
    monkeypatch.setattr(
        index.TemplateMatrix, "append", lambda *row: (loaded.append(row[1]), append(*row))
    )
    gallery.add("Bo", [noise_view(1000)], MODEL)
    gallery.rename("Ada", "Cy")
    assert names(matcher.search(PROBE)) == ["Bo", "Cy"]
    assert names(loaded) == ["Bo"]


def test_a_gallery_that_is_replaced_or_removed_is_noticed(tmp_path):
    first, second = Gallery(tmp_path / "first.db"), Gallery(tmp_path / "second.db")
    first.add("Ada", [noise_view(0)], MODEL)
    second.add("Bo", [noise_view(1000)], MODEL)
    matcher = Matcher(MODEL, first)
    assert names(matcher.search(PROBE)) == ["Ada"]
    shutil.copy(second.path, first.path)
    assert [(c.name, round(c.score, 3)) for c in matcher.search(PROBE)] == [("Bo", 1)]
    first.path.unlink()
    assert matcher.search(PROBE) == []


NAMES = st.sampled_from(AWKWARD_NAMES[:4])
VIEWS = [noise_view(seed, (Use.RGB, Use.RGBD)[seed % 2], side=8) for seed in range(12)]


class GalleryAgainstADictionary(RuleBasedStateMachine):
    """Whatever is done, the file and a long-lived index agree with a plain record of owners."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.gallery = Gallery(self.folder / "gallery.db")
        self.matcher = Matcher(toy_model(calibration={}), Gallery(self.gallery.path))
        self.owners = {}

    def teardown(self):
        shutil.rmtree(self.folder)

    def attempt(self, is_allowed, change, *arguments):
        if is_allowed:
            change(*arguments)
        else:
            with pytest.raises(GalleryError):
                change(*arguments)
        return is_allowed

    def hand_over(self, old, new):
        self.owners = {view: new if name == old else name for view, name in self.owners.items()}

    @rule(name=NAMES, views=st.lists(st.integers(0, 11).map(lambda seed: VIEWS[seed]), max_size=3))
    def add(self, name, views):
        assert self.gallery.add(name, views, MODEL) == len(set(views) - set(self.owners))
        self.owners |= {view: name for view in views if view not in self.owners}

    @rule(old=NAMES, new=NAMES)
    def rename(self, old, new):
        known = set(self.owners.values())
        if self.attempt(old in known and new not in known - {old}, self.gallery.rename, old, new):
            self.hand_over(old, new)

    @rule(old=NAMES, new=NAMES)
    def merge(self, old, new):
        if self.attempt(
            len({old, new} & {*self.owners.values()}) == 2, self.gallery.merge, old, new
        ):
            self.hand_over(old, new)

    @rule(name=NAMES)
    def delete(self, name):
        self.attempt(name in self.owners.values(), self.gallery.delete, name)
        self.owners = {view: owner for view, owner in self.owners.items() if owner != name}

    @rule(place=st.integers(0, 11))
    def delete_capture(self, place):
        if place < len(self.owners):
            self.gallery.delete_capture(self.gallery.captures()[place].id)
            del self.owners[list(self.owners)[place]]

    @rule()
    def search(self):
        scores = {view: view.template.vector @ PROBE.vector for view in self.owners}
        best = {}
        for view in sorted(scores, key=scores.get, reverse=True):
            best.setdefault(self.owners[view], scores[view])
        found = self.matcher.search(PROBE, top=3)
        assert names(found) == list(best)[:3]
        np.testing.assert_allclose([c.score for c in found], list(best.values())[:3], atol=1e-4)

    @invariant()
    def people_are_as_recorded(self):
        assert dict(self.gallery.people()) == Counter(self.owners.values())


TestGalleryAgainstADictionary = GalleryAgainstADictionary.TestCase
TestGalleryAgainstADictionary.settings = settings(
    max_examples=25, stateful_step_count=30, derandomize=True, database=None, deadline=None
)
