"""Measuring black-and-white edges to a small part of a pixel.

Blur, gamma and spreading ink all move an edge towards one of its sides. The callers therefore measure edges that face
both ways, so that this bias cancels or can be solved for.
"""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array, Image

MAX_REACH_PX = 12.0  # pixels on each side of an edge: beyond it there is only noise
SAMPLE_PITCH_PX = 0.8  # pixels


def apply_homography(homography: Array, points: Array) -> Array:
    """Points (..., 2) under a homography."""
    flat = np.ascontiguousarray(points, float).reshape(-1, 1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(points.shape)


def homography_of(four: Array, onto: Array) -> Array:
    return cv2.getPerspectiveTransform(four.astype(np.float32), onto.astype(np.float32))


def sampled(intensities: Image, x: Array, y: Array) -> Array:
    """The picture at the pixels x and y, each (rows, columns)."""
    maps = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
    return cv2.remap(intensities, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


def inside(intensities: Image, pixels: Array) -> Array:
    return np.all((pixels >= 0) & (pixels <= np.array(intensities.shape[::-1]) - 1), axis=-1)


def probe_edges(intensities: Image, centres: Array, reaches: Array) -> tuple[Array, Array]:
    """Cross an edge from `centres - reaches`, its dark side, to `centres + reaches`; both are (n, 2) pixels.

    Gives where each edge lies, from -1 to 1, and the rise in shade, which is 0 for a probe that leaves the picture.
    """
    length = 2 * min(float(np.abs(reaches).max()), MAX_REACH_PX)
    along = np.linspace(-1, 1, max(7, int(length / SAMPLE_PITCH_PX) + 2), dtype=np.float32)[:, None]
    (x, y), (dx, dy) = centres.T.astype(np.float32), reaches.T.astype(np.float32)
    profiles = sampled(intensities, x + along * dx, y + along * dy)
    # Squaring the slope keeps noise and shading, away from the edge, out of the centroid.
    weights = np.maximum(np.diff(profiles, axis=0), 0) ** 2
    offsets = ((along[1:, 0] + along[:-1, 0]) / 2) @ weights / (weights.sum(axis=0) + 1e-6)
    seen = inside(intensities, centres - reaches) & inside(intensities, centres + reaches)
    return offsets.astype(float), (profiles[-1] - profiles[0]) * seen
