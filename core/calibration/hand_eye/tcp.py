"""Where the tool's tip is on the flange, from touching one spot from several directions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.calibration.cross_validation import left_out, rms, scatter
from core.calibration.hand_eye.closed_form import pivot, pivot_slopes, swing
from core.calibration.verdict import CalibrationVerdict, Figure
from core.errors import BadInput
from core.geometry import Pose

MIN_TOUCHES = 4
MIN_SWING = np.radians(3)
MAX_MM = 1.0


@dataclass(frozen=True, eq=False)
class TcpFit:
    tip: Array  # (3,) in the flange's frame
    misses: dict[str, float]  # mm from each touch to the spot, going by all the others
    verdict: CalibrationVerdict


def fit_tcp(base_from_flange: Mapping[str, Pose]) -> TcpFit:
    """Raises `BadInput` unless the touches fix the tip, even with any one of them held out."""
    poses, count = list(base_from_flange.values()), len(base_from_flange)
    if count < MIN_TOUCHES:
        raise BadInput(f"The tool point takes {MIN_TOUCHES} touches, and there are {count}. Touch the spot again.")
    if min(swing(poses[:n] + poses[n + 1 :]) for n in range(count)) < MIN_SWING:
        raise BadInput(
            "The touches come from too nearly the same direction. Touch the spot with the tool leaning by about 30° "
            "to the left, the right, the front and the back."
        )
    turns, shifts = np.array([pose.rotation for pose in poses]), np.array([pose.translation for pose in poses])
    tip, _, gaps = pivot(turns, shifts, np.ones(count))
    slopes = pivot_slopes(turns)
    steps, _ = left_out(zip(slopes, -gaps, strict=True))
    mm = 1000 * np.linalg.norm(gaps + np.einsum("nij,nj->ni", slopes, steps), axis=1)
    misses = dict(zip(base_from_flange, mm.tolist(), strict=True))
    held_out = Figure("Held-out miss", rms(mm), "mm", MAX_MM)
    doubt = Figure("Doubt of the tip", 1000 * float(np.sqrt(np.trace(scatter(steps)[:3, :3]))), "mm", MAX_MM)
    advice = []
    if not held_out.holds:
        advice.append(f"The touches do not meet, {list(misses)[mm.argmax()]} least of all. Drop it and touch again.")
    elif not doubt.holds:
        advice.append("Add touches with the tool leaning further.")
    return TcpFit(tip, misses, CalibrationVerdict((held_out, doubt, Figure("Touches", count, "")), tuple(advice)))
