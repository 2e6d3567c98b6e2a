"""What the API offers for the cell: its devices, its layout, and its gripper by hand."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from app.runtime.cell_devices import CellChoice, remembered_choice
from app.runtime.cell_setup import NO_ARM
from app.services.differences import compared
from app.services.session import Service
from core.devices import DeviceCause, Manipulator, WallClock, open_camera
from core.errors import BadInput
from core.jobs import RunState
from core.motion import TaughtLayout
from core.progress import Progress

TRIAL_FRAMES = 10


class CellService(Service):
    @property
    def choice(self) -> CellChoice:
        """As stored. Reading it starts no cell."""
        return remembered_choice(self._catalog)

    def choose(self, choice: CellChoice) -> None:
        """For the next start, and the next `connect`. A real cell's board changes at once."""
        if choice.model_dump() != (before := self.choice).model_dump():
            with self._change("Chose the cell's devices", *compared(before, choice)) as workspace:
                workspace.cells.choose(choice.model_dump(mode="json"))
        self._session.station.choose(choice)

    def connect(self, choice: CellChoice, password: str = "", progress: Progress | None = None) -> None:
        """Choose the devices, and open them. A real arm opens its brakes."""
        self._session.station.require_idle()
        self.choose(choice)
        self._session.station.connect(choice, password, progress)

    def teach_layout(self, layout: TaughtLayout) -> None:
        with (
            self._session.station.reconfiguring() as setup,
            self._change("Taught the cell's layout", *compared(setup.taught, layout)) as workspace,
        ):
            workspace.cells.teach(setup.cell.arm, layout)

    @property
    def why_not_by_hand(self) -> str:
        """The gripper may be worked while the arm is idle, or waits between cycles."""
        return str(self._hand_refusal() or "")

    def grip(self, closed: bool) -> None:
        if refusal := self._hand_refusal():
            raise refusal
        if not self._session.station.supervisor.run:  # between cycles, it is how an operator reloads
            self._session.require("Worked the gripper by hand")
        gripper = self._session.station.gripper
        assert gripper
        (gripper.grip if closed else gripper.release)()

    def _hand_refusal(self) -> BadInput | None:
        station, run = self._session.station, self._session.station.supervisor.run
        if not station.gripper:
            return BadInput(NO_ARM, DeviceCause.NOT_CONNECTED)
        return None if run and run.activity.state is RunState.WAITING else station.status().refusal

    def try_devices(self, password: str, progress: Progress) -> Iterator[dict[str, Any]]:
        """What the chosen real camera and arm say of themselves. It opens the brakes, and commands no move."""
        self._session.require("Tried the devices")
        choice = self.choice
        if not (choice.camera or choice.arm):
            raise choice.forgotten or BadInput(
                "No real camera or arm is chosen in this workspace.", DeviceCause.NOT_CONNECTED
            )
        if settings := choice.camera:
            with closing(open_camera(settings, WallClock())) as camera:
                frames = [frame for _ in range(TRIAL_FRAMES) if (frame := camera.read())]
            rate, depth = (len(frames) - 1) / (frames[-1].time - frames[0].time), frames[0].depth is not None
            yield {
                "camera": settings.kind,
                "serial": settings.serial,
                "size": settings.size,
                "per_second": round(rate, 1),
                "depth": depth,
            }
        if choice.arm:
            with closing(Manipulator(choice, WallClock(), password, progress)) as arm:
                state, abilities = arm.state(), arm.abilities
            yield {
                "arm": choice.arm.kind,
                "serial": arm.serial,
                "force": abilities.senses_force,
                "yields": abilities.yields,
                "hand_guiding": abilities.hand_guiding,
                "holds_by": abilities.tool.holds_by,
                "signals": abilities.signals,
                "base_from_tool": state.base_from_tool.matrix.round(6).tolist(),
            }
            if state.fault:
                raise state.fault
