"""Setting a part's origin, axes, box, named points, grasps and seats by clicking on its photos."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.services.parts.cad import views_of
from app.ui.workbench import Workbench
from core.arrays import Array, Image
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import BLUE, ORANGE, WHITE, YELLOW, Dots, Label, Lines, Overlay, axes, box_lines, projected
from core.parts import (
    MAX_POINTS,
    PartCause,
    PartFrame,
    ViewClick,
    clicked_point,
    epipolar_line,
    middle_of,
    require_room_for_tool,
    site_of,
    tidy_name,
    with_axis,
    with_box_corner,
    with_grasp,
    with_origin,
    with_point,
    with_seat,
    without,
)
from core.reconstruction import direction_of
from database import Part, Side, names
from widgets.build.frame_editor import FrameEditor
from widgets.common import Level

if TYPE_CHECKING:
    from core.parts import PartModel

FIRST_TILT, PARALLAX = np.radians(45), np.radians(35)  # of the two photos that it opens with
MARK = ("#000000", 6.5), (YELLOW, 8), (YELLOW, 9), ("#000000", 10.5)  # rings that show on any print
NO_POINT = "Click one spot of the part in both photos first."


@dataclass(eq=False)
class _Session:
    part: Part
    model: PartModel
    views: list[View]  # in order round the part
    frames: list[PartFrame]  # the last is the present one
    clicks: list[ViewClick | None]  # in each pane
    point: Array | None = None  # in the board's frame
    kept: list[Array] = field(default_factory=list)  # earlier points, which count together with it

    @property
    def points(self) -> Array:
        return np.array([*self.kept, *([] if self.point is None else [self.point])]).reshape(-1, 3)

    @property
    def frame(self) -> PartFrame:
        return self.frames[-1]


class FrameEditorPresenter(QObject):
    """Each change is saved as it is made."""

    closed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self.page = bench, FrameEditor()
        self._session: _Session | None = None
        self._shown: list[View | None] = [None, None]
        self._wanted: list[View | None] = [None, None]
        page = self.page
        for number, pane in enumerate(page.panes):
            pane.slider.valueChanged.connect(partial(self._load, number))
            pane.canvas.clicked.connect(partial(self._click, number))
        page.origin.clicked.connect(lambda: self._use(with_origin))
        page.corner.clicked.connect(lambda: self._use(with_box_corner))
        for axis, button in enumerate(page.axes):
            button.clicked.connect(lambda _=False, axis=axis: self._use(partial(self._with_axis, axis)))
        page.add_point.clicked.connect(self._add_point)
        page.add_grasp.clicked.connect(lambda: self._add_site("grasp", self._with_grasp))
        page.add_seat.clicked.connect(lambda: self._add_site("seat", with_seat))
        page.another.clicked.connect(self._keep_point)
        page.name.returnPressed.connect(self._add_point)
        page.remove_point.clicked.connect(self._remove_point)
        page.upright.toggled.connect(lambda: self._show())
        page.undo.clicked.connect(self._undo)
        page.done.clicked.connect(self.close)
        bench.changed.connect(self._check_part)

    def open(self, model: PartModel) -> None:
        """On the chosen part, whose model this is."""
        part, middle = self._bench.part, model.frame.board_from_part.apply(model.frame.box.centre)
        stored = self._bench.catalog.parts.views(part.id) if part else []
        views, turned = views_of(model, stored), {view.photo.name for view in stored if view.side != Side.FIRST}
        if not part or len(views) < 2:
            raise BadInput(
                "The photos that this part was built from have been removed. Add photos and build again.",
                PartCause.TOO_FEW_PHOTOS,
            )
        ways = np.array([direction_of(view.camera_from_board, middle) for view in views])
        order = np.lexsort((np.arctan2(ways[:, 1], ways[:, 0]), [view.photo.name in turned for view in views]))
        ways, views = ways[order], [views[n] for n in order]
        first = int(np.argmin(np.abs(-ways[:, 2] - np.cos(FIRST_TILT))))
        second = int(np.argmin(np.abs(ways @ ways[first] - np.cos(PARALLAX)) + np.abs(ways[:, 2] - ways[first, 2]) / 4))

        self._session, self._shown = None, [None, None]
        for pane, place in zip(self.page.panes, (first, second), strict=True):
            pane.canvas.clear("Loading the photo")
            pane.slider.setMaximum(len(views) - 1)
            pane.slider.setValue(place)
        self._session = _Session(part, model, views, [model.frame], [None, None])
        self._load(0, first)
        self._load(1, second)
        self._show()

    def close(self) -> None:
        if self._session:
            self._session = None
            self.closed.emit()

    def _check_part(self) -> None:
        part, session = self._bench.part, self._session
        if session and (not part or (part.id, part.build) != (session.part.id, session.part.build)):
            self.close()

    def _load(self, number: int, place: int) -> None:
        if not (session := self._session):
            return
        pane, view = self.page.panes[number], session.views[place]

        self._wanted[number] = view

        def loaded(image: Image | None) -> None:
            if image is not None and session is self._session and self._wanted[number] is view:
                self._shown[number], session.clicks[number] = view, None
                corners = (view.camera_from_board @ session.frame.board_from_part).apply(session.frame.box.corners)
                pane.canvas.show_image(image)
                pane.canvas.set_caption(view.photo.name)
                pane.canvas.zoom_to(session.model.camera.project(corners))
                self._show()

        # A drag of the slider asks for every photo on its way.
        self._bench.tasks.submit("", lambda _: view.photo.load() if self._wanted[number] is view else None, loaded)

    def _click(self, number: int, x: float, y: float) -> None:
        session, view = self._session, self._shown[number]
        if not session or not view:
            return
        session.clicks[number], session.point, refusal = (
            ViewClick(view.camera_from_board, np.array([x, y])),
            None,
            "",
        )
        first, second = session.clicks
        if first and second:
            try:
                session.point = clicked_point(first, second, session.model.camera)
            except BadInput as error:
                refusal = str(error)
        self._show(refusal)

    def _with_axis(self, axis: int, frame: PartFrame, point: Array) -> PartFrame:
        about = 2 if self.page.upright.isChecked() else None if axis == 0 else 0
        surface = self._session.model.points if self._session else np.zeros((0, 3))
        return with_axis(frame, axis, point, surface, about)

    def _add_point(self) -> None:
        if self._use(lambda frame, point: with_point(frame, self.page.name.text(), point)):
            self.page.name.clear()

    def _add_site(self, kind: str, add: Callable[[PartFrame, str, Pose], PartFrame]) -> None:
        if not (session := self._session):
            return
        frame = session.frame
        name = self.page.name.text().strip() or names.unused(kind, {*frame.grasps, *frame.seats})
        if self._use(lambda frame, _: add(frame, name, site_of(session.points, session.model, frame))):
            self.page.name.clear()

    def _with_grasp(self, frame: PartFrame, name: str, site: Pose) -> PartFrame:
        """A job checks it again, since its cell may have another tool."""
        frame = with_grasp(frame, name, site)
        if self._session and (calibrated := self._bench.station.calibrated):
            require_room_for_tool(self._session.model, frame, tidy_name(name), calibrated.tool.boxes)
        return frame

    def _keep_point(self) -> None:
        if (session := self._session) and session.point is not None:
            session.kept.append(session.point)
            session.point, session.clicks = None, [None, None]
            self._show()

    def _use(self, edit: Callable[[PartFrame, Array], PartFrame]) -> bool:
        if not (session := self._session) or session.point is None:
            return False
        try:
            edited = edit(session.frame, middle_of(session.points, session.model, session.frame))
        except BadInput as error:
            self._show(str(error))
            return False
        session.point, session.clicks, session.kept = None, [None, None], []
        self._save(session, [*session.frames, edited])
        return True

    def _remove_point(self) -> None:
        if session := self._session:
            self._save(
                session, [*session.frames, without(session.frame, *self.page.points.currentData().split(" ", 1))]
            )

    def _undo(self) -> None:
        if (session := self._session) and session.kept:
            session.kept.pop()
            self._show()
        elif session and len(session.frames) > 1:
            self._save(session, session.frames[:-1])

    def _save(self, session: _Session, frames: list[PartFrame]) -> None:
        as_proposed = len(frames) == 1 and not session.part.own_frame
        self._bench.api.parts.set_frame(session.part, None if as_proposed else frames[-1])
        session.frames = frames
        self._show()
        self._bench.reload()

    def _show(self, refusal: str = "") -> None:
        if not (session := self._session):
            return
        page, frame = self.page, session.frame
        for number, (pane, view) in enumerate(zip(page.panes, self._shown, strict=True)):
            pane.canvas.show_overlays(_overlays(session, view, number) if view else [])
        page.step.set(*((Level.BAD, refusal) if refusal else _step_of(session)))
        page.size_note.setText("Box: {:.1f} x {:.1f} x {:.1f} mm".format(*frame.box.size * 1000))
        chosen = page.points.currentData()
        page.points.clear()
        for name, point in frame.points.items():
            page.points.addItem(f"{name}: {_in_mm(point)}", f"points {name}")
        for kind, sites in ("grasp", frame.grasps), ("seat", frame.seats):
            for name, site in sites.items():
                page.points.addItem(f"{name}: {kind} at {_in_mm(site.translation)}", f"{kind}s {name}")
        page.points.setCurrentIndex(place if (place := page.points.findData(chosen)) >= 0 else page.points.count() - 1)

        no_point = NO_POINT if session.point is None else ""
        for button in page.origin, page.corner, page.add_point, page.add_grasp, page.add_seat, *page.axes[:2]:
            button.block(no_point)
        page.axes[2].block(no_point or ("Untick Keep Z as it is first." if page.upright.isChecked() else ""))
        page.another.block(no_point or ("Three points are enough." if len(session.points) == MAX_POINTS else ""))
        page.remove_point.block("" if page.points.count() else "The part has no named points, grasps or seats.")
        page.undo.block("" if len(session.frames) > 1 or session.kept else "Nothing has been changed yet.")


def _step_of(session: _Session) -> tuple[Level, str]:
    if session.point is not None:
        try:
            middle = middle_of(session.points, session.model, session.frame)
        except BadInput as error:
            return Level.BAD, str(error)
        what = ("The point", "The middle of the two", "The centre of the three")[len(session.kept)]
        place = _in_mm(session.frame.board_from_part.inverse().apply(middle))
        return Level.GOOD, f"{what} is at {place}. Choose what to use it as, or click again to move it."
    if any(session.clicks):
        return Level.INFO, "Click the same spot in the other photo. It lies on the yellow line."
    if session.kept:
        return Level.INFO, f"Click point {len(session.kept) + 1} in one photo. The sliders bring other photos."
    return Level.INFO, "Click a spot of the part in one photo. The wheel zooms, and a drag pans."


def _overlays(session: _Session, view: View, number: int) -> list[Overlay]:
    camera, frame = session.model.camera, session.frame
    camera_from_part = view.camera_from_board @ frame.board_from_part
    overlays = [
        box_lines(camera, camera_from_part, frame.box, BLUE),
        *axes(camera, camera_from_part, frame.box.diagonal / 3),
    ]
    for name, point in frame.points.items():
        pixel = camera.project(camera_from_part.apply(point))
        overlays += [Dots(pixel, ORANGE, 4), Label(name, pixel[0], ORANGE)]
    for sites, outwards in (frame.grasps, -1), (frame.seats, 1):
        for name, site in sites.items():
            overlays += _site_overlays(name, camera, camera_from_part @ site, outwards * frame.box.diagonal / 2)
    overlays.append(Dots(camera.project(view.camera_from_board.apply(session.points)), YELLOW, 3.5))
    own, other = session.clicks[number], session.clicks[1 - number]
    if session.point is not None:
        overlays.append(Dots(camera.project(view.camera_from_board.apply(session.point)), WHITE, 2.5))
    elif other:
        line = epipolar_line(other, view.camera_from_board, camera, frame)
        overlays.append(Lines(np.stack([line[:-1], line[1:]], axis=1), YELLOW, 1.5))
    if own:
        overlays += [Dots(own.pixel[None], ink, size, filled=False) for ink, size in MARK]
    return overlays


def _site_overlays(name: str, camera: Intrinsics, camera_from_site: Pose, length: float) -> list[Overlay]:
    """An arrow along the way that the tool, or the other part, comes."""
    barb = length / 8
    tails = np.array(
        [(0, 0, length), (barb, 0, 2 * barb), (-barb, 0, 2 * barb), (0, barb, 2 * barb), (0, -barb, 2 * barb)]
    )
    arrow = projected(camera, camera_from_site.apply(np.stack([tails, 0 * tails], axis=1)))
    return [Lines(arrow, ORANGE, 2.5), Label(name, camera.project(camera_from_site.apply(tails[0]))[0], ORANGE)]


def _in_mm(point: Array) -> str:
    return "{:z.1f}, {:z.1f}, {:z.1f} mm".format(*point * 1000)
