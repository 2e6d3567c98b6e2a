"""Reading ArUco markers, AprilTags and QR codes, with their corners only roughly placed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from core.arrays import Array, Image
from core.calibration.boards.kinds import CodedBoard, QrBoard, dictionary_named

WORKING_SIDE_PX = 1600  # larger photos are read at a reduced size first
ENOUGH_CODES = 3  # after which no slower search is tried
MAX_QR_VERSION = 20  # 97 modules: more is a label on the part, not a marker


@dataclass(frozen=True, eq=False)
class Code:
    name: str  # a marker's number or a QR code's text
    outline: Array  # (4, 2) pixels, clockwise from the code's own top left
    modules: int  # along a side


def read_codes(intensities: Image, board: CodedBoard) -> list[Code]:
    """A name comes twice if two codes in the picture bear it."""
    scale = 1 / np.ceil(max(intensities.shape) / WORKING_SIDE_PX)
    scales = [(scale, scale)]
    if isinstance(board, QrBoard):  # the decoder fails at a slant, which stretching undoes
        scales += [(scale, 2 * scale), (2 * scale, scale)]
    if scale < 1:
        scales.append((2 * scale, 2 * scale))

    codes: dict[str, list[Code]] = {}
    for across, down in scales:
        if min(intensities.shape) * min(across, down) < 16:
            continue
        shrinking = cv2.INTER_AREA if max(across, down) <= 1 else cv2.INTER_LINEAR
        resized = cv2.resize(intensities, None, fx=across, fy=down, interpolation=shrinking)
        known = set(codes)
        for code in (
            _qr_codes(resized)
            if isinstance(board, QrBoard)
            else _markers(resized, board.dictionary, board.border_modules)
        ):
            if code.name not in known:
                outline = (code.outline + 0.5) / (across, down) - 0.5
                codes.setdefault(code.name, []).append(Code(code.name, outline, code.modules))
        if len(codes) >= ENOUGH_CODES:
            break
    return [code for namesakes in codes.values() for code in namesakes]


def _markers(intensities: Image, dictionary_name: str, border_modules: int) -> list[Code]:
    dictionary = dictionary_named(dictionary_name)
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 13  # the usual three find no more
    settings.markerBorderBits = border_modules
    pictures = [intensities]
    if border_modules > 1:  # an AprilGrid's tags touch its squares. Blur parts them, and where the ink has run, erosion
        pictures = [cv2.GaussianBlur(intensities, (3, 3), 0), cv2.dilate(intensities, np.ones((3, 3), np.uint8))]
        settings.adaptiveThreshConstant = 15
    detector = cv2.aruco.ArucoDetector(dictionary, settings)
    outlines, ids, _ = max(map(detector.detectMarkers, pictures), key=lambda found: len(found[0]))
    return [
        Code(str(number), outline.reshape(4, 2).astype(float), dictionary.markerSize + 2 * border_modules)
        for number, outline in zip(() if ids is None else ids.ravel(), outlines, strict=True)
    ]


def _qr_codes(intensities: Image) -> list[Code]:
    codes = []
    for code in zxingcpp.read_barcodes(
        intensities, zxingcpp.BarcodeFormat.QRCode, try_invert=False, try_downscale=False
    ):
        at, version = code.position, code.extra.get("Version", "")
        corners = np.array([(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)])
        if version.isdigit() and int(version) <= MAX_QR_VERSION:  # Micro QR, with one finder square, has M1 to M4
            codes.append(Code(code.text, corners - 0.5, 17 + 4 * int(version)))
    return codes
