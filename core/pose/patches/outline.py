"""Where a textured part's outline should run in a picture, and where an edge does run along it.

The patches reach to within a few pixels of the outline, so their envelope stands in for it. A band round the envelope
is unrolled into a strip, in which the outline is a long and nearly straight edge; chance edges are short or askew.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from core.arrays import Array, Image

MAX_SPAN_PX = 320  # across the part; a larger one is shrunk to this
CLOSING = 0.2  # of the span: the radius of the disc that is rolled round the patches
GRID_PX = 2
STEP_PX = 4  # between the points that are reported
SMOOTHING_PX = 5.0
BAND_PX = np.arange(-5, 13)  # from the envelope, outwards
SEGMENT_PX = 31
GRADIENTS = (-0.3, -0.15, 0.0, 0.15, 0.3)  # of the outline against the envelope
MAX_ASKEW = np.tan(np.radians(17))
MIN_STEP = 4.0  # grey levels over two pixels
MIN_SUPPORT = 0.7  # of a segment's length


class Outline(NamedTuple):
    pixels: Array  # (n, 2) evenly spaced round the part
    shown: Array  # (n,) whether the picture has an edge there


def outlines_in(image: Image, patches: Array) -> Iterator[Outline]:
    """From the pixels (n, 2) of all the part's patches, hidden ones too.

    First their convex hull, which bridges blank stretches; then their closing, which follows a concave shape.
    """
    shrink = max(np.ptp(patches, axis=0).max() / MAX_SPAN_PX, 1.0)
    for polygon_round in _hull, _closing:
        envelope = _evenly_spaced(polygon_round(patches / shrink))
        tangents = np.roll(envelope, -2, axis=0) - np.roll(envelope, 2, axis=0)
        outwards = tangents[:, ::-1] * (-1, 1) / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-9)
        band = shrink * (envelope[:, None] + BAND_PX[:, None] * outwards[:, None])
        strip = cv2.remap(image, band.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield Outline(shrink * envelope[::STEP_PX], _edge_support(strip)[::STEP_PX] > MIN_SUPPORT)


def _hull(pixels: Array) -> Array:
    return cv2.convexHull(pixels.astype(np.float32), clockwise=True)[:, 0]


def _closing(pixels: Array) -> Array:
    radius = CLOSING * np.ptp(pixels, axis=0).max() / GRID_PX + 2
    corner = pixels.min(axis=0) - GRID_PX * (radius + 2)
    columns, rows = np.round((pixels - corner) / GRID_PX).astype(int).T
    gaps = np.ones((rows.max() + int(radius) + 3, columns.max() + int(radius) + 3), np.uint8)
    gaps[rows, columns] = 0
    dilated = cv2.distanceTransform(gaps, cv2.DIST_L2, 5) < radius
    closed = cv2.distanceTransform(dilated.view(np.uint8), cv2.DIST_L2, 5) > radius - 1
    contours = cv2.findContours(closed.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return corner + GRID_PX * max(contours, key=len)[:, 0]


def _evenly_spaced(polygon: Array) -> Array:
    """Points a pixel apart along it, smoothed."""
    lengths = np.cumsum(np.linalg.norm(polygon - np.roll(polygon, 1, axis=0), axis=1))
    steps = np.arange(max(lengths[-1], SEGMENT_PX))
    points = np.column_stack([np.interp(steps, lengths, each, period=lengths[-1] + 1e-9) for each in polygon.T])
    return gaussian_filter1d(points, SMOOTHING_PX, axis=0, mode="wrap")


def _edge_support(strip: Image) -> Array:
    """For each row of the strip, the largest share of a segment near it at which the gradient is normal to it."""
    half = SEGMENT_PX // 2
    padded = cv2.copyMakeBorder(strip, half, half, 0, 0, cv2.BORDER_WRAP)
    across, along = (
        np.array([cv2.Sobel(channel, cv2.CV_32F, *order, scale=0.25) for channel in cv2.split(padded)])
        for order in ((1, 0), (0, 1))
    )
    best = np.zeros(padded.shape[:2], np.float32)
    for slope in GRADIENTS:
        step, askew = np.abs(across - slope * along), np.abs(along + slope * across)
        aligned = np.any((step > MIN_STEP) & (askew < MAX_ASKEW * step), axis=0).astype(np.float32)
        segment = np.zeros((SEGMENT_PX, 11), np.float32)
        segment[np.arange(SEGMENT_PX), 5 + np.round(slope * np.arange(-half, half + 1)).astype(int)] = 1 / SEGMENT_PX
        best = np.maximum(best, cv2.filter2D(aligned, -1, segment, borderType=cv2.BORDER_CONSTANT))
    return maximum_filter1d(best[half:-half].max(axis=1), half, mode="wrap")
