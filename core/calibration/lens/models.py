"""Other lens models, as OpenCV's rational one, so that one model serves everywhere."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import MAX_OFF_AXIS_RAD
from core.geometry import Intrinsics

# What each tool calls them, in letters alone. RealSense's variations apply the tangential terms after the radial ones,
# which for its lenses moves no pixel by more than a few hundredths.
BROWN_CONRADY = (
    *("", "none", "pinhole", "opencv", "fullopencv", "plumbbob", "rationalpolynomial", "radtan", "radialtangential"),
    *("brown", "brownconrady", "inversebrownconrady", "modifiedbrownconrady"),
)
FISHEYE = ("fisheye", "opencvfisheye", "equidistant", "equi", "pinholeequi", "kannalabrandt", "kb")
MAX_TERMS = 8
MAX_CONVERSION_ERROR_PX = 0.5
IDEAL_FISHEYE = np.array([0.6024, 0.0516, 0, 0, 0.0003, 0.9346, 0.1677, 0.0041])  # about atan(r) / r


def model_name(written: str) -> str:
    return re.sub(r"^(rs)?distortion", "", re.sub(r"[^a-z]", "", written.lower()))


def require_known(model: str) -> None:
    if model_name(model) not in (*BROWN_CONRADY, *FISHEYE):
        raise ValueError(f"its lens model, '{model[:40]}', is not supported (only the pinhole and the fisheye are)")


def lens_from(size: tuple[int, int], pinhole: Sequence[float], model: str, terms: Sequence[float]) -> Intrinsics:
    """From fx, fy, cx, cy and a model's own terms. Raises `ValueError` for one that cannot be represented."""
    require_known(model)
    (fx, fy, cx, cy), distortion = pinhole, np.array(terms, float)
    if model_name(model) in FISHEYE:
        if distortion[4:].any():
            raise ValueError("it has more terms than a fisheye's four")
        corner = np.hypot(max(cx, size[0] - cx) / fx, max(cy, size[1] - cy) / fy)
        distortion = _rational_of_fisheye(distortion[:4], corner, max(fx, fy))
    elif len(distortion) not in (0, 4, 5, 8, 12, 14):
        raise ValueError("its distortion coefficients are not 4, 5 or 8 numbers")
    elif distortion[MAX_TERMS:].any():
        raise ValueError(
            f"its lens model, {'tilted sensor' if distortion[12:].any() else 'thin prism'}, is not supported"
        )
    distortion = np.pad(distortion, (0, max(5 - len(distortion), 0)))[:MAX_TERMS]
    return Intrinsics(size, np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float), distortion)


def _rational_of_fisheye(terms: Array, corner: float, focal: float) -> Array:
    """Kannala and Brandt's model, out to the picture's `corner` in focal lengths, or as far as a pinhole can go."""
    angles = np.linspace(0, MAX_OFF_AXIS_RAD, 400)[1:]
    radii = angles * np.polyval([*terms[::-1], 1], angles**2)
    within = np.logical_and.accumulate((radii < 1.02 * corner) & (np.diff(radii, prepend=0) > 0))
    tangents, radii = np.tan(angles[within]), radii[within]
    powers, radial = tangents[:, None] ** [2, 4, 6], [0, 1, 4, 5, 6, 7]
    design, found = np.hstack([tangents[:, None] * powers, -radii[:, None] * powers]), IDEAL_FISHEYE.copy()
    for _ in range(5):  # each round weighs the linear equations so that their residuals are those of the radius
        weights = 1 / (1 + powers @ found[5:])
        residuals = (radii - tangents - design @ found[radial]) * weights
        found[radial] += np.linalg.lstsq(design * weights[:, None], residuals, rcond=1e-9)[0]
    denominators = 1 + powers @ found[5:]
    errors = tangents * (1 + powers @ found[radial[:3]]) / denominators - radii
    if len(errors) < 20 or not (focal * np.abs(errors).max() < MAX_CONVERSION_ERROR_PX and denominators.min() > 0):
        raise ValueError("its fisheye terms are not those of a real lens")
    return found
