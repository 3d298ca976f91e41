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
    """Minimises eq. 9 over dictionaries D, codes Λ and transforms T, with atoms of norm ≤ 1:

        Σ_{x ∈ i,z,c} ‖X − ΛₓDₓ‖² + αₓ‖Λₓ‖₁  +  Σ_{x ∈ i,z} γₓ‖ΛₓTₓᵀ − Λc‖² + βₓ‖Tₓ‖²

    The weights are in the order colour (i), depth (z), canonical (c). The defaults are the
    paper's, and suit features of unit length. Fitting stops after `max_iter` iterations, or when
    one lowers the objective by less than the share `tol`.

    A fit leaves the coders `color_`, `depth_` and `canonical_`, the training samples' Λc as
    `canonical_codes_`, and each iteration's terms and their "total" as `objective_`.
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
        """Algorithm 1, on three (n_samples, n_features) arrays whose rows correspond.

        A `pair_weight` adds DDL-PC's term for Λc: that weight times the squared distance of every
        pair with equal `labels`. `on_iteration` gets the iteration, from 1, and its terms; it may
        raise to stop the fit.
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
        *self._sensed, self._target = self._domains

        self.objective_: list[dict[str, float]] = []
        previous = np.inf
        for iteration in range(1, self.max_iter + 1):
            self._update_dictionaries()
            self._update_sensed_codes()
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
        self.canonical_codes_ = self._target.codes
        return self

    def transform(self, color: ArrayLike, depth: ArrayLike) -> tuple[Matrix, Matrix]:
        """After `fit`, the canonical codes of each, which compare with one another by cosine."""
        return self.color_.canonical_codes(color), self.depth_.canonical_codes(depth)

    def couple(self, samples: ArrayLike, rows: ArrayLike | None = None) -> Coder:
        """After `fit`, the coder of one more sensed modality, such as infrared.

        Sample i shows training row `rows[i]`, or row i. Its dictionary, codes and transform
        minimise the terms that colour has in eq. 9, with colour's weights and with Λc held fixed.
        """
        samples, target = as_matrix(samples, "samples"), self.canonical_codes_
        known = np.arange(len(target))
        rows = as_labels(known if rows is None else rows, len(samples), "rows")
        if rows.dtype.kind not in "iu" or not np.isin(rows, known).all():
            raise InvalidValueError(f"rows must be whole numbers from 0 to {len(target) - 1}.")
        target, alpha, beta, gamma = target[rows], self.alphas[0], self.betas[0], self.gammas[0]
        # As in eq. 10, it starts from the atoms that rebuild it from the shared codes.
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

    def _update_sensed_codes(self) -> None:
        """Eq. 13, for colour and for depth."""
        for domain, gamma in zip(self._sensed, self.gammas, strict=True):
            domain.update_codes(gamma, domain.transform, self._target.codes)

    def _update_canonical_codes(self) -> None:
        """Eq. 14."""
        target = self._target
        gram, correlations = target.normal_equations()
        gram += sum(self.gammas) * np.eye(self.n_atoms)
        for domain, gamma in zip(self._sensed, self.gammas, strict=True):
            correlations += domain.codes @ (gamma * domain.transform.T)
        if self._graph:
            gram += self._pair_weight * self._graph.bound * np.eye(self.n_atoms)
            correlations += self._pair_weight * self._graph.anchors(target.codes)
        target.codes = Lasso(gram, target.alpha).improve(correlations, target.codes)

    def _update_transforms(self) -> None:
        """Eq. 16."""
        for domain, beta, gamma in zip(self._sensed, self.betas, self.gammas, strict=True):
            domain.transform = ridge(domain.codes, self._target.codes, beta / gamma)

    def _terms(self) -> dict[str, float]:
        """Eq. 9."""
        terms = {name: value for domain in self._domains for name, value in domain.terms().items()}
        for domain, beta, gamma in zip(self._sensed, self.betas, self.gammas, strict=True):
            mismatch = domain.codes @ domain.transform.T - self._target.codes
            terms[f"{domain.name} coupling"] = gamma * squared_norm(mismatch)
            terms[f"{domain.name} transform"] = beta * squared_norm(domain.transform)
        if self._graph:
            terms["pairs"] = self._pair_weight * self._graph.energy(self._target.codes)
        return terms | {"total": sum(terms.values())}
