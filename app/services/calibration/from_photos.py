"""Calibrating any camera from files alone, with no cell."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from app.services.calibration.procedure import Sample
from core.calibration import NO_POSE, Mount, detect_boards
from core.calibration.boards import Board, board_poses
from core.calibration.hand_eye import Convention, HandEyeSample, RobotTable, samples_from
from core.calibration.lens import Lens, fit_lens
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import ImagingCause, Place, by_photo, choose_photos
from core.progress import Progress

LEFT_OUT = "it shows too little of the board, disagrees with the rest, or is one of more than are needed"
NO_ROW = "the robot's poses have no row for it"


@dataclass(frozen=True, eq=False)
class PosedPhotos:
    samples: dict[str, Sample[HandEyeSample]]
    convention: Convention  # in which the table was read
    set_aside: dict[str, str]  # why, by the photo's name


def lens_from_photos(
    place: Place, board: Board, drop: Collection[str], progress: Progress
) -> tuple[Lens, dict[str, str]]:
    """Also gives why any photo was set aside."""
    chosen = choose_photos(place, None, progress.stretch(0, 0.2))
    dropped = _dropped(drop, [*(photo.name for photo in chosen.photos), *chosen.set_aside])
    seen = detect_boards(
        [one for one in chosen.photos if one.name not in dropped], board, None, progress.stretch(0.2, 1)
    )
    lens = fit_lens(seen.markers, seen.size)
    unused = {name: LEFT_OUT for name in seen.markers if name not in lens.residuals}
    return lens, chosen.set_aside | seen.set_aside | unused


def posed_photos(
    place: Place,
    board: Board,
    camera: Intrinsics,
    table: RobotTable,
    mount: Mount,
    progress: Progress,
    drop: Collection[str] = (),
) -> PosedPhotos:
    """Pairs the photos with the table's rows, in the convention that fits."""
    chosen = choose_photos(place, camera, progress.stretch(0, 0.2))
    rows, dropped = table.rows_for(chosen.names), _dropped(drop, chosen.names)
    photos = {photo.name: photo for photo in chosen.photos if photo.name in rows and photo.name not in dropped}
    seen = detect_boards(list(photos.values()), board, camera, progress.stretch(0.2, 1))
    found = {name: each for name, markers in seen.markers.items() if (each := board_poses(markers, camera, board))}
    samples, convention = samples_from(table, rows, found, mount)
    set_aside = {photo.name: NO_ROW for photo in chosen.photos if photo.name not in rows}
    set_aside |= {name: NO_POSE for name in seen.markers if name not in found}
    named = {one.name: Sample(one, photos[one.name], seen.markers[one.name]) for one in samples}
    return PosedPhotos(named, convention, chosen.set_aside | seen.set_aside | set_aside)


def _dropped(names: Collection[str], photos: Collection[str]) -> set[str]:
    dropped = {photo for name in names for photo in by_photo({name: None}, photos, "The list of photos to drop")}
    if len(dropped) == len(photos):
        raise BadInput("Every photo was dropped. Keep some.", ImagingCause.NO_PHOTOS)
    return dropped
