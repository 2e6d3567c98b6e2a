"""Describing a keyframe's features at several scales, each with its place on the part."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.parts import Described, Keyframe, ScaleSpace
from core.reconstruction.patches.surface import Surface

SPANS = 330 / 1.26 ** np.arange(8)  # sizes of the part, in pixels across its box, at which it is described

TILE = 6


def describe(keyframe: Keyframe, span: float, shown: Surface, inside: Array) -> Described:
    """The features of one keyframe. Each lies on the plane of the nearest patch."""
    space = ScaleSpace(keyframe.image)
    shrinks = [span / wanted for wanted in SPANS if span / wanted > 0.75] or [1.0]
    found = [space.features(shrink, TILE, inside, second_heading=0.75) for shrink in shrinks]
    pixels, headings = np.vstack([f.pixels for f in found]), np.concatenate([f.headings for f in found])
    shrink = np.concatenate([np.full(len(f.pixels), f.shrink) for f in found])
    apart, nearest = KDTree(keyframe.project(shown.points)).query(pixels)
    patches, rays = shown.where(nearest), keyframe.rays(pixels)
    depths = np.sum((patches.points - keyframe.eye) * patches.normals, axis=1) / np.sum(rays * patches.normals, axis=1)
    cos, sin = np.cos(headings), np.sin(headings)
    axes = np.moveaxis(np.array([[cos, sin], [-sin, cos]]), 2, 0) @ keyframe.camera_from_board.rotation[:2]
    axes *= (keyframe.camera.focal / depths / shrink)[:, None, None]
    kept = apart < 10 + 2 * shrink
    descriptors = np.vstack([f.descriptors for f in found])
    return Described(descriptors[kept], (keyframe.eye + rays * depths[:, None])[kept], axes[kept])
