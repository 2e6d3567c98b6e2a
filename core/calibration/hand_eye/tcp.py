"""Where the tool's tip is on the flange, from touching one spot from several directions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.cross_validation import jackknife_covariance, leave_one_out, rms
from core.calibration.hand_eye.closed_form import excitation, least_squares, pivot_jacobian
from core.calibration.verdict import CalibrationVerdict, Figure
from core.errors import BadInput
from core.geometry import Pose

MIN_TOUCHES = 4
MIN_EXCITATION_RAD = np.radians(3)
MAX_ERROR_MM = 1.0


@dataclass(frozen=True, eq=False)
class TcpFit:
    tip: Array  # (3,) in the flange's frame
    residuals: dict[str, float]  # mm from each touch to the spot, going by all the others
    verdict: CalibrationVerdict

    @property
    def outliers(self) -> list[str]:
        return [name for name, mm in self.residuals.items() if mm > MAX_ERROR_MM]


def fit_tcp(base_from_flange: Mapping[str, Pose]) -> TcpFit:
    """Raises `BadInput` unless the touches fix the tip, even with any one of them held out."""
    poses, count = list(base_from_flange.values()), len(base_from_flange)
    if count < MIN_TOUCHES:
        raise BadInput(
            f"The TCP takes {MIN_TOUCHES} touches, and there are {count}. Touch the spot again.",
            CalibrationCause.TOO_FEW_SAMPLES,
        )
    if min(excitation(poses[:n] + poses[n + 1 :]) for n in range(count)) < MIN_EXCITATION_RAD:
        raise BadInput(
            "The touches come from too nearly the same direction. Touch the spot with the tool leaning by about 30° "
            "to the left, the right, the front and the back.",
            CalibrationCause.SAMPLES_TOO_ALIKE,
        )
    rotations, translations = (
        np.array([pose.rotation for pose in poses]),
        np.array([pose.translation for pose in poses]),
    )
    solution, gaps = least_squares(jacobian := pivot_jacobian(rotations), translations, np.ones(count))
    steps, _ = leave_one_out(zip(jacobian, -gaps, strict=True))
    mm = 1000 * np.linalg.norm(gaps + np.einsum("nij,nj->ni", jacobian, steps), axis=1)
    residuals = dict(zip(base_from_flange, mm.tolist(), strict=True))
    error = Figure("Validation error", rms(mm), "mm", MAX_ERROR_MM)
    uncertainty = Figure(
        "Position uncertainty", 1000 * float(np.sqrt(np.trace(jackknife_covariance(steps)[:3, :3]))), "mm", MAX_ERROR_MM
    )
    advice = []
    if not error.holds:
        advice.append(f"The touches do not meet, {list(residuals)[mm.argmax()]} least of all. Drop it and touch again.")
    elif not uncertainty.holds:
        advice.append("Add touches with the tool leaning further.")
    return TcpFit(
        solution[:3], residuals, CalibrationVerdict((error, uncertainty, Figure("Touches", count, "")), tuple(advice))
    )
