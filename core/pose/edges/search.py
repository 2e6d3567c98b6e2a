"""Rough poses of a textureless part: first where it may be, then how it may lie there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose, add_error, packed_intrinsics
from core.parts import DistanceField, Edgelets, Symmetry
from core.pose.edges.basin_hopping import basin_hop
from core.pose.edges.measurement import channels_of
from core.pose.edges.orientation_map import keep_plain_sided, orientation_map_of
from core.pose.edges.template_matching import (
    BORDER,
    ROLLS,
    SPAN,
    STRIDE,
    best_at_each_place,
    best_of_each_template,
    responses_of,
)
from core.pose.edges.templates import Templates

MIN_STEP = 4.0  # grey levels
SIZES = (1 / 1.16, 1.0, 1.16)  # tried round a region's
REACH = 3  # strides from a region
COARSE_SPAN_PX = 220  # pixels
MAX_ENLARGED = 1.6
SAME_GUESS = 0.025  # of the diagonal
# Basin hopping in a region: round by round, how many of the best poses go on, and how often each is perturbed.
Effort = tuple[tuple[int, int], ...]
EASY: Effort = ((50, 1), (16, 3), (6, 8))
HARD: Effort = ((200, 1), (80, 4), (24, 10), (8, 24))
UTMOST: Effort = ((700, 1), (250, 3), (70, 8), (24, 20), (8, 40))
NEARBY: Effort = ((9, 4), (4, 10))


class Region(NamedTuple):
    """Where the part's centre may be, and how many pixels its diagonal would span."""

    x: float
    y: float
    span: float


class Guess(NamedTuple):
    camera_from_board: Pose
    score: float


def orientations_round(
    image: Image, camera: Intrinsics, middle: Array, side: float, shrink: float
) -> tuple[Array, Intrinsics]:
    """The edges of the square round a pixel, made `shrink` times smaller, and the camera that would show it so."""
    (left, top), (right, bottom) = np.clip([middle - side / 2, middle + side / 2], 0, camera.size).astype(int)
    window = image[top : max(bottom, top + 1), left : max(right, left + 1)]
    matrix = camera.matrix.copy()
    matrix[:2, 2] -= left, top
    while shrink > 1.8:  # which smooths out noise and grain as well
        window, shrink = cv2.pyrDown(window), shrink / 2
        matrix[:2] /= 2
    size = np.maximum(np.round(np.divide(window.shape[1::-1], shrink)), 1).astype(int)
    scales = size / window.shape[1::-1]
    matrix[:2] *= scales[:, None]
    matrix[:2, 2] += (scales - 1) / 2
    small = cv2.GaussianBlur(cv2.resize(window, size.tolist()), (3, 3), 0.6)
    orientations = orientation_map_of(small, MIN_STEP)
    keep_plain_sided(orientations, channels_of(small))
    return orientations, replace(camera, size=tuple(size), matrix=matrix)


