"""Choosing a cell's devices, and opening them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace

from pydantic import Field

from app.runtime.cell_setup import CellSetup, loaded, real_setup, simulated_setup
from core.arrays import Image
from core.calibration import Mount
from core.calibration.boards import STOCK_BOARDS, Board
from core.devices import (
    Clock,
    DeviceCause,
    DeviceChoice,
    Gripper,
    Guard,
    Limits,
    LiveCamera,
    Manipulator,
    Signals,
    WallClock,
    open_camera,
)
from core.errors import BadInput, DeviceError
from core.geometry import Box
from core.progress import Progress
from core.sim import CELLS, DEFAULT_CELL, Cell, CellSpec, RealTime, Scenario
from database import Catalog, Workspace
from database.cells import CellName

REAL = "real"
TITLES = {spec.name: spec.title for spec in (DEFAULT_CELL, *CELLS.values())} | {REAL: "Real devices"}


class CellChoice(DeviceChoice):
    """All but `kind` is about the real devices, and is kept while a simulated cell is in use."""

    kind: str = DEFAULT_CELL.name  # of `TITLES`
    mount: Mount = Mount.WRIST
    board: Board = STOCK_BOARDS["charuco"]
    forgotten: DeviceError | None = Field(default=None, exclude=True)  # why the stored devices were left out

    model_config = {"arbitrary_types_allowed": True}  # noqa: RUF012

    @property
    def simulated(self) -> CellSpec | None:
        return CELLS.get(self.kind)

    @property
    def user(self) -> str:
        """Whose password connecting takes, if anyone's."""
        return self.arm.user if self.arm and not self.simulated else ""

    def of_kind(self, kind: str) -> CellChoice:
        if kind not in TITLES:
            raise BadInput(f"There is no cell '{kind}'. Choose {', '.join(TITLES)}.", DeviceCause.SETTINGS_INVALID)
        return self.model_copy(update={"kind": kind})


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
    camera_error: DeviceError | None = None  # why the chosen one is not open
    arm_error: DeviceError | None = None
    scenario: Scenario | None = None  # of a simulated cell: what could be done to it by hand
    overview: Callable[[], Image] | None = None
    close: Callable[[], object] = lambda: None


Approval = Callable[[Devices], object]


def remembered_choice(catalog: Catalog) -> CellChoice:
    """With a driver uninstalled, no device is kept: without its I/O module, an arm would switch its own lines."""
    stored = catalog.cells.choice() or {}
    try:
        return CellChoice.model_validate(stored)
    except DeviceError as error:
        rest = {name: value for name, value in stored.items() if name not in DeviceChoice.model_fields}
        return CellChoice.model_validate(rest | {"forgotten": error})


def open_devices(
    workspace: Workspace,
    choice: CellChoice,
    password: str,
    progress: Progress,
    approve: Approval = lambda devices: None,
) -> Devices:
    """A real camera or arm that cannot be opened is left out, with the reason, and the other works without it.

    `approve` sees the camera and the setup before an arm is powered, and may raise.
    """
    if spec := choice.simulated:
        cell = Cell(spec)
        clock, setup = RealTime(cell, cell.camera), simulated_setup(workspace, spec)
        devices = Devices(setup, cell.board, clock, cell.camera, cell.robot, cell.gripper, cell.signals)
        devices.scenario, devices.overview, devices.close = cell.scenario, cell.overview, clock.close
        approve(devices)
        return devices
    with ExitStack() as if_it_fails:
        devices = _real(workspace, choice, password, progress, approve, if_it_fails)
        if_it_fails.pop_all()
    return devices


def _real(
    workspace: Workspace, choice: CellChoice, password: str, progress: Progress, approve: Approval, opened: ExitStack
) -> Devices:
    devices, camera_name = Devices(board=choice.board, arm_error=choice.forgotten), ""
    if camera := choice.camera:
        camera_name = "{} {} at {} x {}".format(camera.title, camera.serial, *camera.size)
        try:
            devices.camera = opened.enter_context(closing(open_camera(camera, devices.clock)))
        except DeviceError as error:
            devices.camera_error = error

    def identified(serial: str | None) -> None:
        arm_name = f"{choice.arm.title} {serial}" if choice.arm and serial is not None else ""
        size = devices.camera.identity.size if devices.camera else None
        reported = CellSetup(
            CellName(arm_name, camera_name), False, choice.abilities() if arm_name else None, size, choice.mount
        )
        devices.setup = real_setup(workspace, reported)
        approve(devices)

    if choice.arm:
        try:
            arm = opened.enter_context(closing(Manipulator(choice, devices.clock, password, progress, identified)))
        except DeviceError as error:
            devices.arm_error = error
        else:
            devices.setup = loaded(workspace, replace(devices.setup, abilities=arm.abilities))  # with its tool's place
            nowhere = Limits(Box.around(arm.state().base_from_tool.translation[None]))  # until the layout is read
            devices.robot, devices.close = Guard(arm, devices.clock, nowhere), arm.close
            devices.gripper, devices.signals = arm.gripper, arm.signals if arm.abilities.signals else None
    if not devices.robot:
        identified(None)
    return devices
