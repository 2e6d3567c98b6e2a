"""The files that teaching and locating are given. Nothing slow is imported, so a wrong one is refused at once."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from core.calibration import read_poses
from core.calibration.boards import read_board
from core.calibration.lens import camera_file_in, read_camera
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, choose_photos, every_photo
from core.parts import PartCause
from core.progress import Progress
from core.reconstruction.selection import read_clicks
from database import NewView, Side
from database.names import printable

if TYPE_CHECKING:
    from core.parts import PartModel

CAMERA_FILE = "camera.yml"


def views_of_files(
    photos: Path, board: Path | None, poses: Path | None, camera: Path | None, clicks: Path | None, progress: Progress
) -> tuple[list[NewView], dict[str, str]]:
    """Of a folder or a video. Also gives why any file was set aside."""
    if (board is None) == (poses is None):
        raise BadInput(
            "Teaching needs to know where each photo was taken. Give either --board FILE or --poses FILE.",
            GeneralCause.WRONG_USAGE,
        )
    sheet, lens = read_board(board) if board else None, read_camera(camera, photos) if camera else None
    chosen = choose_photos(photos, lens, progress)
    placed = read_poses(poses, chosen.names) if poses else {}
    clicked = {name: (click,) for name, click in read_clicks(clicks, chosen.names).items()} if clicks else {}
    views = [
        NewView(printable(one.name), one, Side.FIRST, sheet, lens, placed.get(one.name), clicked.get(one.name, ()))
        for one in chosen.photos
    ]
    return views, chosen.set_aside


def camera_of(footage: Path, chosen: Path | None, model: PartModel) -> Intrinsics:
    """The calibration that was chosen, or else the folder's own, or else that of teaching."""
    file = chosen or camera_file_in(footage)
    if not (file or model.photographed):
        raise BadInput(
            "A part that was taught from its mesh alone knows no camera. Give the calibration of these photos.",
            PartCause.NO_CALIBRATION,
        )
    return read_camera(file, footage) if file else model.camera


def frames_of_files(
    photos: Path, camera: Path | None, starts: Path | None, model: PartModel
) -> tuple[Iterator[Photo], Intrinsics, dict[str, Pose]]:
    """Every photo or frame, their camera, and any rough `camera_from_part` by the photo's name."""
    lens = camera_of(photos, camera, model)
    rough = read_poses(starts, [photo.name for photo in every_photo(photos, lens)]) if starts else {}
    return every_photo(photos, lens), lens, rough
