"""What is drawn over a picture, as plain values: the window paints them, and `drawn_on` puts them into a file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import BOX_EDGES, Box, Intrinsics, Pose

RED, GREEN, BLUE = "#ff4d4f", "#35d07f", "#3d9bff"
ORANGE, YELLOW, WHITE = "#ff9a2e", "#ffe14d", "#ffffff"
AXIS_COLOURS = RED, GREEN, BLUE

_MIN_DEPTH_M = 1e-3  # metres in front of the camera
_SUBDIVISIONS = 4  # of a projected line, so that it bends with the lens


@dataclass(frozen=True, eq=False)
class Lines:
    """Widths and radii are in pixels of the screen, so they keep their size at any zoom."""

    segments: Array  # (n, 2, 2) pixels
    colour: str
    width: float = 2.0
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    pixels: Array  # (n, 2)
    colour: str
    radius: float = 3.0
    filled: bool = True


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    pixel: Array  # (2,); the text stands above it and to its right
    colour: str = WHITE
    gap: int = 4  # screen pixels between the two
    leftwards: bool = False  # in the window, it stands to the left instead


Overlay = Lines | Dots | Label


def outlines(corners: Array, colour: str, width: float = 2.0) -> Lines:
    """Closed shapes, from their corners (shapes, n, 2)."""
    return Lines(np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2), colour, width)


def projected(camera: Intrinsics, segments: Array) -> Array:
    """The pixels (m, 2, 2) of segments (n, 2, 3) in the camera's frame, but for the stretches that it cannot see."""
    steps = np.linspace(segments[:, 0], segments[:, 1], _SUBDIVISIONS + 1, axis=1)
    chords = np.stack([steps[:, :-1], steps[:, 1:]], axis=2).reshape(-1, 2, 3)
    # Far outside the picture a lens's polynomial folds points back into it.
    widest = 1.5 * np.hypot(*camera.size) / (2 * camera.focal)
    seen = (chords[..., 2] > _MIN_DEPTH_M) & (np.hypot(chords[..., 0], chords[..., 1]) < widest * chords[..., 2])
    return camera.project(chords[seen.all(axis=1)]).reshape(-1, 2, 2)


def box_lines(
    camera: Intrinsics, camera_from_part: Pose, box: Box, colour: str, width: float = 2.0, *, dashed: bool = False
) -> Lines:
    return Lines(projected(camera, camera_from_part.apply(box.corners)[np.array(BOX_EDGES)]), colour, width, dashed)


def axes(camera: Intrinsics, camera_from_part: Pose, length: float) -> list[Overlay]:
    """x, y and z in red, green and blue, each with its letter."""
    overlays: list[Overlay] = []
    for letter, tip, colour in zip("xyz", length * np.eye(3), AXIS_COLOURS, strict=True):
        segments = projected(camera, camera_from_part.apply([[np.zeros(3), tip]]))
        if len(segments):
            overlays += [Lines(segments, colour, 3), Label(letter, segments[-1, 1], colour)]
    return overlays


def drawn_on(image: Image, overlays: Iterable[Overlay]) -> Image:
    """A copy of a colour picture, with the overlays in it."""
    picture, bits = image.copy(), 4  # OpenCV draws between pixels in fixed point
    for overlay in overlays:
        bgr = tuple(bytes.fromhex(overlay.colour[1:]))[::-1]
        match overlay:
            case Lines():
                ends = list(np.rint(overlay.segments * 2**bits).astype(np.int32))
                drawn = ends[::2] if overlay.dashed else ends
                cv2.polylines(picture, drawn, False, bgr, round(overlay.width), cv2.LINE_AA, bits)
            case Dots():
                thickness = cv2.FILLED if overlay.filled else 1
                for centre in np.rint(overlay.pixels * 2**bits).astype(int).tolist():
                    cv2.circle(picture, centre, round(overlay.radius * 2**bits), bgr, thickness, cv2.LINE_AA, bits)
            case Label():
                corner = round(overlay.pixel[0]) + overlay.gap, round(overlay.pixel[1]) - overlay.gap
                cv2.putText(picture, overlay.text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55, bgr, 1, cv2.LINE_AA)
    return picture
