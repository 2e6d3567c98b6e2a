"""Refusing a part whose outlines would give a model that reports wrong poses."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.parts import DistanceField, PartCause
from core.reconstruction.carving.crops import PhotoCrop
from core.reconstruction.patches.sparse_points import directions_from

MIN_SPAN, GOOD_SPAN = 60, 150  # pixels, of the box's diagonal
SPOTS = 1500
FACING = 0.35  # cosine
FLICKER = 0.35  # of the picture's contrast
MAX_FLICKERING = 0.2  # of the surface
DULL_IT = "If it is glass or polished, dull it with matt spray, as each such part on the line must then be."
NOTHING_STANDS_OUT = (
    "This part cannot be taught: nothing stands out from the background in the same place in all the photos. "
    f"Keep it still, large and in the middle of the picture, on a background of another colour, or click "
    f"on it in three photos. {DULL_IT}"
)


def require_large_enough(solid: DistanceField, camera: Intrinsics, poses: Sequence[Pose]) -> None:
    span = float(np.median([solid.span(camera, pose) for pose in poses]))
    if span < MIN_SPAN:
        raise BadInput(
            f"This part cannot be taught: it is too small in the photos, about {span:.0f} pixels across where "
            f"{MIN_SPAN} are the least. Take them {GOOD_SPAN / span:.0f} times nearer, or with a longer lens.",
            PartCause.PART_TOO_SMALL,
        )


def require_opaque(solid: DistanceField, cuttings: Sequence[PhotoCrop]) -> None:
    if flickering(solid, cuttings) > MAX_FLICKERING:
        raise BadInput(
            "This part cannot be taught: its surroundings show through it or are mirrored in it, so it looks "
            f"different in every photo. Check that all the photos show one part, unmoved on the board. {DULL_IT}",
            PartCause.PART_NOT_OPAQUE,
        )


def flickering(solid: DistanceField, cuttings: Sequence[PhotoCrop]) -> float:
    """The share of the surface that turns from light to dark, or back, between one photo and the nearest other.

    Shading and a highlight change slowly with the view. A board that is seen through the part, or in it, does not.
    """
    points, normals = (each[:: len(each) // SPOTS + 1] for each in solid.points())

    def shades(crop: PhotoCrop) -> Array:
        ways = crop.eye - points
        columns, rows = np.round(crop.project(points)).astype(int).T
        shown = (np.sum(ways * normals, axis=1) > FACING * np.linalg.norm(ways, axis=1)) & ~solid.hides(
            points, crop.eye
        )
        shown &= (columns >= 0) & (columns < crop.shape[1]) & (rows >= 0) & (rows < crop.shape[0])
        return np.where(shown, crop.colours[rows * shown, columns * shown, 0], np.nan)

    seen = np.array([shades(crop) for crop in cuttings])
    directions = directions_from(solid.box.centre, [crop.camera_from_board for crop in cuttings])
    changes = np.abs(seen - seen[np.argmax(directions @ directions.T - 2 * np.eye(len(seen)), axis=1)])
    contrast = np.median([np.ptp(np.quantile(each.colours[::4, ::4, 0], (0.02, 0.98))) for each in cuttings])
    return int(np.sum(changes > FLICKER * contrast)) / max(int(np.sum(changes >= 0)), 1)
