"""Choosing a cell's devices, and opening them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from app.runtime.cell_setup import SIMULATED_AUBO, SIMULATED_PANDA, CellSetup, real_setup, simulated_setup
from app.services.calibration.pendant import ArmKind
from core.arrays import Image
from core.calibration import Mount
from core.calibration.boards import STOCK_BOARDS, Board
from core.devices import (
    ArmChoice,
    CameraChoice,
    Clock,
    Gripper,
    Guard,
    Limits,
    LiveCamera,
    Signals,
    WallClock,
    open_arm,
    open_camera,
)
from core.errors import DeviceError
from core.geometry import Box
from core.motion import CalibratedCell
from core.progress import Progress
from core.sim import Cell, RealTime, Scenario, SimSignals
from core.sim.aubo import AuboCell, AuboScenario
from database import Workspace
from database.cells import CellName

Kind = Literal["panda", "aubo", "real"]
TITLES: dict[Kind, str] = {
    "panda": "Simulated Panda, wrist camera",
    "aubo": "Simulated AUBO i5, fixed camera",
    "real": "Real devices",
}


class CellChoice(BaseModel):
    """All but `kind` is about the real devices, and is kept while a simulated cell is in use."""

    model_config = ConfigDict(frozen=True)

    kind: Kind = "panda"
    camera: CameraChoice | None = None
    arm: ArmChoice | None = None
    mount: Mount = Mount.WRIST
    board: Board = STOCK_BOARDS["charuco"]


@dataclass(eq=False)
class Devices:
    """Those that are open. `Devices()` is a cell with none."""

    setup: CellSetup = field(default_factory=CellSetup)  # as it was when they were opened
    board: Board = field(default_factory=lambda: STOCK_BOARDS["charuco"])
    clock: Clock = field(default_factory=WallClock)
    camera: LiveCamera | None = None  # whoever reads it closes it
    robot: Guard | None = None
    gripper: Gripper | None = None
    signals: Signals | None = None
    arm_kind: ArmKind | None = None
    camera_trouble: str = ""  # why the chosen one is not open
    arm_trouble: str = ""
    scenario: Scenario | AuboScenario | None = None  # of a simulated cell: what could be done to it by hand
    built_in: CalibratedCell | None = None  # that a simulated cell comes with
    overview: Callable[[], Image] | None = None
    close: Callable[[], object] = lambda: None


def remembered_choice(workspace: Workspace) -> CellChoice:
    return CellChoice.model_validate(workspace.cells.choice() or {})


def open_devices(workspace: Workspace, choice: CellChoice, password: str, progress: Progress) -> Devices:
    """A real device that cannot be opened is left out, with the reason, and the other works without it."""
    if choice.kind != "real":
        return _simulated(workspace, choice.kind)
    with ExitStack() as if_it_fails:  # an arm's process that was left open would outlive the window
        devices = _real(workspace, choice, password, progress, if_it_fails)
        if_it_fails.pop_all()
    return devices


def _simulated(workspace: Workspace, kind: ArmKind) -> Devices:
    cell: Cell | AuboCell = Cell() if kind == "panda" else AuboCell()
    name = SIMULATED_PANDA if kind == "panda" else SIMULATED_AUBO
    clock, setup = (
        RealTime(cell, cell.camera),
        simulated_setup(workspace, name, cell.calibrated, cell.robot.abilities),
    )
    return Devices(
        setup,
        cell.board,
        clock,
        cell.camera,
        cell.robot,
        cell.gripper,
        SimSignals(),
        kind,
        scenario=cell.scenario,
        built_in=cell.calibrated,
        overview=cell.overview,
        close=clock.close,
    )


def _real(workspace: Workspace, choice: CellChoice, password: str, progress: Progress, opened: ExitStack) -> Devices:
    devices, arm_name, camera_name = Devices(board=choice.board), "", ""
    if choice.arm:
        try:
            arm = open_arm(choice.arm, devices.clock, password, progress.stretch(0, 0.8))
        except DeviceError as error:
            devices.arm_trouble = str(error)
        else:
            opened.callback(arm.close)
            nowhere = Limits(Box.around(arm.state().base_from_tool.translation[None]))  # until the places are read
            devices.robot, devices.gripper, devices.close = Guard(arm, devices.clock, nowhere), arm, arm.close
            devices.signals = arm if arm.abilities.signals else None
            devices.arm_kind, arm_name = choice.arm.kind, f"{choice.arm.title} {arm.serial}"
    if camera := choice.camera:
        camera_name = "{} {} at {} x {}".format(camera.title, camera.serial, *camera.size)
        try:
            devices.camera = open_camera(camera, devices.clock)
            opened.callback(devices.camera.close)
        except DeviceError as error:
            devices.camera_trouble = str(error)
    abilities = devices.robot.abilities if devices.robot else None
    size = devices.camera.identity.size if devices.camera else None
    devices.setup = real_setup(
        workspace, CellSetup(CellName(arm_name, camera_name), False, abilities, size, choice.mount)
    )
    return devices
