"""Simultaneous semi-coupled dictionary learning (Das, Mandal and Biswas, 2016)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix, ridge, squared_norm, unit_rows
from rgbd_app.learning.checks import as_labels, as_matrix, as_numbers, check_counts, check_weights
from rgbd_app.learning.domains import Coder, Domain, initial_domains
from rgbd_app.learning.lasso import Lasso
from rgbd_app.learning.pairwise import PairGraph

__all__ = ["S2CDL", "Coder", "OnIteration"]

OnIteration = Callable[[int, dict[str, float]], None]


@dataclass(kw_only=True, eq=False)
class S2CDL:
    """Simultaneous semi-coupled dictionary learning. It minimises the paper's eq. 9:

        Σ_{x ∈ i,z,c} ‖Xₓ − ΛₓDₓ‖² + αₓ‖Λₓ‖₁  +  Σ_{x ∈ i,z} γₓ‖ΛₓTₓᵀ − Λc‖² + βₓ‖Tₓ‖²

    The domains are colour (i), depth (z) and the canonical face (c). Each has samples X (n_samples,
    n_features), codes Λ (n_samples, n_atoms), and a dictionary D (n_atoms, n_features) whose atoms
    have a norm of at most 1. Each T is (n_atoms, n_atoms). The defaults are the paper's, and suit
    features of unit length.

    n_atoms: the number of atoms in each dictionary.
    alphas: the weights of sparsity, for colour, depth and the canonical face.
    betas: the weights that keep each T small, for colour and depth.
    gammas: the weights that couple the codes to the canonical codes, for colour and depth.
    max_iter, tol: fitting stops after `max_iter` iterations, or when one lowers the objective by
        less than the fraction `tol`.
    joint_init: whether the initial dictionaries are learnt together (eq. 10) or separately.
    random_state: the seed with which the initial atoms are drawn.

    A fit leaves a `Coder` for each domain, as `color_`, `depth_` and `canonical_`.
    `canonical_codes_` is the training samples' Λc, and `objective_` lists each iteration's terms
    with their "total".
    """

    n_atoms: int = 50
    alphas: tuple[float, float, float] = (10e-4, 50e-4, 10e-4)
    betas: tuple[float, float] = (2.5e-4, 2.5e-4)
    gammas: tuple[float, float] = (5e-4, 10e-4)
    max_iter: int = 30
    tol: float = 1e-4
    joint_init: bool = True
    random_state: int = 0

    def fit(
        self,
        color: ArrayLike,
        depth: ArrayLike,
        canonical: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        pair_weight: float = 0.0,
        on_iteration: OnIteration | None = None,
    ) -> "S2CDL":
        """Run Algorithm 1 on three arrays (n_samples, n_features) whose rows correspond.

        A `pair_weight` adds DDL-PC's pairwise term: that weight times the squared distance between
        the canonical codes of every two samples with equal `labels` (n_samples,). `on_iteration` is
        called with the iteration's number, from 1, and its terms. It may raise an exception to stop
        the fit.
        """
        given = {"color": color, "depth": depth, "canonical": canonical}
        data = {name: as_matrix(samples, name) for name, samples in given.items()}
        self._check(data)
        check_weights(pair_weight=pair_weight, may_be_zero=True)
        self._pair_weight, self._graph = pair_weight, None
        if pair_weight:
            if labels is None:
                raise InvalidValueError("A pair_weight needs labels.")
            self._graph = PairGraph.from_labels(as_labels(labels, len(data["color"])))
        self._domains = initial_domains(
            data, self.alphas, self.n_atoms, joint=self.joint_init, seed=self.random_state
        )
        *self._modalities, self._canonical = self._domains

        self.objective_: list[dict[str, float]] = []
        previous = np.inf
        for iteration in range(1, self.max_iter + 1):
            self._update_dictionaries()
            self._update_modality_codes()
            self._update_canonical_codes()
            self._update_transforms()
            terms = self._terms()
            self.objective_.append(terms)
            if on_iteration:
                on_iteration(iteration, terms)
            if previous - terms["total"] < self.tol * terms["total"]:
                break
            previous = terms["total"]

        self.color_, self.depth_, self.canonical_ = (domain.coder() for domain in self._domains)
        self.canonical_codes_ = self._canonical.codes
        return self

    def transform(self, color: ArrayLike, depth: ArrayLike) -> tuple[Matrix, Matrix]:
        """Return the canonical codes (n_samples, n_atoms) of `color` and of `depth`.

        Both are in one space, where they are compared by their cosine. Call `fit` first.
        """
        return self.color_.canonical_codes(color), self.depth_.canonical_codes(depth)

    def couple(self, samples: ArrayLike, rows: ArrayLike | None = None) -> Coder:
        """Learn a coder for one more modality, such as infrared. Call `fit` first.

        The new dictionary, codes and transform minimise the terms that colour has in eq. 9, with
        colour's weights and with Λc held fixed. Row i of `samples` (n_samples, n_features) shows
        the same capture as training row `rows[i]`, or by default as row i.
        """
        samples, target = as_matrix(samples, "samples"), self.canonical_codes_
        known = np.arange(len(target))
        rows = as_labels(known if rows is None else rows, len(samples), "rows")
        if rows.dtype.kind not in "iu" or not np.isin(rows, known).all():
            raise InvalidValueError(f"rows must be whole numbers from 0 to {len(target) - 1}.")
        target, alpha, beta, gamma = target[rows], self.alphas[0], self.betas[0], self.gammas[0]
        # As in eq. 10, the initial atoms reconstruct the samples from the shared codes.
        atoms = unit_rows(ridge(target, samples, beta / gamma).T)
        added = Domain.coded("added", samples, alpha, atoms)
        for _ in range(len(self.objective_)):
            added.update_dictionary()
            added.update_codes(gamma, added.transform, target)
            added.transform = ridge(added.codes, target, beta / gamma)
        return added.coder()

    def _check(self, data: dict[str, Matrix]) -> None:
        counts = [len(samples) for samples in data.values()]
        if len(set(counts)) > 1:
            raise InvalidValueError(
                f"color, depth and canonical need equally many rows, not {counts}."
            )
        check_counts(n_atoms=self.n_atoms, max_iter=self.max_iter)
        check_weights(alphas=self.alphas, betas=self.betas, gammas=self.gammas)
        as_numbers(self.tol, "tol")
        for name, size in ("alphas", 3), ("betas", 2), ("gammas", 2):
            if np.shape(weights := getattr(self, name)) != (size,):
                raise InvalidValueError(f"{name} must be {size} numbers, not {weights!r}.")

    def _update_dictionaries(self) -> None:
        """Eq. 11."""
        for domain in self._domains:
            domain.update_dictionary()

    def _update_modality_codes(self) -> None:
        """Eq. 13, for colour and for depth."""
        for domain, gamma in zip(self._modalities, self.gammas, strict=True):
            domain.update_codes(gamma, domain.transform, self._canonical.codes)

    def _update_canonical_codes(self) -> None:
        """Eq. 14."""
        target = self._canonical
        gram, correlations = target.normal_equations()
        gram += sum(self.gammas) * np.eye(self.n_atoms)
        for domain, gamma in zip(self._modalities, self.gammas, strict=True):
            correlations += domain.codes @ (gamma * domain.transform.T)
        if self._graph:
            gram += self._pair_weight * self._graph.bound * np.eye(self.n_atoms)
            correlations += self._pair_weight * self._graph.anchors(target.codes)
        target.codes = Lasso(gram, target.alpha).improve(correlations, target.codes)

    def _update_transforms(self) -> None:
        """Eq. 16."""
        for domain, beta, gamma in zip(self._modalities, self.betas, self.gammas, strict=True):
            domain.transform = ridge(domain.codes, self._canonical.codes, beta / gamma)

    def _terms(self) -> dict[str, float]:
        """Eq. 9."""
        terms = {name: value for domain in self._domains for name, value in domain.terms().items()}
        for domain, beta, gamma in zip(self._modalities, self.betas, self.gammas, strict=True):
            mismatch = domain.codes @ domain.transform.T - self._canonical.codes
            terms[f"{domain.name} coupling"] = gamma * squared_norm(mismatch)
            terms[f"{domain.name} transform"] = beta * squared_norm(domain.transform)
        if self._graph:
            terms["pairs"] = self._pair_weight * self._graph.energy(self._canonical.codes)
        return terms | {"total": sum(terms.values())}
