"""Logistic regression with a weight vector for every row, fused along a graph."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit

from hullwatch.numerics.jit import jit
from hullwatch.numerics.optimum import Optimum

_STEPS_PER_CHECK = 20
_DUAL_STEP = 10.0  # per unit of strength; any positive value converges


@dataclass(frozen=True)
class NetworkLogistic:
    """Minimise over W, with a row w_i for each row s_i of `signed`:

    sum_i log(1 + exp(-w_i's_i)) + sum_e strength_e |w_from - w_to| + sparsity sum_i |w_i|_1^2
    """

    signed: np.ndarray  # each row's features, times its label of +1 or -1
    edges: np.ndarray  # (edges, 2) row numbers
    strengths: np.ndarray
    sparsity: float

    def solve(self, tol: float, max_iter: int) -> Optimum:
        """Condat and Vu's primal-dual splitting, to a duality gap of `tol` times the objective."""
        n, d = self.signed.shape
        if not 0 <= self.edges.min(initial=0) <= self.edges.max(initial=0) < n:
            raise ValueError("edges must join rows")
        dual_steps = _DUAL_STEP * self.strengths
        coupling = np.bincount(self.edges.ravel(), dual_steps.repeat(2), n)
        steps = 1 / (np.square(self.signed).sum(axis=1) / 6 + 2 * coupling + 1e-3)
        W, flows, outflows = np.zeros((n, d)), np.zeros((len(self.edges), d)), np.zeros((n, d))
        graph = self.edges, self.strengths, dual_steps, flows, outflows
        n_iter = 0
        while True:
            count = min(_STEPS_PER_CHECK, max_iter - n_iter)
            _iterate(self.signed, W, steps, float(self.sparsity), count, *graph)
            n_iter += count
            objective, bound = self._bounds(W, outflows)
            if (converged := objective - bound <= tol * objective) or n_iter == max_iter:
                return Optimum(W, objective, max(objective - bound, 0.0), n_iter, converged)

    def _bounds(self, W: np.ndarray, outflows: np.ndarray) -> tuple[float, float]:
        """The primal objective, and the dual one at the point that W and the flows suggest."""
        margins = np.einsum("ij,ij->i", W, self.signed)
        jumps = W[self.edges[:, 0]] - W[self.edges[:, 1]]
        primal = (
            np.logaddexp(0, -margins).sum()
            + self.strengths @ np.sqrt(np.einsum("ij,ij->i", jumps, jumps))
            + self.sparsity * np.square(np.abs(W).sum(axis=1)).sum()
        )
        errors = expit(-margins)
        pulls = np.abs(errors[:, None] * self.signed - outflows).max(axis=1)
        dual = (entr(errors) + entr(1 - errors)).sum() - pulls @ pulls / (4 * self.sparsity)
        return float(primal), float(dual)


@jit
def _iterate(
    signed: np.ndarray,
    W: np.ndarray,
    steps: np.ndarray,
    sparsity: float,
    count: int,
    edges: np.ndarray,
    strengths: np.ndarray,
    dual_steps: np.ndarray,
    flows: np.ndarray,
    outflows: np.ndarray,
) -> None:
    n, d = W.shape
    reflected, moved = np.empty((n, d)), np.empty(d)
    for _ in range(count):
        for i in range(n):
            margin = 0.0
            for j in range(d):
                margin += W[i, j] * signed[i, j]
            error = 1 / (1 + np.exp(margin))
            for j in range(d):
                moved[j] = W[i, j] + steps[i] * (error * signed[i, j] - outflows[i, j])
            cut = _threshold(moved, steps[i] * sparsity)
            for j in range(d):
                new = moved[j] - min(max(moved[j], -cut), cut)
                reflected[i, j], W[i, j], outflows[i, j] = 2 * new - W[i, j], new, 0.0
        for e in range(len(edges)):
            a, b, flow, square = edges[e, 0], edges[e, 1], flows[e], 0.0
            for j in range(d):
                flow[j] += dual_steps[e] * (reflected[a, j] - reflected[b, j])
                square += flow[j] ** 2
            shrink = strengths[e] / np.sqrt(square) if square > strengths[e] ** 2 else 1.0
            for j in range(d):
                flow[j] *= shrink
                outflows[a, j] += flow[j]
                outflows[b, j] -= flow[j]


@jit
def _threshold(v: np.ndarray, weight: float) -> float:
    """Soft-thresholding `v` by this amount is the proximal step of weight * |v|_1^2."""
    cut, previous = 0.0, len(v) + 1
    while True:
        total, size = 0.0, 0
        for j in range(len(v)):
            total += abs(v[j]) * (abs(v[j]) > cut)
            size += abs(v[j]) > cut
        if size >= previous or size == 0:
            return cut
        cut, previous = 2 * weight * total / (1 + 2 * weight * size), size
