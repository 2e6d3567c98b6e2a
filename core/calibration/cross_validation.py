"""What a least-squares fit would have been without each of its samples, at the cost of one fit."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from core.arrays import Array


def leave_one_out(samples: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The step (n, unknowns) that all samples but one ask for, and the covariance for misses of unit variance.

    Each sample is its derivatives (m, unknowns) and its misses (m,), such that `derivatives @ step` cancels them.
    """
    normals, pulls = map(
        np.array, zip(*((jacobian.T @ jacobian, jacobian.T @ residual) for jacobian, residual in samples), strict=True)
    )
    normal = normals.sum(axis=0)
    return np.linalg.solve(normal - normals, (pulls.sum(axis=0) - pulls)[..., None])[..., 0], np.linalg.inv(normal)


def jackknife_covariance(steps: Array) -> Array:
    """The jackknife's covariance."""
    return (len(steps) - 1) * np.cov(steps.T, bias=True)


def rms(lengths: Array) -> float:
    return float(np.sqrt(np.mean(np.square(lengths))))
