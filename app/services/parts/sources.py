"""The files that teaching and locating are given. Nothing slow is imported, so a wrong one is refused at once."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from core.calibration import read_poses
from core.calibration.boards import read_board
from core.calibration.lens import read_camera
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, checked_paths, fit_upright, photo_paths, photos_of_one_camera
from database import NewView, Side
from database.names import printable

CAMERA_FILE = "camera.yml"


def views_of_files(photos: Path, board: Path | None, poses: Path | None, camera: Path | None) -> list[NewView]:
    if (board is None) == (poses is None):
        raise BadInput(
            "Teaching needs to know where each photo was taken. Give either --board FILE or --poses FILE.",
            GeneralCause.WRONG_USAGE,
        )
    paths, sheet = photo_paths(photos), read_board(board) if board else None
    lens = read_camera(camera) if camera else None
    placed = read_poses(poses, [path.name for path in paths]) if poses else {}
    upright = fit_upright(paths, lens)
    return [NewView(printable(p.name), p, Side.FIRST, sheet, lens, placed.get(p.name), upright) for p in paths]


def camera_of(footage: Path, chosen: Path | None, taught_with: Intrinsics) -> Intrinsics:
    """The calibration that was chosen, or else the folder's own, or else that of teaching."""
    file = chosen or footage / CAMERA_FILE
    return read_camera(file) if chosen or file.is_file() else taught_with


def frames_of_files(
    photos: Path, camera: Path | None, starts: Path | None, taught_with: Intrinsics
) -> tuple[Sequence[Photo], Intrinsics, dict[str, Pose]]:
    """The photos, their camera, and any rough `camera_from_part` by the photo's name."""
    paths, lens = checked_paths(photos), camera_of(photos, camera, taught_with)
    rough = read_poses(starts, [path.name for path in paths]) if starts else {}
    return photos_of_one_camera(paths, lens), lens, rough
