"""The files that teaching and locating are given. Nothing slow is imported, so a wrong one is refused at once."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from core.calibration import read_poses
from core.calibration.boards import read_board
from core.calibration.lens import camera_file_in, read_camera
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, choose_photos, every_photo
from core.progress import Progress
from database import NewView, Side
from database.names import printable

CAMERA_FILE = "camera.yml"


def views_of_files(
    photos: Path, board: Path | None, poses: Path | None, camera: Path | None, progress: Progress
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
    views = [NewView(printable(one.name), one, Side.FIRST, sheet, lens, placed.get(one.name)) for one in chosen.photos]
    return views, chosen.set_aside


def camera_of(footage: Path, chosen: Path | None, taught_with: Intrinsics) -> Intrinsics:
    """The calibration that was chosen, or else the folder's own, or else that of teaching."""
    file = chosen or camera_file_in(footage)
    return read_camera(file, footage) if file else taught_with


def frames_of_files(
    photos: Path, camera: Path | None, starts: Path | None, taught_with: Intrinsics
) -> tuple[Iterator[Photo], Intrinsics, dict[str, Pose]]:
    """Every photo or frame, their camera, and any rough `camera_from_part` by the photo's name."""
    lens = camera_of(photos, camera, taught_with)
    rough = read_poses(starts, [photo.name for photo in every_photo(photos, lens)]) if starts else {}
    return every_photo(photos, lens), lens, rough
