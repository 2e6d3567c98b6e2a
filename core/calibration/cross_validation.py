"""What a least-squares fit would have been without each of its samples, at the cost of one fit."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from core.arrays import Array


def leave_one_out(samples: Iterable[tuple[Array, Array]], prior: Array | float = 0.0) -> tuple[Array, Array]:
    """The step (n, unknowns) that all samples but one ask for, and the covariance for residuals of unit variance.

    Each sample is its Jacobian (m, unknowns) and its residuals (m,), such that `jacobian @ step` cancels them.
    `prior` is added to the normal matrix.
    """
    products = [(jacobian.T @ jacobian, jacobian.T @ residuals) for jacobian, residuals in samples]
    normals, gradients = map(np.array, zip(*products, strict=True))
    normal = normals.sum(axis=0) + prior
    steps = np.linalg.solve(normal - normals, (gradients.sum(axis=0) - gradients)[..., None])[..., 0]
    return steps, np.linalg.inv(normal)


def jackknife_covariance(steps: Array) -> Array:
    return (len(steps) - 1) * np.atleast_2d(np.cov(steps.T, bias=True))


def rms(lengths: Array) -> float:
    return float(np.sqrt(np.mean(np.square(lengths))))
