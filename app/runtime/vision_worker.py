"""The thread that reads the camera and analyses each frame. Only the newest result is kept."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic

from app.runtime.log_file import summary_of
from app.runtime.safety_net import SafetyNet
from core.arrays import Image
from core.devices import Camera, DeviceCause
from core.errors import DeviceError, PegwrightError
from core.geometry import Pose
from core.imaging import Frame
from core.motion import Activity, Analyser, FrameResult

PLAYBACK_PERIOD_S = 1 / 30  # recordings are played no faster than this
OVERVIEW_PERIOD_S = 1 / 12
RETRY_PERIOD_S = 0.5
FIRST_FRAME_TIMEOUT_S = 1.0
STILL_TIMEOUT_S = 60.0  # a simulated camera may first have to compile its renderer


@dataclass(frozen=True, eq=False)
class _Watch:
    analysis: Analyser | None
    overview: bool


class VisionWorker:
    """Call and read from any thread. Once open, it sleeps until someone watches or an activity runs."""

    def __init__(self, net: SafetyNet) -> None:
        self._net = net
        self._thread: Thread | None = None
        self._camera: Camera | None = None
        self._pose_at: Callable[[float], Pose] | None = None
        self._draw_overview: Callable[[], Image] | None = None
        self._recording: Camera | None = None
        self._changes: SimpleQueue[Camera | None] = SimpleQueue()
        self._stills: SimpleQueue[tuple[float, Future[Frame]]] = SimpleQueue()
        self._watch: _Watch | None = None
        self._activity: Activity | None = None
        self._arrivals: deque[float] = deque(maxlen=30)
        self._played_at = self._overview_at = 0.0
        self._closing = False
        self._wake, self._first_frame = Event(), Event()

        self.latest: FrameResult | None = None  # a new object for each frame; its `analysis` says whose result it holds
        self.overview: Image | None = None  # of the whole cell, while it is watched
        self.ended = False  # the recording has run out, and `latest` holds its last frame
        self.fault: str | None = None  # why there are no frames or no results

    def open(
        self, camera: Camera | None, pose_at: Callable[[float], Pose] | None, draw_overview: Callable[[], Image] | None
    ) -> None:
        """Take over a cell's camera, until `close` closes it. What is being watched goes on."""
        self._camera, self._pose_at, self._draw_overview = camera, pose_at, draw_overview
        self._closing = False
        self._first_frame.clear()
        self._thread = Thread(target=self._run, name="vision")
        self._thread.start()

    def await_first_frame(self) -> None:
        """A simulated camera holds the GIL while it sets up OpenGL, which must not add to the window's own work."""
        if self._camera and self._watch:
            self._first_frame.wait(FIRST_FRAME_TIMEOUT_S)

    def warm_up(self) -> None:
        """Wait for one frame. A camera's first is slow, and a simulated one may have to compile its renderer."""
        if self._camera and not self._watch:
            self.watch()
            self._first_frame.wait()
            self.rest()

    @property
    def rate(self) -> float:
        """Frames a second, over the last second or so."""
        times = self._arrivals.copy()
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 2 and monotonic() - times[-1] < 1 else 0.0

    def watch(self, analysis: Analyser | None = None, overview: bool = False) -> None:
        """Read frames and run `analysis` on each, in place of whatever was being watched."""
        self._watch = _Watch(analysis, overview)
        self._wake.set()

    def rest(self) -> None:
        self._watch = None

    def still(self, since: float) -> Frame:
        """Wait for the cell's camera to expose a frame after that time, whatever is being watched or played."""
        if not self._camera:
            raise DeviceError("No camera is connected. Connect one.", DeviceCause.NOT_CONNECTED)
        self._stills.put((since, taken := Future[Frame]()))
        self._wake.set()
        try:
            return taken.result(STILL_TIMEOUT_S)
        except TimeoutError:
            raise DeviceError("The camera gave no picture. Check its cable.", DeviceCause.CAMERA_FAILED) from None

    def use(self, recording: Camera | None) -> None:
        """Switch to a folder or a video, or with None back to the cell's camera. The worker closes the recording."""
        self._changes.put(recording)
        self._wake.set()

    def serve(self, activity: Activity | None) -> None:
        """For the station. While an activity runs, it has the cell's camera, and its own analysis comes first."""
        self._activity = activity
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread:
            self._thread.join()
        self._thread = self.overview = self._camera = self._pose_at = self._draw_overview = None  # they hold the cell

    def _run(self) -> None:
        while True:
            self._wake.clear()  # before anything is read, so that no change can be slept through
            if self._closing:
                break
            self._switch()
            self._take_stills()
            watch, activity = self._watch, self._activity
            recording = None if activity else self._recording
            source = recording or self._camera
            if not source or (not activity and (not watch or self.ended)):
                self._arrivals.clear()
                self._wake.wait()
                continue
            try:
                self._process(source, watch, activity)
                self.fault = None
            except PegwrightError as error:
                self.fault = str(error)
            except Exception as error:
                self.fault = f"The program met an error ({summary_of(error)})."
                self._net.catch(error)
            self._first_frame.set()
            if self.fault:
                self._wake.wait(RETRY_PERIOD_S)
        self._changes.put(None)
        self._switch()
        if self._camera:
            self._camera.close()

    def _switch(self) -> None:
        while not self._changes.empty():
            if self._recording:
                with self._net.catching():
                    self._recording.close()
            self._recording = self._changes.get()
            self.latest, self.ended, self.fault = None, False, None

    def _take_stills(self) -> None:
        while self._camera and not self._stills.empty():
            since, taken = self._stills.get()
            try:
                while (frame := self._camera.read()) and frame.time < since:
                    pass
                assert frame, "a live camera never ends"
                taken.set_result(frame)
            except Exception as error:  # whoever waits for it deals with it
                taken.set_exception(error)

    def _process(self, source: Camera, watch: _Watch | None, activity: Activity | None) -> None:
        recording = None if source is self._camera else source
        if recording:
            if self._wake.wait(self._played_at + PLAYBACK_PERIOD_S - monotonic()):
                return
            self._played_at = max(self._played_at + PLAYBACK_PERIOD_S, monotonic() - PLAYBACK_PERIOD_S)
        frame = source.read()
        if frame is None:
            self.ended = True
            return
        # The watcher's analysis expects the recording's frames, if it has chosen one.
        analysis = watch.analysis if watch and recording is self._recording else None
        if activity and activity.analysis:
            analysis = activity.analysis
        base_from_tool = self._pose_at(frame.time) if self._pose_at and not recording else None
        self.latest = FrameResult.of(frame, base_from_tool, analysis)
        self._arrivals.append(monotonic())
        if watch and watch.overview and self._draw_overview and monotonic() - self._overview_at >= OVERVIEW_PERIOD_S:
            self.overview, self._overview_at = self._draw_overview(), monotonic()
