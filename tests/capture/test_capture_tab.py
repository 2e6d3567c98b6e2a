import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from app.ui.capture.tab import CapturePresenter
from core.calibration.boards import STOCK_BOARDS, board_json, read_board
from core.reconstruction import Flag
from database import Side
from tests.calibration.scenes import CAMERA, round_the_board
from tests.files.test_sources import filmed
from tests.window.dragging import drop
from widgets.capture.forms import BoardForm, ImportForm, MeasureForm
from widgets.common import Level
from widgets.common.dialogs import Question


@pytest.fixture
def capture(window):
    window.bench.reload(part_id=window.bench.catalog.parts.create("Bracket").id)
    window.go_to("Capture")
    return window.presenter(CapturePresenter)


@pytest.fixture(scope="module")
def photographed(tmp_path_factory):
    """Six photos on a QR sheet and a blank one, with the board and camera files beside their folder."""
    root = tmp_path_factory.mktemp("import")
    (root / "photos").mkdir()
    images, poses = round_the_board(STOCK_BOARDS["qr"], 6)
    for number, image in enumerate([*images, np.full_like(images[0], 90)]):
        cv2.imwrite(str(root / "photos" / f"{number}.png"), image)
    (root / "board.json").write_text(board_json(STOCK_BOARDS["qr"]))
    (root / "gantry.json").write_text(json.dumps({f"{n}.png": pose.matrix.tolist() for n, pose in enumerate(poses)}))
    storage = cv2.FileStorage(str(root / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    for key, value in zip(("image_width", "image_height"), CAMERA.size, strict=True):
        storage.write(key, value)
    storage.write("camera_matrix", CAMERA.matrix)
    storage.write("distortion_coefficients", CAMERA.distortion[None])
    storage.release()
    return root / "photos", poses


def views(capture):
    return capture.bench.catalog.parts.views(capture.bench.part.id)


def question(capture):
    return next(dialog for dialog in capture.tab.findChildren(Question) if dialog.isVisible())


def take(capture, until):
    before = capture.tab.strip.count()
    until(capture.tab.take.isEnabled)
    capture.tab.take.click()
    until(lambda: capture.tab.strip.count() == before + 1)


def cells_board(capture):
    return capture.bench.station.board


def measure(capture, board, share=1.0):
    question(capture).findChild(MeasureForm).length.lineEdit().setText(f"{share * board.gauge[1]:.1f}")
    question(capture).yes.click()


def import_folder(capture, until, folder, **fields):
    assert drop(capture.tab, folder) is Qt.DropAction.CopyAction
    until(lambda: any(dialog.isVisible() for dialog in capture.tab.findChildren(Question)))
    for name, text in fields.items():
        getattr(question(capture).findChild(ImportForm), name).field.setText(str(text))
    question(capture).yes.click()
    for dialog in capture.tab.findChildren(Question):
        if dialog.isVisible():  # the board is new
            measure(
                capture, read_board(folder.parent / "board.json") if "board" not in fields else cells_board(capture)
            )
    until(lambda: not any(task.title for task in capture.bench.tasks.running))


def test_a_photo_is_taken_reviewed_and_removed(capture, until):
    tab = capture.tab
    take(capture, until)
    assert {lamp.sign.level for lamp in tab.lamps.values()} == {Level.GOOD}
    assert len(tab.canvas.overlays[0].segments) > 40
    assert tab.dome.dome.covered.any()
    assert not tab.choose_board.isEnabled()

    tab.strip.setCurrentRow(0)
    until(lambda: tab.canvas.caption == "001" and tab.remove.isEnabled())
    assert np.array_equal(tab.canvas.image, views(capture)[0].photo.load())
    tab.remove.click()
    question(capture).yes.click()
    until(lambda: tab.strip.count() == 0 and tab.canvas.caption == "Live")
    assert not views(capture)
    assert not tab.dome.dome.covered.any()


def test_a_part_takes_photos_after_its_lens_is_measured_again_but_not_after_it_is_changed(capture, until):
    def calibrate(shift, zoom):
        matrix = lens.matrix * [[zoom], [zoom], [1]]
        matrix[:2, 2] = lens.matrix[:2, 2] + shift
        capture.bench.api.calibration.save(
            replace(station.setup.calibration, camera=replace(lens, matrix=matrix)), "Lens"
        )
        capture.bench.reload()

    tab, station = capture.tab, capture.bench.station
    lens = station.setup.calibration.camera
    take(capture, until)
    calibrate(shift=2, zoom=1.001)
    take(capture, until)
    assert all(np.array_equal(view.camera.matrix, lens.matrix) for view in views(capture))

    calibrate(shift=0, zoom=1.01)
    assert "Remove all" in tab.take.why_not
    tab.remove_all.click()
    question(capture).yes.click()
    until(lambda: not tab.strip.count())
    take(capture, until)
    assert views(capture)[0].camera.focal == pytest.approx(1.01 * lens.focal)


def test_a_covered_lens_is_flagged_and_gives_no_photo(capture, until):
    until(capture.tab.take.isEnabled)
    capture.bench.station.scenario.lens_covered = True
    until(lambda: not capture.tab.take.isEnabled())
    assert capture.tab.lamps[Flag.MARKERS].sign.level is Level.WARNING
    assert "board" in capture.tab.take.why_not


def test_a_click_on_the_dome_sends_the_arm_and_the_shutter_fires_once_it_is_there(capture, until, qtbot):
    tab, target = capture.tab, 14
    take(capture, until)
    tab.automatic.setChecked(True)
    assert not tab.dome.dome.covered[target]
    qtbot.mouseClick(
        tab.dome, Qt.MouseButton.LeftButton, pos=tab.dome.place_of(tab.dome.dome.targets[target]).toPoint()
    )
    until(lambda: tab.dome.dome.covered[target])
    assert len(views(capture)) == 2
    assert np.degrees(np.arccos(tab.dome.dome.taken[-1] @ tab.dome.dome.targets[target])) < 1


@pytest.mark.parametrize("how", ["stop", "cancel"])
def test_a_sweep_that_is_cut_short_stops_the_arm_and_keeps_its_photos(window, capture, until, how):
    until(capture.tab.take.isEnabled)
    capture.tab.sweep.click()
    question(capture).yes.click()
    until(lambda: capture.tab.strip.count() >= 2)
    (window.stop if how == "stop" else window.task_line.cancel).click()
    until(capture.tab.import_folder.isEnabled)
    assert capture.bench.station.status().stopped
    assert "Reset" in capture.tab.sweep.why_not
    assert 2 <= len(views(capture)) == capture.tab.strip.count() < 48
    assert all(view.camera_from_board for view in views(capture))


def test_a_real_cell_takes_no_photo_of_a_board_until_it_is_measured(capture, until, monkeypatch):
    tab, station = capture.tab, capture.bench.station
    monkeypatch.setattr(station, "setup", replace(station.setup, simulated=False))
    capture.refresh()
    assert "Measure" in tab.take.why_not and "Measure" in tab.sweep.why_not
    tab.measure_board.click()
    measure(capture, station.board)
    take(capture, until)
    assert not tab.measure_board.isVisible()


def test_a_board_of_another_size_than_stated_ends_a_sweep(window, capture, until):
    capture.tab.choose_board.click()
    question(capture).findChild(BoardForm).show_board(cells_board(capture).scaled(1 / 0.94))
    question(capture).yes.click()
    until(capture.tab.take.isEnabled)
    capture.tab.sweep.click()
    question(capture).yes.click()
    until(lambda: "By the arm's moves, the board is 94 %" in window.banner.lamp.label.text())
    assert len(views(capture)) < 6 and capture.bench.station.status().stopped


def test_the_other_side_has_its_own_photos(window, capture, until):
    tab, scenario = capture.tab, capture.bench.station.scenario
    until(lambda: not tab.turned_side.isEnabled())
    take(capture, until)
    until(tab.turned_side.isEnabled)
    tab.turned_side.click()
    assert scenario.turned_over
    assert tab.strip.count() == 0
    take(capture, until)
    assert [view.side for view in views(capture)] == [Side.FIRST, Side.TURNED]
    window.go_to("Build")
    assert not scenario.turned_over


def test_loose_markers_are_chosen_printed_and_photographed(capture, until, tmp_path):
    capture.tab.choose_board.click()
    form = question(capture).findChild(BoardForm)
    form.lengths["marker_mm"].set_value(40)
    question(capture).yes.click()
    assert "less than square_mm" in question(capture).refusal.label.text()
    form.kind.setCurrentIndex(form.kind.findData("loose-markers"))
    form.lengths["marker_mm"].set_value(21)  # those of the cell's sheet, with no word of where they lie
    question(capture).yes.click()

    capture.tab.print_board.click()
    (dialog,) = capture.tab.findChildren(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "mine.pdf"))
    dialog.accept()
    assert (tmp_path / "mine.pdf").read_bytes().startswith(b"%PDF")
    assert read_board(tmp_path / "mine.json") == STOCK_BOARDS["loose-markers"].model_copy(update={"marker_mm": 21})
    take(capture, until)
    take(capture, until)
    first, second = views(capture)
    assert first.board == second.board
    assert len(first.board.layout) > 15
    assert (first.camera_from_board.inverse() @ second.camera_from_board).distance < 0.003


@pytest.mark.parametrize("how", ["files", "uncalibrated", "poses"])
def test_a_folder_is_imported_and_its_bad_photo_named(window, capture, until, photographed, how):
    folder, poses = photographed
    fields = {"files": {}, "uncalibrated": {"camera": ""}, "poses": {"poses": folder.parent / "gantry.json"}}[how]
    import_folder(capture, until, folder, **fields)
    *placed, blank = views(capture)
    assert "6.png" in window.banner.lamp.label.text()
    assert blank.camera_from_board is None
    for view, pose in zip(placed, poses, strict=True):
        assert (view.camera_from_board.inverse() @ pose).distance < 0.003
        assert (view.camera is None, view.board is None) == (how == "uncalibrated", how == "poses")
    until(lambda: capture.tab.strip.item(6).toolTip() and capture.tab.canvas.caption == "0.png")
    assert "good" in capture.tab.strip.item(0).toolTip()
    assert "good" not in capture.tab.strip.item(6).toolTip()
    assert "camera" in capture.tab.take.why_not


def test_a_dropped_video_gives_its_frames_at_the_measured_size(window, capture, until, photographed):
    (folder, poses), board = photographed, STOCK_BOARDS["qr"]
    video = filmed(folder.parent / "walk.mp4", [cv2.imread(str(folder / f"{n // 2}.png"), 0) for n in range(12)])
    drop(capture.tab, video)
    until(lambda: any(dialog.isVisible() for dialog in capture.tab.findChildren(Question)))
    question(capture).yes.click()
    measure(capture, board, share=0.94)
    until(lambda: capture.tab.strip.count() == 6)
    for view, pose in zip(views(capture), poses, strict=True):
        assert view.camera_from_board.distance == pytest.approx(0.94 * pose.distance, rel=0.005)


def test_photos_of_the_wrong_board_or_camera_add_nothing(window, capture, until, photographed):
    assert drop(capture.tab, photographed[0].parent / "camera.yml") is None
    drop(capture.tab, photographed[0] / "1.png", photographed[0])
    until(lambda: "Drop one folder" in window.banner.lamp.label.text())
    import_folder(capture, until, photographed[0], board="")
    assert "No photo shows the board" in window.banner.lamp.label.text()
    take(capture, until)
    import_folder(capture, until, photographed[0])
    assert "another camera" in window.banner.lamp.label.text()
    assert len(views(capture)) == 1
