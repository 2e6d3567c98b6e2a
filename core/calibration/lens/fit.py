"""Calibrating a camera from its own photos of a board, and judging the result.

A fit's own reprojection error says little: a few photos from one side fit well and give a wrong lens. So each photo is
also tried on the lens that the others give, and the scatter of those lenses is the uncertainty (a jackknife).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.calibration.boards.planar_poses import MAX_RESIDUAL_RAD, reprojection_errors, robust_poses
from core.calibration.causes import CalibrationCause
from core.calibration.cross_validation import jackknife_covariance, leave_one_out, rms
from core.calibration.lens.cell_coverage import cell_centres, coverage
from core.calibration.lens.models import IDEAL_FISHEYE
from core.calibration.verdict import CalibrationVerdict, Figure
from core.calibration.views import Markers
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, evenly, unit_vectors

MIN_PHOTOS, AMPLE_PHOTOS, MAX_PHOTOS = 5, 60, 300
MIN_POINTS = 8
MIN_TILT_RANGE_RAD = np.radians(15)  # between the two most different slants of the board
MAX_ERROR_RATIO = 0.9  # a larger model is taken if it leaves at most this share of the validation error
MIN_FISHEYE_K1 = -0.15  # a lens with less barrel distortion than this is not tried as a fisheye
FISHEYE_FIELD_RAD = np.radians(75)  # off axis: what lies beyond is not measured with, and so not judged
OUTLIER_PHOTO_RATIO = 5.0  # of the median photo's residual
# In focal lengths, so that they suit any number of pixels. The last is for a lens that teaching photos give.
MAX_VALIDATION_ERROR, MAX_UNCERTAINTY, MAX_FOCAL_STD, MAX_SELF_CALIBRATED_STD = 0.0007, 0.001, 0.003, 0.01
MAX_UNCOVERED_PERCENT = 50
COVER_MORE = "Add photos with the board at the picture's edges and in its corners."
REMEDY = "Add photos from high and from low, with the board filling the picture, or give a camera file."


@dataclass(frozen=True)
class _Model:
    terms: int  # that are free, counting from the first in OpenCV's order
    flags: int
    fisheye: bool = False


_DENOMINATOR_FIXED = cv2.CALIB_RATIONAL_MODEL | cv2.CALIB_FIX_K4 | cv2.CALIB_FIX_K5 | cv2.CALIB_FIX_K6
# The simplest first: terms past the fourth run wild wherever the board has not been.
MODELS = (
    _Model(4, cv2.CALIB_FIX_K3),
    _Model(5, 0),
    _Model(5, _DENOMINATOR_FIXED | cv2.CALIB_USE_INTRINSIC_GUESS, fisheye=True),
    _Model(8, cv2.CALIB_RATIONAL_MODEL),
)


@dataclass(frozen=True, eq=False)
class Lens:
    camera: Intrinsics
    model: _Model
    residuals: dict[str, float]  # RMS pixels of each photo that was used, on the lens that the others give
    covariance: Array  # of fx fy cx cy and the distortion terms that were fitted
    distance: float  # of the board, typically
    coverage: Array  # (rows, columns) how many photos show the board in each cell of the picture

    @property
    def validation_error(self) -> float:
        return rms(np.array(list(self.residuals.values())))

    @property
    def outliers(self) -> list[str]:
        return [name for name, error in self.residuals.items() if error > MAX_VALIDATION_ERROR * self.camera.focal]

    @property
    def uncertainty(self) -> float:
        """RMS pixels over the picture, less what a rotation of the camera explains: hand-eye absorbs that."""
        rays, seen = self._cells
        jacobian = displacement_jacobian(self.camera, rays, self.model.terms, seen)
        return float(np.sqrt(2 * np.einsum("ij,jk,ik->i", jacobian, self.covariance, jacobian).mean()))

    @property
    def verdict(self) -> CalibrationVerdict:
        focal, mm_away = self.camera.focal, 1000 * self.distance
        error = Figure("Validation error", self.validation_error, "px", MAX_VALIDATION_ERROR * focal)
        lateral_mm = self.uncertainty / focal * mm_away
        lateral = Figure(f"Uncertainty at {mm_away:.0f} mm", lateral_mm, "mm", MAX_UNCERTAINTY * mm_away)
        focal_std = float(np.sqrt(self.covariance.diagonal()[:2].max()) / focal)
        scale = Figure("Scale uncertainty", 100 * focal_std, "%", 100 * MAX_FOCAL_STD)
        # The uncertainty trusts the model, which nothing has tested where the board has not been.
        uncovered = Figure("Picture not covered", 100 * float(np.mean(~self._cells[1])), "%", MAX_UNCOVERED_PERCENT)
        worst = max(self.residuals, key=self.residuals.__getitem__)
        remedies = {
            error: f"The photos disagree, {worst} most of all. Drop any that are blurred. Keep the board flat, lock "
            "focus and zoom, and switch off image stabilisation.",
            lateral: COVER_MORE,
            scale: "Add photos with the board near, and tilted by 30 to 45° in several directions.",
            uncovered: COVER_MORE,
        }
        advice = dict.fromkeys(remedy for figure, remedy in remedies.items() if not figure.holds)
        return CalibrationVerdict((*remedies, Figure("Photos", len(self.residuals), "")), tuple(advice))

    @property
    def _cells(self) -> tuple[Array, Array]:
        """The ray of each cell that is measured with, and whether the board has been there."""
        rays, seen = self.camera.rays(cell_centres(self.camera.size)), self.coverage.ravel() > 0
        judged = (np.linalg.norm(rays[:, :2], axis=1) < np.tan(FISHEYE_FIELD_RAD)) | (not self.model.fisheye)
        return rays[judged], seen[judged]


def fit_lens(detections: Mapping[str, Markers], size: tuple[int, int]) -> Lens:
    """The simplest lens model that does as well on held-out photos as any. Raises `BadInput` if there is none."""
    used = dict(evenly([each for each in detections.items() if len(each[1].points) >= MIN_POINTS], MAX_PHOTOS))
    _require_enough(used)
    best: Lens | None = None
    for model in MODELS:
        if best and not _worth_trying(model, best):
            continue
        with suppress(cv2.error, np.linalg.LinAlgError):
            lens = _fitted(used, size, model)
            best = lens if _typical(lens) < (MAX_ERROR_RATIO * _typical(best) if best else np.inf) else best
    if best is None:
        raise _too_alike()

    placed = {name: found for name, markers in used.items() if (found := robust_poses(markers, best.camera))[0]}
    errors = {name: np.median(reprojection_errors(poses[0], one, best.camera)) for name, (poses, one) in placed.items()}
    typical, tolerated = np.median([*errors.values(), np.inf]), 2 * MAX_RESIDUAL_RAD * best.camera.focal
    if typical > 2 * tolerated:
        raise BadInput(
            "No lens model fits the photos. Check that the board is flat and has the stated sizes, and that they come "
            "from one camera at one zoom.",
            CalibrationCause.NO_LENS_MODEL,
        )
    kept = {name: placed[name][1] for name in placed if errors[name] <= max(tolerated, OUTLIER_PHOTO_RATIO * typical)}
    _require_enough(kept)
    normals = np.array([placed[name][0][0].rotation[:, 2] for name in kept])
    if (normals @ normals.T).min() < np.cos(MIN_TILT_RANGE_RAD):
        with suppress(cv2.error, np.linalg.LinAlgError):
            return _fitted(kept, size, best.model, best.camera)
    raise _too_alike()


def self_calibrated(detections: Sequence[Markers], size: tuple[int, int]) -> Intrinsics:
    """For photos that were taken to teach a part. Raises `BadInput` unless they fix the lens."""
    lens = fit_lens({str(number): markers for number, markers in enumerate(evenly(detections, AMPLE_PHOTOS))}, size)
    if not np.sqrt(lens.covariance.diagonal()[:4].max()) < MAX_SELF_CALIBRATED_STD * lens.camera.focal:
        raise _too_alike()
    return lens.camera


def lenses_agree(one: Intrinsics, other: Intrinsics) -> bool:
    """As two passing calibrations of one lens do, less what a rotation of the camera explains."""
    pixels = cell_centres(one.size)
    misfit = Rotation.align_vectors(unit_vectors(one.rays(pixels)), unit_vectors(other.rays(pixels)))[1]
    return one.size == other.size and bool(misfit / np.sqrt(len(pixels)) < np.sqrt(2) * MAX_UNCERTAINTY)


def reduced_system(camera: Intrinsics, camera_from_board: Pose, markers: Markers, terms: int) -> tuple[Array, Array]:
    """A photo's Jacobian by the lens, and its residuals, less all that its own pose could absorb."""
    projected, by_pose, by_lens = _linearised(camera, camera_from_board, markers.points, terms)
    basis, both = np.linalg.qr(by_pose)[0], np.column_stack([by_lens, markers.pixels.ravel() - projected])
    both -= basis @ (basis.T @ both)
    return both[:, :-1], both[:, -1]


