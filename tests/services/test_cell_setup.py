from dataclasses import replace

import numpy as np
import pytest

from app.runtime.cell_setup import CellSetup, add_version, loaded, name_of, real_setup, simulated_setup, take_up
from app.services.calibration.pendant import as_on_pendant
from core.calibration import BUMP, LENS, Calibration, CalibrationVerdict, Mount
from core.calibration.hand_eye import Convention, RotationForm
from core.calibration.verdict import Figure
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.motion import Needs
from core.motion.viewing import dome
from core.sim import CELLS, DEFAULT_CELL
from database import NewView
from database.cells import CellName

PASSED, FAILED = (CalibrationVerdict((Figure("Error", error, "mm", 1.0),), ("Do this.",)) for error in (0.1, 5.0))
MEASURED = Calibration(
    DEFAULT_CELL.calibrated.camera,
    Mount.WRIST,
    DEFAULT_CELL.calibrated.tool_from_camera,
    DEFAULT_CELL.calibrated.home,
    Pose.from_translation((0, 0, 0.001)),
    {LENS: PASSED},
)


def connected(workspace, arm="Panda 1", camera="D435 A", abilities=DEFAULT_CELL.abilities, mount=Mount.WRIST):
    return real_setup(
        workspace, CellSetup(CellName(arm, camera), False, abilities, DEFAULT_CELL.calibrated.camera.size, mount)
    )


@pytest.fixture
def simulated(workspace):
    return simulated_setup(workspace, DEFAULT_CELL)


@pytest.fixture
def ready(workspace):
    workspace.cells.teach("Panda 1", DEFAULT_CELL.layout)
    add_version(workspace, connected(workspace), MEASURED, "Measured")
    return connected(workspace)


def test_a_simulated_cell_needs_no_setting_up_and_has_its_layout_from_the_catalog(workspace, simulated):
    assert simulated.why_not(Needs(force_control=True, cell="elsewhere")) == ""
    assert np.array([pose.matrix for pose in dome(simulated.calibrated)]) == pytest.approx(
        np.array([pose.matrix for pose in dome(DEFAULT_CELL.calibrated)])
    )
    assert simulated.calibrated.workspace.corners == pytest.approx(DEFAULT_CELL.calibrated.workspace.corners)
    assert (simulated.calibrated.free_height, simulated.calibrated.crossing_height) == (
        DEFAULT_CELL.calibrated.free_height,
        DEFAULT_CELL.calibrated.crossing_height,
    )
    assert simulated_setup(workspace, DEFAULT_CELL).version == simulated.version


def test_a_real_cell_is_told_each_thing_that_it_lacks_in_turn(workspace, simulated):
    setup = connected(workspace)
    assert setup.why_not(Needs(layout=False, calibration=False)) == ""
    assert "home, the table, the workspace box and the keep-out boxes" in setup.why_not(Needs(calibration=False))
    workspace.cells.teach("Panda 1", replace(DEFAULT_CELL.layout, teaching_spot=None))
    assert connected(workspace).why_not(Needs(calibration=False)) == ""
    for calibration, lacking in ((Calibration(), "lens"), (Calibration(DEFAULT_CELL.calibrated.camera), "hand-eye")):
        add_version(workspace, setup, calibration, "")
        assert lacking in connected(workspace).why_not(Needs())
        assert connected(workspace).calibrated is None
    add_version(workspace, setup, MEASURED, "")
    assert connected(workspace).why_not(Needs()) == ""
    assert "where the board is" in connected(workspace).why_not_go_to_board


def test_a_job_from_elsewhere_and_one_that_needs_force_are_refused(workspace, ready):
    assert ready.why_not(Needs(force_control=True, cell=ready.name)) == ""
    assert "another cell" in ready.why_not(Needs(cell=str(name_of(DEFAULT_CELL))))
    assert "does not sense it" in connected(workspace, abilities=CELLS["aubo"].abilities).why_not(
        Needs(force_control=True)
    )


def test_a_borrowed_calibration_moves_nothing_until_it_passes_a_check(workspace, simulated, ready):
    take_up(workspace, ready, workspace.cells.calibrations(name_of(DEFAULT_CELL))[0])
    borrowed = connected(workspace)
    assert borrowed.calibration.flange_from_tool.distance == pytest.approx(0.001)  # its own
    add_version(workspace, borrowed, replace(borrowed.calibration, camera=Intrinsics.pinhole((640, 480), 600)), "Lens")
    take_up(workspace, connected(workspace), workspace.cells.calibrations(ready.cell)[1])
    for kind, verdict in (("Touch test", PASSED), (BUMP, FAILED), (BUMP, PASSED)):
        setup = connected(workspace)
        assert (setup.calibrated, "another cell" in setup.why_not(Needs())) == (None, True)
        workspace.cells.add_report(setup.version, kind, verdict, {"views": 3})
    assert connected(workspace).why_not(Needs()) == ""
    assert [report.verdict for report in workspace.cells.reports(ready.cell)] == [PASSED, FAILED, PASSED]
    assert [one.unchecked for one in workspace.cells.calibrations(ready.cell)] == [False, True, True, False]


