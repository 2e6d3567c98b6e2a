"""Covering a part with small flat patches, and seeing which keyframes show each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Box, Pose
from core.parts import Keyframe, Pyramids
from core.pose.patches import MIN_FACING, SIDE, UNSEEN, match_all
from core.progress import Progress
from core.reconstruction.patches.segmentation import BOARD_UP, Table
from core.reconstruction.patches.sparse_points import directions_from, partners_of
from core.reconstruction.patches.stereo import place_patches, polish_normals

SPACING = 7  # pixels between patches
MAX_CORNERS = 1200  # in one keyframe, the board's included
PARTNERS = 4
MIN_AGREEMENT = 1.3  # about three partners with an NCC score of 0.8
MIN_NCC = 0.72
MIN_VIEWS = 3
WIDE_PARTNERS = 6


@dataclass(frozen=True, eq=False)
class Surface:
    points: Array  # (n, 3)
    normals: Array  # (n, 3)
    sources: Array  # (n,) the keyframe that each patch was first cut from

    def where(self, kept: Array) -> Surface:
        return Surface(self.points[kept], self.normals[kept], self.sources[kept])

    def __add__(self, other: Surface) -> Surface:
        return Surface(
            np.r_[self.points, other.points], np.r_[self.normals, other.normals], np.r_[self.sources, other.sources]
        )

    def moved(self, pose: Pose, first_source: int) -> Surface:
        return Surface(pose.apply(self.points), self.normals @ pose.rotation.T, self.sources + first_source)

    def facing(self, keyframe: Keyframe) -> Array:
        """The cosine between each normal and the way to the camera."""
        ways = keyframe.eye - self.points
        return np.einsum("ij,ij->i", ways, self.normals) / np.linalg.norm(ways, axis=1)


def grow_surface(
    keyframes: Sequence[Keyframe], seeds: Sequence[Array], room: Box, table: Table | None, progress: Progress
) -> Surface:
    """Try a patch at each keyframe's seeds and corners, wherever no earlier patch covers."""
    pyramids = Pyramids.of(keyframes)
    partners = partners_of(
        directions_from(room.centre, [keyframe.camera_from_board for keyframe in keyframes]), PARTNERS
    )
    corners = progress.stretch(0, 0.1).map(_corners, keyframes, "Choosing patches")
    surface = Surface(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0, np.int64))

    def grow(own: int) -> Surface:
        keyframe, sown = keyframes[own], seeds[own]
        pixels = np.vstack([keyframe.project(sown), corners[own]])
        rays = keyframe.rays(pixels)
        depths = _depth_ranges(keyframe.eye, rays, room, table)
        depths[: len(sown), :2] = keyframe.camera_from_board.apply(sown)[:, 2:] * [0.99, 1.01]
        covered = keyframe.project(
            surface.points[_shown(_observe(pyramids, keyframe, own, surface), keyframe, surface, 2.5)]
        )
        free = (depths[:, 0] < depths[:, 1]) & (KDTree(covered).query(pixels)[0] > SPACING)
        free[KDTree(pixels).query_pairs(SPACING - 1, output_type="ndarray")[:, 1]] = False
        up = table.up if table else BOARD_UP
        placed = place_patches(pyramids, own, partners[own], tuple(keyframe.eye), rays[free], depths[free], tuple(up))
        placed = placed[placed[:, 6] > MIN_AGREEMENT]
        grown = Surface(placed[:, :3], placed[:, 3:6], np.full(len(placed), own))
        return grown.where(room.contains(grown.points) & (table.clears(grown.points) if table else True))

    # Two keyframes at a time, for two cores. Keyframes come in an order that keeps neighbours apart.
    for pair in progress.stretch(0.1, 1).over(range(0, len(keyframes), 2), "Placing patches"):
        surface = sum(Progress().map(grow, range(len(keyframes))[pair : pair + 2], ""), surface)
    return surface


def _corners(keyframe: Keyframe) -> Array:
    corners = cv2.goodFeaturesToTrack(
        cv2.GaussianBlur(keyframe.image, (0, 0), 0.7), MAX_CORNERS, 0.002, SPACING, blockSize=5
    )
    return np.zeros((0, 2)) if corners is None else corners.reshape(-1, 2)


