"""From photos, a CAD model or both to a part in the catalog."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from app.services.parts.cad import new_from_old, views_of
from core.arrays import Image
from core.calibration import View, survey_board
from core.calibration.boards import Board, require_size_fits_depth
from core.calibration.lens import require_lens_fits_poses
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, evenly
from core.imaging import Photo, PhotoFile, thumbnail_round
from core.jobs import parts_of
from core.parts import CadModel, PartCause, PartModel
from core.progress import Progress
from core.reconstruction import teach
from core.reconstruction.cad import teach_from_mesh
from database import Build, NewView, Part, Side, StoredView, Workspace
from database.errors import DamagedPhoto
from database.names import tidy

KEPT_BYTES = 200_000_000  # of decoded photos
CHECKED_DEPTHS = 4  # photos whose depth the board's size is checked against
OTHER_CAMERA = "it has another camera calibration than most of the photos"
OTHER_BOARD = "it was taken on another board than most of the photos"
NO_POSE = "the poses file does not name it"
CHECK_POSES = "Each pose must be camera_from_board, not its inverse, with x right, y down and z ahead."
MAY_BE_POSES = (
    PartCause.TOO_FEW_PHOTOS,
    PartCause.PART_NOT_SEEN,
    PartCause.PART_TOO_SMALL,
    PartCause.PART_NOT_OPAQUE,
    PartCause.WHICH_PART,
)
DAMAGED = "the workspace's copy of it is missing or damaged"
UNUSED = "the part could not be made out in it"


class Taught(NamedTuple):
    part: Part
    build: Build
    earlier: str | None  # the new name of a part that had this one
    jobs: list[str]  # that stay with the earlier part, since their grasps and seats are on it
    set_aside: dict[str, str]  # why, by the name of each file or photo


def teach_new_part(
    workspace: Workspace, name: str, views: Sequence[NewView], cad: CadModel | None, progress: Progress
) -> Taught:
    name = tidy(name)
    build = _build([_as_if_stored(view) for view in views], cad, progress.stretch(0, 0.96))
    part, earlier = workspace.parts.add_built(name, views, build, progress.stretch(0.96, 1))
    replaced = workspace.parts.named(earlier).id if earlier else None
    jobs = [job.name for job in workspace.jobs.all() if replaced in parts_of(job.steps)]
    return Taught(part, build, earlier, jobs, dict(build.set_aside))


def build_part(workspace: Workspace, part_id: int, cad: CadModel | None, progress: Progress) -> None:
    build, part = _build(workspace.parts.views(part_id), cad, progress), workspace.parts.get(part_id)
    if part.build and (cad or part.has_mesh):
        try:
            moved = new_from_old(workspace.parts.model(part_id), build.model, part.outdated)
        except BadInput:  # the last model is damaged, so only an unchanged part is known to lie as it did
            moved = None if part.outdated or not (cad and part.has_mesh) else Pose.identity()
        build = replace(build, new_from_old=moved)
    progress.report(1, "Saving")
    workspace.parts.save_build(part_id, build)


def _build(stored: Sequence[StoredView], cad: CadModel | None, progress: Progress) -> Build:
    if cad and not stored:
        model = teach_from_mesh(cad, progress)
        return Build(model, None, _thumbnail(model, []), {}, {}, cad=cad)
    if all(view.side != Side.FIRST for view in stored):
        raise BadInput("There are no photos of the part's first side. Take or import some.", PartCause.TOO_FEW_PHOTOS)
    lens = Counter(_lens_of(view) for view in stored if view.side == Side.FIRST).most_common(1)[0][0]
    set_aside = {view.photo.name: OTHER_CAMERA for view in stored if _lens_of(view) != lens}
    usable = [view for view in stored if _lens_of(view) == lens]
    given = usable[0].camera
    photos, camera = _DecodedOnce(given), given
    damaged = photos.damaged_among(usable, progress.stretch(0, surveyed := 0.02))
    set_aside |= dict.fromkeys(damaged, DAMAGED)
    usable = [view for view in usable if view.photo.name not in damaged]
    placed: dict[Side, list[View]] = {side: [] for side in Side}
    boards: dict[Side, Board | None] = {}
    for side in Side:
        if not (views := [view for view in usable if view.side == side]):
            continue
        views, strays = _on_one_board(views)
        set_aside |= strays
        stretch = progress.stretch(surveyed, surveyed := surveyed + 0.23 * len(views) / len(usable))
        if board := views[0].board:
            found = survey_board([photos.of(view) for view in views], board, camera, stretch)
            placed[side], boards[side], camera = found.views, found.board, found.camera
            set_aside |= found.set_aside
            _check_size(found.views, views)
        else:
            placed[side] = [View(photos.of(view), view.camera_from_board) for view in views if view.camera_from_board]
            set_aside |= {view.photo.name: NO_POSE for view in views if not view.camera_from_board}
            if camera:
                require_lens_fits_poses(placed[side], camera, stretch)
        placed[side], copies = _without_copies(placed[side])
        set_aside |= copies
    if camera is None:
        raise BadInput(
            "Photos with no board cannot calibrate the camera. Give its calibration file with the poses.",
            PartCause.NO_CALIBRATION,
        )
    if not placed[Side.FIRST]:
        raise BadInput(
            "No photo of the part's first side has a pose. Import them again, with a board or a poses file.",
            PartCause.TOO_FEW_PHOTOS,
        )

    corrections = {view.photo.name: view.clicks for view in stored if view.clicks}
    try:
        model = teach(
            placed[Side.FIRST],
            camera,
            progress.stretch(surveyed, 1),
            placed[Side.TURNED],
            boards.get(Side.FIRST),
            corrections,
            cad.mesh if cad else None,
        )
    except BadInput as error:
        if Side.FIRST in boards or error.cause not in MAY_BE_POSES:
            raise
        raise BadInput(f"{error} {CHECK_POSES}", error.cause) from None
    poses = {view.photo.name: view.camera_from_board for views in placed.values() for view in views}
    set_aside |= {name: UNUSED for name in poses if name not in model.views}
    return Build(model, boards.get(Side.FIRST), _thumbnail(model, usable), poses, set_aside, corrections, cad)


class _DecodedOnce:
    """Teaching looks at each photo several times. As many as fit are kept in memory for that."""

    def __init__(self, camera: Intrinsics | None) -> None:
        self._camera = camera
        self._kept: dict[str, Image] = {}

    def of(self, view: StoredView) -> Photo:
        return Photo(view.photo.name, partial(self._load, view.photo))

    def damaged_among(self, views: Sequence[StoredView], progress: Progress) -> list[str]:
        """Their names. Raises `DamagedPhoto` if no other is left."""

        def damage(view: StoredView) -> DamagedPhoto | None:
            try:
                self._load(view.photo)
            except DamagedPhoto as error:
                return error
            return None

        errors = progress.map(damage, views, "Reading the photos")
        if errors[0] and all(errors):
            raise errors[0]
        return [view.photo.name for view, error in zip(views, errors, strict=True) if error]

    def _load(self, photo: Photo) -> Image:
        if (image := self._kept.get(photo.name)) is None:
            image = photo.load()
            if self._camera:
                self._camera.require_size(image, photo.name)
            if (len(self._kept) + 1) * image.size <= KEPT_BYTES:
                self._kept[photo.name] = image
        return image


def _check_size(placed: Sequence[View], stored: Sequence[StoredView]) -> None:
    depths = {view.photo.name: view.depth for view in stored if view.depth}
    for view in evenly([view for view in placed if view.photo.name in depths], CHECKED_DEPTHS):
        if view.markers:
            require_size_fits_depth(view.markers, view.camera_from_board, depths[view.photo.name]())


def _lens_of(view: StoredView) -> tuple[float, ...]:
    """By value, since a new hand-eye calibration is a new version with the same lens."""
    return (*view.camera.size, *view.camera.matrix.flat, *view.camera.distortion) if view.camera else ()


def _as_if_stored(view: NewView) -> StoredView:
    source = view.source
    photo = Photo(view.name, source.load if isinstance(source, PhotoFile) else lambda: source)
    return StoredView(0, photo, view.side, view.board, view.camera, view.camera_from_board, "", view.clicks)


def _on_one_board(views: Sequence[StoredView]) -> tuple[list[StoredView], dict[str, str]]:
    boards = [repr(view.board) for view in views]
    usual = Counter(boards).most_common(1)[0][0]
    kept = [view for view, board in zip(views, boards, strict=True) if board == usual]
    return kept, {view.photo.name: OTHER_BOARD for view, board in zip(views, boards, strict=True) if board != usual}


def _without_copies(views: Sequence[View]) -> tuple[list[View], dict[str, str]]:
    """A held-out photo whose copy was taught from would flatter the verdict."""
    firsts: dict[bytes, View] = {}
    copies = {}
    for view in views:
        first = firsts.setdefault(view.camera_from_board.matrix.round(6).tobytes(), view)
        if first is not view and np.array_equal(first.photo.load(), view.photo.load()):
            copies[view.photo.name] = f"it is a copy of {first.photo.name}"
    return [view for view in views if view.photo.name not in copies], copies


def _thumbnail(model: PartModel, views: Sequence[StoredView]) -> Image:
    """A square round the part, from the photo that looks down on it most nearly at 50 degrees."""

    def steepness_off(view: View) -> float:
        return abs(view.camera_from_board.rotation[2, 2] - np.sin(np.radians(50)))

    view = min(views_of(model, views), key=steepness_off)
    pixels = model.camera.project(view.camera_from_board.apply(model.points))
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    return thumbnail_round(view.photo.load(), (low + high) / 2, 1.15 * (high - low).max())
