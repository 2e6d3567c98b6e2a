"""The patches nearest to some pixels. Among a few hundred, trying each is quicker than building a k-d tree."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel


def nearest(queries: Array, pixels: Array, count: int) -> Array:
    """(queries, count): numbers of the `pixels`, the nearest first."""
    return _nearest(np.ascontiguousarray(queries, float), np.ascontiguousarray(pixels, float), count)


@kernel
def _nearest(queries: Array, pixels: Array, count: int) -> Array:
    numbers, squares = np.zeros((len(queries), count), np.int64), np.empty(count)
    for query in range(len(queries)):
        squares[:] = np.inf
        for number in range(len(pixels)):
            square = (pixels[number, 0] - queries[query, 0]) ** 2 + (pixels[number, 1] - queries[query, 1]) ** 2
            place = count - 1
            if square < squares[place]:
                while place and square < squares[place - 1]:
                    squares[place], numbers[query, place] = squares[place - 1], numbers[query, place - 1]
                    place -= 1
                squares[place], numbers[query, place] = square, number
    return numbers
