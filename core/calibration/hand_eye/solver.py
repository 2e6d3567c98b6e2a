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
STANDS_OUT = 4.0  # times the median miss
MISPRINTED = 0.002  # of the board's size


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

    misses = residuals  # deleted once nothing reads it

    @property
    def outliers(self) -> list[str]:
        """The samples that are over a limit, and far worse than the rest."""
        residuals = np.array(list(self.residuals.values()))
        far = residuals > np.maximum(STANDS_OUT * np.median(residuals, axis=0), (MAX_ERROR_MM, MAX_ERROR_DEG))
        return [name for name, stray in zip(self.names, far.any(axis=1), strict=True) if stray]

    @property
    def verdict(self) -> CalibrationVerdict:
        mm, degrees = map(rms, np.array(list(self.residuals.values())).T)
        variances = self.fit.covariance.diagonal()
        translation, rotation = (
            Figure("Validation error", mm, "mm", MAX_ERROR_MM),
            Figure("Validation error, rotation", degrees, "°", MAX_ERROR_DEG),
        )
        place = Figure("Position uncertainty", 1000 * float(np.sqrt(variances[3:].sum())), "mm", MAX_ERROR_MM)
        aim = Figure("Rotation uncertainty", float(np.degrees(np.sqrt(variances[:3].sum()))), "°", MAX_ERROR_DEG)
        advice = [] if translation.holds and rotation.holds else self._why_they_disagree()
        if not (advice or (place.holds and aim.holds)):
            advice = ["The samples agree, but leave the camera's pose uncertain. Add poses that are tilted further."]
        return CalibrationVerdict(
            (translation, rotation, place, aim, Figure("Samples", len(self.names), "")), tuple(advice)
        )

    def _why_they_disagree(self) -> list[str]:
        advice, growth = [], self.fit.board_scale - 1
        if self.outliers:
            advice.append(f"Drop what disagrees with the rest, and solve again: {', '.join(self.outliers[:8])}.")
        if abs(growth) > max(MISPRINTED, 4 * self.fit.board_scale_std):
            advice.append(
                f"The board seems {100 * abs(growth):.1f} % {'larger' if growth > 0 else 'smaller'} than stated. "
                "Measure its squares, and enter their true size."
            )
        return advice or [
            "The arm and the photos disagree throughout. Check that neither camera nor board can slip, that the board "
            "is flat and fills much of the picture, and that each photo was taken at rest from the pose given for it. "
            "Then calibrate the lens again."
        ]


def calibrate_hand_eye(samples: Sequence[HandEyeSample], mount: Mount) -> HandEye:
    """Raises `BadInput` if the samples cannot fix the camera's pose. Samples that disagree give a failed verdict."""
    require_enough([sample.base_from_flange for sample in samples])
    arm = [mount.carrier_from_stand(sample.base_from_flange) for sample in samples]
    rough = closed_form(arm, [sample.poses for sample in samples])
    try:
        fit = refined(rough, arm, mount)
    except np.linalg.LinAlgError:
        raise BadInput(
            "The samples do not fix the camera's pose. Add poses that are tilted other ways.",
            CalibrationCause.SAMPLES_TOO_ALIKE,
        ) from None
    centre = np.mean([each.centre for each in rough.poses], axis=0)
    distance = np.median([np.linalg.norm(each.camera_from_board.apply(centre)) for each in rough.poses])
    return HandEye(mount, fit, [sample.name for sample in samples], centre, float(distance))


def require_enough(poses: Sequence[Pose]) -> None:
    """Of the arm or of the board, which turn alike."""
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
