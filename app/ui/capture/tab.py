"""Taking, importing and judging a part's teaching photos."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtCore import Signal

from app.services.parts.capture import keep_sweep, lens_for, same_lens, why_not_camera
from app.services.wording import counted
from app.ui.capture.cad import CadPresenter
from app.ui.capture.photos import PhotosPresenter, marked
from app.ui.capture.samples import lay_out, samples_on, tidy
from app.ui.common.boards import ask_for_board, ask_to_print, with_measured_board
from app.ui.common.importing import offer_import
from app.ui.common.sweep_preview import preview
from app.ui.presenter import Presenter
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.arrays import Array
from core.calibration.boards import Board, describe_board, read_board
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import is_video
from core.motion import Analyser, FrameResult, Travel
from core.motion.viewing import Sweep, dome, look_at_board
from core.progress import Progress
from core.reconstruction import Dome, Flag, Shutter, direction_of, even_targets, judge_view, middle_of, way_to
from database import Part, Side, StoredView
from widgets.capture.forms import ImportForm
from widgets.capture.tab import CaptureTab
from widgets.common import Level, block
from widgets.common.dialogs import ask

Result = TypeVar("Result")
NO_PART = "Add a part first, with the + beside Parts."
BY_ARM, BY_HAND = "\nClick a view to send the arm there.", "\nTurn and tilt the board, with the part held on it."
ELSEWHERE = "\nThe cell's camera cannot add to these."
OTHER_LENS = (
    "This part's photos come from another camera, or from before the lens was changed. "
    "Import more of that kind, or press Remove all to take new ones."
)
UNMEASURED = "This board is new. Press Measure the print first."
MAX_NAMED = 5  # photos in a message


class CapturePresenter(Presenter):
    title, icon = "Capture", "camera-outline"
    _stored = Signal()  # from a task's thread

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: CaptureTab = CaptureTab()
        self._station = bench.station
        self._photos, self._shutter = PhotosPresenter(bench, self.tab), Shutter()
        self._arm_views: list[Pose] = []  # none where the arm cannot take the camera round the part
        self._arm_eyes = np.zeros((0, 3))
        self._part_id: int | None = None
        self._views: list[StoredView] = []  # of both sides
        self._chosen_board: Board | None = None  # in place of the cell's, for a side that has no photos yet
        self._board: Board = bench.station.board
        self._unmeasured = False  # the cell's camera would photograph a print whose size nobody has confirmed
        self._lens: Intrinsics | None = None  # that new photos are stored with
        self._first_view: int | None = None
        self._middle, self._taken = middle_of(self._board), np.zeros((0, 3))
        self._board_from_base: Pose | None = None  # as the wrist camera last saw it
        self._analysis: Analyser | None = None
        self._frame_result: FrameResult | None = None
        self._adding: Task | None = None
        self._in_sight = False

        tab = self.tab
        self.cad = CadPresenter(bench, tab, self._add)
        tab.take.clicked.connect(self._take)
        tab.sweep.clicked.connect(self._sweep)
        offer_import(tab, tab.import_folder, "the part's photos", self.ask_to_import)
        tab.look.clicked.connect(lambda: self._travel(look_at_board(self._station.require_calibrated())))
        tab.dome.picked.connect(self._go_to_view)
        tab.sides.idClicked.connect(self.refresh)
        tab.sample.currentIndexChanged.connect(lambda: self._set_stage())
        tab.choose_board.clicked.connect(lambda: ask_for_board(tab, self._board, self._choose_board))
        tab.measure_board.clicked.connect(lambda: with_measured_board(tab, bench, self._board, self._choose_board))
        tab.print_board.clicked.connect(lambda: ask_to_print(tab, bench, self._board))
        tab.next.clicked.connect(self._build)
        self._stored.connect(self._reload)

    def enter(self) -> None:
        setup, self._board_from_base, self._arm_views = self._station.setup, None, []
        if (calibrated := setup.calibrated) and not setup.why_not_go_to_board:
            self._arm_views = [pose for pose in dome(calibrated) if calibrated.allow(pose)]
            self._arm_eyes = np.array([calibrated.base_from_camera(pose).translation for pose in self._arm_views])
        self.tab.show_samples(*samples_on(self._station.scenario))
        self.tab.canvas.clear("Waiting for the camera")
        self._in_sight, self._lens = True, setup.calibration.camera
        self._watch()

    def leave(self) -> None:
        self._in_sight = False
        self.tab.automatic.setChecked(False)
        self._set_stage()

    def refresh(self) -> None:
        part, tab = self.bench.part, self.tab
        if (part_id := part.id if part else None) != self._part_id:
            self._part_id = part_id
            tab.first_side.setChecked(True)
            tab.automatic.setChecked(False)
        self._views = self.bench.catalog.parts.views(part.id) if part else []
        self._use_lens()
        views = self._side_views
        self._photos.show_views(views, self._views)
        if views and self._foreign and not tab.strip.chosen:
            tab.strip.setCurrentRow(0)

        board = next((view.board for view in views if view.board), self._chosen_board or self._station.board)
        if not views or views[0].id != self._first_view:  # else keep what has been added to a loose layout
            self._use_board(board)
        self._first_view = views[0].id if views else None
        self._unmeasured = not (views or self._station.setup.simulated or self.bench.api.calibration.is_measured(board))
        poses = [view.camera_from_board for view in views if view.camera_from_board]
        self._taken = np.array([direction_of(pose, self._middle) for pose in poses]).reshape(-1, 3)
        where = " of the turned side" if self._side is Side.TURNED else ""
        tab.count.setText((counted(len(views), "photo") + where).upper())
        tab.board.setText(describe_board(board))
        self._set_stage()
        self._show_dome()
        self._show_buttons()

    def tick(self) -> None:
        self._photos.tick()
        frame_result = self._station.vision.latest
        if (
            frame_result
            and frame_result is not self._frame_result
            and self._analysis
            and frame_result.analysis is self._analysis
        ):
            self._frame_result = frame_result
            self._see(frame_result)
        elif (trouble := self._station.setup.why_no_lens or self._station.vision.fault) and not self._photos.reviewed:
            self.tab.canvas.clear(trouble)
            self.tab.show_flags(None)
        self._show_buttons()

    def ask_to_import(self, paths: Sequence[Path]) -> None:
        stills = sum(not is_video(path) for path in paths)
        what = counted(stills, "photo") if stills else f"The sharpest frames of {counted(len(paths), 'video')}"
        form = ImportForm(paths[0].parent, what, describe_board(self._board))
        part, side = self._require_part(), self._side

        def begin() -> None:
            def read(placed_by: Board | Path) -> None:
                work = partial(self.bench.api.parts.import_photos, part, side, paths, placed_by, camera)
                self._add("Importing", work, imported)

            camera = form.camera.path  # the form is gone by the time that the board has been measured
            placed_by = form.poses.path or (read_board(form.board.path) if form.board.path else self._board)
            if isinstance(placed_by, Path) or any(view.board == placed_by for view in self._views):
                read(placed_by)
            else:
                with_measured_board(self.tab, self.bench, placed_by, read)

        def imported(outcome: tuple[int, dict[str, str]]) -> None:
            count, set_aside = outcome
            text = f"Imported {counted(count, 'photo')}."
            if set_aside:
                named = [f"{name} ({why})" for name, why in set_aside.items()][:MAX_NAMED]
                text += f" Set aside {len(set_aside)}: {', '.join(named)}{', ...' * (len(set_aside) > MAX_NAMED)}"
            self.bench.say(text, Level.WARNING if set_aside else Level.GOOD)

        ask(self.tab, "Import photos", form, "Import", begin)

    @property
    def _side(self) -> Side:
        return Side(self.tab.sides.checkedId())

    @property
    def _side_views(self) -> list[StoredView]:
        return [view for view in self._views if view.side == self._side]

    @property
    def _foreign(self) -> str:
        """Why the cell's camera cannot add to this part's photos."""
        return self._station.setup.why_no_lens or (OTHER_LENS if why_not_camera(self._views, self._lens) else "")

    @property
    def _why_no_photos(self) -> str:
        """From the cell's camera."""
        return self._why_not_add() or self._foreign or UNMEASURED * self._unmeasured

    @property
    def _why_not_move(self) -> str:
        no_views = "" if self._arm_views else "No view of the board is inside the workspace box. Widen it, under Setup."
        return self._station.setup.why_not_go_to_board or self._station.status().why_not_now or no_views

    def _require_part(self) -> Part:
        if not self.bench.part:
            raise BadInput(NO_PART, GeneralCause.WRONG_USAGE)
        return self.bench.part

    def _reload(self) -> None:
        self.bench.reload()

    def _watch(self) -> None:
        """With a new analysis, so that a frame that was judged by an earlier board is not taken for this one's."""
        lens = self._lens
        self._frame_result, self._analysis = (
            None,
            (lambda frame: judge_view(frame.image, self._board, lens)) if lens else None,
        )
        if lens:
            self._station.vision.watch(self._analysis)

    def _use_lens(self) -> None:
        cells_lens = self._station.setup.calibration.camera
        if not same_lens(lens := cells_lens and lens_for(self._views, cells_lens), self._lens):
            self._lens = lens
            self._watch()

    def _use_board(self, board: Board) -> None:
        if board != self._board:
            self._board, self._middle, self._board_from_base = board, middle_of(board), None
            self._watch()

    def _see(self, frame_result: FrameResult) -> None:
        seen, tab, calibrated = frame_result.result, self.tab, self._station.calibrated
        if (
            calibrated
            and seen.camera_from_board
            and frame_result.base_from_tool
            and self._station.status().doing is None
        ):
            base_from_camera = calibrated.base_from_camera(frame_result.base_from_tool)
            self._board_from_base = (base_from_camera @ seen.camera_from_board).inverse()
            if not self._side_views:
                self._middle = middle_of(seen.board)
        self._show_dome()
        if self._photos.reviewed:
            return
        if self._foreign:
            tab.canvas.clear(self._foreign)
            tab.show_flags(None)
            return
        tab.canvas.show_image(frame_result.frame.image, marked(seen))
        tab.canvas.set_caption("Live")
        tab.show_flags(seen.flags)
        armed = tab.automatic.isChecked() and not self._why_not_take()
        if armed and self._shutter.fires(frame_result.frame.time, seen, tab.dome.dome, self._middle):
            self._take()

    def _targets(self) -> Array:
        """The views that the arm can reach, if it is the arm that takes the photos."""
        if self._foreign or not self._board_from_base or not self._arm_views:
            return even_targets()
        ways = self._board_from_base.apply(self._arm_eyes) - self._middle
        return ways / np.linalg.norm(ways, axis=1, keepdims=True)

    def _show_dome(self) -> None:
        reviewed, view = self._photos.reviewed, self.tab.dome
        live = self._frame_result.result.camera_from_board if self._frame_result and not self._foreign else None
        pose = reviewed.camera_from_board if reviewed else live
        view.show_dome(Dome(self._targets(), self._taken), direction_of(pose, self._middle) if pose else None)
        text = f"{view.dome.covered.sum()} of {len(view.dome.targets)} covered."
        if view.next is not None and pose:
            text += f" Next: {way_to(view.dome.targets[view.next], pose, self._middle)}."
        how = ELSEWHERE if self._foreign else BY_ARM if self._arm_views else BY_HAND
        self.tab.covered.setText(text + (how if self._lens else ""))

    def _why_not_add(self) -> str:
        return NO_PART if self._part_id is None else "Photos are still being added." if self._adding else ""

    def _why_not_take(self) -> str:
        fault = self._station.vision.fault
        if self._photos.reviewed and not self._foreign:
            return "Go back to the live picture first."
        if reason := self._why_no_photos or fault:
            return reason
        if not self._frame_result or Flag.MARKERS in self._frame_result.result.flags:
            return "Too little of the board is in sight. Bring it into view, and check that it is the right board."
        return ""

    def _show_buttons(self) -> None:
        tab, arm_busy = self.tab, self._why_not_move
        all_covered = "Every view is covered. Remove photos to take them again." if tab.dome.next is None else ""
        adding = self._why_not_add() if self._adding and self._adding.title else ""
        tab.take.block(self._why_not_take())
        tab.sweep.block(self._why_no_photos or arm_busy or all_covered)
        tab.import_folder.block(self._why_not_add())
        self.cad.show_buttons(self._why_not_add())
        tab.look.block(arm_busy)
        tab.live.setVisible(bool(self._photos.reviewed) and not self._foreign)
        tab.look.setVisible(not self._photos.reviewed and not self._foreign and bool(self._arm_views))
        tab.first_side.block("" if self._side is Side.FIRST else adding)
        too_soon = "" if self._views else "Photograph the first side before you turn it over."
        tab.turned_side.block("" if self._side is Side.TURNED else adding or too_soon)
        block(tab.sample, adding or self._foreign)
        block(tab.automatic, self._foreign or ("" if self._part_id else NO_PART))
        tab.choose_board.block("This side's photos show this board. Remove them first." if self._side_views else adding)
        tab.measure_board.setVisible(self._unmeasured and not self._foreign)
        tab.remove_all.block(self._why_not_add() or ("" if self._views else "There are no photos."))
        part = self.bench.part
        tab.next.block(adding or ("" if self._views or (part and part.has_mesh) else "Take or import photos first."))
        due = bool(part and (part.outdated or not part.build))
        tab.next.setText("Build" if due or not part else "Go to Build")
        tab.next.set_kind("primary" if due and (all_covered or self._foreign) else "plain")

    def _set_stage(self) -> None:
        """In the simulated cell, do what the technician's hands would. A sweep keeps its part, whatever is in sight."""
        if self._adding and self._adding.title:
            return
        if self._in_sight:
            lay_out(self._station.scenario, self.tab.sample.currentData(), turned_over=self._side is Side.TURNED)
        else:
            tidy(self._station.scenario)

    def _add(self, title: str, work: Callable[[Progress], Result], done: Callable[[Result], object] | None) -> None:
        def ended() -> None:
            self._adding = None
            self._set_stage()
            self.bench.reload()

        if reason := self._why_not_add():
            raise BadInput(reason, GeneralCause.WRONG_USAGE)
        self._adding = self.bench.tasks.submit(title, work, done, ended, uses=self.bench.part)

    def _take(self) -> None:
        if (frame_result := self._frame_result) and (lens := self._lens) and not self._why_not_take():
            part, side, seen = self._require_part(), self._side, frame_result.result
            self._board = seen.board
            add, frame = self.bench.api.parts.add_photo, frame_result.frame
            self._add("", lambda _: add(part, side, frame.image, seen, lens, frame.depth), None)

    def _sweep(self) -> None:
        def swept(flagged: int) -> None:
            remark = f"Check the {flagged} marked in the strip." if flagged else "Next, press Build."
            text = f"The arm took {counted(sweep.count, 'photo')}. {remark}"
            self.bench.say(text, Level.WARNING if flagged else Level.GOOD)

        def start() -> None:
            if reason := self._why_no_photos:
                raise BadInput(reason, GeneralCause.WRONG_USAGE)
            add = partial(self.bench.api.parts.add_photo, self._require_part(), self._side)
            lens = self._lens or calibrated.camera
            self.tab.strip.clearSelection()
            outcome, stop = self._station.run(sweep), partial(self._station.stop, "Going round the part was cut short.")
            work = partial(keep_sweep, add, sweep, outcome, self._board, lens, calibrated, stop, self._stored.emit)
            self._add("Going round the part", work, swept)

        calibrated, covered, known = (
            self._station.require_calibrated(),
            self.tab.dome.dome.covered,
            self._board_from_base is not None,
        )
        sweep = Sweep(calibrated, [pose for n, pose in enumerate(self._arm_views) if not (known and covered[n])])
        preview(self.tab, self._station, sweep, start)

    def _go_to_view(self, number: int) -> None:
        if self._foreign or not self._arm_views:
            return
        unseen = "" if self._board_from_base else "The camera has not seen the board. Press Look at the board first."
        if reason := self._why_not_move or unseen:
            self.bench.say(reason, Level.WARNING)
        else:
            calibrated = self._station.require_calibrated()
            self._travel(Travel(calibrated, self._arm_views[number], "Moving to the view", calibrated.sweep_speed))

    def _travel(self, travel: Travel) -> None:
        self.bench.move(travel)
        self.tab.strip.clearSelection()

    def _choose_board(self, board: Board) -> None:
        self._chosen_board = board
        self._reload()

    def _build(self) -> None:
        self.bench.go_to("Build")
        if (part := self.bench.part) and (part.outdated or not part.build):
            self.bench.build_wanted.emit()
