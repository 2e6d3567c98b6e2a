"""Quick features for the first look at a picture: blobs of one size, each with a histogram of gradients.

SIFT spends its time searching every scale of the whole picture. Here the taught views hold every scale instead, so a
picture is searched at one.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel

BLUR = 1.1
MIN_RESPONSE = 1.5  # the Hessian's determinant, in grey levels squared
GRID, PITCH = 12, 1.5  # a descriptor's samples each way, and the pixels between them
CELLS, BINS = 4, 8
LENGTH = CELLS * CELLS * BINS
BORDER = int(GRID * PITCH / np.sqrt(2)) + 1
HEADING_REACH, HEADING_BINS = 6, 32


@dataclass(frozen=True, eq=False)
class Features:
    pixels: Array  # (n, 2) in the whole picture
    headings: Array  # (n,) radians
    descriptors: Array  # (n, LENGTH) uint8
    shrink: float

    def where(self, kept: Array) -> Features:
        return Features(self.pixels[kept], self.headings[kept], self.descriptors[kept], self.shrink)


class ScaleSpace:
    """A grey picture at any smaller size."""

    def __init__(self, image: Image) -> None:
        self._octaves = [image]

    def features(self, shrink: float, tile: int, mask: Array | None = None, second_heading: float = 1.0) -> Features:
        """The strongest blob in each `tile` pixels square of the picture, once it is `shrink` times smaller.

        A blob is described twice if a second heading has `second_heading` of the best one's weight.
        """
        octave = max(int(np.log2(shrink) + 1e-6), 0)
        while len(self._octaves) <= octave:
            self._octaves.append(cv2.pyrDown(self._octaves[-1]))
        rest = shrink / 2**octave
        resized = cv2.resize(self._octaves[octave], None, fx=1 / rest, fy=1 / rest)
        small = cv2.GaussianBlur(resized.astype(np.float32), (7, 7), BLUR)
        spots = _blobs(small, tile)

        def in_whole(pixels: Array) -> Array:
            return ((pixels + 0.5) * rest - 0.5) * 2**octave

        if mask is not None:
            columns, rows = np.round(in_whole(spots)).astype(int).T
            spots = spots[mask[rows, columns]]
        across, down = cv2.Sobel(small, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(small, cv2.CV_32F, 0, 1, ksize=1)
        strengths, angles = cv2.cartToPolar(across, down)
        spots, headings, descriptors = _describe(strengths, angles, spots, second_heading)
        return Features(in_whole(spots), headings, descriptors, shrink)


@kernel
def _blobs(image: Array, tile: int) -> Array:
    """Peaks of the Hessian's determinant. One a tile, so that a busy background cannot crowd out a faint part."""
    height, width = image.shape
    response = np.zeros((height, width), np.float32)
    for y in range(2, height - 2):
        above, here, below, out = image[y - 2], image[y], image[y + 2], response[y]
        for x in range(width - 4):
            xx, yy = (
                here[x] + here[x + 4] - here[x + 2] - here[x + 2],
                above[x + 2] + below[x + 2] - here[x + 2] - here[x + 2],
            )
            xy = np.float32(0.25) * (above[x] + below[x + 4] - above[x + 4] - below[x])
            out[x + 2] = xx * yy - xy * xy
    best = np.full((height // tile + 1, width // tile + 1), MIN_RESPONSE, np.float32)
    places, peaks = np.zeros((best.shape[0], best.shape[1], 2)), np.zeros(width, np.bool_)
    for y in range(BORDER, height - BORDER):
        above, here, below = response[y - 1], response[y], response[y + 1]
        for x in range(width - 2):
            r = here[x + 1]
            upper = (r > above[x]) & (r > above[x + 1]) & (r > above[x + 2]) & (r > here[x])
            lower = (r >= below[x]) & (r >= below[x + 1]) & (r >= below[x + 2]) & (r >= here[x + 2])
            peaks[x + 1] = upper & lower & (r > MIN_RESPONSE)
        for x in range(BORDER, width - BORDER):
            if peaks[x] and here[x] > best[y // tile, x // tile]:
                best[y // tile, x // tile] = here[x]
                places[y // tile, x // tile, 0] = x + _vertex(here[x - 1], here[x], here[x + 1])
                places[y // tile, x // tile, 1] = y + _vertex(above[x], here[x], below[x])
    flat = places.reshape(-1, 2)
    return flat[flat[:, 0] > 0]


@kernel
def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, from the middle one."""
    return 0.5 * (before - after) / (before - 2 * peak + after - 1e-12)


def _disc(reach: int) -> Array:
    """A bell, cut round so that it favours no direction."""
    squares = np.sum(np.square(np.indices((2 * reach + 1,) * 2) - reach), axis=0)
    return (np.exp(-2 * squares / reach**2) * (squares < (reach + 0.5) ** 2)).astype(np.float32)


_OFFSETS = np.arange(GRID) - (GRID - 1) / 2
_HEADING_WEIGHTS = _disc(HEADING_REACH)
# How much each row or column of samples gives to each row or column of cells.
_POOLING = (
    np.maximum(1 - np.abs(_OFFSETS * CELLS / GRID - (np.arange(CELLS)[:, None] - (CELLS - 1) / 2)), 0)
    * np.exp(-(_OFFSETS**2) / (2 * (GRID / 2) ** 2))
).astype(np.float32)


@kernel
def _describe(strengths: Array, angles: Array, spots: Array, second_heading: float) -> tuple[Array, Array, Array]:
    places, headings = np.empty((2 * len(spots), 2)), np.empty(2 * len(spots))
    descriptors, count = np.empty((2 * len(spots), LENGTH), np.uint8), 0
    votes, smooth = np.empty(HEADING_BINS, np.float32), np.empty(HEADING_BINS, np.float32)
    samples, pooled = np.empty((GRID, GRID * BINS), np.float32), np.empty(GRID * BINS, np.float32)
    roots = np.empty(LENGTH, np.float32)
    for index in range(len(spots)):
        x, y = spots[index, 0], spots[index, 1]
        _vote(strengths, angles, int(x + 0.5), int(y + 0.5), votes, smooth)
        least, first = 0.0, count
        while count < first + 2:
            peak, weight = -1, least
            for k in range(HEADING_BINS):
                taken = count > first and smooth[k] >= least / second_heading
                if smooth[k] > weight and smooth[k - 1] < smooth[k] >= smooth[(k + 1) % HEADING_BINS] and not taken:
                    peak, weight = k, smooth[k]
            if peak < 0:
                break
            offset = _vertex(smooth[peak - 1], weight, smooth[(peak + 1) % HEADING_BINS])
            places[count, 0], places[count, 1], headings[count] = x, y, (peak + 0.5 + offset) * 2 * np.pi / HEADING_BINS
            _histograms(strengths, angles, x, y, headings[count], samples, pooled, roots)
            for k in range(LENGTH):
                descriptors[count, k] = np.float32(255) * roots[k]
            least, count = second_heading * weight * (1 - 1e-6), count + 1
    return places[:count], headings[:count], descriptors[:count]


@kernel
def _vote(strengths: Array, angles: Array, x: int, y: int, votes: Array, smooth: Array) -> None:
    """Fill `smooth` with the histogram of gradient directions round a pixel."""
    votes[:] = 0
    for i in range(2 * HEADING_REACH + 1):
        for j in range(2 * HEADING_REACH + 1):
            v, u = np.uint32(y + i - HEADING_REACH), np.uint32(x + j - HEADING_REACH)
            angle = np.uint32(angles[v, u] * np.float32(HEADING_BINS / (2 * np.pi)))
            votes[angle & np.uint32(HEADING_BINS - 1)] += strengths[v, u] * _HEADING_WEIGHTS[i, j]
    smooth[:] = 0
    for k in range(HEADING_BINS):
        for offset in range(-3, 4):
            smooth[k] += np.float32(4 - abs(offset)) * votes[(k + offset) & (HEADING_BINS - 1)]


@kernel
def _histograms(
    strengths: Array, angles: Array, x: float, y: float, heading: float, samples: Array, pooled: Array, out: Array
) -> None:
    """RootSIFT on a grid that is turned to `heading`."""
    cos, sin, per_radian = PITCH * np.cos(heading), PITCH * np.sin(heading), BINS / (2 * np.pi)
    samples[:] = 0
    for i in range(GRID):
        for j in range(GRID):
            u = np.uint32(x + 0.5 + cos * _OFFSETS[j] - sin * _OFFSETS[i])
            v = np.uint32(y + 0.5 + sin * _OFFSETS[j] + cos * _OFFSETS[i])
            angle = (angles[v, u] - heading) * per_radian + 2 * BINS
            lower = np.int32(angle)
            share = np.float32(angle - lower) * strengths[v, u]
            samples[i, np.uint32(j * BINS + (lower & (BINS - 1)))] = strengths[v, u] - share
            samples[i, np.uint32(j * BINS + ((lower + 1) & (BINS - 1)))] = share
    out[:] = 0
    for cell_row in range(CELLS):
        pooled[:] = 0
        for i in range(GRID):
            if _POOLING[cell_row, i] > 0:
                for k in range(GRID * BINS):
                    pooled[k] += _POOLING[cell_row, i] * samples[i, k]
        for cell in range(CELLS):
            for k in range(BINS):
                total = np.float32(0)
                for j in range(GRID):
                    total += _POOLING[cell, j] * pooled[j * BINS + k]
                out[(cell_row * CELLS + cell) * BINS + k] = total
    total = np.float32(1e-6)
    for k in range(LENGTH):
        total += out[k]
    for k in range(LENGTH):
        out[k] = np.sqrt(out[k] / total)
