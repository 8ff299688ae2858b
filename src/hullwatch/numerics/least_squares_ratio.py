"""Least-squares fitting of a density ratio that is linear in given features.

With features `top` of the numerator's rows and `bottom` of the denominator's, the loss of a
ratio w is alpha mean(w(top)^2) / 2 + (1 - alpha) mean(w(bottom)^2) / 2 - mean(w(top)).
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from hullwatch.numerics.jit import jit


def moments(top: np.ndarray, bottom: np.ndarray, alpha: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """H and h, such that coefficients x have the loss x'Hx / 2 - h'x."""
    H = (1 - alpha) / len(bottom) * (bottom.T @ bottom)
    if alpha:
        H += alpha / len(top) * (top.T @ top)
    return H, top.mean(axis=0)


def ridge_solve(H: np.ndarray, h: np.ndarray, penalty: float) -> np.ndarray:
    """(H + penalty I)^-1 h, for semidefinite H."""
    ridged = H + penalty * np.eye(len(h))
    _, x, failed = dposv(ridged, h)
    return np.linalg.lstsq(ridged, h)[0] if failed else x


def left_out_losses(
    top: np.ndarray, bottom: np.ndarray, alpha: float, penalties: Sequence[float], clip: bool
) -> np.ndarray:
    """For each penalty, the exact mean loss on pairs of rows, each left out of a ridge fit.

    Leaving out row i of both samples changes H by rank two, so Woodbury's identity gives every
    refit from one inverse. With `clip`, a refit's negative coefficients are set to zero.
    """
    n, m = len(top), len(bottom)
    top_weight, bottom_weight = alpha / (n - 1), (1 - alpha) / (m - 1)
    H = bottom_weight * (bottom.T @ bottom) + (top_weight * (top.T @ top) if alpha else 0)
    h = top.sum(axis=0) / (n - 1)
    pairs = np.stack([top[:m], bottom[:n]])
    losses = np.full(len(penalties), np.inf)
    for k, penalty in enumerate(penalties):
        factor, failed = dpotrf(H + penalty * np.eye(len(h)))
        if not failed:
            root = dtrtri(factor)[0]
            inverse = root @ root.T
            weights = top_weight, bottom_weight, 1 / (n - 1)
            on_top, on_bottom = _left_out(pairs, pairs @ inverse, inverse @ h, *weights, clip)
            losses[k] = np.mean((alpha * on_top**2 + (1 - alpha) * on_bottom**2) / 2 - on_top)
    return losses


@jit
def _left_out(
    pairs: np.ndarray,
    solved: np.ndarray,
    full: np.ndarray,
    top_weight: float,
    bottom_weight: float,
    share: float,
    clip: bool,
) -> np.ndarray:
    """The ratio at both rows of each pair, as fitted without that pair."""
    ratios = np.empty(pairs.shape[:2])
    floor = 0.0 if clip else -np.inf
    for i in range(pairs.shape[1]):
        u, v, solved_u, solved_v = pairs[0, i], pairs[1, i], solved[0, i], solved[1, i]
        uu = uv = vv = uh = vh = 0.0
        for j in range(len(full)):
            uu += u[j] * solved_u[j]
            uv += u[j] * solved_v[j]
            vv += v[j] * solved_v[j]
            uh += u[j] * full[j]
            vh += v[j] * full[j]
        uh, vh = uh - share * uu, vh - share * uv
        rest_u, rest_v = 1 - top_weight * uu, 1 - bottom_weight * vv
        determinant = rest_u * rest_v - top_weight * bottom_weight * uv * uv
        along_u = top_weight * (rest_v * uh + bottom_weight * uv * vh) / determinant - share
        along_v = bottom_weight * (rest_u * vh + top_weight * uv * uh) / determinant
        at_u = at_v = 0.0
        for j in range(len(full)):
            coefficient = full[j] + along_u * solved_u[j] + along_v * solved_v[j]
            coefficient = coefficient if coefficient > floor else floor
            at_u += coefficient * u[j]
            at_v += coefficient * v[j]
        ratios[0, i], ratios[1, i] = at_u, at_v
    return ratios