def displacement_jacobian(camera: Intrinsics, rays: Array, terms: int, seen: Array) -> Array:
    """(2n, 4 + terms): how the lens moves the rays' pixels, less the rotation that best undoes it for `seen`."""
    _, by_pose, by_lens = _linearised(camera, Pose.identity(), rays, terms)
    rows = np.repeat(seen, 2)
    return by_lens - by_pose[:, :3] @ np.linalg.lstsq(by_pose[rows, :3], by_lens[rows], rcond=None)[0]


def _fitted(
    detections: Mapping[str, Markers], size: tuple[int, int], model: _Model, start: Intrinsics | None = None
) -> Lens:
    points = [markers.points.astype(np.float32) for markers in detections.values()]
    pixels = [markers.pixels.astype(np.float32) for markers in detections.values()]
    start = start or (_ideal_fisheye(list(detections.values()), size) if model.fisheye else None)
    matrix, distortion = (start.matrix.copy(), start.distortion.copy()) if start else (np.eye(3), np.zeros(8))
    flags = model.flags | (cv2.CALIB_USE_INTRINSIC_GUESS if start else 0)
    _, matrix, distortion, rotations, translations = cv2.calibrateCamera(
        points, pixels, size, matrix, distortion, flags=flags
    )
    camera = Intrinsics(size, matrix, distortion.ravel()[: 8 if flags & cv2.CALIB_RATIONAL_MODEL else 5])
    poses = [Pose.from_rotvec(*pose) for pose in zip(rotations, translations, strict=True)]
    rows = [reduced_system(camera, *each, model.terms) for each in zip(poses, detections.values(), strict=True)]
    steps, covariance = leave_one_out(rows)
    errors = {
        name: float(np.sqrt(2 * np.mean((residuals - jacobian @ step) ** 2)))
        for name, (jacobian, residuals), step in zip(detections, rows, steps, strict=True)
    }
    distance = np.median([pose.apply(own.mean(axis=0))[2] for pose, own in zip(poses, points, strict=True)])
    # The jackknife also sees errors that a whole photo shares, such as a bent board, but with few photos it is erratic.
    variance = np.mean(np.concatenate([residuals for _, residuals in rows]) ** 2)
    covariance = max(variance * covariance, jackknife_covariance(steps), key=lambda each: each[0, 0])
    return Lens(camera, model, errors, covariance, float(distance), coverage(detections.values(), size))


