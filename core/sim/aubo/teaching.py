"""What a technician would give to teach the AUBO cell's parts: photos on the marker board, and clicks on them."""

from __future__ import annotations

import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.parts import PartModel, ViewClick, clicked_point
from core.progress import Progress
from core.rendering import ACROSS_FLATS, HEAD_HEIGHT, NUT_HEIGHT, Studio
from core.sim.aubo.pictures import BOARD_VIEWS, on_board
from core.sim.aubo.scene import BOARD_MIDDLE, RIG

CLICK_NOISE = 0.5  # pixels


def teaching_photos(part: str, progress: Progress) -> dict[str, Image]:
    """By their names: the part in the middle of the board, from all round, with the cell's kind of camera."""
    views = Studio(RIG.camera).views(BOARD_VIEWS, on_board(part))
    photos = progress.map(lambda view: view.photo.load(), views, f"Photographing the {part}")
    return {_name(number): photo for number, photo in enumerate(photos)}


def clicked_rim(part: str, model: PartModel) -> Array:
    """(3, 3): the top of every other flat of the hexagon, as clicks in two photos give it, each a little off."""
    rng, poses, turns = np.random.default_rng(0), BOARD_VIEWS, np.radians([30, 150, 270])
    height = NUT_HEIGHT if part == "nut" else HEAD_HEIGHT
    points = []
    for turn in turns:
        point = BOARD_MIDDLE + np.array([ACROSS_FLATS / 2 * np.cos(turn), ACROSS_FLATS / 2 * np.sin(turn), -height])
        first, second = (
            ViewClick(
                model.views[_name(n)], RIG.camera.project(poses[n].apply(point))[0] + rng.normal(0, CLICK_NOISE, 2)
            )
            for n in _photos_facing(turn, poses, model)
        )
        points.append(clicked_point(first, second, model.camera))
    return np.array(points)


def _photos_facing(turn: float, poses: list[Pose], model: PartModel) -> list[int]:
    """Two that see a flat, from its left and from its right."""
    eyes = {n: pose.inverse().translation - BOARD_MIDDLE for n, pose in enumerate(poses) if _name(n) in model.views}
    wanted = [np.array([np.cos(turn + aside), np.sin(turn + aside), -1]) for aside in (-0.7, 0.7)]
    return [max(eyes, key=lambda n: float(eyes[n] @ way)) for way in wanted]


def _name(number: int) -> str:
    return f"Photo {number + 1}"
