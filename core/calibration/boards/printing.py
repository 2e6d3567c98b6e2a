"""The ink of a board as rectangles and discs, for printing and for drawing."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from core.arrays import Array, Image
from core.calibration.boards.kinds import (
    AprilGrid,
    Board,
    CharucoBoard,
    Chessboard,
    CircleGrid,
    CodedBoard,
    LooseBoard,
    QrBoard,
    dictionary_named,
)
from core.geometry import Pose

LOOSE_COLUMNS, LOOSE_ROWS = 3, 4  # a set of loose codes, to cut apart
LOOSE_PITCH = 1.45  # in code sizes: leaves each QR code its quiet zone of four modules


@dataclass(frozen=True, eq=False)
class Artwork:
    rectangles: Array  # (n, 4) left, top, right and bottom of each black one in metres; they do not overlap
    discs: Array  # (n, 3) x, y and radius
    size: Array  # (2,) width and height

    def picture(self, px_per_m: float) -> Image:
        """Each pixel is as dark as the share of it that ink covers, so edges lie true at any scale."""
        ink = np.zeros(np.ceil(self.size[::-1] * px_per_m - 1e-6).astype(int), np.float32)
        for left, top, right, bottom in np.round(self.rectangles * px_per_m, 6):
            (rows, down), (columns, across) = _covered(top, bottom), _covered(left, right)
            ink[rows, columns] += np.outer(down, across)
        for x, y, radius in self.discs * px_per_m:
            near = _covered(y - radius, y + radius)[0], _covered(x - radius, x + radius)[0]
            down, across = np.ogrid[near]
            ink[near] += np.clip(radius + 0.5 - np.hypot(across + 0.5 - x, down + 0.5 - y), 0, 1)
        return np.rint(255 * (1 - ink.clip(0, 1))).astype(np.uint8)


def artwork(board: Board) -> Artwork:
    if isinstance(board, CircleGrid):
        discs = np.column_stack([board.centres, np.full(len(board.centres), board.pitch / 4)])
        return Artwork(np.zeros((0, 4)), discs, board.extent[1])
    inks = []
    if isinstance(board, Chessboard | CharucoBoard):
        inks.append(_runs(board.black) * board.square_mm / 1000)
    if isinstance(board, AprilGrid):
        corners = np.argwhere(np.ones(np.add(board.markers, 1))) * (board.marker_mm + board.gap_mm)
        inks.append(np.hstack([corners, corners + board.gap_mm]) / 1000)
    if not isinstance(board, Chessboard):
        for name, place in _places(board).items():
            dark = dark_modules(board, name)
            ends = _runs(dark).reshape(-1, 2, 2) * board.code_mm / 1000 / len(dark)
            inks.append(np.sort(ends @ place.rotation[:2, :2].T + place.translation[:2], axis=1).reshape(-1, 4))
    rectangles = np.vstack(inks)
    rectangles -= np.tile(np.minimum(rectangles[:, :2].min(axis=0), 0), 2)
    return Artwork(rectangles, np.zeros((0, 3)), rectangles[:, 2:].max(axis=0))


def board_picture(board: Board, px_per_m: float) -> Image:
    """The board in grey, with no margin. The picture's top left corner is the origin, unless codes lie beyond it."""
    return artwork(board).picture(px_per_m)


def dark_modules(board: CodedBoard, name: str) -> Array:
    """(n, n) bool: one code, with no quiet zone."""
    if isinstance(board, QrBoard):
        code = zxingcpp.create_barcode(name, zxingcpp.BarcodeFormat.QRCode)
        return np.array(zxingcpp.write_barcode_to_image(code, add_quiet_zones=False)) == 0
    dictionary, border = dictionary_named(board.dictionary), board.border_modules
    return cv2.aruco.generateImageMarker(dictionary, int(name), dictionary.markerSize + 2 * border, None, border) == 0


def _places(board: CodedBoard) -> dict[str, Pose]:
    if not isinstance(board, LooseBoard):
        return board.places
    prefix, pitch = "Q" if isinstance(board, QrBoard) else "", LOOSE_PITCH * board.code_mm / 1000
    cells = enumerate(np.ndindex(LOOSE_ROWS, LOOSE_COLUMNS))
    return {f"{prefix}{n}": Pose.from_translation((column * pitch, row * pitch, 0)) for n, (row, column) in cells}


def _runs(dark: Array) -> Array:
    """(n, 4) rectangles, in cells, of the dark stretches of each row."""
    rows, changes = np.nonzero(np.diff(dark, axis=1, prepend=False, append=False))
    return np.column_stack([changes[::2], rows[::2], changes[1::2], rows[::2] + 1]).astype(float)


def _covered(start: float, end: float) -> tuple[slice, Array]:
    first, last = int(start), int(np.ceil(end))
    return slice(first, last), np.diff(np.arange(first, last + 1).clip(start, end))
