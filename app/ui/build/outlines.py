"""Saying which thing is the part, and correcting its outline, with a few clicks in its photos."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.services.parts.outlines import Outlined
from app.services.wording import counted
from app.ui.workbench import Workbench
from core.arrays import Image
from core.imaging import Overlay
from core.parts import PartModel
from core.progress import Progress
from core.reconstruction.carving import MaskClick
from database import Part, StoredView
from widgets.build.outline_page import OutlinePage
from widgets.common import Level


@dataclass(eq=False)
class _Session:
    part: Part
    model: PartModel | None
    views: list[StoredView]
    clicks: dict[int, list[MaskClick]]  # by the view's id
    shown: tuple[StoredView, Outlined] | None = None
    drawings: int = 0  # asked for, so that a late one is dropped


class OutlinesPresenter(QObject):
    """Each click is saved as it is made, and counts from the next build."""

    closed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self.page = bench, OutlinePage()
        self._session: _Session | None = None
        self.page.pane.slider.valueChanged.connect(self._draw)
        self.page.pane.canvas.clicked.connect(self._click)
        self.page.undo.clicked.connect(lambda: self._save(self._clicks()[:-1]))
        self.page.done.clicked.connect(self.close)
        self.page.build.clicked.connect(self.close)
        bench.changed.connect(self._check_part)

    def open(self, part: Part, model: PartModel | None, selecting: bool = False) -> None:
        """Without a `model` there are no outlines yet, only the photos to click in."""
        views = [view for view in self._bench.catalog.parts.views(part.id) if not view.set_aside]
        if model and model.solid:
            centre = model.solid.box.centre
            ways = {name: pose.inverse().translation - centre for name, pose in model.views.items()}
            views.sort(key=lambda view: np.arctan2(*ways.get(view.photo.name, centre)[:2]))
        self._session = None
        self.page.pane.canvas.clear("Loading the photo" if views else "This part has no photos to correct.")
        self.page.pane.slider.setMaximum(max(len(views) - 1, 0))
        self._session = _Session(part, model, views, {view.id: list(view.clicks) for view in views})
        (self.page.select if selecting else self.page.off_part if model else self.page.on_part).setChecked(True)
        self._draw()

    def close(self) -> None:
        if self._session:
            self._session = None
            self.closed.emit()

    def _check_part(self) -> None:
        part, session = self._bench.part, self._session
        if session and not (
            part and (part.id, part.build, part.photos) == (session.part.id, session.part.build, session.part.photos)
        ):
            self.close()

    def _clicks(self) -> list[MaskClick]:
        return self._session.clicks[self._session.shown[0].id] if self._session and self._session.shown else []

    def _click(self, x: float, y: float) -> None:
        if self._session and self._session.shown:
            x, y = self._session.shown[1].crop.to_photo(x, y).tolist()
            click = MaskClick(x, y, not self.page.off_part.isChecked(), self.page.select.isChecked())
            self._save([*(each for each in self._clicks() if not (each.selects and click.selects)), click])

    def _save(self, clicks: list[MaskClick]) -> None:
        if self._session and self._session.shown:
            view = self._session.shown[0]
            self._bench.api.parts.set_clicks(self._session.part, view, clicks)
            self._session.clicks[view.id] = clicks
            self._draw()
            self._bench.reload()

    def _draw(self) -> None:
        self._show_state()
        if not (session := self._session) or not session.views:
            return
        session.drawings = number = session.drawings + 1
        view, canvas = session.views[self.page.pane.slider.value()], self.page.pane.canvas
        clicks, kept = session.clicks[view.id], session.shown[1] if session.shown and session.shown[0] is view else None

        def work(progress: Progress) -> tuple[Outlined, Image, list[Overlay]] | None:
            if number != session.drawings:  # a drag of the slider asks for every photo on its way
                return None
            outlined = kept or Outlined.of(view.photo, session.model)
            return outlined, *outlined.drawn(clicks)

        def show(drawn: tuple[Outlined, Image, list[Overlay]] | None) -> None:
            if drawn and session is self._session and number == session.drawings:
                session.shown = view, drawn[0]
                canvas.show_image(*drawn[1:])
                canvas.set_caption(view.photo.name)
                if not kept and drawn[0].mask.any():
                    canvas.zoom_to(np.argwhere(drawn[0].mask)[:, ::-1])
                self._show_state()

        self._bench.tasks.submit("", work, show)

    def _show_state(self) -> None:
        counts = [len(clicks) for clicks in self._session.clicks.values() if clicks] if self._session else []
        said = f"{counted(sum(counts), 'click')} in {counted(len(counts), 'photo')}. They count from the next build."
        self.page.state.set(Level.INFO, said if counts else "No photo has been clicked in.")
        self.page.undo.block("" if self._clicks() else "This photo has no clicks.")
        self.page.build.setText("Build with these clicks" if counts else "Build again")
        self.page.build.set_kind("primary" if counts else "plain")
