"""Checking a lens calibration against the photos that it is about to be used with.

The photos ask for some change of the lens, and a jackknife says how sure they are. The calibration is refused if that
change is both large enough to matter and clearly more than its own uncertainty. Weak evidence refuses nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import robust_poses
from core.calibration.causes import CalibrationCause
from core.calibration.cross_validation import jackknife_covariance, leave_one_out, rms
from core.calibration.lens.fit import MIN_POINTS, displacement_jacobian, reduced_system
from core.calibration.views import Markers, View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, evenly
from core.imaging import grey, halved
from core.progress import Progress

MIN_PHOTOS, MAX_PHOTOS, MAX_PAIRS = 4, 40, 12
MIN_SIGMAS = 10.0  # the jackknife misses what all photos share, such as a warped board, which gives up to 6
# In focal lengths: what is let pass, however sure the photos are. A warped sheet asks for about as much.
FOCAL_TOLERANCE, CENTRE_TOLERANCE, DISTORTION_TOLERANCE = 0.008, 0.01, 0.0003
MIN_RESIDUAL_RATIO = 2.0  # a warped board also passes for distortion, but that then explains little of the residuals
TERMS = 2  # k1 and k2
MATCHING_SIDE_PX, FEATURES, MAX_MATCH_RATIO, MIN_MATCHES = 700, 1500, 0.75, 20
BEST_BASELINE_RAD = np.radians(20)


def require_lens_fits_points(detections: Sequence[Markers], camera: Intrinsics) -> None:
    """By a board's points, even where the lens is too wrong to give their photos a pose."""
    placed = (robust_poses(markers, camera) for markers in evenly(detections, MAX_PHOTOS))
    require_lens_fits_placed([(poses[0], inliers) for poses, inliers in placed if poses], camera)


