"""Optimality conditions, written from the objectives and sharing nothing with the solvers."""

import numpy as np


def assert_lasso_optimal(codes, gradient, alpha, tolerance=2e-3, may_be_blank=False):
    """0 ∈ gradient + α ∂‖codes‖₁, where `gradient` is that of the smooth terms."""
    active = codes != 0
    assert may_be_blank or active.any()
    assert np.abs(gradient + alpha * np.sign(codes))[active].max(initial=0) <= tolerance * alpha
    assert np.abs(gradient[~active]).max(initial=0) <= (1 + tolerance) * alpha


def assert_never_rises(totals):
    assert np.diff(totals).max() <= 1e-10 * totals[0]
    assert totals[-1] < totals[0]
