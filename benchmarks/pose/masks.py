"""How true the masks of plain parts are, and which parts are refused. Name cases to run only those."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from time import process_time

import cv2
import numpy as np

from core.arrays import Array
from core.calibration import View
from core.calibration.boards import STOCK_BOARDS, Board, dark_modules
from core.calibration.boards.kinds import LooseMarkers
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.progress import Progress
from core.reconstruction import middle_of
from core.reconstruction.carving.visual_hull import carve
from core.rendering import (
    CsgShape,
    RenderSettings,
    Studio,
    TexturedSolid,
    board_sheet,
    bolt,
    camera_at,
    clouds,
    dome,
    housing,
    nut,
    plastic,
    sheet,
    table,
)
from core.rendering.csg import GLASS, MIRROR
from core.rendering.sample_parts import bracket, figure

SIZE = (640, 480)
WIDE = Intrinsics(SIZE, Intrinsics.pinhole(SIZE, 800).matrix, np.array([-0.1, 0.1, 0, 0, 0]))
LONG = Intrinsics.pinhole(SIZE, 3000)
GLOW = 0.1  # the share of the light that the lens scatters
LOOSE = LooseMarkers(marker_mm=45, dictionary="DICT_5X5_100", layout={"0": (0, 0, 0), "1": (190, 160, 30)})
ANYWHERE = Pose.from_rotvec((1.1, -0.7, 2.0), (0.3, -0.2, 0.5))  # a gantry's frame


@dataclass(frozen=True)
class Case:
    part: CsgShape
    board: Board | None = STOCK_BOARDS["charuco"]
    stand: bool = False  # of dark cloth, with nothing behind it
    beside: CsgShape | None = None  # on the board, and no piece of the part
    ambient: float = 0.14  # the light in the shadows of a part with no board
    photos: int = 48
    distance: float = 0.3
    turntable: bool = False  # the lamp goes round with the camera, so the shadows move


CASES = {
    "steel bracket": Case(bracket()),
    "steel bracket, turntable": Case(bracket(), turntable=True),
    "steel bracket, QR": Case(bracket(), STOCK_BOARDS["qr"]),
    "steel nut": Case(nut()),
    "steel nut, QR": Case(nut(), STOCK_BOARDS["qr"]),
    "steel bolt, grid": Case(bolt(), STOCK_BOARDS["grid"]),
    "blue housing": Case(housing()),
    "white housing": Case(housing(plastic((237, 237, 237)))),
    "black housing": Case(housing(plastic((24, 24, 24)))),
    "plaster figure, no board": Case(figure(), None, photos=36, distance=0.47),
    "plaster figure, on a stand": Case(figure(1), None, stand=True, photos=36, distance=0.47),
    "steel bracket, loose codes": Case(bracket(), LOOSE),
    "glass bolt": Case(bolt(GLASS)),
    "mirrored housing": Case(housing(MIRROR)),
}


def printed(board: Board) -> list[TexturedSolid]:
    if not isinstance(board, LooseMarkers):
        return [board_sheet(board)]
    codes = {
        place: np.where(dark_modules(board, name), 20, 235).repeat(20, 0).repeat(20, 1)
        for name, place in board.places.items()
    }
    return [
        sheet(np.dstack([code] * 3).astype(np.uint8), 1000 * len(code) / board.code_mm).moved(place)
        for place, code in codes.items()
    ]


def photographed(case: Case) -> tuple[list[View], Intrinsics, list[Array]]:
    """The views, each with its own exposure and a pose half a pixel out, their camera, and the true masks."""
    rng = np.random.default_rng(0)
    ground: list[TexturedSolid | CsgShape]
    if case.board:
        placed = Pose.from_rotvec((0, 0, 0.4), np.add(middle_of(case.board), (0.01, -0.006, 0)))
        part = case.part.moved(placed)
        ground, camera, look = (
            [table(1, cluttered=False), *printed(case.board)],
            WIDE,
            RenderSettings(blur=0.7, noise=2),
        )
        ground += [case.beside.moved(placed)] if case.beside else []
        poses, frame = dome(case.photos, case.distance, middle_of(case.board)), Pose.identity()
    else:
        part, camera, look = (
            case.part,
            LONG,
            RenderSettings((0.5, -0.6, -0.6), ambient=case.ambient, lamp=0.9, blur=0.9, noise=2),
        )
        ground = [sheet(np.full((8, 8, 3), 16, np.uint8), 2, (-2, -2, 0))]
        if case.stand:
            ground = [sheet(clouds(rng, (200, 200), [15, 15, 18], [75, 70, 78], cell=12), 1300, (-0.077, -0.077, 0))]
        turns = np.arange(case.photos) * 2 * np.pi / case.photos
        poses, frame = [camera_at(turn, 0.25, case.distance, (0, 0, -0.03)) for turn in turns], ANYWHERE
    studio, views, masks = Studio(camera), [], []
    for number, pose in enumerate(poses):
        lit = replace(look, towards_lamp=tuple((0.5, -0.5, -0.7) @ pose.rotation)) if case.turntable else look
        image = cv2.convertScaleAbs(studio.photo(pose, [*ground, part], lit, number).image, alpha=rng.uniform(0.9, 1.1))
        image = cv2.addWeighted(image, 1 - GLOW, cv2.GaussianBlur(image, (0, 0), 4), GLOW, 0)
        rough = Pose.from_rotvec(rng.normal(0, 0.4 / camera.focal, 3)) @ pose @ frame
        views.append(View(Photo(str(number), image.view), rough))
        masks.append(
            np.greater(studio.photo(pose, [part], RenderSettings(blur=0, noise=0, shadows=False), depth=True).depth, 0)
        )
    return views, camera, masks


def misses(mask: Array, true: Array) -> Array:
    """Pixels from each point of either outline to the other."""
    outlines = [each & ~cv2.erode(each.view(np.uint8), np.ones((3, 3))).view(bool) for each in (mask, true)]
    distances = [cv2.distanceTransform((~each).view(np.uint8), cv2.DIST_L2, 5) for each in outlines]
    return np.concatenate([distances[0][outlines[1]], distances[1][outlines[0]]])


def main() -> None:
    print("case                        overlap  outline within 2 px  CPU s")
    for name in sys.argv[1:] or CASES:
        views, camera, truth = photographed(CASES[name])
        began = process_time()
        try:
            masks = [mask.whole() for mask in carve(views, camera, CASES[name].board, {}, Progress())[1].values()]
        except BadInput as error:
            print(f"{name:27} refused: {error}")
            continue
        cost, pairs = process_time() - began, list(zip(masks, truth, strict=True))
        overlap = np.mean([np.sum(mask & true) / np.sum(mask | true) for mask, true in pairs])
        near = np.mean(np.concatenate([misses(*pair) for pair in pairs]) <= 2)
        print(f"{name:27} {overlap:7.1%} {near:20.1%} {cost:6.1f}")


if __name__ == "__main__":
    main()