def require_lens_fits_placed(placed: Sequence[tuple[Pose, Markers]], camera: Intrinsics) -> None:
    """By any known points, with the pose that they give each photo."""
    placed = evenly([each for each in placed if len(each[1].points) >= MIN_POINTS], MAX_PHOTOS)
    if len(placed) < MIN_PHOTOS:
        return
    focal = camera.focal
    rows = [reduced_system(camera, pose, markers, TERMS) for pose, markers in placed]
    step, covariance = _estimate(rows, np.array([focal] * 4 + [10] * TERMS))
    stds = np.sqrt(covariance.diagonal())
    for axis in np.argsort(-np.abs(step[:2])):
        _judge(
            step[axis] / focal, stds[axis] / focal, FOCAL_TOLERANCE, _other_focal(camera.matrix[axis, axis], step[axis])
        )
    for change, std in zip(step[2:4], stds[2:4], strict=True):
        _judge(change / focal, std / focal, CENTRE_TOLERANCE, f"put its centre {np.hypot(*step[2:4]):.0f} px elsewhere")
    given, left = (
        rms(np.concatenate([errors - jacobian @ each for jacobian, errors in rows])) for each in (0 * step, step)
    )
    if given < MIN_RESIDUAL_RATIO * left:
        return
    rays = np.vstack([pose.apply(markers.points[:: len(markers.points) // MIN_POINTS]) for pose, markers in placed])
    jacobian = displacement_jacobian(camera, rays, TERMS, np.ones(len(rays), bool))[:, 4:]
    change, std = rms(jacobian @ step[4:]), np.sqrt(np.mean(np.sum(jacobian @ covariance[4:, 4:] * jacobian, axis=1)))
    _judge(change / focal, std / focal, DISTORTION_TOLERANCE, f"show another distortion, by {change:.1f} px")


def require_lens_fits_poses(views: Sequence[View], camera: Intrinsics, progress: Progress) -> None:
    """With known poses, each match must lie on its epipolar line. Errors of pose pass for any term but the focal."""
    if len(views) < MIN_PHOTOS:
        return
    axes = np.array([view.camera_from_board.rotation[2] for view in views])
    firsts = evenly(range(len(views)), MAX_PAIRS)
    partners = np.abs(np.arccos(np.clip(axes[firsts] @ axes.T, -1, 1)) - BEST_BASELINE_RAD).argmin(axis=1)
    pairs = sorted(
        {(min(pair), max(pair)) for pair in zip(firsts, partners.tolist(), strict=True) if len(set(pair)) == 2}
    )
    found = progress.map(
        lambda pair: _epipolar_system(views[pair[0]], views[pair[1]], camera), pairs, "Checking the lens"
    )
    if len(rows := [row for row in found if row]) >= MIN_PHOTOS:
        (change,), ((variance,),) = _estimate(rows, np.ones(1))
        _judge(change, np.sqrt(variance), 2 * FOCAL_TOLERANCE, _other_focal(camera.focal, change * camera.focal))


def _epipolar_system(first: View, second: View, camera: Intrinsics) -> tuple[Array, Array] | None:
    """The Jacobian by the focal length's relative change, and the distances in pixels from the epipolar lines."""
    (here, own), (there, others) = (_features(view) for view in (first, second))
    if min(len(here), len(there)) < MIN_MATCHES:
        return None
    nearest = cv2.BFMatcher().knnMatch(own, others, k=2)
    matches = [
        (one.queryIdx, one.trainIdx) for one, next_ in nearest if one.distance < MAX_MATCH_RATIO * next_.distance
    ]
    if len(matches) < MIN_MATCHES:
        return None
    rays = [camera.rays(pixels[chosen]) for pixels, chosen in zip((here, there), np.transpose(matches), strict=True)]
    # The inliers are chosen with no use of the poses or the focal length, or they would only confirm them.
    _, inliers = cv2.findFundamentalMat(
        rays[0][:, :2] * camera.focal, rays[1][:, :2] * camera.focal, cv2.USAC_MAGSAC, 1
    )
    if inliers is None or inliers.sum() < MIN_MATCHES:
        return None
    motion = second.camera_from_board @ first.camera_from_board.inverse()
    essential = np.cross(motion.translation, motion.rotation.T).T

    def distances(zoom: float) -> Array:
        start, end = (each[inliers.ravel() > 0] / (zoom, zoom, 1) for each in rays)
        lines = start @ essential.T
        return zoom * camera.focal * np.sum(end * lines, axis=1) / (np.hypot(*lines.T[:2]) + 1e-12)

    residuals = distances(1)
    jacobian = (residuals - distances(1.001)) / 0.001
    for _ in range(3):  # an offset is what an error of pose mostly gives, and a few false matches always remain
        design = np.column_stack([jacobian, np.ones_like(jacobian)])
        errors = np.abs(residuals - design @ np.linalg.lstsq(design, residuals, rcond=None)[0])
        jacobian, residuals = (each[errors <= 4 * np.median(errors)] for each in (jacobian, residuals))
    return (jacobian - jacobian.mean())[:, None], residuals - residuals.mean()


def _features(view: View) -> tuple[Array, Array]:
    image = grey(view.photo.load())
    small, factor = halved(image, max(image.shape) / MATCHING_SIDE_PX)
    keypoints, descriptors = cv2.SIFT.create(FEATURES, enable_precise_upscale=True).detectAndCompute(small, None)
    return factor * (np.reshape([point.pt for point in keypoints], (-1, 2)) + 0.5) - 0.5, descriptors


def _estimate(rows: Sequence[tuple[Array, Array]], widest: Array) -> tuple[Array, Array]:
    """The change and its covariance. `widest` are standard deviations that only keep the system solvable."""
    steps, covariance = leave_one_out(rows, np.diag(widest**-2.0))
    step = steps.mean(axis=0)
    variance = np.mean(np.concatenate([residuals - jacobian @ step for jacobian, residuals in rows]) ** 2)
    return step, variance * covariance + jackknife_covariance(steps)


def _other_focal(focal: float, change: float) -> str:
    return (
        f"show a focal length of about {focal + change:.0f} px, which is {abs(change) / focal:.1%} from its {focal:.0f}"
    )


def _judge(change: float, std: float, tolerance: float, finding: str) -> None:
    if abs(change) > max(tolerance, MIN_SIGMAS * std):
        raise BadInput(
            f"The camera's calibration is not for this lens: the photos {finding}. Use the calibration of the camera "
            "that took them, at this zoom and focus, or calibrate it again. If it is, check that the board or the part "
            "is not bent or stretched.",
            CalibrationCause.LENS_MISMATCH,
        )
