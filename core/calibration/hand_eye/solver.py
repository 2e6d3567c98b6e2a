"""Where the camera is on the arm, or beside it, with a verdict on poses that were held out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import BoardPose
from core.calibration.causes import CalibrationCause
from core.calibration.cell_calibration import Mount
from core.calibration.cross_validation import rms
from core.calibration.hand_eye.closed_form import closed_form, excitation
from core.calibration.hand_eye.refinement import HandEyeFit, refined
from core.calibration.verdict import CalibrationVerdict, Figure
from core.errors import BadInput
from core.geometry import Pose

MIN_SAMPLES, MAX_SAMPLES = 5, 500
MIN_EXCITATION_RAD = np.radians(2)
MAX_ERROR_MM, MAX_ERROR_DEG = 1.0, 0.25
OUTLIER_RATIO = 4.0  # of the median residual
MAX_SCALE_ERROR, SCALE_SIGMAS = 0.005, 4.0  # the board may differ from the arm by the greater of these
MAX_SOLVABLE_SCALE = 1.25  # beyond it, either way, there is no result worth a verdict
DECISIVE_RATIO = 3.0  # by which another explanation must lower the residual


@dataclass(frozen=True, eq=False)
class HandEyeSample:
    name: str
    base_from_flange: Pose
    poses: Sequence[BoardPose]  # at least one


@dataclass(frozen=True, eq=False)
class HandEye:
    mount: Mount
    fit: HandEyeFit
    names: list[str]
    centre: Array  # (3,) on the board: the middle of what was seen of it
    distance: float  # from there to the camera, typically

    @property
    def stand_from_camera(self) -> Pose:
        """`flange_from_camera` on the wrist, and `base_from_camera` for a fixed camera."""
        return self.fit.stand_from_camera

    @property
    def residuals(self) -> dict[str, tuple[float, float]]:
        """For each sample, the mm and degrees between its board and where all the others put it."""
        rotations, translations = np.linalg.norm(self.fit.held_out.reshape(-1, 2, 3), axis=2).T
        pairs = zip((1000 * translations).tolist(), np.degrees(rotations).tolist(), strict=True)
        return dict(zip(self.names, pairs, strict=True))

    @property
    def outliers(self) -> list[str]:
        """The samples that are over a limit, and far worse than the rest."""
        residuals = np.array(list(self.residuals.values()))
        far = residuals > np.maximum(OUTLIER_RATIO * np.median(residuals, axis=0), (MAX_ERROR_MM, MAX_ERROR_DEG))
        return [name for name, stray in zip(self.names, far.any(axis=1), strict=True) if stray]

    @property
    def verdict(self) -> CalibrationVerdict:
        mm, degrees = map(rms, np.array(list(self.residuals.values())).T)
        position_std, rotation_std = np.sqrt(self.fit.covariance.diagonal().reshape(2, 3).sum(axis=1))[::-1].tolist()
        errors = (
            Figure("Validation error", mm, "mm", MAX_ERROR_MM),
            Figure("Validation error, rotation", degrees, "°", MAX_ERROR_DEG),
        )
        uncertainties = (
            Figure("Position uncertainty", 1000 * position_std, "mm", MAX_ERROR_MM),
            Figure("Rotation uncertainty", float(np.degrees(rotation_std)), "°", MAX_ERROR_DEG),
        )
        scale, limit = float(self.fit.board_scale), max(MAX_SCALE_ERROR, SCALE_SIGMAS * float(self.fit.board_scale_std))
        size = Figure("Board size error", 100 * abs(scale - 1), "%", 100 * limit)
        agree, advice = all(figure.holds for figure in errors), []
        if not agree and self.outliers:
            advice.append(f"Drop what disagrees with the rest, and solve again: {', '.join(self.outliers[:8])}.")
        if not size.holds:
            advice.append(
                f"By the arm's moves, the board is {size.value:.1f} % {'larger' if scale > 1 else 'smaller'} than "
                "stated. Measure the print, and enter its true size."
            )
        if not (advice or agree):
            advice.append(
                "The arm and the photos disagree throughout. Check that neither camera nor board can slip, that the "
                "board is flat and fills much of the picture, and that each photo was taken at rest from the pose "
                "given for it. Then calibrate the lens again."
            )
        if not (advice or all(figure.holds for figure in uncertainties)):
            advice.append(
                "The samples agree, but leave the camera's pose uncertain. Add poses that are tilted further."
            )
        return CalibrationVerdict(
            (*errors, *uncertainties, size, Figure("Samples", len(self.names), "")), tuple(advice)
        )


def calibrate_hand_eye(samples: Sequence[HandEyeSample], mount: Mount) -> HandEye:
    """Raises `BadInput` if the samples cannot fix the camera's pose. Samples that disagree give a failed verdict."""
    require_enough([sample.base_from_flange for sample in samples])
    arm = [mount.carrier_from_stand(sample.base_from_flange) for sample in samples]
    initial, scaled = (closed_form(arm, [one.poses for one in samples], free_scale=free) for free in (False, True))
    if DECISIVE_RATIO * scaled.residual_m < initial.residual_m:
        _require_true_scale(scaled.arm_scale)
    try:
        fit = refined(initial, arm, mount)
    except np.linalg.LinAlgError:
        raise BadInput(
            "The samples do not fix the camera's pose. Add poses that are tilted other ways.",
            CalibrationCause.SAMPLES_TOO_ALIKE,
        ) from None
    centre = np.mean([each.centre for each in initial.poses], axis=0)
    distance = np.median([np.linalg.norm(each.camera_from_board.apply(centre)) for each in initial.poses])
    return HandEye(mount, fit, [sample.name for sample in samples], centre, float(distance))


def _require_true_scale(arm_scale: float) -> None:
    if arm_scale < 0:
        raise BadInput(
            "The photos are mirrored: they fit the arm's poses only as their mirror image. Switch off the camera's "
            "mirror or flip setting, and calibrate the lens again too.",
            CalibrationCause.PICTURE_MIRRORED,
        )
    if not 1 / MAX_SOLVABLE_SCALE < arm_scale < MAX_SOLVABLE_SCALE:
        raise BadInput(
            f"By the arm's moves, the board is {1 / arm_scale:.3g} times its stated size. Give the board's sizes in "
            "millimetres, not centimetres or inches, and the arm's poses in metres or millimetres.",
            CalibrationCause.BOARD_MISMATCH,
        )


def require_enough(poses: Sequence[Pose]) -> None:
    """Of the arm or of the board, which rotate alike."""
    if not MIN_SAMPLES <= len(poses) <= MAX_SAMPLES:
        raise BadInput(
            f"Hand-eye takes {MIN_SAMPLES} to {MAX_SAMPLES} poses whose photos show the board, and there are "
            f"{len(poses)}. Give about 30.",
            CalibrationCause.TOO_FEW_SAMPLES,
        )
    if (found := excitation(poses)) < MIN_EXCITATION_RAD:
        raise BadInput(
            f"The poses have too little rotation: {np.degrees(found):.1f}° off axis, where "
            f"{np.degrees(MIN_EXCITATION_RAD):.0f}° is the least. Tilt the flange by 20° or more, about two axes.",
            CalibrationCause.SAMPLES_TOO_ALIKE,
        )
