"""What the table looks like without the part, from the photos and the board's known print."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array, Image
from core.calibration.boards import Board, CharucoBoard, Chessboard, LooseBoard, artwork, dark_modules
from core.compiled import kernel
from core.geometry import packed_intrinsics, project
from core.reconstruction.carving.crops import PhotoCrop

MIN_SIGHTS = 3  # of a spot on the table, for their median to count
SHADOW_REACH = 0.025  # of the square's side
SAME_SHADE, SAME_HUE = 0.15, 10  # as a share of the print's contrast; in levels of Cr and Cb
UNSEEN = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Table:
    """A square of the plane z = 0."""

    low: Array  # (2,) the outer corner of the first texel
    texel: float
    colours: Image  # YCrCb

    def behind(self, crop: PhotoCrop) -> tuple[Image, Array]:
        """The cutting as it would be without the part, and at which pixels that is known."""
        ways = crop.ways()
        reach = -np.float32(crop.eye[2] / self.texel) / np.maximum(ways[..., 2], 1e-6)
        x, y = (ways[..., n] * reach + np.float32((crop.eye[n] - self.low[n]) / self.texel - 0.5) for n in (0, 1))
        known = (np.minimum(x, y) > 0) & (np.maximum(x, y) < len(self.colours) - 1)
        return cv2.remap(self.colours, x, y, cv2.INTER_LINEAR), known


def table_of(
    cuttings: Sequence[PhotoCrop], hidden: Sequence[Array] | None, board: Board, middle: Array, side: float, texels: int
) -> Table:
    """The median of the photos laid on the table, which holds its shadows, with the print where the part stood.

    `hidden` tells for each cutting where the part is. Without it the print must also tell the part from the table.
    """
    low, texel = middle[:2] - side / 2, side / texels
    white, printed = _print(board, low, texel, texels)
    seen, counts = _median(cuttings, hidden, low, texel, texels)
    trusted, chequered = counts >= MIN_SIGHTS, isinstance(board, Chessboard | CharucoBoard)
    ink, paper = (_usual(seen, trusted & printed & where) for where in (white < 0.1, white > 0.9))
    drawn = ink + white[..., None] * (paper - ink)
    if hidden is None:  # a shadow counts as the part at first: an outline that is too wide mends, a narrow one does not
        tolerance = SAME_SHADE * (paper[0] - ink[0])
        inliers = _alike(seen, drawn, tolerance)
        if not chequered:  # markers may be left out, and QR codes encoded otherwise
            inliers |= _alike(seen, paper, tolerance) | _alike(seen, ink, tolerance)
        trusted &= inliers | ~printed
    elif (bare := trusted & printed & (ndimage.minimum_filter(white, 3) > 0.9)).any():
        # A shadow goes on under the outline. On blank paper nothing else tells it from the part, however far it goes.
        apart, nearest = ndimage.distance_transform_edt(~bare, return_indices=True)
        reach = SHADOW_REACH * texels if chequered else np.inf
        drawn[..., 0] *= np.where(apart < reach, seen[*nearest, 0] / max(paper[0], 1), 1)
    drawn[~printed] = _usual(seen, trusted & ~printed)
    return Table(low, texel, np.where(trusted[..., None], seen, drawn.round().clip(0, 255).astype(np.uint8)))


def _median(
    cuttings: Sequence[PhotoCrop], hidden: Sequence[Array] | None, low: Array, texel: float, texels: int
) -> tuple[Image, Array]:
    """For each texel the colour of median brightness, and how many photos show it."""
    stack = np.empty((texels, texels, len(cuttings)), np.int32)
    for number, crop in enumerate(cuttings):
        places = _places(packed_intrinsics(crop.camera), crop.camera_from_board.matrix, low + texel / 2, texel, texels)
        free = np.full(crop.shape, 255, np.uint8) if hidden is None else np.uint8(255) * ~hidden[number]
        y, cr, cb = cv2.split(crop.colours)
        laid = cv2.remap(cv2.merge([cb, cr, y, free]), places, None, cv2.INTER_LINEAR)
        # Read as one number, a colour sorts by its brightness.
        stack[..., number] = np.where(laid[..., 3] == 255, laid.view("<i4")[..., 0] & 0xFFFFFF, UNSEEN)
    stack.sort(axis=2)
    counts = np.count_nonzero(stack != UNSEEN, axis=2)
    middle = np.take_along_axis(stack, counts[..., None] // 2, axis=2)
    return np.ascontiguousarray(middle.astype("<i4").view(np.uint8)[..., 2::-1]), counts


@kernel
def _places(lens: Array, pose: Array, first: Array, texel: float, texels: int) -> Array:
    places = np.empty((texels, texels, 2), np.float32)
    pinhole = np.zeros_like(lens)
    pinhole[:4] = lens[:4]
    for down in range(texels):
        for across in range(texels):
            point = first[0] + across * texel, first[1] + down * texel, 0.0
            u, v = project(lens, pose, point)
            straight_u, straight_v = project(pinhole, pose, point)
            folded = abs(u - straight_u) + abs(v - straight_v) > lens[0] / 2  # as distortion does, far off the picture
            places[down, across, 0], places[down, across, 1] = (-9.0, -9.0) if folded else (u, v)
    return places


def _print(board: Board, low: Array, texel: float, texels: int) -> tuple[Array, Array]:
    """How white the board is at each texel, from 0 to 1, and which texels lie on it."""
    white, printed = np.ones((texels, texels), np.float32), np.zeros((texels, texels), bool)
    for picture, board_from_picture in _pictures(board, texel):
        warp = np.column_stack([board_from_picture[:, :2], (board_from_picture[:, 2] - low) / texel - 0.5])
        warp[:, 2] += warp[:, :2].sum(axis=1) / 2
        layers = cv2.warpAffine(np.dstack([picture, np.full_like(picture, 255)]), warp, (texels, texels))
        covered = layers[..., 1] == 255
        white[covered], printed[covered] = layers[..., 0][covered] / 255, True
    return white, printed


def _pictures(board: Board, texel: float) -> list[tuple[Image, Array]]:
    """The sheet, or each loose code, with the turn and the shift (2, 3) that lay it on the table."""
    if isinstance(board, LooseBoard):
        side = (max(2, round(board.code_mm / 1000 / texel)),) * 2
        return [
            (
                cv2.resize(np.uint8(255) * ~dark_modules(board, name), side, interpolation=cv2.INTER_AREA),
                place.matrix[:2, [0, 1, 3]],
            )
            for name, place in board.places.items()
        ]
    corners = [] if isinstance(board, Chessboard) else [place.translation[:2] for place in board.places.values()]
    return [(artwork(board).picture(1 / texel), np.column_stack([np.eye(2), np.min([np.zeros(2), *corners], axis=0)]))]


def _usual(colours: Image, where: Array) -> Array:
    return np.median(colours[where] if where.any() else colours.reshape(-1, 3), axis=0).astype(np.float32)


def _alike(seen: Image, drawn: Array, tolerance: float) -> Array:
    return np.all(np.abs(seen - drawn) < (tolerance, SAME_HUE, SAME_HUE), axis=2)
