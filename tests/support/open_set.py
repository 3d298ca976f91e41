"""Who would be named in many random galleries, by the matcher's rule, for all probes at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbd_app.face.checks import check_faces
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.learning.error_rates import share
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition import decision

MOST_STRANGERS = 500  # of each gallery


def enrolment(subjects, is_neutral, is_found):
    """Each capture's person as a number, and each person's best capture to enrol."""
    people = np.unique(subjects, return_inverse=True)[1]
    order = np.lexsort((~np.array(is_neutral), ~is_found, people))
    return people, order[np.unique(people[order], return_index=True)[1]]


@dataclass(frozen=True)
class Faces:
    """The largest face of each capture. One that is not found in `use` has a template of zeros.

    people: numbered from 0. enrolled: the row that stands for each person. is_fit: it passes the
    checks that come before a name. embeddings: the end of the features, for a recipe with one.
    """

    templates: Template
    people: np.ndarray
    enrolled: np.ndarray
    is_fit: np.ndarray
    embeddings: np.ndarray | None = None

    @staticmethod
    def of(models, frames, subjects, is_neutral, use):
        """One for each model. They are taken to find faces alike, so each is found once."""
        finder, recipes = models[0].finder(), [model.recipe for model in models]
        features, is_fit = [], []
        for frame in frames:
            faces = finder.find(frame)
            is_found = bool(faces) and faces[0].use is use
            checked = check_faces(frame, faces)[0] if is_found else None
            features.append([r.describe(frame, faces[0]) for r in recipes] if is_found else None)
            is_flawed = is_found and checked.flaw and not checked.flaw.hides_a_part
            is_fit.append(is_found and not (is_flawed or checked.spoof))
        is_found = np.array([each is not None for each in features])
        people, enrolled = enrolment(subjects, is_neutral, is_found)

        def with_gaps(rows):
            matrix = np.zeros((len(features), len(rows[0])), np.float32)
            matrix[is_found] = rows
            return matrix

        return [
            Faces(
                Template(use, with_gaps([model.template(each).vector for each in found])),
                people,
                enrolled,
                np.array(is_fit),
                with_gaps([each.of(use.parts[0])[-model.recipe.n_embedding :] for each in found])
                if model.recipe.embedding
                else None,
            )
            for model, found in zip(models, zip(*filter(None, features), strict=True), strict=True)
        ]


@dataclass(frozen=True)
class Trial:
    """The same captures in the modalities of the gallery, and in those of the probes."""

    model: Model
    gallery: Faces
    probes: Faces

    @cached_property
    def pairing(self):
        return Pairing(self.gallery.templates.use, self.probes.templates.use)

    @cached_property
    def is_probe(self):
        return ~np.isin(np.arange(len(self.probes.people)), self.gallery.enrolled)

    @cached_property
    def scores(self):
        """(captures, people)."""
        return self._against_enrolled(self.probes.templates)

    def rank_1(self):
        people = self.probes.people[self.is_probe]
        scores = self.scores[self.is_probe]
        return share((scores.argmax(axis=1) == people) & scores.any(axis=1), people, len(people))

    def named(self, rows, enrolled, rate=0.01):
        """Whom each of `rows` is named as when the people `enrolled` are; -1 for nobody."""
        statistics, size = self.model.calibration.get(self.pairing), len(enrolled)
        if statistics is None or decision.only_ranks(statistics, rate, size):
            return None
        order = np.argsort(-self.scores[np.ix_(rows, enrolled)])[:, : decision.COHORT_SIZE + 1]
        scores, best = self.scores[rows[:, None], enrolled[order]], enrolled[order[:, 0]]
        bias = decision.camera_bias(
            self.model,
            Template(self.pairing.gallery, self._enrolled.vector[best]),
            Template(self.pairing.probe, self.probes.templates.vector[rows]),
        )
        expected = decision.expected_score(statistics, scores[:, 1:], size, bias)
        is_accepted = scores[:, 0] >= expected + decision.margin(statistics, rate, size)
        return np.where(is_accepted & self.probes.is_fit[rows], best, -1)

    def open_set(self, n_enrolled, *, among=None, n_others=0, n_draws=200):
        """Strangers named, and the enrolled named rightly. None where the pairing only ranks.

        Gallery and strangers are drawn from the people `among`; `n_others` more are enrolled.
        """
        rng, people, draws = np.random.default_rng(0), self.probes.people, []
        everyone = np.flatnonzero(self._enrolled.vector.any(axis=1))
        among = everyone if among is None else np.intersect1d(among, everyone)
        is_tried = np.isin(people, among) & (self.is_probe | (np.bincount(people)[people] == 1))
        for _ in range(n_draws):
            chosen = rng.choice(among, n_enrolled, replace=False)
            others = rng.choice(np.setdiff1d(everyone, among), n_others, replace=False)
            is_known = np.isin(people, chosen)
            strangers = rng.permutation(np.flatnonzero(is_tried & ~is_known))[:MOST_STRANGERS]
            rows = np.concatenate([strangers, np.flatnonzero(is_known & self.is_probe)])
            if (names := self.named(rows, np.concatenate([chosen, others]))) is None:
                return None
            draws.append([rows, names, is_known[rows]])
        rows, names, is_known = np.hstack(draws)
        truth, known = people[rows], is_known > 0
        return tuple(
            share(outcome[part], truth[part], len(set(rows[part])))
            for outcome, part in ((names >= 0, ~known), (names == truth, known))
        )

    @cached_property
    def _enrolled(self):
        return Template(self.pairing.gallery, self.gallery.templates.vector[self.gallery.enrolled])

    def _against_enrolled(self, probes):
        return self.model.query(probes, self.pairing.gallery) @ self._enrolled.vector.T


def trials_of(models, samples):
    """For each model, a trial of each pairing that the samples allow."""
    uses = RGBD_USES if samples[0].load(Use.RGBD).infrared is None else Use
    subjects, is_neutral = zip(
        *((s.labels.subject, s.labels.is_neutral) for s in samples), strict=True
    )
    faces = {
        use: Faces.of(models, (s.load(use) for s in samples), subjects, is_neutral, use)
        for use in uses
    }
    return [
        {
            Pairing(g, p): Trial(model, faces[g][number], faces[p][number])
            for g in uses
            for p in uses
        }
        for number, model in enumerate(models)
    ]


def look_alikes(embeddings, people, n_groups):
    """People in groups whose faces an embedding finds alike. Tiny groups are left out."""
    from sklearn.cluster import KMeans

    means = np.array([embeddings[people == person].mean(axis=0) for person in np.unique(people)])
    labels = KMeans(n_groups, n_init=2, random_state=0).fit_predict(means)
    groups = [np.flatnonzero((labels == group) & means.any(axis=1)) for group in range(n_groups)]
    return [group for group in groups if len(group) >= 25]
