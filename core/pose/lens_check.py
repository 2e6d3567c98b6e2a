"""Checking a camera's calibration against a taught part, whose patches are known points as a board's corners are."""

from __future__ import annotations

import numpy as np

from core.arrays import Image
from core.calibration import Markers
from core.calibration.lens import lenses_agree, require_lens_fits_placed
from core.geometry import Intrinsics, Pose, unit_vectors
from core.imaging import grey
from core.parts import PartModel
from core.pose.estimate import PoseEstimate, PoseState
from core.pose.patches.refinement import Refiner

MAX_VIEWS, PATCHES = 12, 300
MIN_APART_RAD = np.radians(5)  # nearer views share their errors, and would make the evidence seem surer than it is
OUTLIER_RATIO = 4.0  # of the median residual


class LensCheck:
    """For a textured part. A wrong focal length mostly passes for another distance, but not quite in its relief."""

    def __init__(self, model: PartModel, camera: Intrinsics) -> None:
        self._refiner, self._camera = Refiner(model), camera
        self._part_from_board = model.frame.board_from_part.inverse()
        self._placed: list[tuple[Pose, Markers]] = []
        self._directions = np.zeros((0, 3))

    @staticmethod
    def of(model: PartModel, camera: Intrinsics) -> LensCheck | None:
        """None if the part is no evidence, or if teaching has checked that lens."""
        return None if model.textureless or lenses_agree(camera, model.camera) else LensCheck(model, camera)

    def add(self, image: Image, estimate: PoseEstimate) -> None:
        """Raises `BadInput` once the photos in which the part was found contradict the lens."""
        if estimate.state is not PoseState.FOUND or not estimate.camera_from_part:
            return
        pose = estimate.camera_from_part @ self._part_from_board
        direction = unit_vectors(pose.inverse().translation[None] - self._refiner.box.centre)
        if len(self._placed) == MAX_VIEWS or np.any(self._directions @ direction[0] > np.cos(MIN_APART_RAD)):
            return
        points, matches = self._refiner.matched(grey(image), self._camera, pose, PATCHES)
        if len(points):
            errors = np.linalg.norm(self._camera.project(pose.apply(points)) - matches[:, :2], axis=1)
            markers = Markers(points.astype(float), matches[:, :2].astype(float), np.zeros((0, 4, 2)))
            self._placed.append((pose, markers.only(errors <= OUTLIER_RATIO * np.median(errors))))
            self._directions = np.vstack([self._directions, direction])
            require_lens_fits_placed(self._placed, self._camera)