def _depth_ranges(eye: Array, rays: Array, room: Box, table: Table | None) -> Array:
    """For each ray: where it enters the room, where it leaves it or nears the table, and where it meets the table."""
    with np.errstate(divide="ignore", invalid="ignore"):
        walls = (np.array([room.low, room.high])[:, None] - eye) / rays
        near, far = np.maximum(walls.min(axis=0).max(axis=1), 1e-3), walls.max(axis=0).min(axis=1)
        if table is None:
            return np.column_stack([near, far, np.full(len(rays), np.nan)])
        descent = np.where(rays @ table.up < 0, -rays @ table.up, np.nan)
        height = table.height(eye)
        return np.column_stack([near, np.fmin(far, (height - table.clearance) / descent), height / descent])


def _observe(pyramids: Pyramids, keyframe: Keyframe, target: int, surface: Surface) -> Array:
    matches, faced = np.zeros((len(surface.points), 6)), surface.facing(keyframe) > MIN_FACING
    matches[:, 5], front = UNSEEN, surface.where(faced)
    matches[faced] = match_all(pyramids, front.sources, pyramids, target, 0, front.points, front.normals)
    return matches


def _shown(matches: Array, keyframe: Keyframe, surface: Surface, tolerance: float) -> Array:
    shown = matches[:, 5] > MIN_NCC
    shown[shown] = np.linalg.norm(matches[shown, :2] - keyframe.project(surface.points[shown]), axis=1) < tolerance
    return shown


def observe(keyframes: Sequence[Keyframe], surface: Surface, tolerance: float, progress: Progress) -> Array:
    """(points, keyframes, 6): each `Match`, all zero unless within `tolerance` pixels of its prediction."""
    pyramids = Pyramids.of(keyframes)

    def in_keyframe(target: int) -> Array:
        matches = _observe(pyramids, keyframes[target], target, surface)
        return matches * _shown(matches, keyframes[target], surface, tolerance)[:, None]

    return np.stack(progress.map(in_keyframe, range(len(keyframes)), "Matching patches"), axis=1)


def well_seen(keyframes: Sequence[Keyframe], surface: Surface, matches: Array) -> Array:
    """Which patches show in enough of the keyframes that face them. A chance match shows in few."""
    shown = matches[:, :, 5] > 0
    frontal = np.column_stack([surface.facing(keyframe) > 0.6 for keyframe in keyframes])
    return (shown.sum(axis=1) >= MIN_VIEWS + (len(keyframes) > 30)) & (
        (shown & frontal).sum(axis=1) >= 0.3 * frontal.sum(axis=1)
    )


def with_polished_normals(
    keyframes: Sequence[Keyframe], surface: Surface, matches: Array, progress: Progress
) -> Surface:
    """Cut each patch from the keyframe that faces it best, and settle its normal against others all round it."""
    shown = matches[:, :, 5] > 0
    sources = np.argmax(
        np.column_stack([surface.facing(keyframe) for keyframe in keyframes]) * matches[:, :, 5] ** 4, axis=1
    )
    shown[np.arange(len(shown)), sources] = False
    draw = np.argsort(np.where(shown, np.random.default_rng(0).random(shown.shape), 2), axis=1)[:, :WIDE_PARTNERS]
    partners = np.where(np.take_along_axis(shown, draw, axis=1), draw, -1)
    pyramids, normals = Pyramids.of(keyframes), surface.normals.copy()

    def polish(first: int) -> None:
        batch = slice(first, first + 256)
        polish_normals(pyramids, sources[batch], partners[batch], surface.points[batch], normals[batch])

    progress.map(polish, range(0, len(normals), 256), "Settling normals")
    return replace(surface, normals=normals, sources=sources)


def outline_of(keyframe: Keyframe, points: Array) -> Array:
    """For each pixel, how far inside the part it lies, as far as the patches that the keyframe shows can tell."""
    gap = 2 * SIDE
    marks = np.ones_like(keyframe.image)
    marks[keyframe.places_of(points)] = 0
    near = cv2.distanceTransform(np.pad(marks, gap, constant_values=1), cv2.DIST_L2, 5) < gap
    depth = cv2.distanceTransform(near.astype(np.uint8), cv2.DIST_L2, 5) - (gap - SIDE / 2)
    return depth[gap:-gap, gap:-gap]
