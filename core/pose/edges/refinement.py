"""From a rough pose of a textureless part to an exact one: its edges, and any patches, in one weighted fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose, Vector, packed_intrinsics, tangents
from core.parts import ROUND, Keyframe, PartModel
from core.pose.edges.measurement import as_matches, channels_of, lines_across, measure, uncrowded
from core.pose.locator import Picture
from core.pose.patches.refinement import MAX_MAGNIFIED, ORIENTATION_BINS, Fit, Refiner
from core.pose.pnp import fit_pose

MIN_MATCHES = 12
MAX_RESIDUAL_PX = 0.6  # pixels
ONE_WAY = 4.0  # `fit_pose` judges the noise as of matches that hold both ways, and so finds a quarter of an edge's
SHARING = 3.0  # edgelets of one edge share their faults, so it takes this many to count as one

CROWDED_ERROR = 4.0  # times the usual
MAX_PATCHES = 200


class Sweep(NamedTuple):
    reach: int  # pixels each way
    edgelets: int


QUICK = (Sweep(5, 70), Sweep(2, 100), Sweep(1, 400))
THOROUGH = (Sweep(6, 150), Sweep(4, 150), Sweep(2, 300), Sweep(1, 900))


class EdgeRefiner:
    def __init__(self, model: PartModel) -> None:
        assert model.edges and model.solid
        self._edges, self._box = model.edges, model.solid.box
        self._patches = Refiner(model) if model.reach.any() else None
        known = model.symmetry or model.proposed
        outer = known and (known.nearly or known)
        self.round_about = outer if outer and outer.folds == ROUND else None  # if it is round, or nearly so
        self._round = bool(model.symmetry and model.symmetry.folds == ROUND)
        self._taught_span = float(np.median([keyframe.span(self._box) for keyframe in model.keyframes]))
        self.centre: Vector = tuple(self._box.centre)

    def span(self, camera: Intrinsics, camera_from_board: Pose) -> float:
        """Pixels across the part's diagonal, or 0 if the pose is not one that a camera could see."""
        x, y, z = camera_from_board.apply(self._box.centre)
        in_view = z > self._box.diagonal / 2 and np.hypot(x, y) * camera.focal < z * max(camera.size)
        return camera.focal * self._box.diagonal / z if in_view else 0.0

    def refine(self, picture: Picture, camera_from_board: Pose, sweeps: Sequence[Sweep]) -> Fit | None:
        """None as soon as too few edges match."""
        if (keyframe := self._no_finer_than_taught(picture, camera_from_board)) is None:
            return None
        pixels, lens, pose = channels_of(keyframe.image), packed_intrinsics(keyframe.camera), camera_from_board.matrix
        for number, sweep in enumerate(sweeps, 1):
            last = number == len(sweeps)
            points, directions, view_counts = self._edges.in_sight(pose, self.centre, sweep.edgelets, 1 if last else 2)
            lines = lines_across(lens, pose, points, directions)
            crossings = measure(pixels, self._edges.bend, lines, sweep.reach)
            inliers = crossings[:, 2] > 0
            if picture.prior.occluded is not None:
                inliers &= ~picture.hides(picture.camera.project(_pose_of(pose).apply(points)))
            if (matched := np.count_nonzero(inliers)) < MIN_MATCHES:
                return None
            if last:
                crossings[~uncrowded(lines), 1] *= CROWDED_ERROR**2
            evidence = [(points[inliers], as_matches(lines, crossings)[inliers])]
            if last and self._patches:
                evidence.append(self._patches.matched(keyframe.image, keyframe.camera, _pose_of(pose), MAX_PATCHES))
            if self.round_about:
                evidence.append(self._axial_prior(keyframe.camera, _pose_of(pose), self.round_about.axis))
            places, matches = map(np.vstack, zip(*evidence, strict=True))
            covariance, residuals, _ = fit_pose(lens, pose, self.centre, places, matches)
        inliers[inliers] = residuals[:matched] < MAX_RESIDUAL_PX
        counted = view_counts > 1
        if np.count_nonzero(inliers[counted]) < MIN_MATCHES:
            return None
        if self._round and self.round_about:  # its rotation about the axis is no error
            axial = np.r_[pose[:3, :3] @ self.round_about.axis, 0, 0, 0]
            without = np.eye(6) - np.outer(axial, axial)
            covariance = without @ covariance @ without
        outlier_ratio = 1 - np.count_nonzero(inliers) / matched
        orientations = (
            np.round(np.arctan2(lines[counted, 3], lines[counted, 2]) * ORIENTATION_BINS / np.pi).astype(int)
            % ORIENTATION_BINS
        )
        return Fit(
            _pose_of(pose),
            covariance * ONE_WAY * SHARING,
            points[counted],
            inliers[counted],
            outlier_ratio,
            orientations,
        )

    def _no_finer_than_taught(self, picture: Picture, camera_from_board: Pose) -> Keyframe | None:
        """From much nearer, edges grow soft, and the edgelets are no more exact."""
        span = self.span(picture.camera, camera_from_board)
        keyframe = Keyframe(picture.image, picture.camera, camera_from_board) if span else None
        while keyframe and span > MAX_MAGNIFIED * self._taught_span:
            crop = Keyframe.cut(keyframe.image, keyframe.camera, camera_from_board, self._box.corners, 32, colour=True)
            keyframe, span = crop and crop.halved(), span / 2
        return keyframe

    def _axial_prior(self, camera: Intrinsics, camera_from_board: Pose, axis: Array) -> tuple[Array, Array]:
        """Weak matches that keep a round part from spinning, which no edge can."""
        spokes = np.array(tangents(tuple(axis))) * self._box.diagonal / 2
        points = self.centre + np.vstack([spokes, -spokes])
        return points, np.column_stack([camera.project(camera_from_board.apply(points)), np.tile([1, 0, 1, 1], (4, 1))])


def _pose_of(matrix: Array) -> Pose:
    return Pose(matrix[:3, :3].copy(), matrix[:3, 3].copy())
