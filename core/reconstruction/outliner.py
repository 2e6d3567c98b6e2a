"""Telling the part from its surroundings: by the technician's clicks where there are any, and otherwise unaided."""

from __future__ import annotations

from collections.abc import Sequence

from core.calibration import View
from core.calibration.boards import Board
from core.geometry import Intrinsics
from core.parts import DistanceField
from core.progress import Progress
from core.reconstruction.carving.correction import Corrections
from core.reconstruction.carving.crops import Mask
from core.reconstruction.carving.visual_hull import carve
from core.reconstruction.selection import weights
from core.reconstruction.selection.consensus import carve_clicked, selecting_clicks

Outlines = tuple[DistanceField, dict[str, Mask]]


class Outliner:
    """Each side of the part is carved once. Its `views` are those of one side that are taught from."""

    def __init__(
        self, sides: Sequence[Sequence[View]], camera: Intrinsics, board: Board | None, corrections: Corrections
    ) -> None:
        self._sides, self._camera, self._board, self._corrections = sides, camera, board, corrections
        self._carved: dict[View, Outlines] = {}  # by a side's first view

    def outlines(self, views: Sequence[View], progress: Progress) -> Outlines:
        if views[0] not in self._carved:
            self._carved[views[0]] = self._carve(views, progress)
        return self._carved[views[0]]

    def hull(self, views: Sequence[View], progress: Progress) -> DistanceField:
        return self.outlines(views, progress)[0]

    def clicked_hull(self, views: Sequence[View], progress: Progress) -> DistanceField | None:
        return self.hull(views, progress) if self._clicked(views) else None

    def _clicked(self, views: Sequence[View]) -> list[View]:
        """Of all that side's photos, since a clicked one may be too like another to be taught from."""
        side = next(side for side in self._sides if views[0] in side)
        return [view for view, _ in selecting_clicks(side, self._corrections)]

    def _carve(self, views: Sequence[View], progress: Progress) -> Outlines:
        if not (clicked := self._clicked(views)):
            return carve(views, self._camera, self._board, self._corrections, progress)
        segmenter, views = weights.load_segmenter(progress.stretch(0, 0.1)), list(dict.fromkeys([*views, *clicked]))
        return carve_clicked(
            views, self._camera, bool(self._board), self._corrections, segmenter, progress.stretch(0.1, 1)
        )
