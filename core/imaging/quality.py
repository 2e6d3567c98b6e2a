"""How well a picture is exposed and focused."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.imaging.images import grey

SATURATED_LEVEL, DIM_LEVEL = (
    250,
    110,
)  # grey levels: white that has lost its detail, and the least for a picture's brightest parts
MAX_SATURATED_RATIO = 0.02
FOCUS_WINDOW_RATIO = 0.25  # of the picture's height: the square in which focus is judged


@dataclass(frozen=True, eq=False)
class Quality:
    histogram: Array  # (256,) the share of pixels at each grey level
    window: Array  # (4, 2) corners
    sharpness: float  # in the window; only good for comparing pictures of one scene

    @property
    def burnt(self) -> float:
        return float(self.histogram[SATURATED_LEVEL:].sum())

    @property
    def fault(self) -> str:
        if self.burnt > MAX_SATURATED_RATIO:
            return f"Too bright: {self.burnt:.0%} is burnt out. Shorten the exposure."
        return "Too dark. Add light, or lengthen the exposure." if self.histogram[DIM_LEVEL:].sum() < 0.01 else ""


def quality_of(image: Image, middle: tuple[float, float] = (0.5, 0.5)) -> Quality:
    """`middle` is that of the focus window, in shares of the picture's width and height."""
    intensities = grey(image)
    size = np.array(intensities.shape[::-1])
    side = round(FOCUS_WINDOW_RATIO * size.min())
    left, top = np.clip(size * middle - side / 2, 0, size - side).astype(int)
    # Smoothed, so that noise does not pass for detail, and over the variance, so that light does not pass for focus.
    window = cv2.GaussianBlur(intensities[top : top + side, left : left + side].astype(np.float32), (5, 5), 1)
    gradient_energy = np.square(np.gradient(window)).mean()
    return Quality(
        cv2.calcHist([intensities], [0], None, [256], [0, 256]).ravel() / intensities.size,
        (left, top) + side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5,
        float(gradient_energy / (window.var() + 25)),
    )
