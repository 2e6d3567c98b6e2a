"""Adding teaching photos to a part. All of a part's photos share one camera, and all of a side's share one board."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.arrays import Array, Image
from core.calibration import View, read_poses, survey_board
from core.calibration.boards import Board, LooseBoard, describe_board, require_size_fits_arm, require_size_fits_depth
from core.calibration.lens import lenses_agree, read_camera, require_lens_fits_poses
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, Place, choose_photos
from core.motion import CalibratedCell
from core.motion.viewing import Sweep
from core.parts import PartCause
from core.progress import Progress
from core.reconstruction import ViewQuality, judge_view
from database import NewView, Side, StoredView, Workspace

POLL_SECONDS = 0.1
UNPLACED = "it cannot be placed"


@dataclass(frozen=True)
class Capture:
    """Where new photos go."""

    workspace: Workspace
    part_id: int
    side: Side

    def add_photo(self, image: Image, seen: ViewQuality, camera: Intrinsics, depth: Array | None) -> None:
        if depth is not None and seen.markers and seen.camera_from_board:
            require_size_fits_depth(seen.markers, seen.camera_from_board, depth)
        earlier = self.workspace.parts.views(self.part_id)
        board = self._admitted(earlier, seen.board, camera)
        number = max((int(view.photo.name) for view in earlier if view.photo.name.isdecimal()), default=0) + 1
        view = NewView(f"{number:03}", image, self.side, board, camera, seen.camera_from_board)
        self.workspace.parts.add_views(self.part_id, [view])

    def import_photos(
        self, place: Place, placed_by: Board | Path, camera_file: Path | None, progress: Progress
    ) -> tuple[int, dict[str, str]]:
        """`placed_by` is the board in the photos, or a poses file. Gives the count, and why any is set aside."""
        earlier = self.workspace.parts.views(self.part_id)
        camera = read_camera(camera_file, place) if camera_file else None
        board = self._admitted(earlier, None if isinstance(placed_by, Path) else placed_by, camera)
        chosen = choose_photos(place, camera, progress.stretch(0, 0.2))
        photos, reading = chosen.photos, progress.stretch(0.2, 0.8)
        if board:
            # A few more photos cannot calibrate a camera or link loose codes without those that came before.
            alone = camera and not isinstance(board, LooseBoard)
            others = [] if alone else [view.photo for view in earlier if view.side == self.side]
            found = survey_board([*others, *photos], board, camera, reading)
            poses = {view.photo.name: view.camera_from_board for view in found.views if view.photo not in others}
            board = board if others else found.board
        elif isinstance(placed_by, Path):
            poses = placed_by_file(photos, placed_by, camera, reading)
        views = [NewView(photo.name, photo, self.side, board, camera, poses.get(photo.name)) for photo in photos]
        self.workspace.parts.add_views(self.part_id, views, progress.stretch(0.8, 1))
        return len(views), chosen.set_aside | {view.name: UNPLACED for view in views if not view.camera_from_board}

    def _admitted(self, earlier: Sequence[StoredView], board: Board | None, camera: Intrinsics | None) -> Board | None:
        """The board to store with new photos: that of the side's first, so that a loose layout keeps its frame."""
        if reason := why_not_camera(earlier, camera):
            raise BadInput(reason, PartCause.MIXED_PHOTOS)
        first = next((view for view in earlier if view.side == self.side), None)
        if first and _kind_of(first.board) != _kind_of(board):
            used = f"another board ({describe_board(first.board)})" if first.board else "a poses file"
            raise BadInput(
                f"This side's photos were placed by {used}. Use the same, or remove them first.", PartCause.MIXED_PHOTOS
            )
        return first.board if first else board


def keep_sweep(
    add_photo: Callable[[Image, ViewQuality, Intrinsics], object],
    sweep: Sweep,
    outcome: Future[None],
    board: Board,
    camera: Intrinsics,
    calibrated: CalibratedCell,
    stop_arm: Callable[[], object],
    kept_one: Callable[[], object],
    progress: Progress,
) -> int:
    """Gives the number of photos that were flagged. Raises `BadInput` once the arm contradicts the board's size."""
    flagged, by_board, by_arm = 0, list[Pose](), list[Pose]()

    def keep(number: int) -> None:
        nonlocal board, flagged
        quality = judge_view(image := sweep.photos[number], board, camera)
        if quality.camera_from_board and not quality.flags:
            by_board.append(quality.camera_from_board)
            by_arm.append(calibrated.base_from_camera(sweep.taken_from[number]))
            require_size_fits_arm(by_board, by_arm)
        add_photo(image, quality, camera)
        board, flagged = quality.board, flagged + bool(quality.flags)
        kept_one()

    follow_sweep(sweep, outcome, keep, stop_arm, progress)
    return flagged


def follow_sweep(
    sweep: Sweep,
    outcome: Future[None],
    keep: Callable[[int], object],
    stop_arm: Callable[[], object],
    progress: Progress,
) -> None:
    """Call `keep` with the number of each photo of a running sweep as it comes, so that a stop loses none."""
    kept, over = 0, False
    try:
        while not over:
            over = bool(wait([outcome], POLL_SECONDS).done)
            while kept < len(sweep.photos):
                keep(kept)
                kept += 1
            progress.report(kept / sweep.count, sweep.doing)
    finally:
        if not outcome.done():
            stop_arm()
    outcome.result()


def placed_by_file(
    photos: Sequence[Photo], path: Path, camera: Intrinsics | None, progress: Progress
) -> dict[str, Pose]:
    """The poses of a poses file, once it is known to fit the photos."""
    if camera is None:
        raise BadInput(
            "Photos with no board cannot calibrate the camera. Choose a camera file too.", PartCause.NO_CALIBRATION
        )
    poses = read_poses(path, [photo.name for photo in photos])
    require_lens_fits_poses(
        [View(photo, poses[photo.name]) for photo in photos if photo.name in poses], camera, progress
    )
    return poses


def why_not_camera(earlier: Sequence[StoredView], camera: Intrinsics | None) -> str:
    if not earlier or same_lens(earlier[0].camera, camera):
        return ""
    used = "have another camera calibration" if earlier[0].camera else "calibrate their own camera"
    return f"This part's photos {used}. Import more in the same way, remove them, or start a new part."


def same_lens(one: Intrinsics | None, other: Intrinsics | None) -> bool:
    if one is None or other is None:
        return one is other
    alike = np.array_equal(one.matrix, other.matrix) and np.array_equal(one.distortion, other.distortion)
    return alike and one.size == other.size


def _kind_of(board: Board | None) -> object:
    return board and board.model_dump(exclude={"layout", "legacy"})


def lens_for(earlier: Sequence[StoredView], cells_lens: Intrinsics) -> Intrinsics:
    """A part's photos share one. So they keep theirs, if the cell's is only a new measurement of the same lens."""
    own = earlier[0].camera if earlier else None
    return own if own and lenses_agree(own, cells_lens) else cells_lens
