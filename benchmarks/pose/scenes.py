"""The pose paper's set-up, drawn by the studio: a 1292 x 964 camera with a 6 mm lens, and parts of its sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Image
from core.calibration import survey_board
from core.calibration.boards import STOCK_BOARDS
from core.geometry import Intrinsics, Pose, add_error
from core.imaging import Photo
from core.parts import PartModel
from core.pose import PoseEstimate, PoseState
from core.progress import Progress
from core.reconstruction import middle_of, teach
from core.rendering import (
    RenderSettings,
    Studio,
    TexturedSolid,
    board_sheet,
    camera_at,
    cuboid,
    dome,
    prism,
    stepped_box,
    table,
)

CAMERA = Intrinsics((1292, 964), Intrinsics.pinhole((1292, 964), 1600).matrix, np.array([-0.1, 0.1, 0, 0, 0]))
BOARD = STOCK_BOARDS["charuco"]
MIDDLE = middle_of(BOARD)
DISTANCE = 0.6


def parts() -> dict[str, TexturedSolid]:
    """Standing in the middle of the board."""
    shapes = {
        "box": cuboid((0.10, 0.07, 0.05), seed=101),
        "steps": stepped_box((0.15, 0.07, 0.05), seed=102),
        "can": prism(0.035, 0.14, seed=103),
    }
    return {name: shape.moved(Pose.from_translation(MIDDLE)) for name, shape in shapes.items()}


@cache
def _studio() -> Studio:
    return Studio(CAMERA)


@cache
def _ground(on_board: bool) -> list[TexturedSolid]:
    return [table(1, cluttered=False), board_sheet(BOARD)] if on_board else [table(2)]


def through_a_lens(pose: Pose, solids: Sequence[TexturedSolid], rng: Generator, look: RenderSettings) -> Image:
    """Blurred as light, not as grey levels, which makes dark shapes look smaller."""
    sharp = _studio().photo(pose, solids, look).image.astype(np.float32)
    soft = np.sqrt(cv2.GaussianBlur(sharp * sharp, (0, 0), 0.7))
    return np.clip(soft + 2 * rng.standard_normal(soft.shape, np.float32) + 0.5, 0, 255).astype(np.uint8)


def teaching_photos(part: TexturedSolid, count: int = 48) -> Iterator[Image]:
    rng = np.random.default_rng(0)
    for pose in dome(count, DISTANCE, part.box.centre):
        yield through_a_lens(pose, [*_ground(True), part], rng, RenderSettings(blur=0, noise=0))


def taught(images: Sequence[Image]) -> PartModel:
    photos = [Photo(str(number), image.view) for number, image in enumerate(images)]
    return teach(survey_board(photos, BOARD, CAMERA, Progress()).views, CAMERA, Progress(), board=BOARD)


def working_photo(pose: Pose, solids: Sequence[TexturedSolid], rng: Generator) -> Image:
    """With no board, on a printed table, in other light."""
    return through_a_lens(
        pose, [*_ground(False), *solids], rng, RenderSettings((-0.5, 0.3, -0.8), 0.45, 0.35, blur=0, noise=0)
    )


def any_pose(part: TexturedSolid, distance: float, rng: Generator) -> Pose:
    target = part.box.centre + rng.uniform(-0.1, 0.1, 3) * (distance, distance, 0)
    turn, roll = rng.uniform(-np.pi, np.pi, 2)
    return camera_at(turn, np.radians(rng.uniform(30, 85)), distance, target, roll)


def video_poses(centre: np.ndarray, count: int, distance: float = DISTANCE) -> list[Pose]:
    """A camera in a hand, at 30 frames a second."""
    return [
        camera_at(
            0.8 * t,
            1 + 0.25 * np.sin(1.3 * t),
            distance * (1 + 0.1 * np.sin(2 * t)),
            centre + 0.05 * np.sin(2.2 * t) * np.array([1, 0.6, 0]),
            0.4 * np.sin(t),
        )
        for t in np.arange(count) / 30
    ]


def found_pose(estimate: PoseEstimate, model: PartModel) -> Pose | None:
    """`camera_from_board`, if the part was found."""
    pose = estimate.camera_from_part if estimate.state == PoseState.FOUND else None
    return pose @ model.frame.board_from_part.inverse() if pose else None


def error_of(measured: Pose | None, true: Pose, part: TexturedSolid) -> float:
    """ADD at the part's corners, over its diagonal. A miss is infinitely far out."""
    return add_error(measured, true, part.corners) / part.box.diagonal if measured else np.inf