@pytest.mark.parametrize("kind", [BUMP, "Touch test", "Consistency test"])
def test_a_failed_check_stops_guided_moves_until_the_bump_check_passes(workspace, simulated, ready, kind):
    cells = workspace.cells
    cells.add_report(ready.version, kind, FAILED, {})
    cells.add_report(ready.version, "Touch test", PASSED, {})
    setup = connected(workspace)
    assert (setup.calibrated, f"The {kind.lower()} failed" in setup.why_not(Needs())) == (None, True)
    assert setup.why_not(Needs(calibration=False)) == loaded(workspace, simulated).why_not(Needs()) == ""
    cells.add_report(ready.version, BUMP, PASSED, {})
    assert connected(workspace).calibrated


def test_only_a_hand_eye_measured_after_a_failed_check_sheds_it(workspace, ready):
    def measured(shift):
        hand_eye = Pose.from_translation((shift, 0, 0)) @ MEASURED.hand_eye
        add_version(workspace, connected(workspace), replace(MEASURED, hand_eye=hand_eye), "Hand-eye")
        return connected(workspace)

    workspace.cells.add_report(measured(0.001).version, BUMP, FAILED, {})
    bumped = connected(workspace)
    add_version(workspace, bumped, replace(bumped.calibration, flange_from_tool=Pose.identity()), "Tool point")
    assert connected(workspace).failed == BUMP
    take_up(workspace, connected(workspace), workspace.cells.calibrations(ready.cell)[-1])
    assert connected(workspace).failed == BUMP
    assert measured(0.002).why_not(Needs()) == ""


def test_another_serial_number_keeps_only_what_does_not_depend_on_it(workspace, ready):
    new_camera, new_arm = connected(workspace, camera="D435 B"), connected(workspace, arm="Panda 2")
    assert (new_camera.calibration.camera, new_camera.calibration.hand_eye) == (None, None)
    assert new_camera.layout
    assert new_camera.calibration.flange_from_tool.distance == pytest.approx(0.001)
    assert (new_arm.layout, new_arm.calibration.hand_eye, new_arm.calibration.flange_from_tool.distance) == (
        None,
        None,
        0,
    )
    assert (new_arm.calibration.camera.focal, new_arm.calibration.verdicts) == (
        DEFAULT_CELL.calibrated.camera.focal,
        {LENS: PASSED},
    )


def test_hand_eye_does_not_follow_the_camera_off_the_wrist(workspace, ready):
    moved = connected(workspace, mount=Mount.FIXED)
    assert "hand-eye" in moved.why_not(Needs())
    with pytest.raises(BadInput, match="fixed camera"):
        take_up(workspace, moved, workspace.cells.calibrations()[0])


def test_a_lens_of_another_size_is_refused(workspace, ready):
    with pytest.raises(BadInput, match="1280 x 720"):
        add_version(workspace, ready, Calibration(Intrinsics.pinhole((1280, 720), 900)), "")
    assert loaded(workspace, ready).version == ready.version


def test_a_view_keeps_the_calibration_that_it_was_taken_with(workspace, ready):
    part = workspace.parts.create("cup")
    workspace.parts.add_views(
        part.id, [NewView("1", np.zeros((480, 640, 3), np.uint8), camera=DEFAULT_CELL.calibrated.camera)]
    )
    add_version(workspace, ready, replace(MEASURED, camera=Intrinsics.pinhole((640, 480), 600)), "Lens")
    assert (connected(workspace).version, connected(workspace).calibrated.camera.focal) == (ready.version + 1, 600)
    assert workspace.parts.views(part.id)[0].camera.focal == DEFAULT_CELL.calibrated.camera.focal


@pytest.mark.parametrize(
    ("arm", "convention"),
    [("panda", Convention(RotationForm.XYZW, "m")), ("aubo", Convention(RotationForm.FIXED_XYZ, "mm", "deg"))],
)
def test_a_pose_is_shown_as_the_arm_writes_it(arm, convention):
    pose = Pose.from_rotvec((2.1, -0.7, 0.4), (0.4, -0.1, 0.25))
    numbers = np.array(" ".join(as_on_pendant(pose, CELLS[arm].abilities)[0].values()).split(), float)
    assert convention.poses(numbers[None])[0].matrix == pytest.approx(pose.matrix, abs=0.002)
