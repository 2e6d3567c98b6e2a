"""Drawn views of marker boards: they lie about in every cell, and their dark squares look like a socket's opening."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Image
from core.calibration.boards import STOCK_BOARDS, board_picture

KINDS = "charuco", "grid", "qr", "chessboard"
PX_PER_M = 2000
MARGIN_PX = 30
FIELD_OF_VIEW_M = 0.025, 0.35  # across the picture
MAX_FORESHORTENING = 0.6


def board_view(rng: Generator, size: tuple[int, int]) -> Image:
    """Any stretch of a board, at any distance, angle and exposure."""
    board = _printed(KINDS[rng.integers(len(KINDS))])
    scale = size[0] / (PX_PER_M * np.exp(rng.uniform(*np.log(FIELD_OF_VIEW_M))))
    centre = rng.uniform(0.1, 0.9, 2) * board.shape[::-1]
    before, after = (cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] for angle in rng.uniform(0, 360, 2))
    linear = scale * after @ np.diag([1, rng.uniform(MAX_FORESHORTENING, 1)]) @ before
    warp = np.column_stack([linear, np.divide(size, 2) - linear @ centre])
    view = cv2.warpAffine(board, warp, size, borderValue=rng.uniform(0, 255))
    ink, paper = rng.uniform(5, 60), rng.uniform(130, 240) + rng.uniform(-12, 12, 3)
    tones = np.linspace(np.full(3, ink), paper, 256).astype(np.uint8)
    return tones[cv2.GaussianBlur(view, (0, 0), rng.uniform(0.5, 1.2)).astype(np.uint8)]


@cache
def _printed(kind: str) -> Image:
    return np.pad(board_picture(STOCK_BOARDS[kind], PX_PER_M), MARGIN_PX, constant_values=255)
