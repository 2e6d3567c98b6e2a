"""The camera's pose from a board's points, with the ambiguities of a plane and of a symmetric pattern."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.boards.kinds import Board
from core.calibration.views import Markers
from core.geometry import Intrinsics, Pose

MIN_POINTS_TO_VOTE = 12
OUTLIER_FLOOR_PX, OUTLIER_RATIO = 0.15, 4.0  # the second is of the median residual
MAX_RESIDUAL_RAD = 0.002  # the median: more means another lens or a bent board
MAX_OFF_AXIS_RAD = np.radians(80)  # as far as the model of a fisheye holds
NOISE_FLOOR_PX = 0.05
MIN_AMBIGUITY_MARGIN = 25.0  # in variances: how much worse the plane's other pose must fit
SAME_POSE_RAD = np.radians(1)


@dataclass(frozen=True, eq=False)
class BoardPose:
    camera_from_board: Pose
    centre: Array  # (3,) on the board: the middle of the points that were seen
    unit_covariance: Array  # (6, 6) for 1 px of noise, of a rotation about the centre and a translation; camera's axes
    noise_px: float  # on each axis, going by this photo alone


def board_pose(markers: Markers, camera: Intrinsics) -> Pose | None:
    """`camera_from_board`, or None where the markers leave it ambiguous or do not fit the lens."""
    placed = pose_and_inliers(markers, camera)
    return placed[0] if placed else None


def board_poses(markers: Markers, camera: Intrinsics, board: Board) -> list[BoardPose]:
    """Every pose that the photo allows, the likeliest first."""
    poses, inliers = robust_poses(markers, camera)
    found = [
        _with_covariance(pose, inliers, camera) for pose in poses[: 2 if _ambiguous(poses, inliers, camera) else 1]
    ]
    return [
        replace(each, camera_from_board=each.camera_from_board @ symmetry, centre=symmetry.inverse().apply(each.centre))
        for symmetry in board.symmetries
        for each in found
    ]


def pose_and_inliers(markers: Markers, camera: Intrinsics) -> tuple[Pose, Markers] | None:
    poses, inliers = robust_poses(markers, camera)
    if not poses or _ambiguous(poses, inliers, camera):
        return None
    fits = np.median(reprojection_errors(poses[0], markers, camera)) <= MAX_RESIDUAL_RAD * camera.focal
    return (poses[0], inliers) if fits else None


def robust_poses(markers: Markers, camera: Intrinsics) -> tuple[list[Pose], Markers]:
    """The two poses that a plane's picture allows, the better first, or none; and the points that agree with it."""
    rays = camera.rays(markers.pixels)[:, :2]
    usable = np.linalg.norm(rays, axis=1) < np.tan(MAX_OFF_AXIS_RAD)
    markers, rays = markers.only(usable), rays[usable]
    good = _majority(markers.points[:, :2], rays * camera.focal)
    for _ in range(5):
        kept = markers.only(good)
        if not (poses := _both_poses(kept, rays[good], camera)):
            break
        errors = reprojection_errors(poses[0], markers, camera)
        inliers = errors <= max(OUTLIER_FLOOR_PX, OUTLIER_RATIO * float(np.median(errors)))
        if (inliers == good).all() or inliers.sum() < 4:
            break
        good = inliers
    return poses, kept


def reprojection_errors(camera_from_board: Pose, markers: Markers, camera: Intrinsics) -> Array:
    return np.linalg.norm(camera.project(camera_from_board.apply(markers.points)) - markers.pixels, axis=1)


def _majority(points: Array, undistorted: Array) -> Array:
    """A first choice of points. A code that has slipped would drag a fit of them all, and so hide in it."""
    everything = np.ones(len(points), bool)
    if len(points) < MIN_POINTS_TO_VOTE:
        return everything
    homography, inliers = cv2.findHomography(points, undistorted, cv2.LMEDS)
    return everything if homography is None or inliers.sum() < len(points) / 2 else inliers.ravel() > 0


def _both_poses(markers: Markers, rays: Array, camera: Intrinsics) -> list[Pose]:
    if len(rays) < 4:
        return []
    _, rotations, translations, _ = cv2.solvePnPGeneric(
        markers.points, rays, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_IPPE
    )
    if len(rotations) != 2 or not np.isfinite([rotations, translations]).all():
        return []
    given = markers.points, markers.pixels, camera.matrix, camera.distortion
    poses = [
        Pose.from_rotvec(*cv2.solvePnPRefineLM(*given, *start)) for start in zip(rotations, translations, strict=True)
    ]
    return sorted(poses, key=lambda pose: _cost(pose, markers, camera))


def _ambiguous(poses: list[Pose], markers: Markers, camera: Intrinsics) -> bool:
    if not poses or (poses[0].inverse() @ poses[1]).angle <= SAME_POSE_RAD:
        return False
    best, other = (_cost(pose, markers, camera) for pose in poses)
    return other - best < MIN_AMBIGUITY_MARGIN * max(best / (markers.pixels.size - 6), NOISE_FLOOR_PX**2)


def _cost(camera_from_board: Pose, markers: Markers, camera: Intrinsics) -> float:
    return float(np.sum(reprojection_errors(camera_from_board, markers, camera) ** 2))


def _with_covariance(camera_from_board: Pose, markers: Markers, camera: Intrinsics) -> BoardPose:
    centre = markers.points.mean(axis=0)
    offsets, position = (markers.points - centre) @ camera_from_board.rotation.T, camera_from_board.apply(centre)
    jacobian = cv2.projectPoints(offsets, np.zeros(3), position, camera.matrix, camera.distortion)[1][:, :6]
    noise_px = np.sqrt(_cost(camera_from_board, markers, camera) / (markers.pixels.size - 6))
    return BoardPose(camera_from_board, centre, np.linalg.inv(jacobian.T @ jacobian), max(noise_px, NOISE_FLOOR_PX))
