import csv
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox

from app.runtime.cell_setup import name_of
from app.services.calibration import checks, moves, part_checks
from app.ui.common.boards import with_measured_board
from app.ui.setup.tab import SetupPresenter
from core.calibration import HAND_EYE, LENS, TCP
from core.calibration.hand_eye import USUAL_HEADER, Convention, RotationForm, read_robot_poses
from core.calibration.lens import read_camera
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import read_image
from core.motion.viewing import Spread
from core.reconstruction import middle_of
from core.rendering import Studio, board_sheet
from core.sim import CELLS, DEFAULT_CELL
from tests.calibration.samples import facing_poses, mm_and_degrees
from tests.window.looks import look_over
from tests.window.test_setup_tab import open_page
from widgets.capture.forms import MeasureForm

BOARD = DEFAULT_CELL.board.pattern
FEW = Spread(6, tilt=np.radians(12), roll=np.radians(12), further=0.05, aside=0.06)  # the window runs in real time


def verdict(user, page, word):
    user.wait(lambda: page.verdict.lamp.label.text() == word and not user.window.bench.tasks.running)


def run_arm(user, button):
    user.click(button)
    user.answer()
    user.wait(lambda: user.window.bench.station.status().doing is None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Photos of the cell's board by its camera, and the arm's poses in mm. The fourth pose is 6 mm out."""
    made, studio, sheet = (
        tmp_path_factory.mktemp("photos"),
        Studio(DEFAULT_CELL.calibrated.camera),
        board_sheet(DEFAULT_CELL.board.pattern),
    )
    rows = [USUAL_HEADER]
    for number, pose in enumerate(
        facing_poses(12, np.random.default_rng(2), (0.3, 0.3, 0.5), DEFAULT_CELL.board.pattern, aside=0.1)
    ):
        cv2.imwrite(str(made / f"{number}.png"), studio.photo(pose, [sheet], seed=number).image)
        flange = (
            Pose.from_translation(-middle_of(DEFAULT_CELL.board.pattern))
            @ (DEFAULT_CELL.calibrated.tool_from_camera @ pose).inverse()
        )
        rows.append(
            ",".join(map(str, [f"{number}.png", *1000 * flange.translation + 3.5 * (number == 3), *flange.rotvec]))
        )
    cv2.imwrite(str(made / "blank.png"), np.zeros((480, 640), np.uint8))
    (made / "robot.csv").write_text("\n".join(rows))
    return made


def test_a_lens_is_calibrated_from_a_folder_and_written_for_ros(user, folder, tmp_path):
    page, station = open_page(user, LENS).tab, user.window.bench.station
    user.click(page.folder)
    user.choose(folder)
    user.answer()
    verdict(user, page, "Pass")
    assert "blank.png was set aside" in user.message and page.samples.list.count() == 12
    look_over(user.window)
    assert "under Lens is not in use" in user.window.presenter(SetupPresenter).unsaved()
    user.click(page.use)
    user.click(user.window.banner.offered)
    assert station.setup.calibration.hand_eye and LENS not in station.setup.calibration.verdicts
    user.click(page.use)
    assert station.setup.calibration.verdicts[LENS].passed
    user.click(page.save_ros)
    user.choose(tmp_path / "ros.yaml")
    assert read_camera(tmp_path / "ros.yaml").matrix == pytest.approx(DEFAULT_CELL.calibrated.camera.matrix, abs=0.5)

    (tmp_path / "ros.yaml").write_text((tmp_path / "ros.yaml").read_text().replace("plumb_bob", "omni"))
    user.drop(page, tmp_path / "ros.yaml")
    user.wait(lambda: "'omni', is not supported" in user.message)


def test_a_new_board_is_measured_once_and_used_at_its_printed_size(user):
    used, bench = [], user.window.bench
    with_measured_board(user.window, bench, BOARD, used.append)
    length = user.dialog().findChild(MeasureForm).length
    for typed in "", "30.8", "289.5":  # nothing, centimetres, and a page that was shrunk to fit
        assert not used
        length.lineEdit().setText(typed)
        user.answer()
    assert used[0].square_mm == pytest.approx(28 * 0.94, abs=0.01) and "now counts as" in user.message
    with_measured_board(user.window, bench, used[0], used.append)
    assert len(used) == 2 and not bench.api.calibration.is_measured(BOARD)


def test_a_robots_own_program_calibrates_hand_eye_with_no_page(user, folder):
    procedure, station = user.window.bench.api.calibration.hand_eye, user.window.bench.station
    table = read_robot_poses(folder / "robot.csv")
    for name, pose in zip(table.names, Convention(RotationForm.VECTOR, "mm").poses(table.numbers), strict=True):
        procedure.add_picture(read_image(folder / name), pose)
    with pytest.raises(BadInput, match="does not see the board"):
        procedure.add_picture(read_image(folder / "blank.png"), pose)
    with pytest.raises(BadInput, match=r"failed.*pose 4"):
        procedure.use(failed := procedure.solve())
    procedure.dropped = failed.outliers
    with pytest.raises(BadInput, match="changed since"):
        procedure.use(failed, despite_failure=True)
    procedure.use(procedure.solve())
    assert mm_and_degrees(station.setup.calibration.hand_eye, DEFAULT_CELL.calibrated.tool_from_camera)[0] < 0.2


def test_a_board_that_rests_is_collected_once(user):
    presenter = open_page(user, LENS)
    user.click(presenter.tab.collect)
    user.wait(lambda: presenter.tab.canvas.caption == "Move or tilt the board")
    assert len(presenter.procedure.samples) == 1 and "Bring the board to the" in presenter.tab.hint.text()


def test_imported_samples_are_put_right_dropped_used_and_exported(user, folder, tmp_path):
    page, station = open_page(user, HAND_EYE).tab, user.window.bench.station

    def import_from(place, lengths=None):
        user.click(page.folder)
        user.choose(place)
        if lengths:
            user.pick(user.dialog().findChildren(QComboBox)[1], lengths)
        user.answer()
        user.wait_for_tasks()

    import_from(folder)
    assert "'rotvec' with mm and rad" in user.message and not page.samples.list.count()
    import_from(folder, "mm")
    verdict(user, page, "Fail")
    assert page.verdict.advice.text().endswith("solve again: 3.png.")
    user.click(page.use)
    user.click(user.dialog().no)
    assert HAND_EYE not in station.setup.calibration.verdicts

    page.samples.list.setCurrentRow(3)
    user.wait(lambda: np.array_equal(page.canvas.image, cv2.imread(str(folder / "3.png"))))
    page.samples.list.item(3).setCheckState(Qt.CheckState.Unchecked)
    verdict(user, page, "Pass")
    user.click(page.use)
    assert mm_and_degrees(station.calibrated.tool_from_camera, DEFAULT_CELL.calibrated.tool_from_camera)[0] < 0.2

    (tmp_path / "out").mkdir()
    user.click(page.export)
    user.choose(tmp_path / "out")
    user.wait_for_tasks()
    import_from(next((tmp_path / "out").iterdir()))
    verdict(user, page, "Pass")
    assert page.samples.list.count() == 11


def test_the_arm_calibrates_a_cell_that_has_no_hand_eye(user, monkeypatch):
    monkeypatch.setattr(moves, "HAND_EYE_POSES", FEW)
    station = user.window.bench.station
    user.window.bench.api.calibration.save(replace(station.setup.calibration, hand_eye=None), "A new camera")
    page = open_page(user, HAND_EYE).tab
    user.wait(page.find_board.isEnabled)
    assert page.take.why_not == "Find the board first." and station.calibrated is None
    run_arm(user, page.find_board)
    run_arm(user, page.take)
    user.click(page.add)
    user.wait(lambda: page.samples.list.count() == 7)
    verdict(user, page, "Pass")
    user.click(page.use)
    assert mm_and_degrees(station.calibrated.tool_from_camera, DEFAULT_CELL.calibrated.tool_from_camera)[0] < 1


def test_touches_give_the_tool_point(user, monkeypatch):
    page, station, tip = open_page(user, TCP).tab, user.window.bench.station, np.array([0.001, 0.002, 0.003])
    status = station.status()
    for lean in (0, 0, 0), (0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 0), (0, -0.5, 0):
        pose = Pose.from_rotvec(lean, (0.5, 0, 0.1)) @ Pose.from_translation(-tip)
        monkeypatch.setattr(station, "status", partial(replace, status, base_from_tool=pose))
        user.click(page.record)
    assert "from this direction already" in user.message
    verdict(user, page, "Pass")
    user.click(page.use)
    assert station.setup.calibration.flange_from_tool.translation == pytest.approx(tip)


def test_a_borrowed_calibration_moves_the_arm_only_once_the_bump_check_passes(user, monkeypatch):
    monkeypatch.setattr(checks, "BUMP_POSES", FEW)
    station, cells = user.window.bench.station, user.window.bench.api.session._workspace.cells
    cells.add_calibration(name_of(CELLS["aubo"]), station.setup.calibration, "From elsewhere")
    user.window.bench.api.calibration.use(cells.calibrations(name_of(CELLS["aubo"]))[0])
    page = open_page(user, "Checks").tab
    run_arm(user, page.bump)
    user.wait(lambda: "again" in user.message)
    assert station.calibrated is None and "another cell" in page.touch.why_not
    run_arm(user, page.bump)
    verdict(user, page, "Pass")
    assert station.calibrated and page.reports.count() == 1


def test_the_simulated_aubo_carries_the_board_for_checks_and_tests_no_part_that_it_does_not_hold(user):
    station = user.window.bench.station
    station.connect(station.choice.model_copy(update={"kind": "aubo"}))
    user.window.bench.cell_changed.emit()
    page = open_page(user, "Checks").tab
    user.wait(lambda: station.scenario.carries_board and "does not see the board" in page.hint.text())
    assert "on the tool" in page.consistency.why_not
    user.window.go_to("History")
    assert not station.scenario.carries_board


def test_a_finished_test_saves_its_report_and_a_stopped_one_does_not(with_demo, user, monkeypatch, tmp_path):
    monkeypatch.setattr(part_checks, "CONSISTENCY_VIEWS", replace(FEW, count=4))
    bench = user.window.bench
    bench.reload(part_id=next(part.id for part in bench.parts if "carton" in part.name.lower()))
    page = open_page(user, "Checks").tab
    user.wait(page.touch.isEnabled)
    user.qtbot.mouseClick(
        page.canvas, Qt.MouseButton.LeftButton, pos=QPoint(*map(int, page.canvas.to_widget((20, 460))))
    )
    assert "No taught point" in user.message
    run_arm(user, page.consistency)
    verdict(user, page, "Pass")
    assert page.histograms.isVisible() and page.histograms.bars[3].opts["height"].sum() == pytest.approx(100)
    user.click(page.export)
    user.choose(tmp_path / "report.csv")
    rows = list(csv.reader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines()))
    assert ["Verdict", "pass"] in rows and rows[-1][0] == "4" and len(rows[-1]) == 7

    user.click(page.touch)
    user.answer()
    user.wait(lambda: "by the markers" in (bench.station.status().doing or ""))
    bench.station.stop()
    user.wait(lambda: "Stop" in user.message)
    assert page.reports.count() == 1
