"""The most likely weights of a mixture whose components are fixed."""

import numpy as np

from hullwatch.numerics.nonnegative_qp import nonnegative_qp
from hullwatch.numerics.optimum import Optimum

_EM_STEPS = 5


def mixing_weights(
    likelihoods: np.ndarray, tol: float, max_iter: int, start: np.ndarray | None = None
) -> Optimum:
    """Minimise -mean(log(likelihoods @ x)) over the simplex, to within `tol`.

    Adding sum(x) to the objective makes the sum's constraint hold by itself, so each Newton step
    is a non-negative quadratic program. EM alone would need thousands of steps.

    >>> mixing_weights(np.array([[1.0, 0], [1, 0], [1, 0], [0, 1]]), 1e-9, 50).x
    array([0.75, 0.25])
    """
    n, b = likelihoods.shape
    x = np.full(b, 1 / b) if start is None else 0.99 * start + 0.01 / b
    for _ in range(_EM_STEPS):
        x = x * ((1 / (likelihoods @ x)) @ likelihoods) / n
    for n_iter in range(max_iter + 1):
        mixed = likelihoods @ x
        pull = (1 / mixed) @ likelihoods / n
        gap = max(float(np.log(pull.max())), 0.0)  # by Jensen's inequality
        if gap <= tol or n_iter == max_iter:
            break
        live = np.flatnonzero((x > 0) | (pull > 1))
        scaled = likelihoods[:, live] / mixed[:, None]
        hessian = scaled.T @ scaled / n
        unit = 1 / np.sqrt(np.maximum(hessian.diagonal(), 1e-12))
        ridge = 1e-9
        linear = (2 * pull[live] - 1) * unit + ridge * x[live] / unit
        newton = nonnegative_qp(hessian * unit * unit[:, None], linear, ridge).x * unit - x[live]
        x[live] += _step(scaled @ newton, newton.sum()) * newton
        x /= x.sum()
    return Optimum(x, float(-np.log(mixed).mean()), gap, n_iter, gap <= tol)


def _step(growth: np.ndarray, added_mass: float) -> float:
    """Backtrack, from a step that leaves each row at least a tenth of its likelihood."""
    step = 0.9 / max(-growth.min(), 0.9)
    slope = added_mass - growth.mean()
    while step > 1e-9 and step * added_mass - np.log1p(step * growth).mean() > 0.01 * step * slope:
        step /= 2
    return step
