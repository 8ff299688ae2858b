"""Archetypes beside the archetypes package, and MeanShiftRegression beside CVXPY.

Usage: convex.py DATA_FOLDER [regression] [pgd] [pseudo_pgd] [nnls]. The last three are the
package's solvers. Our fit plus score includes calibration. For the regression it also includes
choosing the penalty, the scale and the shifted rows, which CVXPY is given.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np

import hullwatch as hw
from hullwatch.numerics.huber import HuberProgram
from hullwatch.numerics.simplex import hull_residuals

PEER_METHODS = ["pgd", "pseudo_pgd", "nnls"]
REGRESSION_SETS = ["annthyroid", "magic.gamma", "waveform", "satimage-2", "optdigits"]


def standardised(folder: Path, name: str, n: int | None = None) -> np.ndarray:
    X = np.load(folder / "adbench" / f"{name}.npz")["X"].astype(float)
    X = np.random.default_rng(0).permutation(X)[:n]
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def fit_and_score(model: hw.Detector, X: np.ndarray) -> np.ndarray:
    return model.fit(X).anomaly_score(X)


def compare_archetypes(folder: Path, method: str) -> None:
    import archetypes

    X = standardised(folder, "satimage-2")
    ours, peer = hw.Archetypes(8), archetypes.AA(8, method=method, random_state=0)
    own, theirs = seconds(partial(fit_and_score, ours, X), 3), seconds(partial(peer.fit, X), 1)
    # Both sets of archetypes are judged with their best weights, which favours the peer.
    losses = [np.square(hull_residuals(X, model.archetypes_)).sum() for model in (ours, peer)]
    print(
        f"8 archetypes, {len(X):,} x {X.shape[1]}: {own:.3g} s, peer's {method} {theirs:.3g} s, "
        f"{theirs / own:.0f}x; loss {losses[0]:,.0f} against {losses[1]:,.0f}"
    )


def same_program(model: hw.Detector, X: np.ndarray) -> cp.Problem:
    """The final program alone: the penalty, the scale and the shifted rows are handed over."""
    coef, intercept = cp.Variable(X.shape[1] - 1), cp.Variable()
    residuals = X[:, -1] - intercept - X[:, :-1] @ coef
    penalty = model.alpha_ * cp.sum_squares(coef)
    if len(model.shifted_):
        shifts = cp.Variable(len(model.shifted_))
        residuals -= (np.arange(len(X))[:, None] == model.shifted_) @ shifts
        penalty += model.shift_alpha * cp.sum_squares(shifts)
    loss = cp.sum(cp.huber(residuals, model.epsilon * model.scale_))
    return cp.Problem(cp.Minimize((loss + penalty) / 2))


def solve_alone(model: hw.Detector, X: np.ndarray) -> float:
    """What CVXPY is asked to do, by our solver: from the same arrays, and from a cold start."""
    design, stiffness = np.column_stack([np.ones(len(X)), X[:, :-1]]), np.ones(len(X))
    stiffness[model.shifted_] = model.shift_alpha / (1 + model.shift_alpha)
    ridge = np.append(0.0, np.full(X.shape[1] - 1, model.alpha_))
    cap = model.epsilon * model.scale_
    program = HuberProgram(design, X[:, -1].copy(), ridge, cap, stiffness, design.T @ design)
    return program.solve(np.zeros(len(ridge)), model.max_iter, model.tol).objective


def mismatch(objective: float, model: hw.Detector) -> float:
    """Relative, but absolute near zero: a target that is mostly one value is fitted exactly."""
    return abs(objective - model.objective_) / max(model.objective_, 1.0)


def compare_regression(folder: Path, name: str) -> None:
    X, ours = standardised(folder, name, 2000), hw.MeanShiftRegression()
    own = seconds(partial(fit_and_score, ours, X), 20)
    results = []
    for solver in ("CLARABEL", "OSQP", "SCS"):
        problems = [same_program(ours, X) for _ in range(2)]
        taken = min(seconds(partial(problem.solve, solver=solver), 1) for problem in problems)
        results.append((taken, solver, mismatch(problems[0].value, ours)))
    theirs, solver, difference = min(result for result in results if result[2] < 1e-5)
    alone = seconds(partial(solve_alone, ours, X), 20)
    difference = max(difference, mismatch(solve_alone(ours, X), ours))
    print(
        f"MeanShiftRegression, {name} {len(X):,} x {X.shape[1]}: CVXPY's fastest, {solver}, "
        f"{1e3 * theirs:.0f} ms; the same program {1e3 * alone:.2f} ms, {theirs / alone:.0f}x; "
        f"whole fit plus score {1e3 * own:.1f} ms, {theirs / own:.0f}x; "
        f"objectives differ by {difference:.0e}"
    )


def main(folder: Path, cases: list[str]) -> None:
    for case in cases or ["regression", *PEER_METHODS]:
        if case == "regression":
            for name in REGRESSION_SETS:
                compare_regression(folder, name)
        else:
            compare_archetypes(folder, case)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
