"""Trying every sketch, at every roll, at every place in a small picture.

This is LINE-2D (Hinterstoisser et al., 2012): each pixel is scored once for each direction, and the scores are laid
out so that one stroke adds to a whole run of places at once. Here clutter scores less, and blank spots count too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.pose.edges.orientation_map import NONE, TURN
from core.pose.edges.templates import STROKES, Sketches

SPAN = 80  # pixels across the part's diagonal, in the pictures that are scanned
STRIDE = 4
SLACK = 3  # pixels that a stroke may lie from its edge
BORDER = 14 * STRIDE  # beyond half of any span
WAYS = 16  # directions; one more layer scores blank spots
ROLLS = 30
MARKS = STROKES  # each scores at most 4, so that the sum fits a byte
RUN = 512  # places that are scored together
_WAYS_SET = np.array([bits.bit_count() for bits in range(1 << WAYS)], np.uint8)


class Scores(NamedTuple):
    layers: Array  # uint8 (WAYS + 1, STRIDE, STRIDE, rows * columns + RUN), flattened
    rows: int
    columns: int

    def pixel_of(self, places: Array) -> Array:
        return np.column_stack([places % self.columns, places // self.columns]) * STRIDE - BORDER

    def place_of(self, x: float, y: float) -> int:
        return round((y + BORDER) / STRIDE) * self.columns + round((x + BORDER) / STRIDE)


def scores_of(chart: Array) -> Scores:
    rows, columns = ((side + 2 * BORDER) // STRIDE + 2 for side in chart.shape)
    return Scores(_layers(chart, rows, columns, _WAYS_SET), rows, columns)


@kernel
def _layers(chart: Array, rows: int, columns: int, ways_set: Array) -> Array:
    near = np.zeros((rows * STRIDE, columns * STRIDE), np.uint16)
    for i in range(chart.shape[0]):
        for j in range(chart.shape[1]):
            if chart[i, j] != NONE:
                bit = np.uint16(1 << (chart[i, j] * WAYS // TURN))
                for down in range(-SLACK, SLACK + 1):
                    for across in range(-SLACK, SLACK + 1):
                        near[BORDER + i + down, BORDER + j + across] |= bit
    count = rows * columns
    layers = np.zeros((WAYS + 1, STRIDE, STRIDE, count + RUN), np.uint8)
    bits, worth = np.empty(count, np.uint16), np.empty(count, np.uint8)
    for down in range(STRIDE):
        for across in range(STRIDE):
            for i in range(rows):
                for j in range(columns):
                    own = near[i * STRIDE + down, j * STRIDE + across]
                    ways, place = ways_set[own], i * columns + j
                    bits[place], worth[place] = own, 4 if ways <= 4 else 3 if ways <= 7 else 2 if ways <= 11 else 1
                    layers[WAYS, down, across, place] = 4 if ways == 0 else 2 if ways <= 2 else 0
            for way in range(WAYS):
                alike = np.uint16(1 << way | 1 << (way + 1) % WAYS | 1 << (way + WAYS - 1) % WAYS)
                layer = layers[way, down, across]
                for place in range(count):
                    layer[place] = worth[place] if bits[place] & alike else np.uint8(0)
    return layers.ravel()


@kernel
def _starts(scores: Scores, sketches: Sketches, number: int, roll: int, span: float, first: int, out: Array) -> None:
    """Where in the layers each mark of a rolled sketch begins, for the run of places from `first`."""
    turn, size = 2 * np.pi * roll / ROLLS, scores.rows * scores.columns + RUN
    cos, sin, drawn = span * np.cos(turn), span * np.sin(turn), sketches.drawn[number]
    strokes = MARKS - sketches.blanks[number]
    for mark in range(MARKS):
        spot = mark if mark < strokes else STROKES + mark - strokes
        x = np.uint32(cos * drawn[spot, 0] - sin * drawn[spot, 1] + BORDER + 0.5)
        y = np.uint32(sin * drawn[spot, 0] + cos * drawn[spot, 1] + BORDER + 0.5)
        way = np.uint32((drawn[spot, 2] / TURN + turn / np.pi) * WAYS) % WAYS if mark < strokes else WAYS
        layer = (way * STRIDE + y % STRIDE) * STRIDE + x % STRIDE
        place = (y // STRIDE - BORDER // STRIDE) * scores.columns + x // STRIDE - BORDER // STRIDE
        out[mark] = layer * size + place + first


@kernel
def _add_up(layers: Array, starts: Array, shift: int, sums: Array) -> None:
    sums[:] = 0
    for mark in range(0, MARKS, 7):
        a, b, c = layers[starts[mark] + shift :], layers[starts[mark + 1] + shift :], layers[starts[mark + 2] + shift :]
        d, e = layers[starts[mark + 3] + shift :], layers[starts[mark + 4] + shift :]
        f, g = layers[starts[mark + 5] + shift :], layers[starts[mark + 6] + shift :]
        for at in range(len(sums)):
            sums[at] += a[at] + b[at] + c[at] + d[at] + e[at] + f[at] + g[at]


@kernel
def best_at_each_place(scores: Scores, sketches: Sketches, span: float) -> Array:
    """(rows, columns): the best score of any sketch centred there."""
    rim = BORDER // STRIDE
    first, last = rim * scores.columns + rim, (scores.rows - rim - 1) * scores.columns - rim
    starts = np.empty((len(sketches.drawn) * ROLLS, MARKS), np.int32)
    for trial in range(len(starts)):
        _starts(scores, sketches, trial // ROLLS, trial % ROLLS, span, 0, starts[trial])
    best, sums = np.zeros(scores.rows * scores.columns + RUN, np.uint8), np.empty(RUN, np.uint8)
    for begin in range(first, last, RUN):
        own = best[begin : begin + RUN]
        for trial in range(len(starts)):
            _add_up(scores.layers, starts[trial], begin, sums)
            for at in range(RUN):
                own[at] = max(own[at], sums[at])
    return best[: scores.rows * scores.columns].reshape(scores.rows, scores.columns)


@kernel
def best_of_each_sketch(
    scores: Scores, sketches: Sketches, span: float, middle: int, reach: int
) -> tuple[Array, Array]:
    """(sketches, ROLLS) twice: the best score within `reach` places of `middle`, and its place."""
    first, side = middle - reach * (scores.columns + 1), 2 * reach + 1
    best, places = np.zeros((len(sketches.drawn), ROLLS), np.uint8), np.zeros((len(sketches.drawn), ROLLS), np.int64)
    starts = np.empty(MARKS, np.int32)
    sums = np.empty(-(((side - 1) * scores.columns + side) // -64) * 64, np.uint8)  # whole vectors
    for number in range(len(sketches.drawn)):
        for roll in range(ROLLS):
            _starts(scores, sketches, number, roll, span, first, starts)
            _add_up(scores.layers, starts, 0, sums)
            most = np.int64(0)
            for down in range(side):
                for at in range(down * scores.columns, down * scores.columns + side):
                    most = max(most, np.int64(sums[at]) << 16 | at)
            best[number, roll], places[number, roll] = most >> 16, first + (most & 0xFFFF)
    return best, places
