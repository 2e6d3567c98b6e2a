"""The station: the chosen cell's devices, what is known of them, and the one gate that every move passes."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock

from app.runtime.arm_worker import ArmWorker
from app.runtime.cell_devices import CellChoice, Devices, open_devices, remembered_choice
from app.runtime.cell_setup import CellSetup, loaded
from app.runtime.safety_net import SafetyNet
from app.runtime.vision_worker import VisionWorker
from core.calibration.boards import Board
from core.devices import Abilities, Gripper, RobotState, Signals
from core.errors import BadInput
from core.geometry import Pose
from core.jobs import JobRun
from core.motion import Activity, CalibratedCell, Needs
from core.progress import Progress
from core.sim import Scenario
from core.sim.aubo import AuboScenario
from database import Workspace

BUSY = "The arm is busy. Wait for it, or press Stop."

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Status:
    """For lamps and buttons."""

    simulated: bool
    stopped: str | None  # why, until Reset
    doing: str | None  # None while the arm is idle
    camera_fault: str | None
    base_from_tool: Pose  # the identity while there is no arm
    unready: str  # what the cell lacks for a move guided by its camera

    @property
    def why_not_now(self) -> str:
        if self.stopped:
            return f"{self.stopped} Press Reset before moving the arm."
        return "" if self.doing is None else BUSY

    @property
    def why_not_start(self) -> str | None:
        return self.why_not_now or self.unready or None


class Station:
    """Running from the moment it is made until `close`. Call it from any thread; only `connect` takes long.

    It starts with the remembered cell if that is simulated. Real devices wait for `connect`, which releases brakes.
    `vision` gives frames and results, whatever the cell. All else changes with it: read it anew, and keep none.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = RLock()  # over the gate, so that nothing begins while the cell or its setup changes
        self._arm: ArmWorker | None = None
        self._connecting: Progress | None = None
        self.net = SafetyNet(self.stop, lambda: bool((arm := self._arm) and not arm.latch))
        self.vision = VisionWorker(self.net)
        self.choice = remembered_choice(workspace)
        self.devices = Devices(board=self.choice.board)
        self.setup = CellSetup()
        real = self.choice.kind == "real"
        self._install(self.devices if real else open_devices(workspace, self.choice, "", Progress()))

    @property
    def calibrated(self) -> CalibratedCell | None:
        return self.setup.calibrated

    @property
    def board(self) -> Board:
        return self.devices.board

    @property
    def scenario(self) -> Scenario | AuboScenario | None:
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

    def require_calibrated(self) -> CalibratedCell:
        setup = self.setup
        if reason := setup.why_not(Needs()):
            raise BadInput(reason)
        assert setup.calibrated
        return setup.calibrated

    def require_no_run(self) -> None:
        if (arm := self._arm) and isinstance(arm.activity, JobRun):
            raise BadInput("A run is under way. Finish it in the Assemble tab, and then change the job.")

    def status(self) -> Status:
        arm, setup = self._arm, self.setup
        activity = arm.activity if arm else None
        return Status(
            setup.simulated,
            arm.latch if arm else None,
            activity.doing if activity else None,
            self.vision.fault,
            arm.loop.state.base_from_tool if arm else Pose.identity(),
            setup.why_not(Needs()),
        )

    def why_not(self, needs: Needs) -> str:
        """Why an activity with these needs would be refused, if it would."""
        return self.status().why_not_now or self.setup.why_not(needs)

    def run(self, activity: Activity) -> Future[None]:
        """Begin an activity, or raise `BadInput` if the arm is stopped or busy, or the cell lacks what it needs.

        Poll the future, which ends with None, `Failed` or `Stopped`. Its callbacks would hold up the arm's thread.
        """
        with self._lock:
            if reason := self.why_not(activity.needs):
                raise BadInput(reason)
            assert self._arm
            return self._arm.begin(activity)

    def stop(self, reason: str = "Stop was pressed.") -> None:
        """Stop the arm now, from the calling thread, and latch. An arm that is being made ready is given up."""
        if connecting := self._connecting:
            connecting.cancel.set()
        if arm := self._arm:
            arm.stop(reason)

    def reset(self) -> None:
        """Clear the latch. Nothing moves, and what was stopped does not carry on."""
        if arm := self._arm:
            arm.reset()

    def connect(self, choice: CellChoice, password: str = "", progress: Progress | None = None) -> None:
        """Let go of the present devices and open the chosen ones. `devices` then says if one of them failed."""
        with self._lock:
            if self._connecting:
                raise BadInput("The devices are still being connected. Wait for them.")
            self.disconnect()
            self.remember(choice)
            self._connecting = progress = progress or Progress()
        try:
            self._install(open_devices(self._workspace, choice, password, progress))
            self.vision.await_first_look()
        finally:
            self._connecting = None
        if progress.cancel.is_set():
            self.stop()

    def disconnect(self) -> None:
        with self._lock:
            self._require_idle()
            self._release("The arm was disconnected.")
            self._install(self.devices)  # none, but recordings can still be played

    def remember(self, choice: CellChoice) -> None:
        """For the next start, and the next `connect`. A real cell's board changes at once."""
        self._workspace.cells.choose(choice.model_dump(mode="json"))
        self.choice = choice
        if not self.setup.simulated:
            self.devices.board = choice.board

    @contextmanager
    def reconfiguring(self) -> Iterator[CellSetup]:
        """For saving the idle cell's layout or calibration. Nothing begins until the arm has the new one."""
        with self._lock:
            self._require_idle()
            if not self.setup.name:
                raise BadInput("No device is connected. Connect them in the Setup tab first.")
            yield self.setup
            self.reload_setup()
            if self._arm:
                self._arm.fit(self.setup)

    def reload_setup(self) -> None:
        with self._lock:
            self.setup = loaded(self._workspace, self.setup)

    def close(self) -> None:
        """Stop the arm and wait for both threads. It may be called twice."""
        with self._lock:
            self._release("The program was closed.")

    def _require_idle(self) -> None:
        if self.status().doing is not None:
            raise BadInput(BUSY)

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
        log.info("Cell: %s. %s %s", devices.setup.name or "none", devices.arm_trouble, devices.camera_trouble)

    def _release(self, reason: str) -> None:
        self.setup = CellSetup()
        if self._arm:
            self._arm.close(reason)
        devices, self.devices, self._arm = self.devices, Devices(board=self.choice.board), None
        devices.close()
        self.vision.close()
