"""Watching parts being followed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic

import numpy as np

from app.services.parts.live import Seen
from app.services.parts.live_session import Footage, LiveSession
from app.services.parts.pose_log import figures_of
from app.ui.live.results import Results
from app.ui.live.simulator import CellControls
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.calibration.lens import CAMERA_FILES
from core.devices import Camera
from core.errors import BadInput, GeneralCause, PegwrightError
from core.imaging import VIDEO_SUFFIXES
from core.motion import FrameResult
from core.pose import PoseEstimate, PoseState
from core.progress import Progress
from database import Part
from widgets.common import Level
from widgets.common.dialogs import choose_file, choose_folder
from widgets.common.drops import accept_drops, of_kind
from widgets.live.tab import CELL, FOLDER, PLOTTED_SECONDS, VIDEO, LiveTab

FIGURES_EVERY = 0.15  # seconds: faster than this, numbers cannot be read
STALE_AFTER = 2.0  # seconds, after which the last pose is no longer shown as the present one
VIDEO_FILES = f"Videos ({' '.join('*' + suffix for suffix in VIDEO_SUFFIXES)})"
NO_CAMERA = "No camera is connected. You can drop a folder of photos or a video here."
_LEVELS = {PoseState.FOUND: Level.GOOD, PoseState.UNCERTAIN: Level.WARNING, PoseState.LOST: Level.BAD}


@dataclass(frozen=True)
class _Wish:
    parts: tuple[Part, ...]
    copies: int
    footage: Footage | None  # None for the cell's camera


class LivePresenter(Presenter):
    title, icon = "Live", "eye-outline"
    tab: LiveTab

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab = tab = LiveTab()
        self._vision = bench.station.vision
        self._cell, self._results = CellControls(bench, tab), Results(bench, tab)
        self._footage: Footage | None = None
        self._wish: _Wish | None = None
        self._copies = 1
        self._logged: _Wish | None = None  # that of the newest poses
        self._session: LiveSession | None = None
        self._trouble = ""  # why the wish could not be met
        self._chosen_id: int | None = None  # the catalog's choice, when it was last followed
        self._pointed_at: tuple[str, int] | None = None  # the part and copy whose pose is shown
        self.frame_result: FrameResult | None = None  # that is on the screen
        self._result_at = self._figures_at = 0.0

        tab.source.activated.connect(self._choose_source)
        tab.calibration.clicked.connect(lambda: choose_file(tab, "Open a camera file", CAMERA_FILES, self._calibrate))
        tab.parts.itemChanged.connect(lambda: self._follow())
        tab.copies.changed.connect(lambda: self._follow())
        tab.freeze.toggled.connect(self._watch)
        tab.step.clicked.connect(lambda: self._vision.watch(self._session))
        tab.inspect.toggled.connect(self._inspect)
        tab.measure.clicked.connect(self._measure)
        tab.snapshot.clicked.connect(lambda: self._results.snapshot(self.frame_result if self._seen else None))
        tab.replay.clicked.connect(self._replay)
        tab.canvas.clicked.connect(self._point_at)
        tab.train.clicked.connect(self._train)
        accept_drops(tab, "Drop to play it", lambda paths: self.play(Footage(paths[0])), _is_footage)
        accept_drops(
            tab, "Drop to use this calibration", lambda paths: self._calibrate(paths[0]), of_kind(CAMERA_FILES)
        )
        tab.legend.hide()

    def enter(self) -> None:
        self._cell.enter()
        self.tab.canvas.clear(self._no_picture)

    def refresh(self) -> None:
        bench, ticked = self.bench, self.tab.ticked
        built = {part.id: part.name for part in bench.parts if part.build}
        if bench.part and bench.part.id in built and bench.part.id != self._chosen_id:
            self._chosen_id, ticked = bench.part.id, {bench.part.id}
        self.tab.show_parts(built, ticked)
        self._follow()

    def tick(self) -> None:
        if self._session and (refusal := self._session.refusal):
            self._session, self._trouble = None, str(refusal)
            self._results.use(None)
            self._watch()
            self._draw()
            self.bench.complain(refusal)
        frame_result = self._vision.latest
        any_frame_will_do = not (self._footage or self.tab.freeze.isChecked())
        if (
            frame_result
            and frame_result is not self.frame_result
            and (any_frame_will_do or (self._session and frame_result.analysis is self._session))
        ):
            self.frame_result, self._result_at = frame_result, monotonic()
            self._draw()
        if monotonic() - self._figures_at > FIGURES_EVERY:
            self._show_figures()

    def leave(self) -> None:
        self._results.use(None)
        self._wish = self._session = self.frame_result = None

    def close(self) -> None:
        self._results.close()

    def play(self, footage: Footage | None) -> None:
        """From its start. None goes back to the cell's camera."""
        self._footage, self._wish = footage, None
        self._show_source()
        self.tab.canvas.clear(self._no_picture)
        self.tab.canvas.fit()
        self._follow()

    def _follow(self) -> None:
        """Make the session fit what is ticked and chosen."""
        tab, ticked = self.tab, self.tab.ticked
        if not tab.copies.problem:  # which the field itself shows
            self._copies = tab.copies.whole()
        wish = _Wish(tuple(part for part in self.bench.parts if part.id in ticked), self._copies, self._footage)
        if wish == self._wish:
            return
        self._wish, self._session, self._trouble = wish, None, ""
        self._results.use(None)
        self._vision.use(None)
        tab.freeze.setChecked(False)
        self._watch()
        if wish.footage:
            self.frame_result = None
            tab.canvas.clear(f"{wish.footage.path.name} plays once a part is followed.")
        if wish.parts:
            self.bench.tasks.submit("", partial(self._prepare, wish), partial(self._begin, wish))
        self._show_figures()

    def _prepare(self, wish: _Wish, progress: Progress) -> tuple[LiveSession, Camera | None] | PegwrightError:
        setup = self.bench.station.setup
        source = wish.footage or (None if setup.why_no_lens else setup.calibration.camera)
        if source is None:
            return BadInput(f"{setup.why_no_lens} A folder or a video plays without.", GeneralCause.WRONG_USAGE)
        try:
            session = LiveSession(self.bench.catalog, wish.parts, source, wish.copies)
            return session, wish.footage.open(session.follower.camera) if wish.footage else None
        except PegwrightError as error:
            return error

    def _begin(self, wish: _Wish, prepared: tuple[LiveSession, Camera | None] | PegwrightError) -> None:
        if wish is not self._wish:
            return
        if isinstance(prepared, PegwrightError):
            self._trouble = str(prepared)
            if wish.footage or not self.bench.station.setup.why_no_lens:  # which is no news, and stands in the card
                self.bench.complain(prepared)
            return
        self._session, source = prepared
        self._session.with_markers = self.tab.inspect.isChecked()
        resumed, self._logged = wish == self._logged and not wish.footage, wish
        self._results.use(self._session, resumed=resumed)
        if not self._session.accuracy:
            self._results.measure(self._part_shown() if self.tab.measure.isChecked() else None)
        self._vision.use(source)
        self._watch()

    def _watch(self) -> None:
        frozen, self._result_at = self.tab.freeze.isChecked(), monotonic()
        if self._session:
            self._session.after_frame = self._vision.rest if frozen else None
        if frozen or (self._footage and not self._session):
            self._vision.rest()
        else:
            self._vision.watch(self._session)

    def _show_source(self) -> None:
        footage = self._footage
        self.tab.source.setCurrentIndex(CELL if not footage else FOLDER if footage.path.is_dir() else VIDEO)

    def _choose_source(self, kind: int) -> None:
        self._show_source()  # until a dialog is answered
        if kind == CELL:
            self.play(None)
        elif kind == FOLDER:
            choose_folder(self.tab, "Choose a folder of photos", lambda path: self.play(Footage(path)))
        else:
            choose_file(self.tab, "Choose a video", VIDEO_FILES, lambda path: self.play(Footage(path)))

    def _calibrate(self, camera_file: Path) -> None:
        if not self._footage:
            raise BadInput(
                "Choose a folder or a video first. The cell's own camera is calibrated under Setup.",
                GeneralCause.WRONG_USAGE,
            )
        self.play(replace(self._footage, camera_file=camera_file))

    def _train(self) -> None:
        if part := self._untrained:
            self.bench.reload(part_id=part.id)
            self.bench.go_to("Train")

    def _replay(self) -> None:
        if footage := self._footage or self._results.recorded:
            self.play(footage)

    def _inspect(self, wanted: bool) -> None:
        self.tab.legend.setVisible(wanted)
        if self._session:
            self._session.with_markers = wanted
        self._draw()

    def _measure(self, wanted: bool) -> None:
        self._results.measure(self._part_shown() if wanted else None)
        if wanted:
            self.tab.inspect.setChecked(True)
            if self._footage:
                self.play(self._footage)  # from the start, so that every frame counts

    def _point_at(self, x: float, y: float) -> None:
        if not (self._session and (seen := self._seen)):
            return
        follower = self._session.follower
        gaps = {
            (one.part, one.identity): np.linalg.norm(follower.middle_of(one.part, one.camera_from_part) - (x, y))
            for one in seen.estimates
            if one.camera_from_part
        }
        self._pointed_at = min(gaps, key=lambda key: float(gaps[key]), default=None)
        self._show_figures()

    @property
    def _no_picture(self) -> str:
        return "Waiting for the camera" if self.bench.station.devices.camera else NO_CAMERA

    @property
    def _seen(self) -> Seen | None:
        return (
            self.frame_result.result
            if self.frame_result and self._session and self.frame_result.analysis is self._session
            else None
        )

    @property
    def _untrained(self) -> Part | None:
        """A plain part that is being looked for without its detector."""
        return (
            next((part for part in self._wish.parts if part.textureless and not part.trained), None)
            if self._wish
            else None
        )

    def _estimate_shown(self) -> PoseEstimate | None:
        if not (seen := self._seen) or not seen.estimates:
            return None
        pointed_at = (one for one in seen.estimates if (one.part, one.identity) == self._pointed_at)
        return next(pointed_at, None) or max(seen.estimates, key=lambda one: one.state == PoseState.FOUND)

    def _part_shown(self) -> str | None:
        if not self._session:
            return None
        if estimate := self._estimate_shown():
            return estimate.part
        names = list(self._session.follower.parts)
        return self._pointed_at[0] if self._pointed_at and self._pointed_at[0] in names else names[0]

    def _draw(self) -> None:
        if self.frame_result:
            session, seen, stages = self._session, self._seen, self.tab.inspect.isChecked()
            overlays = session.follower.overlays(seen, stages=stages) if session and seen else []
            self.tab.canvas.show_image(self.frame_result.frame.image, overlays)

    def _show_figures(self) -> None:
        tab, session, estimate, footage = self.tab, self._session, self._estimate_shown(), self._footage
        self._figures_at = monotonic()
        frozen, ended = tab.freeze.isChecked(), bool(footage and session and self._vision.ended)
        stale = estimate and not (frozen or ended) and monotonic() - self._result_at > STALE_AFTER
        if self._vision.fault or stale:
            tab.pose.show_pose(Level.BAD, "No picture", self._vision.fault or "No new frame is coming.")
        elif session and estimate:
            reason = self._reason(session, estimate)
            tab.pose.show_pose(_LEVELS[estimate.state], estimate.state.title(), reason, figures_of(estimate))
            tab.show_history(*session.log.recent(estimate.part, estimate.identity, PLOTTED_SECONDS))
        else:
            tab.pose.show_pose(*self._why_no_pose())
            tab.show_history(np.zeros(0), np.zeros((0, 8)))
        running = self.frame_result if estimate and not (frozen or ended) else None
        tab.pose.rate.setText(f"{self._vision.rate:.0f} fps, {1000 * running.seconds:.1f} ms" if running else "")

        name = self.frame_result.frame.name if self.frame_result else ""
        words = footage.path.name if footage else "", name, "frozen" * frozen, "the end" * ended, self._results.doing
        tab.canvas.set_caption(" · ".join(filter(None, words)))
        tab.calibration.setVisible(bool(footage))
        tab.untrained.setVisible(bool(self._untrained))
        tab.step.block("That was the last frame." if ended else "" if frozen and session else "Freeze it first.")
        tab.replay.block("" if footage or self._results.recorded else "Record first, or choose a folder or a video.")
        tab.snapshot.block("" if estimate else "Follow a part first.")
        self._cell.show(wanted=not footage and not tab.measure.isChecked())
        self._results.show(self._part_shown(), live=not footage)

    def _reason(self, session: LiveSession, estimate: PoseEstimate) -> str:
        name = session.follower.name_of(estimate)
        if estimate.state != PoseState.FOUND:
            return f"{name}: {estimate.explanation}"
        agreeing = "edges match" if session.follower.parts[estimate.part].model.edges else "print matches"
        others = self._seen and sum(bool(one.camera_from_part) for one in self._seen.estimates) > 1
        hint = " Click another to see its pose." if others else ""
        return f"{name}: {100 * estimate.coverage:.0f} % of its {agreeing}.{hint}"

    def _why_no_pose(self) -> tuple[Level, str, str]:
        if self._trouble:
            return Level.BAD, "Cannot follow", self._trouble
        if self._session and self.bench.station.status().doing is not None:
            return Level.OFF, "Waiting", "The arm's job is using the camera."
        if self._wish and self._wish.parts:
            return Level.OFF, "Getting ready", "The first time on a PC, this takes up to a minute."
        if self.tab.parts.count():
            return Level.OFF, "Idle", "Tick a part below to follow it."
        return Level.OFF, "No part yet", "A part can be followed once it is built."


def _is_footage(path: Path) -> bool:
    return path.is_dir() or of_kind(VIDEO_FILES)(path)
