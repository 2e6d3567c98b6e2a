"""What a technician would give to teach a table's solid parts: photos on the marker board, and clicks on them."""

from __future__ import annotations

import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.parts import PartModel, ViewClick, clicked_point
from core.progress import Progress
from core.rendering import ACROSS_FLATS, HEAD_HEIGHT, NUT_HEIGHT, Studio
from core.sim.devices.studio_camera import board_views, on_board
from core.sim.spec import CellSpec

CLICK_NOISE_PX = 0.5


def teaching_photos(spec: CellSpec, part: str, progress: Progress) -> dict[str, Image]:
    """By their names: the part in the middle of the board, from all round, with the cell's kind of camera."""
    views = Studio(spec.camera.lens).views(board_views(spec.board), on_board(spec.board, part))
    photos = progress.map(lambda view: view.photo.load(), views, f"Photographing the {part}")
    return {_name(number): photo for number, photo in enumerate(photos)}


def clicked_rim(spec: CellSpec, part: str, model: PartModel) -> Array:
    """(3, 3): the top of every other flat of the hexagon, as clicks in two photos give it, each a little off."""
    rng, poses, bearings = np.random.default_rng(0), board_views(spec.board), np.radians([30, 150, 270])
    height = NUT_HEIGHT if part == "nut" else HEAD_HEIGHT
    points = []
    for bearing in bearings:
        point = spec.board.size / 2 + np.array(
            [ACROSS_FLATS / 2 * np.cos(bearing), ACROSS_FLATS / 2 * np.sin(bearing), -height]
        )
        first, second = (
            ViewClick(
                model.views[_name(n)],
                spec.camera.lens.project(poses[n].apply(point))[0] + rng.normal(0, CLICK_NOISE_PX, 2),
            )
            for n in _photos_facing(bearing, poses, spec.board.size / 2, model)
        )
        points.append(clicked_point(first, second, model.camera))
    return np.array(points)


def _photos_facing(bearing: float, poses: list[Pose], centre: Array, model: PartModel) -> list[int]:
    """Two that see a flat, from its left and from its right."""
    eyes = {n: pose.inverse().translation - centre for n, pose in enumerate(poses) if _name(n) in model.views}
    wanted = [np.array([np.cos(bearing + aside), np.sin(bearing + aside), -1]) for aside in (-0.7, 0.7)]
    return [max(eyes, key=lambda n: float(eyes[n] @ direction)) for direction in wanted]


def _name(number: int) -> str:
    return f"Photo {number + 1}"
