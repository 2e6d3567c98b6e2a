"""Reading ArUco markers, AprilTags and QR codes, with their corners only roughly placed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from core.arrays import Array, Image
from core.calibration.boards import CodedBoard, QrBoard, dictionary_named


@dataclass(frozen=True, eq=False)
class Code:
    name: str  # a marker's number or a QR code's text
    outline: Array  # (4, 2) pixels, clockwise from the code's own top left
    modules: int  # along a side


def read_codes(shades: Image, board: CodedBoard) -> list[Code]:
    if isinstance(board, QrBoard):
        return _qr_codes(shades)
    dictionary = dictionary_named(board.dictionary)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    outlines, ids, _ = cv2.aruco.ArucoDetector(dictionary, settings).detectMarkers(shades)
    if ids is None:
        return []
    return [
        Code(str(number), outline.reshape(4, 2).astype(float), dictionary.markerSize + 2)
        for number, outline in zip(ids.ravel(), outlines, strict=True)
    ]


def _qr_codes(shades: Image) -> list[Code]:
    codes = []
    for code in zxingcpp.read_barcodes(shades, zxingcpp.BarcodeFormat.QRCode, try_invert=False):
        at = code.position
        outline = np.array([(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)], float)
        codes.append(Code(code.text, outline, 17 + 4 * int(code.extra["Version"])))
    return codes
