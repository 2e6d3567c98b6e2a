"""The ink of a board as rectangles, for printing and for drawing."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from core.arrays import Array, Image
from core.calibration.boards.kinds import (
    Board,
    CharucoBoard,
    Chessboard,
    CodedBoard,
    LooseBoard,
    QrBoard,
    dictionary_named,
)

LOOSE_COLUMNS, LOOSE_ROWS = 3, 4  # a set of loose codes, to cut apart
LOOSE_PITCH = 1.45  # in code sizes: leaves each QR code its quiet zone of four modules


@dataclass(frozen=True, eq=False)
class Artwork:
    rectangles: Array  # (n, 4) left, top, right and bottom of each black one in metres; they do not overlap
    size: Array  # (2,) width and height

    def picture(self, px_per_m: float) -> Image:
        """Each pixel is as dark as the share of it that ink covers, so edges lie true at any scale."""
        ink = np.zeros(np.ceil(self.size[::-1] * px_per_m - 1e-6).astype(int), np.float32)
        for left, top, right, bottom in np.round(self.rectangles * px_per_m, 6):
            (rows, down), (columns, across) = _covered(top, bottom), _covered(left, right)
            ink[rows, columns] += np.outer(down, across)
        return np.rint(255 * (1 - ink.clip(0, 1))).astype(np.uint8)


def artwork(board: Board) -> Artwork:
    inks = []
    if isinstance(board, Chessboard | CharucoBoard):
        inks.append(_runs(board.black) * board.square_mm / 1000)
    if not isinstance(board, Chessboard):
        for name, corner in _corners(board).items():
            dark = dark_modules(board, name)
            inks.append(_runs(dark) * board.code_mm / 1000 / len(dark) + np.tile(corner, 2))
    rectangles = np.vstack(inks)
    rectangles -= np.tile(np.minimum(rectangles[:, :2].min(axis=0), 0), 2)
    return Artwork(rectangles, rectangles[:, 2:].max(axis=0))


def dark_modules(board: CodedBoard, name: str) -> Array:
    """(n, n) bool: one code, with no quiet zone."""
    if isinstance(board, QrBoard):
        code = zxingcpp.create_barcode(name, zxingcpp.BarcodeFormat.QRCode)
        return np.array(zxingcpp.write_barcode_to_image(code, add_quiet_zones=False)) == 0
    dictionary = dictionary_named(board.dictionary)
    return cv2.aruco.generateImageMarker(dictionary, int(name), dictionary.markerSize + 2) == 0


def _corners(board: CodedBoard) -> dict[str, Array]:
    if not isinstance(board, LooseBoard):
        return {name: place.translation[:2] for name, place in board.places.items()}
    prefix, pitch = "Q" if isinstance(board, QrBoard) else "", LOOSE_PITCH * board.code_mm / 1000
    count = LOOSE_COLUMNS * LOOSE_ROWS
    return {f"{prefix}{n}": np.array(divmod(n, LOOSE_COLUMNS)[::-1]) * pitch for n in range(count)}


def _runs(dark: Array) -> Array:
    """(n, 4) rectangles, in cells, of the dark stretches of each row."""
    rows, changes = np.nonzero(np.diff(dark, axis=1, prepend=False, append=False))
    return np.column_stack([changes[::2], rows[::2], changes[1::2], rows[::2] + 1]).astype(float)


def _covered(start: float, end: float) -> tuple[slice, Array]:
    first, last = int(start), int(np.ceil(end))
    return slice(first, last), np.diff(np.arange(first, last + 1).clip(start, end))
