"""Where the camera is on the arm, or beside it, with a verdict on poses that were held out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import BoardPose
from core.calibration.cell_calibration import Mount
from core.calibration.cross_validation import rms
from core.calibration.hand_eye.closed_form import closed_form, swing
from core.calibration.hand_eye.refinement import HandEyeFit, refined
from core.calibration.verdict import CalibrationVerdict, Figure
from core.errors import BadInput
from core.geometry import Pose

MIN_SAMPLES, MAX_SAMPLES = 5, 500
MIN_SWING = np.radians(2)
MAX_MM, MAX_DEGREES = 1.0, 0.25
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
    def misses(self) -> dict[str, tuple[float, float]]:
        """For each sample, the mm and degrees between its board and where all the others put it."""
        turns, shifts = np.linalg.norm(self.fit.held_out.reshape(-1, 2, 3), axis=2).T
        pairs = zip((1000 * shifts).tolist(), np.degrees(turns).tolist(), strict=True)
        return dict(zip(self.names, pairs, strict=True))

    @property
    def strays(self) -> list[str]:
        """The samples that are over a limit, and far worse than the rest."""
        misses = np.array(list(self.misses.values()))
        far = misses > np.maximum(STANDS_OUT * np.median(misses, axis=0), (MAX_MM, MAX_DEGREES))
        return [name for name, stray in zip(self.names, far.any(axis=1), strict=True) if stray]

    @property
    def verdict(self) -> CalibrationVerdict:
        mm, degrees = map(rms, np.array(list(self.misses.values())).T)
        variances = self.fit.covariance.diagonal()
        shift, turn = Figure("Held-out shift", mm, "mm", MAX_MM), Figure("Held-out turn", degrees, "°", MAX_DEGREES)
        place = Figure("Doubt of place", 1000 * float(np.sqrt(variances[3:].sum())), "mm", MAX_MM)
        aim = Figure("Doubt of aim", float(np.degrees(np.sqrt(variances[:3].sum()))), "°", MAX_DEGREES)
        advice = [] if shift.holds and turn.holds else self._why_they_disagree()
        if not (advice or (place.holds and aim.holds)):
            advice = ["The samples agree, but leave the camera's place in doubt. Add poses that are tilted further."]
        return CalibrationVerdict((shift, turn, place, aim, Figure("Samples", len(self.names), "")), tuple(advice))

    def _why_they_disagree(self) -> list[str]:
        advice, growth = [], self.fit.board_scale - 1
        if self.strays:
            advice.append(f"Drop what disagrees with the rest, and solve again: {', '.join(self.strays[:8])}.")
        if abs(growth) > max(MISPRINTED, 4 * self.fit.board_scale_doubt):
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
    """Raises `BadInput` if the samples cannot fix the camera's place. Samples that disagree give a failed verdict."""
    require_enough([sample.base_from_flange for sample in samples])
    arm = [mount.carrier_from_stand(sample.base_from_flange) for sample in samples]
    rough = closed_form(arm, [sample.poses for sample in samples])
    try:
        fit = refined(rough, arm, mount)
    except np.linalg.LinAlgError:
        raise BadInput("The samples do not fix the camera's place. Add poses that are tilted other ways.") from None
    centre = np.mean([each.centre for each in rough.poses], axis=0)
    distance = np.median([np.linalg.norm(each.camera_from_board.apply(centre)) for each in rough.poses])
    return HandEye(mount, fit, [sample.name for sample in samples], centre, float(distance))


def require_enough(poses: Sequence[Pose]) -> None:
    """Of the arm or of the board, which turn alike."""
    if not MIN_SAMPLES <= len(poses) <= MAX_SAMPLES:
        raise BadInput(
            f"Hand-eye takes {MIN_SAMPLES} to {MAX_SAMPLES} poses whose photos show the board, and there are "
            f"{len(poses)}. Give about 30."
        )
    if (found := swing(poses)) < MIN_SWING:
        raise BadInput(
            f"The poses have too little rotation: {np.degrees(found):.1f}° off their main axis, where "
            f"{np.degrees(MIN_SWING):.0f}° is the least. Tilt the flange by 20° or more, about two different axes."
        )
