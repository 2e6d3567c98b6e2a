"""Calibrating a camera from its own photos of a board, and judging the result.

A fit's own reprojection error says little: a few photos from one side fit well and give a wrong lens. So each photo is
also tried on the lens that the others give, and the scatter of those lenses is the uncertainty (a jackknife).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.boards.detection import pose_and_inliers
from core.calibration.causes import CalibrationCause
from core.calibration.cross_validation import jackknife_covariance, leave_one_out, rms
from core.calibration.lens.cell_coverage import cell_centres, coverage
from core.calibration.verdict import CalibrationVerdict, Figure
from core.calibration.views import Markers
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, evenly

MIN_PHOTOS, MAX_PHOTOS = 5, 60
MIN_POINTS = 8
MIN_SPREAD = np.radians(15)  # between the two most different slants of the board
MAX_DOUBT = 0.01  # in focal lengths: the standard deviation of the focal length and of the picture's centre
# By the number of distortion terms. Those past the fourth run wild wherever the board has not been.
MODELS = {4: cv2.CALIB_FIX_K3, 5: 0, 8: cv2.CALIB_RATIONAL_MODEL}
WORTH_MORE_TERMS = 0.9  # the held-out error must shrink to this share
# The verdict's limits. The first two are in focal lengths, so that they suit any number of pixels.
MAX_HELD_OUT, MAX_UNCERTAINTY, MAX_FOCAL_DOUBT = 0.0007, 0.001, 0.003
REMEDY = "Add photos from high and from low, with the board filling the picture, or give a camera file."
ALIKE = f"The photos are too much alike to calibrate the camera. {REMEDY}"


@dataclass(frozen=True, eq=False)
class Lens:
    camera: Intrinsics
    residuals: dict[str, float]  # RMS pixels of each photo that was used, on the lens that the others give
    covariance: Array  # of fx fy cx cy and the distortion terms that were fitted
    distance: float  # of the board, typically
    coverage: Array  # (rows, columns) how many photos show the board in each cell of the picture

    @property
    def held_out(self) -> float:
        return rms(np.array(list(self.residuals.values())))

    @property
    def outliers(self) -> list[str]:
        return [name for name, residual in self.residuals.items() if residual > MAX_HELD_OUT * self.camera.focal]

    @property
    def uncertainty(self) -> Array:
        """Pixels in the middle of each cell, less what a turn of the camera explains: hand-eye takes that up."""
        rays = self.camera.rays(cell_centres(self.camera.size))
        _, by_pose, by_lens = _linearised(self.camera, Pose.identity(), rays, len(self.covariance) - 4)
        seen = np.repeat(self.coverage.ravel() > 0, 2)
        by_lens = by_lens - by_pose[:, :3] @ np.linalg.lstsq(by_pose[seen, :3], by_lens[seen], rcond=None)[0]
        variances = np.einsum("ij,jk,ik->i", by_lens, self.covariance, by_lens)
        return np.sqrt(variances.reshape(*self.coverage.shape, 2).sum(axis=2))

    @property
    def verdict(self) -> CalibrationVerdict:
        focal, mm_away = self.camera.focal, 1000 * self.distance
        spread = rms(self.uncertainty) / focal
        held_out = Figure("Validation error", self.held_out, "px", MAX_HELD_OUT * focal)
        sideways = Figure(f"Uncertainty at {mm_away:.0f} mm", spread * mm_away, "mm", MAX_UNCERTAINTY * mm_away)
        focal_doubt = float(np.sqrt(self.covariance.diagonal()[:2].max()) / focal)
        scale = Figure("Scale uncertainty", 100 * focal_doubt, "%", 100 * MAX_FOCAL_DOUBT)
        advice = []
        if not held_out.holds:
            advice.append(
                f"The photos disagree, {max(self.residuals, key=self.residuals.__getitem__)} most of all. Drop any "
                "blurred one. Keep the board flat, and lock focus and zoom. A fisheye lens is not supported."
            )
        if not sideways.holds:
            advice.append("Add photos with the board at the picture's edges and in its corners.")
        if not scale.holds:
            advice.append("Add photos with the board near, and tilted by 30 to 45° in several directions.")
        covered = Figure("Picture covered", 100 * float(np.mean(self.coverage > 0)), "%")
        return CalibrationVerdict(
            (held_out, sideways, scale, covered, Figure("Photos", len(self.residuals), "")), tuple(advice)
        )


def fit_lens(detections: Mapping[str, Markers], size: tuple[int, int]) -> Lens:
    """The simplest lens model that does as well on held-out photos as any. Raises `BadInput` if there is none."""
    used = dict(evenly([each for each in detections.items() if len(each[1].points) >= MIN_POINTS], MAX_PHOTOS))
    best = None
    for terms in MODELS:
        rough = _fitted(used, size, terms)
        placed = {name: found for name, markers in used.items() if (found := pose_and_inliers(markers, rough.camera))}
        if best is None and len(placed) < len(used) / 2:
            continue  # too simple for this lens
        normals = np.array([pose.rotation[:, 2] for pose, _ in placed.values()])
        if len(normals) and (normals @ normals.T).min() > np.cos(MIN_SPREAD):
            raise BadInput(ALIKE, CalibrationCause.SAMPLES_TOO_ALIKE)
        if best and rough.held_out > WORTH_MORE_TERMS * best[0]:
            break
        best = rough.held_out, terms, {name: markers for name, (_, markers) in placed.items()}
    if best is None:
        raise BadInput(
            "No supported lens model fits the photos. Check that the board is flat, that they come from one camera at "
            "one zoom, and that its lens is no fisheye.",
            CalibrationCause.NO_LENS_MODEL,
        )
    return _fitted(best[2], size, best[1])


def calibrate(detections: Sequence[Markers], size: tuple[int, int]) -> Intrinsics:
    """For photos that were taken to teach a part. Raises `BadInput` unless they fix the lens."""
    lens = fit_lens({str(number): markers for number, markers in enumerate(detections)}, size)
    if not np.sqrt(lens.covariance.diagonal()[:4].max()) < MAX_DOUBT * lens.camera.focal:
        raise BadInput(ALIKE, CalibrationCause.SAMPLES_TOO_ALIKE)
    return lens.camera


def _fitted(detections: Mapping[str, Markers], size: tuple[int, int], terms: int) -> Lens:
    if len(detections) < MIN_PHOTOS:
        raise BadInput(
            f"Calibrating the camera takes {MIN_PHOTOS} photos with a clear sight of the board, "
            f"and there are {len(detections)}. {REMEDY}",
            CalibrationCause.TOO_FEW_SAMPLES,
        )
    points = [markers.points.astype(np.float32) for markers in detections.values()]
    pixels = [markers.pixels.astype(np.float32) for markers in detections.values()]
    try:
        _, matrix, distortion, rotations, translations = cv2.calibrateCamera(
            points, pixels, size, np.eye(3), np.zeros(8), flags=MODELS[terms]
        )
        camera = Intrinsics(size, matrix, distortion.ravel()[: max(terms, 5)])
        poses = [Pose.from_rotvec(*pose) for pose in zip(rotations, translations, strict=True)]
        rows = [_pose_free(camera, *each, terms) for each in zip(poses, detections.values(), strict=True)]
        steps, covariance = leave_one_out(rows)
    except (cv2.error, np.linalg.LinAlgError):
        raise BadInput(ALIKE, CalibrationCause.SAMPLES_TOO_ALIKE) from None
    residuals = {
        name: float(np.sqrt(2 * np.mean((residual - by_lens @ step) ** 2)))
        for name, (by_lens, residual), step in zip(detections, rows, steps, strict=True)
    }
    distance = np.median([pose.apply(points_2d.mean(axis=0))[2] for pose, points_2d in zip(poses, points, strict=True)])
    # The jackknife also sees errors that a whole photo shares, such as a bent board, but with few photos it is erratic.
    variance = np.mean(np.concatenate([residual for _, residual in rows]) ** 2)
    covariance = max(variance * covariance, jackknife_covariance(steps), key=lambda each: each[0, 0])
    return Lens(camera, residuals, covariance, float(distance), coverage(detections.values(), size))


def _pose_free(camera: Intrinsics, camera_from_board: Pose, markers: Markers, terms: int) -> tuple[Array, Array]:
    """A photo's derivatives by the lens, and its misses, less all that its own pose could take up."""
    projected, by_pose, by_lens = _linearised(camera, camera_from_board, markers.points, terms)
    basis, both = np.linalg.qr(by_pose)[0], np.column_stack([by_lens, markers.pixels.ravel() - projected])
    both -= basis @ (basis.T @ both)
    return both[:, :-1], both[:, -1]


def _linearised(camera: Intrinsics, pose: Pose, points: Array, terms: int) -> tuple[Array, Array, Array]:
    pixels, jacobian = cv2.projectPoints(points, pose.rotvec, pose.translation, camera.matrix, camera.distortion)
    return pixels.ravel(), jacobian[:, :6], jacobian[:, 6 : 10 + terms]