def _ideal_fisheye(detections: Sequence[Markers], size: tuple[int, int]) -> Intrinsics:
    """With the focal length that fits best. OpenCV's own first guess takes the lens to have no distortion."""

    def error(camera: Intrinsics) -> float:
        placed = [(markers, robust_poses(markers, camera)[0]) for markers in evenly(detections, 8)]
        return sum(np.median(reprojection_errors(poses[0], one, camera)) if poses else 1e3 for one, poses in placed)

    focals = max(size) * np.geomspace(0.2, 0.9, 8)
    return min((Intrinsics(size, Intrinsics.pinhole(size, focal).matrix, IDEAL_FISHEYE) for focal in focals), key=error)


def _linearised(camera: Intrinsics, pose: Pose, points: Array, terms: int) -> tuple[Array, Array, Array]:
    pixels, jacobian = cv2.projectPoints(points, pose.rotvec, pose.translation, camera.matrix, camera.distortion)
    return pixels.ravel(), jacobian[:, :6], jacobian[:, 6 : 10 + terms]


def _worth_trying(model: _Model, best: Lens) -> bool:
    ordinary = best.camera.distortion[0] > MIN_FISHEYE_K1 and _typical(best) < MAX_VALIDATION_ERROR * best.camera.focal
    larger = model.fisheye or model.terms > best.model.terms + 3
    return not (best.model.fisheye or (ordinary and larger))


def _typical(lens: Lens) -> float:
    """Of the validation errors. One spoilt photo should not choose the model, but those at the edges should."""
    return float(np.quantile(list(lens.residuals.values()), 0.8))


def _require_enough(detections: Mapping[str, Markers]) -> None:
    if len(detections) < MIN_PHOTOS:
        raise BadInput(
            f"Calibrating the camera takes {MIN_PHOTOS} photos with a clear sight of the board, "
            f"and there are {len(detections)}. {REMEDY}",
            CalibrationCause.TOO_FEW_SAMPLES,
        )


def _too_alike() -> BadInput:
    return BadInput(
        f"The photos are too much alike to calibrate the camera. {REMEDY}", CalibrationCause.SAMPLES_TOO_ALIKE
    )
