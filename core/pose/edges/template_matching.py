"""Trying every template, at every roll, at every place in a small picture.

This is LINE-2D (Hinterstoisser et al., 2012): each pixel is scored once for each direction, and the scores are laid
out so that one feature adds to a whole run of places at once. Here clutter scores less, and blank spots count too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.pose.edges.orientation_map import NONE, ORIENTATIONS
from core.pose.edges.templates import FEATURES, Templates

SPAN = 80  # pixels across the part's diagonal, in the pictures that are scanned
STRIDE = 4
SLACK = 3  # pixels that a feature may lie from its edge
BORDER = 14 * STRIDE  # beyond half of any span
BINS = 16  # of orientation; one more layer scores blank spots
ROLLS = 30
MARKS = FEATURES  # each scores at most 4, so that the sum fits a byte
RUN = 512  # places that are scored together
_BIT_COUNTS = np.array([bits.bit_count() for bits in range(1 << BINS)], np.uint8)


class Responses(NamedTuple):
    layers: Array  # uint8 (WAYS + 1, STRIDE, STRIDE, rows * columns + RUN), flattened
    rows: int
    columns: int

    def pixel_of(self, places: Array) -> Array:
        return np.column_stack([places % self.columns, places // self.columns]) * STRIDE - BORDER

    def place_of(self, x: float, y: float) -> int:
        return round((y + BORDER) / STRIDE) * self.columns + round((x + BORDER) / STRIDE)


def responses_of(orientations: Array) -> Responses:
    rows, columns = ((side + 2 * BORDER) // STRIDE + 2 for side in orientations.shape)
    return Responses(_layers(orientations, rows, columns, _BIT_COUNTS), rows, columns)


@kernel
def _layers(orientations: Array, rows: int, columns: int, bit_counts: Array) -> Array:
    near = np.zeros((rows * STRIDE, columns * STRIDE), np.uint16)
    for i in range(orientations.shape[0]):
        for j in range(orientations.shape[1]):
            if orientations[i, j] != NONE:
                bit = np.uint16(1 << (orientations[i, j] * BINS // ORIENTATIONS))
                for down in range(-SLACK, SLACK + 1):
                    for across in range(-SLACK, SLACK + 1):
                        near[BORDER + i + down, BORDER + j + across] |= bit
    count = rows * columns
    layers = np.zeros((BINS + 1, STRIDE, STRIDE, count + RUN), np.uint8)
    bits, worth = np.empty(count, np.uint16), np.empty(count, np.uint8)
    for down in range(STRIDE):
        for across in range(STRIDE):
            for i in range(rows):
                for j in range(columns):
                    own = near[i * STRIDE + down, j * STRIDE + across]
                    bins, place = bit_counts[own], i * columns + j
                    bits[place], worth[place] = own, 4 if bins <= 4 else 3 if bins <= 7 else 2 if bins <= 11 else 1
                    layers[BINS, down, across, place] = 4 if bins == 0 else 2 if bins <= 2 else 0
            for orientation in range(BINS):
                alike = np.uint16(
                    1 << orientation | 1 << (orientation + 1) % BINS | 1 << (orientation + BINS - 1) % BINS
                )
                layer = layers[orientation, down, across]
                for place in range(count):
                    layer[place] = worth[place] if bits[place] & alike else np.uint8(0)
    return layers.ravel()


@kernel
def _starts(
    responses: Responses, templates: Templates, number: int, roll: int, span: float, first: int, out: Array
) -> None:
    """Where in the layers each mark of a rolled template begins, for the run of places from `first`."""
    angle, size = 2 * np.pi * roll / ROLLS, responses.rows * responses.columns + RUN
    cos, sin, drawn = span * np.cos(angle), span * np.sin(angle), templates.drawn[number]
    features = MARKS - templates.blanks[number]
    for mark in range(MARKS):
        feature = mark if mark < features else FEATURES + mark - features
        x = np.uint32(cos * drawn[feature, 0] - sin * drawn[feature, 1] + BORDER + 0.5)
        y = np.uint32(sin * drawn[feature, 0] + cos * drawn[feature, 1] + BORDER + 0.5)
        orientation = (
            np.uint32((drawn[feature, 2] / ORIENTATIONS + angle / np.pi) * BINS) % BINS if mark < features else BINS
        )
        layer = (orientation * STRIDE + y % STRIDE) * STRIDE + x % STRIDE
        place = (y // STRIDE - BORDER // STRIDE) * responses.columns + x // STRIDE - BORDER // STRIDE
        out[mark] = layer * size + place + first


@kernel
def _add_up(layers: Array, starts: Array, offset: int, sums: Array) -> None:
    sums[:] = 0
    for mark in range(0, MARKS, 7):
        a, b, c = (
            layers[starts[mark] + offset :],
            layers[starts[mark + 1] + offset :],
            layers[starts[mark + 2] + offset :],
        )
        d, e = layers[starts[mark + 3] + offset :], layers[starts[mark + 4] + offset :]
        f, g = layers[starts[mark + 5] + offset :], layers[starts[mark + 6] + offset :]
        for at in range(len(sums)):
            sums[at] += a[at] + b[at] + c[at] + d[at] + e[at] + f[at] + g[at]


@kernel
def best_at_each_place(responses: Responses, templates: Templates, span: float) -> Array:
    """(rows, columns): the best score of any template centred there."""
    rim = BORDER // STRIDE
    first, last = rim * responses.columns + rim, (responses.rows - rim - 1) * responses.columns - rim
    starts = np.empty((len(templates.drawn) * ROLLS, MARKS), np.int32)
    for trial in range(len(starts)):
        _starts(responses, templates, trial // ROLLS, trial % ROLLS, span, 0, starts[trial])
    best, sums = np.zeros(responses.rows * responses.columns + RUN, np.uint8), np.empty(RUN, np.uint8)
    for begin in range(first, last, RUN):
        own = best[begin : begin + RUN]
        for trial in range(len(starts)):
            _add_up(responses.layers, starts[trial], begin, sums)
            for at in range(RUN):
                own[at] = max(own[at], sums[at])
    return best[: responses.rows * responses.columns].reshape(responses.rows, responses.columns)


@kernel
def best_of_each_template(
    responses: Responses, templates: Templates, span: float, middle: int, reach: int
) -> tuple[Array, Array]:
    """(templates, ROLLS) twice: the best score within `reach` places of `middle`, and its place."""
    first, side = middle - reach * (responses.columns + 1), 2 * reach + 1
    best, places = np.zeros((len(templates.drawn), ROLLS), np.uint8), np.zeros((len(templates.drawn), ROLLS), np.int64)
    starts = np.empty(MARKS, np.int32)
    sums = np.empty(-(((side - 1) * responses.columns + side) // -64) * 64, np.uint8)  # whole vectors
    for number in range(len(templates.drawn)):
        for roll in range(ROLLS):
            _starts(responses, templates, number, roll, span, first, starts)
            _add_up(responses.layers, starts, 0, sums)
            peak = np.int64(0)
            for down in range(side):
                for at in range(down * responses.columns, down * responses.columns + side):
                    peak = max(peak, np.int64(sums[at]) << 16 | at)
            best[number, roll], places[number, roll] = peak >> 16, first + (peak & 0xFFFF)
    return best, places
