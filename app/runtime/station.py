"""The station: the chosen cell's devices, what is known of them, and the one gate that every move passes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import RLock

from app.runtime.arm_worker import ArmWorker
from app.runtime.cell_devices import Approval, CellChoice, Devices, open_devices, remembered_choice
from app.runtime.cell_setup import CellSetup, loaded
from app.runtime.control import Control
from app.runtime.safety_net import SafetyNet
from app.runtime.simulated_operator import SimulatedOperator
from app.runtime.supervisor import Supervisor
from app.runtime.vision_worker import VisionWorker
from core.calibration.boards import Board
from core.devices import Abilities, DeviceCause, Gripper, RobotState, Signals, Stopped
from core.errors import BadInput, Cause, GeneralCause
from core.geometry import Pose
from core.jobs import JobCause, JobRun
from core.motion import Activity, CalibratedCell, MotionCause, Needs
from core.progress import Progress
from core.sim import Scenario
from database import Workspace

BUSY = "The arm is busy. Wait for it, or stop it."
CONNECTING = "The devices are still being connected. Wait for them."

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Status:
    """For lamps and buttons."""

    simulated: bool
    stopped: str | None  # why, until it is reset
    doing: str | None  # None while the arm is idle
    moving: bool  # False while an activity only holds it still
    in_run: bool
    camera_fault: str | None
    base_from_tool: Pose  # the identity while there is no arm
    unready: str  # what the cell lacks for a move guided by its camera
    locked_out: BadInput | None  # while the other side is in control

    @property
    def refusal(self) -> BadInput | None:
        """Of any move, just now."""
        if self.locked_out:
            return self.locked_out
        if self.stopped:
            return BadInput(f"{self.stopped} Reset the arm before moving it.", JobCause.ARM_STOPPED)
        return None if self.doing is None else BadInput(BUSY, JobCause.ARM_BUSY)

    @property
    def why_not_now(self) -> str:
        return str(self.refusal or "")

    @property
    def why_not_start(self) -> str | None:
        return self.why_not_now or self.unready or None


class Station:
    """Running from the moment it is made until `close`. Call it from any thread; only `connect` takes long.

    It starts with the remembered cell if that is simulated. Real devices wait for `connect`, which releases brakes.
    `vision` gives frames and results, whatever the cell. All else changes with it: read it anew, and keep none.
    """

    def __init__(self, workspace: Workspace, admit: Callable[[Activity], object] = lambda activity: None) -> None:
        """`admit` raises `BadInput` if whoever asks for an activity may not."""
        self._workspace, self._admit = workspace, admit
        self._lock = RLock()  # over the gate, so that nothing begins while the cell or its setup changes
        self._arm: ArmWorker | None = None
        self._connecting: Progress | None = None
        self.control = Control()
        self.net = SafetyNet(
            partial(self.stop, cause=GeneralCause.UNEXPECTED), lambda: bool((arm := self._arm) and not arm.latch)
        )
        self.vision = VisionWorker(self.net)
        self.choice = remembered_choice(workspace)
        self.devices, self.setup = Devices(board=self.choice.board, arm_error=self.choice.forgotten), CellSetup()
        self.supervisor = Supervisor(self, workspace)
        self.operator = SimulatedOperator(self)
        self._install(open_devices(workspace, self.choice, "", Progress()) if self.choice.simulated else self.devices)

    @property
    def calibrated(self) -> CalibratedCell | None:
        return self.setup.calibrated

    @property
    def board(self) -> Board:
        return self.devices.board

    @property
    def scenario(self) -> Scenario | None:
        return self.devices.scenario

    @property
    def abilities(self) -> Abilities | None:
        return self.setup.abilities

    @property
    def gripper(self) -> Gripper | None:
        return self.devices.gripper

    @property
    def signals(self) -> Signals | None:
        return self.devices.signals

    @property
    def arm_state(self) -> RobotState | None:
        arm = self._arm
        return arm.loop.state if arm else None

    @property
    def latch(self) -> Stopped | None:
        arm = self._arm
        return arm.latch if arm else None

    def require_calibrated(self) -> CalibratedCell:
        setup = self.setup
        if refusal := setup.refusal(Needs()):
            raise refusal
        assert setup.calibrated
        return setup.calibrated

    def status(self) -> Status:
        arm, setup = self._arm, self.setup
        activity = arm.activity if arm else None
        return Status(
            setup.simulated,
            str(latch) if (latch := self.latch) else None,
            activity.doing if activity else None,
            bool(arm and activity and arm.loop.moving),
            isinstance(activity, JobRun),
            self.vision.fault,
            arm.loop.state.base_from_tool if arm else Pose.identity(),
            setup.why_not(Needs()),
            self.control.refusal,
        )

    def refusal(self, needs: Needs) -> BadInput | None:
        """Why an activity with these needs would be refused, if it would."""
        return self.status().refusal or self.setup.refusal(needs)

    def why_not(self, needs: Needs) -> str:
        return str(self.refusal(needs) or "")

    def run(self, activity: Activity, planned_for: CellSetup | None = None) -> Future[None]:
        """Begin an activity, or raise `BadInput` if the arm is stopped or busy, or the cell lacks what it needs.

        Poll the future, which ends with None, `Failed` or `Stopped`. Its callbacks would hold up the arm's thread.
        """
        with self._lock:
            if refusal := self.refusal(activity.needs):
                raise refusal
            if planned_for not in (None, self.setup):
                raise BadInput("The cell has changed since this was planned. Try again.", MotionCause.PLAN_OUTDATED)
            self._admit(activity)
            assert self._arm
            return self._arm.begin(activity)

    def stop(self, reason: str = "Stop was pressed.", cause: Cause = DeviceCause.STOP_REQUESTED) -> None:
        """Stop the arm now, from the calling thread, and latch. An arm that is being made ready is given up.

        Someone who stops it here also takes control, so that the line cannot set it going again.
        """
        if cause is DeviceCause.STOP_REQUESTED:
            self.control.line = False
        if connecting := self._connecting:
            connecting.cancel.set()
        if arm := self._arm:
            arm.stop(reason, cause)

    def reset(self) -> None:
        """Clear the latch. Nothing moves, and what was stopped does not carry on."""
        if arm := self._arm:
            arm.reset()

    def hand_to_line(self) -> None:
        with self._lock:
            if self._connecting:
                raise BadInput(CONNECTING, JobCause.ARM_BUSY)
            self.require_idle()
            self.control.line = True

    def take_from_line(self) -> None:
        with self._lock, self.control.as_line():
            self.require_idle()
            self.control.line = False

    def connect(
        self,
        choice: CellChoice,
        password: str = "",
        progress: Progress | None = None,
        approve: Approval = lambda devices: None,
    ) -> None:
        """Let go of the present devices and open those. `devices` then says if one of them failed."""
        with self._lock:
            if self._connecting:
                raise BadInput(CONNECTING, JobCause.ARM_BUSY)
            self.disconnect()
            self.choose(choice)
            self._connecting = progress = progress or Progress()
        try:
            self._install(open_devices(self._workspace, choice, password, progress, approve))
            self.vision.await_first_frame()
        finally:
            self._connecting = None
        if progress.cancel.is_set():
            self.stop()

    def disconnect(self) -> None:
        with self._lock:
            self.require_idle()
            self._release("The arm was disconnected.")
            self._install(self.devices)  # none, but recordings can still be played

    def choose(self, choice: CellChoice) -> None:
        self.choice = choice
        if not self.setup.simulated:
            self.devices.board = choice.board

    @contextmanager
    def reconfiguring(self) -> Iterator[CellSetup]:
        """For saving the idle cell's layout or calibration. Nothing begins until the arm has the new one."""
        with self._lock:
            self.require_idle()
            if not self.setup.name:
                raise BadInput("No device is connected. Connect them first.", DeviceCause.NOT_CONNECTED)
            yield self.setup
            self.reload_setup()
            if self._arm:
                self._arm.fit(self.setup)

    def reload_setup(self) -> None:
        with self._lock:
            self.setup = loaded(self._workspace, self.setup)

    def close(self) -> None:
        """Stop the arm and wait for its threads. It may be called twice."""
        with self._lock:
            self._release("The program was closed.")
        self.supervisor.wait()

    def require_idle(self) -> None:
        self.control.require()
        if self.status().doing is not None:
            raise BadInput(BUSY, JobCause.ARM_BUSY)

    def _install(self, devices: Devices) -> None:
        with self._lock:
            if devices.robot and devices.gripper:
                self._arm = ArmWorker(
                    devices.robot, devices.gripper, devices.clock, self.vision, devices.setup, self.net
                )
                self._arm.start()
            self.vision.close()
            self.vision.open(devices.camera, self._arm.loop.pose_at if self._arm else None, devices.overview)
            self.devices, self.setup = devices, devices.setup
        log.info("Cell: %s. %s %s", devices.setup.name or "none", devices.arm_error or "", devices.camera_error or "")

    def _release(self, reason: str) -> None:
        self.setup = CellSetup()
        if self._arm:
            self._arm.close(reason)
        devices, self.devices, self._arm = self.devices, Devices(board=self.choice.board), None
        devices.close()
        self.vision.close()
