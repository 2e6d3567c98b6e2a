"""What the catalog knows of a cell, and whether that is enough to move its arm."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from core.calibration import HAND_EYE, LENS, TCP, Calibration, Mount
from core.devices import Abilities
from core.errors import BadInput
from core.motion import NO_WRIST_CAMERA, TOOLS, CalibratedCell, CellLayout, Needs, TaughtLayout, calibrated_cell_of
from database import Workspace
from database.cells import CellName, StoredCalibration

SIMULATED_PANDA = CellName("Simulated Panda", "its wrist camera")
SIMULATED_AUBO = CellName("Simulated AUBO i5", "its fixed camera")
NO_ARM = "No arm is connected. Connect one under Devices in the Setup tab."
FAILED_CHECK = "The {} failed, so the camera guides no move. In Setup, pass the bump check or calibrate hand-eye again."
UNSHOWN = "The arm has not been shown where the {} is. Show it under Places in the Setup tab."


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
    places: CellLayout | None = None
    calibrated: CalibratedCell | None = None

    @property
    def name(self) -> str:
        return str(self.cell)

    @property
    def unchecked(self) -> bool:
        """Whether hand-eye must pass the bump check before it guides a move."""
        return self.borrowed or bool(self.failed)

    def why_not(self, needs: Needs) -> str:
        """What keeps the arm from doing something with these needs, if anything."""
        if self.abilities is None:
            return NO_ARM
        if needs.force and not self.abilities.force:
            return f"This needs an arm that feels force, and the {self.cell.arm} does not. Use another arm or job."
        if needs.places and (missing := self.taught.missing):
            return f"The arm makes no automatic move yet. In the Setup tab, show it {_listed(missing)}."
        if needs.places and (conflict := self.taught.conflict):
            return conflict
        if needs.calibration and (uncalibrated := self.why_not_calibrated):
            return uncalibrated
        if not self.simulated and needs.cell not in (None, self.name):
            return f"This job comes from another cell ({needs.cell or 'unknown'}). Check it here before it runs."
        return ""

    @property
    def why_no_wrist_rig(self) -> str:
        return NO_WRIST_CAMERA if self.mount is Mount.FIXED else self.why_not(Needs())

    @property
    def why_not_go_to_board(self) -> str:
        return self.why_no_wrist_rig or (UNSHOWN.format("board") if self.taught.teaching_spot is None else "")

    @property
    def why_not_go_to_socket(self) -> str:
        return self.why_no_wrist_rig or (UNSHOWN.format("socket") if self.taught.socket_spot is None else "")

    @property
    def why_no_lens(self) -> str:
        if self.picture_size is None:
            return "No camera is connected. Connect one under Devices in the Setup tab."
        return "" if self.calibration.camera else "The camera's lens is not calibrated. Calibrate it in the Setup tab."

    @property
    def why_not_calibrated(self) -> str:
        if self.why_no_lens:
            return self.why_no_lens
        if self.calibration.hand_eye is None:
            return "The arm does not know where the camera is. Calibrate hand-eye in the Setup tab."
        if self.borrowed:
            return "The calibration comes from another cell or a backup. Run the bump check, under Checks in Setup."
        return FAILED_CHECK.format(self.failed.lower()) if self.failed else ""


def simulated_setup(
    workspace: Workspace, cell: CellName, calibrated: CalibratedCell, abilities: Abilities
) -> CellSetup:
    """A simulated cell comes with its places taught and its calibration in place."""
    if not workspace.cells.calibrations(cell):
        workspace.cells.teach(cell.arm, TaughtLayout.of(calibrated))
        built_in = Calibration(calibrated.camera, calibrated.mount, calibrated.mount_from_camera)
        workspace.cells.add_calibration(cell, built_in, "Came with the simulator")
    return loaded(workspace, CellSetup(cell, True, abilities, calibrated.camera.size, calibrated.mount))


def real_setup(workspace: Workspace, devices: CellSetup) -> CellSetup:
    """A new pair of devices keeps the camera's lens and the arm's tool point, which do not depend on each other."""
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
    places = taught.places(TOOLS[devices.abilities.holds_by] if devices.abilities else ())
    borrowed, failed = (stored.unchecked, stored.failed) if stored and calibration.hand_eye else (False, "")
    return replace(
        devices,
        version=stored.id if stored else None,
        calibration=calibration,
        borrowed=borrowed,
        failed=failed,
        taught=taught,
        places=places,
        calibrated=calibrated_cell_of(places, calibration) if places and not (borrowed or failed) else None,
    )


def add_version(workspace: Workspace, setup: CellSetup, calibration: Calibration, note: str) -> None:
    _require_fit(setup, calibration)
    still_borrowed = setup.borrowed and calibration.hand_eye is setup.calibration.hand_eye
    workspace.cells.add_calibration(setup.cell, calibration, note, borrowed=still_borrowed)


def take_up(workspace: Workspace, setup: CellSetup, stored: StoredCalibration) -> None:
    """Go back to an earlier version, or borrow another cell's. No camera can check a tool point, so none is lent."""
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
            "size.".format(*lens.size, *setup.picture_size)
        )
    if calibration.hand_eye and calibration.mount is not setup.mount:
        raise BadInput(f"That calibration is for a {calibration.mount} camera, but this is a {setup.mount} camera.")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
