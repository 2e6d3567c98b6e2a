"""A part's features from every taught view and scale, filed for quick look-up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.parts.features import Features

DIMENSIONS = 32
CELL_SIZE = 300  # features
SAMPLE = 16_000  # features, from which the directions and the cells are learnt
PROBES = 3
STEPS_PER_UNIT = 127


@dataclass(frozen=True, eq=False)
class Described:
    """Features that know where they lie on the part."""

    descriptors: Array
    points: Array  # (n, 3)
    axes: Array  # (n, 2, 3): the descriptor's x and y in the board's axes, each in its own pixels a metre


@dataclass(frozen=True, eq=False)
class FeatureIndex:
    """An inverted file: descriptors, cut to their main directions, sorted into cells by k-means."""

    mean: Array  # (LENGTH,)
    basis: Array  # (LENGTH, DIMENSIONS)
    centres: Array  # (cells, DIMENSIONS)
    starts: Array  # (cells + 1,)
    codes: Array  # (DIMENSIONS, n) int8
    points: Array
    axes: Array

    @staticmethod
    def of(described: Sequence[Described]) -> FeatureIndex:
        count = sum(len(each.points) for each in described)
        sample = np.vstack([each.descriptors[:: count // SAMPLE + 1] for each in described]).astype(np.float32)
        mean = sample.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(sample.T))
        # Half whitened: the first few directions say little more than "an edge".
        basis = (directions[:, -DIMENSIONS:] / (variances[-DIMENSIONS:] + 1e-9) ** 0.25).astype(np.float32)
        sample = _shortened(np.random.default_rng(0).permutation(sample), mean, basis)
        centres = sample[: count // CELL_SIZE + PROBES].copy()
        for _ in range(4):
            np.add.at(centres, _cells_of(sample, centres), sample)
            centres = _unit(centres)
        vectors = (
            _shortened(each.descriptors, mean, basis) for each in described
        )  # a keyframe at a time, to save memory
        cells, codes = map(np.concatenate, zip(*((_cells_of(v, centres), _coded(v)) for v in vectors), strict=True))
        order = np.argsort(cells, kind="stable")
        return FeatureIndex(
            mean,
            basis,
            centres,
            np.searchsorted(cells[order], np.arange(len(centres) + 1)),
            np.ascontiguousarray(codes[order].T),
            np.vstack([each.points for each in described], dtype=np.float32)[order],
            np.vstack([each.axes for each in described], dtype=np.float32)[order],
        )

    def nearest(self, features: Features) -> tuple[Array, Array]:
        """For each feature, the most alike entry, and the cosine between the two."""
        queries = _shortened(features.descriptors, self.mean, self.basis)
        nearness = (queries * STEPS_PER_UNIT**2 @ self.centres.T).astype(np.int16)
        entries, products = _probe(nearness, self.starts, self.codes, _coded(queries))
        return entries, products / STEPS_PER_UNIT**2


def _shortened(descriptors: Array, mean: Array, basis: Array) -> Array:
    return _unit((descriptors - mean) @ basis)


def _coded(vectors: Array) -> Array:
    return np.round(vectors * STEPS_PER_UNIT).astype(np.int8)


def _cells_of(vectors: Array, centres: Array) -> Array:
    return np.concatenate([np.argmax(batch @ centres.T, axis=1) for batch in np.array_split(vectors, 8)])


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-12))[:, None]


@kernel
def _probe(nearness: Array, starts: Array, codes: Array, queries: Array) -> tuple[Array, Array]:
    entries, products = np.zeros(len(queries), np.int64), np.zeros(len(queries), np.int16)
    sums = np.empty(codes.shape[1], np.int16)  # enough: the vectors are of unit length
    for index in range(len(queries)):
        own, query = nearness[index], queries[index]
        for _ in range(PROBES):
            cell = _highest(own)
            own[cell], first, count = -(1 << 15), starts[cell], starts[cell + 1] - starts[cell]
            sums[:count] = 0
            for k in range(0, DIMENSIONS, 4):
                a, b, c, d = codes[k, first:], codes[k + 1, first:], codes[k + 2, first:], codes[k + 3, first:]
                p, q, r, s = query[k], query[k + 1], query[k + 2], query[k + 3]
                for entry in range(count):
                    sums[entry] += p * a[entry] + q * b[entry] + r * c[entry] + s * d[entry]
            best = _highest(sums[:count])
            if count > 0 and sums[best] > products[index]:
                entries[index], products[index] = first + best, sums[best]
    return entries, products


@kernel
def _highest(values: Array) -> int:
    """`argmax` in two sweeps, which unlike one can run as vectors."""
    top, place = values[0], np.int32(0)
    for k in range(len(values)):
        top = max(top, values[k])
    for k in range(len(values)):
        place = max(place, np.int32(k) if values[k] == top else np.int32(0))
    return int(place)
