"""What the catalog knows of a cell, and whether that is enough to move its arm."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from core.calibration import HAND_EYE, LENS, TCP, Calibration, Mount
from core.devices import Abilities, DeviceCause
from core.errors import BadInput
from core.jobs import JobCause
from core.motion import NO_WRIST_CAMERA, CalibratedCell, CellLayout, Needs, TaughtLayout
from core.sim import CELLS, CellSpec
from database import Workspace
from database.cells import CellName, StoredCalibration

NO_ARM = "No arm is connected. Connect one."
NO_CAMERA = "No camera is connected. Connect one."
UNTAUGHT = "The arm has not been taught where the {} is."


def name_of(spec: CellSpec) -> CellName:
    return CellName(spec.arm_name, spec.camera_name)


SIMULATED = tuple(map(name_of, CELLS.values()))


@dataclass(frozen=True, eq=False)
class CellSetup:
    """The first five fields are what the devices say of themselves; `loaded` fills in the rest."""

    cell: CellName = field(default_factory=lambda: CellName("", ""))
    simulated: bool = False
    abilities: Abilities | None = None  # None with no arm
    picture_size: tuple[int, int] | None = None  # None with no camera
    mount: Mount = Mount.WRIST

    version: int | None = None  # of the calibration
    calibration: Calibration = field(default_factory=Calibration)
    borrowed: bool = False  # its hand-eye comes from another cell or a backup, and has passed no bump check here
    failed: str = ""  # the check that has put its hand-eye in doubt
    taught: TaughtLayout = field(default_factory=TaughtLayout)
    layout: CellLayout | None = None
    calibrated: CalibratedCell | None = None

    @property
    def name(self) -> str:
        return str(self.cell)

    @property
    def unchecked(self) -> bool:
        """Whether hand-eye must pass the bump check before it guides a move."""
        return self.borrowed or bool(self.failed)

    def refusal(self, needs: Needs) -> BadInput | None:
        """What keeps the arm from doing something with these needs, if anything."""
        if self.abilities is None:
            return BadInput(NO_ARM, DeviceCause.NOT_CONNECTED)
        if needs.force_control and not self.abilities.force_control:
            lacks = "yield to it" if self.abilities.senses_force else "sense it"
            message = f"This needs an arm that senses force and yields. The {self.cell.arm} does not {lacks}."
            return BadInput(message, JobCause.NO_FORCE_CONTROL)
        if needs.layout and (missing := self.taught.missing):
            return BadInput(f"The arm makes no automatic move yet. Teach it {_listed(missing)}.", JobCause.NO_LAYOUT)
        if needs.layout and (conflict := self.taught.conflict):
            return BadInput(conflict, JobCause.NO_LAYOUT)
        if needs.calibration and (uncalibrated := self.why_not_calibrated):
            return BadInput(uncalibrated, JobCause.CALIBRATION_UNCHECKED if self.unchecked else JobCause.NOT_CALIBRATED)
        if not self.simulated and needs.cell not in (None, self.name):
            message = f"This job comes from another cell ({needs.cell or 'unknown'}). Check it here before it runs."
            return BadInput(message, JobCause.WRONG_CELL)
        return None

    def why_not(self, needs: Needs) -> str:
        return str(self.refusal(needs) or "")

    def require_layout(self) -> CellLayout:
        if refusal := self.refusal(Needs(calibration=False)):
            raise refusal
        assert self.layout
        return self.layout

    @property
    def why_no_wrist_camera(self) -> str:
        return NO_WRIST_CAMERA if self.mount is Mount.FIXED else self.why_not(Needs())

    @property
    def why_not_go_to_board(self) -> str:
        return self.why_no_wrist_camera or (UNTAUGHT.format("board") if self.taught.teaching_spot is None else "")

    @property
    def why_not_go_to_socket(self) -> str:
        return self.why_no_wrist_camera or (UNTAUGHT.format("socket") if self.taught.socket_spot is None else "")

    @property
    def why_no_lens(self) -> str:
        if self.picture_size is None:
            return NO_CAMERA
        return "" if self.calibration.camera else "The camera's lens is not calibrated. Calibrate it."

    @property
    def why_not_calibrated(self) -> str:
        if self.why_no_lens:
            return self.why_no_lens
        if self.calibration.hand_eye is None:
            return "The arm does not know where the camera is. Calibrate hand-eye."
        if self.borrowed:
            return "The calibration comes from another cell or a backup. Run the bump check."
        remedy = "Pass the bump check, or calibrate hand-eye again."
        return f"The {self.failed.lower()} failed, so the camera guides no move. {remedy}" if self.failed else ""


def simulated_setup(workspace: Workspace, spec: CellSpec) -> CellSetup:
    """A simulated cell comes with its layout taught and its calibration in place."""
    cell, camera = name_of(spec), spec.camera
    if not workspace.cells.calibrations(cell):
        workspace.cells.teach(cell.arm, spec.layout)
        workspace.cells.add_calibration(
            cell, Calibration(camera.lens, camera.mount, camera.pose), "Came with the simulator"
        )
    return loaded(workspace, CellSetup(cell, True, spec.abilities, camera.size, camera.mount))


def real_setup(workspace: Workspace, devices: CellSetup) -> CellSetup:
    """A new pair of devices keeps the camera's lens and the arm's TCP, which do not depend on each other."""
    cell, earlier = devices.cell, workspace.cells.calibrations()
    if not any(stored.cell == cell for stored in earlier):
        blank = Calibration(mount=devices.mount)
        seeing = next((one.calibration for one in earlier if cell.camera and one.cell.camera == cell.camera), blank)
        holding = next((one.calibration for one in earlier if cell.arm and one.cell.arm == cell.arm), blank)
        if seeing is not blank or holding is not blank:
            verdicts = {key: of.verdicts[key] for key, of in ((LENS, seeing), (TCP, holding)) if key in of.verdicts}
            kept = replace(blank, camera=seeing.camera, flange_from_tool=holding.flange_from_tool, verdicts=verdicts)
            workspace.cells.add_calibration(cell, kept, "Kept from earlier devices")
    return loaded(workspace, devices)


def loaded(workspace: Workspace, devices: CellSetup) -> CellSetup:
    stored = next(iter(workspace.cells.calibrations(devices.cell)), None)
    calibration = stored.calibration if stored else Calibration(mount=devices.mount)
    if calibration.mount is not devices.mount:  # the camera has been moved to or from the wrist
        verdicts = {key: verdict for key, verdict in calibration.verdicts.items() if key != HAND_EYE}
        calibration = replace(calibration, mount=devices.mount, hand_eye=None, board_pose=None, verdicts=verdicts)
    taught = (workspace.cells.taught(devices.cell.arm) or TaughtLayout()).for_tool(calibration.flange_from_tool)
    taught = replace(taught, guarded=True) if devices.simulated else taught
    layout = taught.layout(devices.abilities or Abilities())
    borrowed, failed = (stored.unchecked, stored.failed) if stored and calibration.hand_eye else (False, "")
    return replace(
        devices,
        version=stored.id if stored else None,
        calibration=calibration,
        borrowed=borrowed,
        failed=failed,
        taught=taught,
        layout=layout,
        calibrated=layout.calibrated_by(calibration) if layout and not (borrowed or failed) else None,
    )


def add_version(workspace: Workspace, setup: CellSetup, calibration: Calibration, note: str) -> None:
    _require_fit(setup, calibration)
    still_borrowed = setup.borrowed and calibration.hand_eye is setup.calibration.hand_eye
    workspace.cells.add_calibration(setup.cell, calibration, note, borrowed=still_borrowed)


def take_up(workspace: Workspace, setup: CellSetup, stored: StoredCalibration) -> None:
    """Go back to an earlier version, or borrow another cell's. No camera can check a TCP, so none is lent."""
    calibration, foreign = stored.calibration, stored.cell != setup.cell
    _require_fit(setup, calibration)
    if stored.cell.arm != setup.cell.arm:
        calibration = replace(calibration, flange_from_tool=setup.calibration.flange_from_tool)
    if foreign:
        calibration = replace(calibration, verdicts={})  # they were earned there
    note = f"Version {stored.id}, from {stored.cell}" if foreign else f"Version {stored.id} again"
    workspace.cells.add_calibration(setup.cell, calibration, note, borrowed=foreign or stored.unchecked)


def _require_fit(setup: CellSetup, calibration: Calibration) -> None:
    if (lens := calibration.camera) and setup.picture_size and lens.size != setup.picture_size:
        raise BadInput(
            "That calibration is for pictures of {} x {}, but this camera takes {} x {}. Calibrate it at this "
            "size.".format(*lens.size, *setup.picture_size),
            JobCause.CALIBRATION_UNFIT,
        )
    if calibration.hand_eye and calibration.mount is not setup.mount:
        raise BadInput(
            f"That calibration is for a {calibration.mount} camera, but this is a {setup.mount} camera.",
            JobCause.CALIBRATION_UNFIT,
        )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
