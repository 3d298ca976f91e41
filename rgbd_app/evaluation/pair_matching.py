"""LFW's image-restricted protocol, which judges whether two pictures show the same person."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rgbd_app.datasets.lfw import LfwPair
from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import model_evaluation, notes, template_scores
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.reduction import fit_pca
from rgbd_app.evaluation.verification import Verification
from rgbd_app.face.features.recipes import Recipe, recipe_named
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.ddl_pc import DDLPC
from rgbd_app.learning.error_rates import best_threshold
from rgbd_app.learning.estimators import Estimator, Transformer
from rgbd_app.learning.pairwise import PairGraph
from rgbd_app.model.model import Model
from rgbd_app.model.store import best_built_in

# Each method's label, and its β if it learns a dictionary. An LFW picture is in one pair, whereas a
# Yale B picture is in 31, so β is about 31 times as large here.
METHODS: dict[str, tuple[str, float | Estimator | None]] = {
    "nn": ("Input features", None),
    "ddl-no-pairs": ("DDL-PC1, β = 0", 0.0),
    "ddl-pc1": ("DDL-PC1", 0.06),
}
TASK = "pairs"
_N_ATOMS = 128
_FULL_SIDE, _MIDDLE_SIDE = 250, 176
_EMBEDDING_NOTE = (
    "The input features are the embedding alone, which its makers trained on outside "
    "photographs; so these figures do not compare with image-restricted ones."
)


class _Pairs:
    """The pairs that pairs.txt lists, with the features of their pictures."""

    def __init__(
        self, dataset: Dataset, pairs: Sequence[LfwPair], recipe: Recipe, options: Options
    ) -> None:
        files = sorted({file for pair in pairs for file in (pair.first, pair.second)})
        by_file = {sample.labels.file: sample for sample in dataset.samples}
        self.same = np.array([pair.same for pair in pairs])
        self.folds = np.array([pair.fold for pair in pairs])
        if not by_file.keys() >= set(files) or len(set(self.folds)) < 2:
            raise InputError("pairs.txt needs two folds or more, and all of its pictures.")
        self.extracted = options.extract([_middle_of(by_file[file]) for file in files], recipe)
        self.rows = np.searchsorted(files, [(pair.first, pair.second) for pair in pairs])
        self.found = np.array([each.rgb is not None for each in self.extracted])[self.rows].all(1)
        self.notes = tuple(notes.unreadable(self.extracted))
        if any(len(set(self.same[self.training(fold)])) < 2 for fold in set(self.folds)):
            raise InputError(f"Too few faces were found in {dataset.name}; check its pictures.")

    def training(self, fold: int) -> np.ndarray:
        return self.found & (self.folds != fold)

    def groups(self, chosen: np.ndarray) -> np.ndarray:
        """Label the pictures, so that those linked by `chosen` same-person pairs share a label.

        The protocol does not allow people's names in training, so these labels stand in for them.
        """
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        links, size = self.rows[chosen & self.same], len(self.extracted)
        graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(size, size))
        return np.asarray(connected_components(graph, directed=False)[1])

    def result(self, method: str, by_fold: Sequence[np.ndarray]) -> Verification:
        """Judge each fold with a threshold that is chosen on the other folds.

        `by_fold[k]` holds the scores of all pairs, from the method fitted without fold k.
        """
        scores, thresholds = np.full((2, len(self.same)), -np.inf)
        for fold, fitted in zip(np.unique(self.folds), by_fold, strict=True):
            training, test = self.training(fold), self.found & (self.folds == fold)
            scores[test] = fitted[test]
            thresholds[test] = best_threshold(fitted[training], self.same[training])
        labels = [(self.extracted[a].labels, self.extracted[b].labels) for a, b in self.rows]
        return Verification(method, TASK, labels, self.same, self.folds, scores, thresholds)


def verify_pairs(dataset: Dataset, listed: Sequence[LfwPair], options: Options) -> Evaluation:
    """Compare methods that learn from pairs. Nothing is fitted to the fold that it judges."""
    methods = options.chosen_methods(METHODS, lambda name, estimator: estimator)
    recipe = recipe_named(options.features or best_built_in())
    pairs, n_embedding = _Pairs(dataset, listed, recipe, options), recipe.n_embedding
    kept = slice(-n_embedding, None) if n_embedding else slice(None)
    vectors = [each.rgb.color if each.rgb else None for each in pairs.extracted]
    blank = next(vector for vector in vectors if vector is not None)
    features = np.array([(blank if v is None else v)[kept] for v in vectors])

    folds = np.unique(pairs.folds)
    scores: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    for done, fold in enumerate(folds):
        options.progress("Training", done, len(folds))
        training = pairs.training(fold)
        rows = pairs.rows[training]
        reduced = fit_pca(features[np.unique(rows)], options.seed)(features)
        for name, method in methods.items():
            if method is None:
                mapped = reduced
            elif isinstance(method, float):
                mapped = _ddl_codes(reduced, rows, pairs.same[training], method, options.seed)
            else:
                seen = np.unique(rows)
                transform = Transformer(name, method, reduced[seen], pairs.groups(training)[seen])
                mapped = transform(reduced)
            scores[name].append(unit_rows(mapped)[pairs.rows].prod(axis=1).sum(axis=1))
    return Evaluation(
        dataset=dataset.name,
        protocol="lfw",
        results=[pairs.result(name, scores[name]) for name in methods],
        options={"features": recipe.name, "folds": len(folds), "seed": options.seed},
        notes=pairs.notes + ((_EMBEDDING_NOTE,) if n_embedding else ()),
    )


def verify_with_model(
    model: Model, dataset: Dataset, listed: Sequence[LfwPair], options: Options
) -> Evaluation:
    """Judge the pairs with a trained model. Only the threshold is fitted."""
    pairs = _Pairs(dataset, listed, model.recipe, options)
    templates = template_scores.encode(model, pairs.extracted, Use.RGB)
    each = [template_scores.score(model, [templates[a]], [templates[b]]) for a, b in pairs.rows]
    return Evaluation(
        dataset=dataset.name,
        protocol="model",
        results=[pairs.result(model.name, [np.ravel(each)] * len(set(pairs.folds)))],
        options=model_evaluation.describe_model(model),
        notes=pairs.notes,
    )


def _ddl_codes(
    features: np.ndarray, rows: np.ndarray, same: np.ndarray, beta: float, seed: int
) -> np.ndarray:
    """The codes of all `features`, with a dictionary that is learnt from the pairs `rows`.

    As on the authors' slides, a picture counts as a separate sample in each of its pairs.
    """
    graph = PairGraph.from_pairs(np.arange(rows.size).reshape(-1, 2), same, rows.size)
    learner = DDLPC(n_atoms=min(_N_ATOMS, rows.size), beta=beta, random_state=seed)
    return learner.fit(features[rows.ravel()], pairs=graph).transform(features)


def _middle_of(sample: Sample) -> Sample:
    return replace(sample, load=partial(_load_middle, sample.load))


def _load_middle(load: Callable[[Use], Frame], use: Use) -> Frame:
    """Crop an LFW picture to its middle, where the named person is. A bystander may be larger."""
    frame, margin = load(use), (_FULL_SIDE - _MIDDLE_SIDE) / 2
    if frame.shape != (_FULL_SIDE, _FULL_SIDE):
        return frame
    return frame.cropped(Box(margin, margin, _MIDDLE_SIDE - 1, _MIDDLE_SIDE - 1))
