"""Placing each photo of a set round the board."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from core.calibration.boards import Board
from core.calibration.markers import board_pose, find_markers
from core.calibration.views import Photo, View
from core.errors import BadInput
from core.geometry import Intrinsics
from core.progress import Progress


@dataclass(frozen=True, eq=False)
class Survey:
    camera: Intrinsics
    board: Board  # with the layout of loose codes worked out
    views: list[View]
    set_aside: dict[str, str]  # why, by the photo's name


def survey(photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress) -> Survey:
    if camera is None:
        raise BadInput("No camera calibration was given. Choose a camera file.")

    def placed(photo: Photo) -> View | None:
        image = photo.load()
        camera.require_size(image, photo.name)
        markers = find_markers(image, board)
        pose = board_pose(markers, camera) if markers else None
        return View(photo, pose, markers) if pose else None

    views = progress.map(placed, photos, "Reading the markers")
    if not any(views):
        raise BadInput("No photo shows the board. Check that the board file describes the board in the photos.")
    aside = {photo.name: "no marker could be read" for photo, view in zip(photos, views, strict=True) if not view}
    return Survey(camera, board, [view for view in views if view], aside)
