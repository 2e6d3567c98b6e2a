"""Shadow and reflected colour on the table at a part's foot. They hold still, so carving keeps them as a skirt."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from core.arrays import Array
from core.parts import DistanceField
from core.reconstruction.carving.crops import PhotoCrop
from core.reconstruction.carving.evidence import BIN, DEEPEST_SHADOW, colour_density, grown

SKIRT_HEIGHT = 0.4  # of the solid's: the hull over a flat skirt rises towards the part
MIN_DENSITY_RATIO = 8.0  # a skirt's colour is so many times commoner low down than higher up
MAX_GRADIENT_LEVELS = 14  # over three pixels: a penumbra is softer, and the outline of a real flange sharper
MIN_UPPER_SHARE = 0.25  # of the silhouettes, for the part's colours to be known from there


def contact_shadows(solid: DistanceField, crops: Sequence[PhotoCrop]) -> list[Array]:
    """For each crop, the pixels low on the solid that are unlike its upper part and fade into the table."""
    heights = [_relative_heights(solid, crop) for crop in crops]
    lows = [each < SKIRT_HEIGHT for each in heights]
    uppers = [~grown(~(each >= SKIRT_HEIGHT), 3) for each in heights]
    if sum(map(np.count_nonzero, uppers)) < MIN_UPPER_SHARE * sum(map(np.count_nonzero, lows)):
        return [np.zeros(crop.shape, bool) for crop in crops]
    unlike = colour_density(crops, lows) > MIN_DENSITY_RATIO * colour_density(crops, uppers)

    def skirt(crop: PhotoCrop, low: Array, outside: Array) -> Array:
        gradient = cv2.morphologyEx(cv2.blur(crop.colours, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        lit = crop.colours[..., 0] > DEEPEST_SHADOW * cv2.mean(crop.colours, outside.view(np.uint8))[0]
        candidates = low & lit & unlike[*(crop.colours // BIN).transpose(2, 0, 1)]
        soft = (candidates | outside) & (cv2.inRange(gradient, (0, 0, 0), (MAX_GRADIENT_LEVELS,) * 3) > 0)
        count, regions = cv2.connectedComponents(soft.view(np.uint8), connectivity=4)
        reaches_table = np.bincount(regions[soft & ~grown(~outside, 2)], minlength=count) > 0
        return candidates & grown(reaches_table[regions], 4)

    return [skirt(*row) for row in zip(crops, lows, map(np.isnan, heights), strict=True)]


def _relative_heights(solid: DistanceField, crop: PhotoCrop) -> Array:
    """Where each pixel's ray meets the solid, from 0 on the table to 1 at its top. NaN beside it."""
    depth = solid.depth(crop.camera, crop.camera_from_board)
    return np.where(depth > 0, (crop.eye[2] + depth * crop.ways()[..., 2]) / solid.box.low[2], np.nan)
