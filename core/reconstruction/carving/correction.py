"""What a technician says of a mask, and how far round each click that holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from core.arrays import Array, Image

SAME_COLOUR = (14, 6, 6)  # levels of Y, Cr and Cb
REACH = 0.15  # of the part's span in the picture


class MaskClick(NamedTuple):
    x: float
    y: float
    on_part: bool
    selects: bool = False  # it says which thing is the part, where the others correct an outline


Corrections = Mapping[str, Sequence[MaskClick]]  # by the photo's name


def said_by(clicks: Sequence[MaskClick], colours: Image, span: float) -> Array:
    """(h, w) int8: 1 on the part, -1 off it, and 0 where no click reaches. A later click overrules an earlier.

    A click spreads over its own colour in `colours` (YCrCb), but not far: that colour may go on across the outline.
    """
    height, width = colours.shape[:2]
    said = np.zeros((height, width), np.int8)
    for x, y, on_part, _ in clicks:
        seed = round(x), round(y)
        if 0 <= seed[0] < width and 0 <= seed[1] < height:
            reached = np.full((height + 2, width + 2), 2, np.uint8)
            cv2.circle(reached, (seed[0] + 1, seed[1] + 1), max(2, round(REACH * span)), 0, cv2.FILLED)
            flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
            cv2.floodFill(cv2.GaussianBlur(colours, (3, 3), 0), reached, seed, 0, SAME_COLOUR, SAME_COLOUR, flags)
            said[cv2.dilate((reached == 1).view(np.uint8), np.ones((3, 3), np.uint8))[1:-1, 1:-1] > 0] = 2 * on_part - 1
    return said
