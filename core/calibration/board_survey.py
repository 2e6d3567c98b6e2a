"""A board in a set of photos: its points in each, and each photo's pose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.arrays import Image
from core.calibration.boards.detection import find_markers, measured_codes
from core.calibration.boards.diagnosis import require_described_rightly
from core.calibration.boards.kinds import Board, CharucoBoard, LooseBoard
from core.calibration.boards.layout import estimate_layout
from core.calibration.boards.planar_poses import pose_and_inliers
from core.calibration.causes import CalibrationCause
from core.calibration.lens.evidence import require_lens_fits_points
from core.calibration.lens.fit import self_calibrated
from core.calibration.views import Markers, View
from core.errors import BadInput
from core.geometry import Intrinsics, evenly
from core.imaging import ImagingCause, Photo
from core.progress import Progress

LAYOUT_PHOTOS, DIAGNOSED_PHOTOS = 120, 3
NO_BOARD = (
    "No photo shows the board. Check that the board's type, sizes and dictionary are those of the one in the "
    "photos, and that its markers are sharp and uncovered."
)
NO_LOOSE_CODES = "Calibration needs a board of known layout, not loose codes. Use a ChArUco sheet."
NO_MARKERS = "the board could not be made out in it"
NO_POSE = "its markers are too few, or too far from where they should be, to fix the camera's pose"


@dataclass(frozen=True, eq=False)
class BoardDetections:
    size: tuple[int, int]
    board: Board  # in the layout that it was printed in
    markers: dict[str, Markers]  # by the photo's name
    set_aside: dict[str, str]  # why, likewise


@dataclass(frozen=True, eq=False)
class Survey:
    camera: Intrinsics
    board: Board  # as printed, and with the layout of loose codes worked out
    views: list[View]
    set_aside: dict[str, str]  # why, by the photo's name


def detect_boards(
    photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress
) -> BoardDetections:
    """To calibrate by. Raises `BadInput` if no photo shows the board, or if they contradict `camera`."""
    if isinstance(board, LooseBoard):
        raise BadInput(NO_LOOSE_CODES, CalibrationCause.BOARD_UNSUITABLE)
    size, load = _loader(photos, camera)
    board, found = _detected(photos, load, board, camera, progress)
    markers = {photo.name: each for photo, each in zip(photos, found, strict=True) if each}
    return BoardDetections(size, board, markers, {one.name: NO_MARKERS for one in photos if one.name not in markers})


def survey_board(photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress) -> Survey:
    """Without `camera`, the photos calibrate it. Raises `BadInput` if none can be placed, or if they contradict it."""
    require_one_way_round(board)
    size, load = _loader(photos, camera)
    if isinstance(board, LooseBoard):
        loose, sample = board, evenly(photos, LAYOUT_PHOTOS)
        read = progress.stretch(0, 0.5).map(lambda photo: measured_codes(load(photo), loose), sample, "Finding codes")
        repeated = set().union(*(names for _, names in read))
        seen = [{name: pixels for name, pixels in codes.items() if name not in repeated} for codes, _ in read]
        board = estimate_layout(loose, seen, camera or Intrinsics.pinhole(size, max(size)), lens_known=bool(camera))
        progress = progress.stretch(0.5, 1)
    board, found = _detected(photos, load, board, camera, progress.stretch(0, 0.9))
    lens = camera or self_calibrated([markers for markers in found if markers], size)
    placed = progress.stretch(0.9, 1).map(
        lambda one: pose_and_inliers(one, lens) if one else None, found, "Placing the photos"
    )
    if not any(placed):
        raise BadInput(
            "The markers fix the camera's pose in no photo. Check that the calibration is for this camera and lens, "
            "that the board has the stated sizes and lies flat, and that several markers are in sight.",
            CalibrationCause.LENS_MISMATCH,
        )
    outcomes = list(zip(photos, found, placed, strict=True))
    set_aside = {photo.name: NO_POSE if markers else NO_MARKERS for photo, markers, pose in outcomes if not pose}
    return Survey(lens, board, [View(photo, *pose) for photo, _, pose in outcomes if pose], set_aside)


def require_one_way_round(board: Board) -> None:
    if len(board.symmetries) > 1:
        raise BadInput(
            f"A board of {board.sizes} looks the same from opposite sides, so it cannot place the photos. Use a "
            "ChArUco sheet, or a chessboard with an odd and an even count.",
            CalibrationCause.BOARD_UNSUITABLE,
        )


def _detected(
    photos: Sequence[Photo], load: Callable[[Photo], Image], board: Board, camera: Intrinsics | None, progress: Progress
) -> tuple[Board, list[Markers | None]]:
    def search(board: Board) -> list[Markers | None]:
        return progress.map(lambda photo: find_markers(load(photo), board), photos, "Finding the board")

    found = search(board)
    if isinstance(board, CharucoBoard) and (other := board.other_layout):
        # A photo that cannot tell the layouts apart follows the one that it is given, so those that differ know.
        others = [markers.legacy == other.legacy for markers in found if markers]
        if any(others) and not all(others):
            again = search(other)
            if sum(others) > sum(markers.legacy == board.legacy for markers in again if markers):
                board, found = other, again
            found = [markers if markers and markers.legacy == board.legacy else None for markers in found]
        elif any(others):
            board = other
    missed = [photo for photo, markers in zip(photos, found, strict=True) if not markers]
    if 2 * len(missed) > len(photos) and not isinstance(board, LooseBoard):
        require_described_rightly([load(photo) for photo in evenly(missed, DIAGNOSED_PHOTOS)], board)
    if not any(found):
        raise BadInput(NO_BOARD, CalibrationCause.BOARD_NOT_FOUND)
    if camera:
        require_lens_fits_points([markers for markers in found if markers], camera)
    return board, found


def _loader(photos: Sequence[Photo], camera: Intrinsics | None) -> tuple[tuple[int, int], Callable[[Photo], Image]]:
    """The size of the camera's pictures or of the first photo, and a way to load photos that refuses any other."""
    if not photos:
        raise BadInput("There are no photos. Take some, or import a folder.", ImagingCause.NO_PHOTOS)
    height, width = photos[0].load().shape[:2] if camera is None else camera.size[::-1]

    def load(photo: Photo) -> Image:
        image = photo.load()
        if camera:
            camera.require_size(image, photo.name)
        elif image.shape[:2] != (height, width):
            raise BadInput(
                f"{photo.name} is {image.shape[1]} x {image.shape[0]} pixels, but {photos[0].name} is {width} x "
                f"{height}. Take all the photos with one camera, at one size.",
                ImagingCause.PHOTOS_DIFFER,
            )
        return image

    return (width, height), load
