"""Replaced by `sources`, and deleted once nothing imports it."""

from collections.abc import Sequence
from pathlib import Path

from core.geometry import Intrinsics
from core.imaging.folders import photo_paths
from core.imaging.images import header_of
from core.imaging.pictures import Photo
from core.imaging.sources import _fit_upright, _photo


def checked_paths(folder: Path) -> list[Path]:
    for path in (paths := photo_paths(folder)):
        header_of(path)
    return paths


def photo_at(path: Path, upright: bool = True) -> Photo:
    return _photo(path, upright)


def photos_of_one_camera(paths: Sequence[Path], camera: Intrinsics | None = None) -> list[Photo]:
    upright = fit_upright(paths, camera)
    return [photo_at(path, upright) for path in paths]


def fit_upright(paths: Sequence[Path], camera: Intrinsics | None) -> bool:
    return _fit_upright([header_of(path) for path in paths], camera)