class Searcher:
    def __init__(self, edges: Edgelets, solid: DistanceField, symmetry: Symmetry | None) -> None:
        self._templates, self._box, self._symmetry = Templates.of(edges, solid, symmetry), solid.box, symmetry
        self._edges = edges

    def regions(self, image: Image, camera: Intrinsics, span: float, count: int) -> list[Region]:
        """The likeliest in a whole picture, for a part of about that `span`."""
        orientations, small = orientations_round(
            image, camera, np.divide(camera.size, 2), max(camera.size), span / SPAN
        )
        rim = BORDER // STRIDE
        best = best_at_each_place(responses_of(orientations), self._templates, SPAN)
        best = best[rim : rim + -(orientations.shape[0] // -STRIDE), rim : rim + -(orientations.shape[1] // -STRIDE)]
        smooth = best + cv2.blur(best.astype(np.float32), (3, 3)) / 256  # breaks ties
        rows, columns = np.nonzero(smooth == cv2.dilate(smooth, np.ones((2 * REACH + 1,) * 2)))
        order = np.argsort(-smooth[rows, columns])[:count]
        pixels = camera.project(small.rays(STRIDE * np.column_stack([columns, rows])[order]))
        return [Region(x, y, span) for x, y in pixels]

    def guesses(
        self, image: Image, camera: Intrinsics, region: Region, effort: Effort, hints: Sequence[Pose] = ()
    ) -> Iterator[Guess]:
        """Different poses in a region, the likeliest first. With the effort `NEARBY`, only the `hints` are tried."""
        middle, side = np.clip(region[:2], 0, np.subtract(camera.size, 1)), 1.5 * region.span
        poses = np.reshape([hint.matrix for hint in hints for _ in range(3)], (-1, 4, 4))
        if effort is not NEARBY:
            orientations, small = orientations_round(image, camera, middle, side, region.span / SPAN)
            poses = np.concatenate([poses, self._scanned(orientations, small, camera.rays(middle), effort[0][0])])
        orientations, small = orientations_round(
            image, camera, middle, side, max(region.span / COARSE_SPAN_PX, 1 / MAX_ENLARGED)
        )
        scores, rng = np.full(len(poses), -1.0), np.random.default_rng(0)
        for count, tries in effort:
            best = np.argsort(-scores, kind="stable")[:count]
            poses, scores, perturbations = poses[best], scores[best], rng.normal(size=(len(best), tries, 7))
            basin_hop(
                orientations,
                packed_intrinsics(small),
                poses,
                scores,
                tuple(self._box.centre),
                self._edges.arrays,
                perturbations,
            )
        given: list[Pose] = []
        for trial in np.argsort(-scores)[: np.count_nonzero(scores > 0)]:
            pose = Pose(poses[trial, :3, :3], poses[trial, :3, 3])
            if not any(self._alike(pose, other) for other in given):
                given.append(pose)
                yield Guess(pose, scores[trial])

    def _alike(self, pose: Pose, other: Pose) -> bool:
        pose = self._symmetry.nearest(pose, other) if self._symmetry else pose
        # Seen so small, the distance is the least sure of all.
        nearer = np.linalg.norm(other.apply(self._box.centre)) / np.linalg.norm(pose.apply(self._box.centre))
        pose = Pose(pose.rotation, pose.translation + (nearer - 1) * pose.apply(self._box.centre))
        return (
            add_error(pose, other, self._box.corners) < SAME_GUESS * self._box.diagonal and abs(nearer - 1) < SAME_GUESS
        )

    def _scanned(self, orientations: Array, camera: Intrinsics, ray: Array, count: int) -> Array:
        """The poses (count, 4, 4) of the templates that score best near a ray."""
        responses = responses_of(orientations)
        inside = np.clip(camera.project(ray)[0], REACH * STRIDE, np.subtract(camera.size, REACH * STRIDE + 1))
        middle = responses.place_of(*np.maximum(inside, REACH * STRIDE))
        best, places = zip(
            *(best_of_each_template(responses, self._templates, SPAN * size, middle, REACH) for size in SIZES),
            strict=True,
        )
        chosen = np.argsort(np.ravel(best), kind="stable")[: -count - 1 : -1]
        sizes, numbers, rolls = np.unravel_index(chosen, np.shape(best))
        rays = camera.rays(responses.pixel_of(np.ravel(places)[chosen]))
        cos, sin = np.cos(2 * np.pi / ROLLS * rolls), np.sin(2 * np.pi / ROLLS * rolls)
        rolled = np.array([[cos, -sin, 0 * cos], [sin, cos, 0 * cos], [0 * cos, 0 * cos, 1 + 0 * cos]])
        aim = Pose.looking_at((0, 0, 0), ray[0], (0, 1, 0)).rotation
        poses = np.tile(np.eye(4), (len(chosen), 1, 1))
        poses[:, :3, :3] = aim @ rolled.transpose(2, 0, 1) @ self._templates.rotations[numbers]
        depths = camera.focal * self._box.diagonal / (SPAN * np.array(SIZES)[sizes])
        poses[:, :3, 3] = rays * depths[:, None] - poses[:, :3, :3] @ self._box.centre
        return poses
