"""Placing each photo of a set round the board."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.arrays import Image
from core.calibration.boards.detection import find_markers, measured_codes, pose_and_inliers
from core.calibration.boards.kinds import Board, Chessboard, LooseBoard
from core.calibration.boards.layout import estimate_layout
from core.calibration.causes import CalibrationCause
from core.calibration.lens.fit import calibrate
from core.calibration.views import Markers, View
from core.errors import BadInput
from core.geometry import Intrinsics, evenly
from core.imaging import ImagingCause, Photo
from core.progress import Progress

LAYOUT_PHOTOS = 120
NO_BOARD = (
    "No photo shows the board. Check that the board's type, sizes and dictionary are those of the one in the "
    "photos, and that its markers are sharp and uncovered."
)
NO_MARKERS = "no marker of the board could be read"
NO_POSE = "its markers are too few, or too far from where they should be, to fix the camera's place"


@dataclass(frozen=True, eq=False)
class Survey:
    camera: Intrinsics
    board: Board  # with the layout of loose codes worked out
    views: list[View]
    set_aside: dict[str, str]  # why, by the photo's name


def survey_board(photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress) -> Survey:
    """Without `camera`, the photos calibrate it. Raises `BadInput` if none can be placed."""
    require_one_way_round(board)
    (width, height), loaded = same_sized(photos, camera)
    if isinstance(board, LooseBoard):
        loose, sample = board, evenly(photos, LAYOUT_PHOTOS)
        read = progress.stretch(0, 0.5).map(lambda photo: measured_codes(loaded(photo), loose), sample, "Finding codes")
        repeated = set().union(*(names for _, names in read))
        seen = [{name: pixels for name, pixels in codes.items() if name not in repeated} for codes, _ in read]
        guess = Intrinsics.pinhole((width, height), max(width, height))
        board, progress = (
            estimate_layout(loose, seen, camera or guess, lens_known=bool(camera)),
            progress.stretch(0.5, 1),
        )

    def sighted(photo: Photo) -> tuple[Markers | None, View | None]:
        markers = find_markers(loaded(photo), board)
        return markers, _view(photo, markers, camera)

    detections, views = zip(*progress.map(sighted, photos, "Reading the markers"), strict=True)
    if not any(detections):
        raise BadInput(NO_BOARD, CalibrationCause.BOARD_NOT_FOUND)
    if camera is None:
        camera = calibrate([markers for markers in detections if markers], (width, height))
        views = tuple(_view(photo, markers, camera) for photo, markers in zip(photos, detections, strict=True))
    if not any(views):
        raise BadInput(
            "The markers fix the camera's place in no photo. Check that the calibration is for this camera and lens, "
            "that the board lies flat, and that several markers are in sight.",
            CalibrationCause.LENS_MISMATCH,
        )
    outcomes = zip(photos, detections, views, strict=True)
    set_aside = {photo.name: NO_POSE if markers else NO_MARKERS for photo, markers, view in outcomes if not view}
    return Survey(camera, board, [view for view in views if view], set_aside)


NO_LOOSE_CODES = "Calibration needs a board of known layout, not loose codes. Use a ChArUco sheet."


@dataclass(frozen=True, eq=False)
class BoardDetections:
    size: tuple[int, int]
    markers: dict[str, Markers]  # by the photo's name
    set_aside: dict[str, str]  # why, likewise


def detect_boards(
    photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress
) -> BoardDetections:
    if isinstance(board, LooseBoard):
        raise BadInput(NO_LOOSE_CODES, CalibrationCause.BOARD_UNSUITABLE)
    size, load = same_sized(photos, camera)
    found = progress.map(lambda photo: find_markers(load(photo), board), photos, "Finding the board")
    if not any(found):
        raise BadInput(NO_BOARD, CalibrationCause.BOARD_NOT_FOUND)
    markers = {photo.name: each for photo, each in zip(photos, found, strict=True) if each}
    return BoardDetections(size, markers, {photo.name: NO_MARKERS for photo in photos if photo.name not in markers})


def same_sized(photos: Sequence[Photo], camera: Intrinsics | None) -> tuple[tuple[int, int], Callable[[Photo], Image]]:
    """The size of the camera's pictures or of the first photo, and a way to load photos that refuses any other."""
    if not photos:
        raise BadInput("There are no photos. Take some, or import a folder.", ImagingCause.NO_PHOTOS)
    height, width = photos[0].load().shape[:2] if camera is None else camera.size[::-1]

    def loaded(photo: Photo) -> Image:
        image = photo.load()
        if camera:
            camera.require_size(image, photo.name)
        elif image.shape[:2] != (height, width):
            raise BadInput(
                f"{photo.name} is {image.shape[1]} x {image.shape[0]} pixels, but {photos[0].name} is {width} x "
                f"{height}. Take all the photos with one camera, at one size, held the same way up.",
                ImagingCause.PHOTOS_DIFFER,
            )
        return image

    return (width, height), loaded


def require_one_way_round(board: Board) -> None:
    if isinstance(board, Chessboard) and board.symmetric:
        raise BadInput(
            f"A chessboard of {board.squares[0]} x {board.squares[1]} squares looks the same from opposite sides, so "
            "it cannot place the photos. Use one with an odd and an even count, or a ChArUco board.",
            CalibrationCause.BOARD_UNSUITABLE,
        )


def _view(photo: Photo, markers: Markers | None, camera: Intrinsics | None) -> View | None:
    placed = pose_and_inliers(markers, camera) if markers and camera else None
    return View(photo, *placed) if placed else None
