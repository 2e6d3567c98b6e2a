"""Taking photos in, by a button or by a drop."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from core.errors import BadInput, GeneralCause
from core.imaging import MEDIA_SUFFIXES, media_at
from widgets.common import Button
from widgets.common.dialogs import choose_folder
from widgets.common.drops import accept_drops


def offer_import(page: QWidget, button: Button, what: str, then: Callable[[list[Path]], object]) -> None:
    """`then` gets photos or videos of one folder, in order. A drop is refused whenever the button is."""

    def take(paths: list[Path]) -> None:
        if button.why_not:
            raise BadInput(button.why_not, GeneralCause.WRONG_USAGE)
        then(_photos_among(paths))

    button.clicked.connect(lambda: choose_folder(page, f"Choose the folder of {what}", lambda folder: take([folder])))
    accept_drops(page, f"Drop to import {what}", take, _is_photos)


def _is_photos(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith("."))


def _photos_among(paths: list[Path]) -> list[Path]:
    if len(paths) == 1 and paths[0].is_dir():
        return media_at(paths[0])
    chosen = set(paths)
    if len(photos := [path for path in media_at(paths[0].parent) if path in chosen]) < len(chosen):
        raise BadInput("Drop one folder, or photos that all lie in one folder.", GeneralCause.WRONG_USAGE)
    return photos
