"""Filling a film strip in the background."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from app.ui.tasks import Tasks
from widgets.common.film_strip import FilmStrip, Thumbnail

Item = TypeVar("Item")
BATCH_SIZE = 4


class Thumbnails(Generic[Item]):
    def __init__(self, tasks: Tasks, strip: FilmStrip, draw: Callable[[Item], Thumbnail]) -> None:
        self._tasks, self._strip, self._draw = tasks, strip, draw
        self._loading = False

    def tick(self, items: Mapping[int, Item]) -> None:
        """`items` are by the strip's ids. One that is replaced while it is being drawn is drawn again."""
        if self._loading or not (wanted := {key: items[key] for key in self._strip.wanted()[:BATCH_SIZE]}):
            return

        def show(drawn: Mapping[int, Thumbnail]) -> None:
            self._strip.show_thumbnails({key: one for key, one in drawn.items() if items.get(key) is wanted[key]})

        self._loading = True
        self._tasks.submit(
            "",
            lambda _: {key: self._draw(item) for key, item in wanted.items()},
            show,
            lambda: setattr(self, "_loading", False),
        )
