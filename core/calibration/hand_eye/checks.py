"""Verdicts on a calibrated cell: the pose paper's two robot checks, and whether the camera has been bumped."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.hand_eye.refinement import lever_jacobian
from core.calibration.hand_eye.solver import MAX_ERROR_DEG, MAX_ERROR_MM, HandEye
from core.calibration.verdict import CalibrationVerdict, Figure, Unit
from core.errors import BadInput
from core.geometry import Pose

AXES: dict[str, Unit] = {"rx": "°", "ry": "°", "rz": "°", "x": "mm", "y": "mm", "z": "mm"}
MAX_DEVIATION = 0.5  # mm or degrees: the mean on any one axis
MAX_MISSED_RATIO = 0.2  # of the views
MIN_VIEWS = 3
BIN, MIN_BINS, MAX_BINS = 0.1, 6, 12  # mm or degrees
MIN_BUMP_MM, MIN_BUMP_DEGREES = 0.3, 0.1
TOUCH_REMEDY = "Teach the part again from nearer and sharper photos. If that does not help, calibrate the lens again."
CONSISTENCY_REMEDY = (
    "If the touch test passes, the fault is in hand-eye or the arm: calibrate hand-eye again. If it fails too, teach "
    "the part again."
)


def deviation(pose: Pose, reference: Pose, at: Array) -> Array:
    """(6,) as `AXES`, in the outer frame's axes: the rotation in degrees, and the point `at`'s move in mm."""
    return np.append(np.degrees((pose @ reference.inverse()).rotvec), 1000 * (pose.apply(at) - reference.apply(at)))


def from_median(poses: Sequence[Pose], at: Array) -> Array:
    """(n, 6): each pose's `deviation` from the median on every axis."""
    from_first = np.array([deviation(pose, poses[0], at) for pose in poses]).reshape(-1, 6)
    return from_first - np.median(from_first, axis=0) if len(poses) else from_first


def judge_deviations(deviations: Array, views: int, remedy: str) -> CalibrationVerdict:
    """On the `deviations` (n, 6) that came of so many views."""
    unseen = "Start from a pose where the camera has a clear sight of the whole part, as far away as it was taught."
    if len(deviations) < MIN_VIEWS:
        raise BadInput(
            f"Only {len(deviations)} of {views} views could be used. {unseen}", CalibrationCause.TOO_FEW_SAMPLES
        )
    means = np.abs(deviations).mean(axis=0).tolist()
    axes = [Figure(f"Δ{axis}", mean, AXES[axis], MAX_DEVIATION) for axis, mean in zip(AXES, means, strict=True)]
    missed = Figure("Views missed", views - len(deviations), "", int(MAX_MISSED_RATIO * views))
    advice = [remedy] * (max(means) > MAX_DEVIATION) + [unseen] * (not missed.holds)
    return CalibrationVerdict((*axes, missed), tuple(advice))


def histograms(deviations: Array) -> tuple[Array, Array]:
    """The bins' edges, and (6, bins) the share of the deviations whose size is in each."""
    sizes = np.abs(deviations)
    width = BIN * (sizes.max() // (BIN * MAX_BINS) + 1)
    edges = width * np.arange(max(MIN_BINS, sizes.max() // width + 1) + 1)
    return edges, np.array([np.histogram(axis, edges)[0] for axis in sizes.T]) / len(sizes)


def bump_check(stored: Pose, quick: HandEye) -> CalibrationVerdict:
    """A quick hand-eye against the stored one. The board may lie anywhere, so moving it raises no false alarm."""
    change, ahead = stored.inverse() @ quick.stand_from_camera, np.array([0, 0, quick.distance])
    carried = lever_jacobian(Pose.identity(), ahead)
    rotation_std, position_std = np.sqrt(
        (carried @ quick.fit.covariance @ carried.T).diagonal().reshape(2, 3).sum(axis=1)
    )
    max_mm = float(np.clip(3 * 1000 * position_std, MIN_BUMP_MM, MAX_ERROR_MM))
    max_degrees = float(np.clip(3 * np.degrees(rotation_std), MIN_BUMP_DEGREES, MAX_ERROR_DEG))
    moved = Figure("Moved, at the board", 1000 * float(np.linalg.norm(change.apply(ahead) - ahead)), "mm", max_mm)
    turned = Figure("Rotated", float(np.degrees(change.angle)), "°", max_degrees)
    own = quick.verdict
    bumped = "The camera is not where it was calibrated. Tighten its mount, and calibrate hand-eye again."
    advice = own.advice or (bumped,) * (not (moved.holds and turned.holds))
    return CalibrationVerdict((moved, turned, *own.figures), advice)
