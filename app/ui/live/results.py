"""What can be taken away from the Live tab: snapshots, recordings, poses and the accuracy report."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from app.services.exports import time_stamp, write_csv
from app.services.parts.accuracy import Accuracy
from app.services.parts.live_session import Footage, LiveSession, Recording
from app.services.parts.pose_log import MAX_ROWS, PoseLog
from app.services.wording import counted
from app.ui.workbench import Workbench
from core.motion import FrameResult
from core.progress import Progress
from widgets.common import Level
from widgets.common.dialogs import choose_save
from widgets.live.tab import LiveTab

NO_SESSION = "Follow a part first."


class Results(QObject):
    def __init__(self, bench: Workbench, tab: LiveTab) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._session: LiveSession | None = None
        self._log, self._earlier_log = PoseLog(), PoseLog()  # the second is from before the parts or source changed
        self._accuracy: Accuracy | None = None  # of the last session
        self.recorded: Footage | None = None  # the last recording
        tab.record.toggled.connect(self._record)
        tab.export.clicked.connect(lambda: self._export(self._log))
        tab.export_earlier.clicked.connect(lambda: self._export(self._earlier_log))
        tab.save_report.clicked.connect(self._save_report)

    @property
    def doing(self) -> str:
        recording = self._session.recording if self._session else None
        return f"recording, {counted(recording.frames, 'frame')}" if recording else ""

    def use(self, session: LiveSession | None, *, resumed: bool = False) -> None:
        """A session that is `resumed` after a visit to another tab adds to the poses and the report so far."""
        self._tab.record.setChecked(False)
        if self._session:
            self._accuracy = self._session.accuracy
        self._session = session
        if session and resumed:
            session.log, session.accuracy = self._log, self._accuracy
        elif session:
            if self._log.unsaved:
                self._bench.tasks.submit("", partial(self._keep, self._log))
            self._earlier_log, self._log = self._log if len(self._log) else self._earlier_log, session.log

    def close(self) -> None:
        for log in self._earlier_log, self._log:
            self._keep(log, Progress())

    def show(self, part: str | None, *, live: bool) -> None:
        tab, session = self._tab, self._session
        tab.record.block(NO_SESSION if not session else "" if live else "These frames are already in a file.")
        tab.export.block("" if len(self._log) else NO_SESSION)
        tab.export_earlier.block("" if len(self._earlier_log) else "The parts and the source have not been changed.")
        if not (session and part):
            tab.measure.block(NO_SESSION)
        else:
            tab.measure.block("" if session.follower.parts[part].board else "This part was taught with no board.")
        accuracy = session.accuracy if session else None
        tab.report.setVisible(accuracy is not None)
        if accuracy:
            tab.accuracy.show_values(accuracy.report())

    def measure(self, part: str | None) -> None:
        """Begin a new report on this part. None ends it."""
        self._tab.measure.setChecked(part is not None)
        if session := self._session:
            session.accuracy = Accuracy(part, session.follower.parts[part]) if part else None

    def snapshot(self, frame_result: FrameResult | None) -> None:
        if (session := self._session) and frame_result:
            folder, stages = self._bench.catalog.folder / "snapshots" / time_stamp(), self._tab.inspect.isChecked()
            self._bench.tasks.submit(
                "",
                lambda _: session.save_snapshot(folder, frame_result.frame, frame_result.result, stages=stages),
                lambda _: self._bench.say(f"The snapshot is in {folder}.", Level.GOOD),
            )

    def _keep(self, log: PoseLog, progress: Progress) -> None:
        """In the workspace, unless they have been exported."""
        if log.unsaved:
            log.export(self._bench.catalog.folder / "poses" / f"{time_stamp()}.csv")

    def _record(self, wanted: bool) -> None:
        if not (session := self._session):
            return
        if session.recording:
            session.recording.finish()
            session.recording = None
        if not wanted:
            return
        recording = Recording(self._bench.catalog.folder / "recordings" / time_stamp(), session.follower.camera)

        def written(_: None) -> None:
            self.recorded = Footage(recording.folder) if recording.frames else self.recorded
            text = f"Recorded {counted(recording.frames, 'frame')} in {recording.folder}."
            missed = f" The disk was too slow for {recording.dropped} more." if recording.dropped else ""
            self._bench.say(text + missed, Level.WARNING if missed else Level.GOOD)

        def ended() -> None:
            if session.recording is recording:  # it is full, or the disk is
                self._tab.record.setChecked(False)

        session.recording = recording
        self._bench.tasks.submit("", lambda _: recording.write(), written, ended)

    def _export(self, log: PoseLog) -> None:
        def save(path: Path) -> None:
            def saved(rows: int) -> None:
                newest = f"the newest {rows:,} of {log.added:,} poses" if rows == MAX_ROWS else counted(rows, "pose")
                self._bench.say(f"Saved {newest} in {path}.", Level.GOOD)

            self._bench.tasks.submit("", lambda _: log.export(path), saved)

        choose_save(self._tab, "Export the poses", "poses.csv", save)

    def _save_report(self) -> None:
        if not (accuracy := self._session and self._session.accuracy):
            return
        rows = [("Part", accuracy.name), ("d", f"{1000 * accuracy.diagonal:.1f} mm"), *accuracy.report().items()]

        def save(path: Path) -> None:
            self._bench.tasks.submit(
                "", lambda _: write_csv(path, rows), lambda _: self._bench.say(f"Saved {path}.", Level.GOOD)
            )

        choose_save(self._tab, "Save the accuracy report", "accuracy.csv", save)
