import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from app.ui.live import tab as presenter
from app.ui.live.tab import LivePresenter
from core.calibration.lens import save_camera
from core.imaging import BLUE, GREEN, ORANGE, Dots, Lines
from core.motion.viewing import looking_at_board
from core.sim import DEFAULT_CELL
from tests.window.looks import look_over


@pytest.fixture
def tab(with_demo, user, monkeypatch):
    monkeypatch.setattr(presenter, "STALE_AFTER", np.inf)  # or a busy computer could take the pose away
    tab = user.open_tab(LivePresenter)
    user.wait(lambda: state_of(tab) == "Found")
    return tab


def state_of(tab):
    return tab.pose.state.label.text()


def position_of(tab):
    return np.array([float(label.text().removesuffix(" mm")) for label in tab.pose.numbers[:3]])


def boxes(tab, colour=BLUE):
    return [
        one for one in tab.canvas.overlays if isinstance(one, Lines) and one.colour == colour and len(one.segments) > 9
    ]


def test_the_pose_is_in_millimetres_and_a_lost_part_is_found_again(tab, user):
    true = (
        (looking_at_board(DEFAULT_CELL.calibrated) @ DEFAULT_CELL.calibrated.tool_from_camera)
        .inverse()
        .apply(DEFAULT_CELL.board.centre)
    )
    assert position_of(tab) == pytest.approx(1000 * true, abs=3)
    user.pick(tab.on_board, "Nothing")
    user.wait(lambda: state_of(tab) == "Lost")
    assert (boxes(tab), tab.pose.numbers[0].text()) == ([], "-")
    user.pick(tab.on_board, "The carton")
    user.click(tab.slide)
    user.wait(lambda: state_of(tab) == "Found" and np.linalg.norm(position_of(tab) - 1000 * true) > 20)
    assert np.nanmax(np.abs(tab.translation_plot.curves["x"].yData)) > 1


def test_a_blind_camera_shows_no_pose(tab, user, window):
    window.bench.station.scenario.lens_covered = True
    user.wait(lambda: state_of(tab) == "Lost")
    assert not boxes(tab)


def test_several_parts_and_copies_each_get_a_box_and_a_click_shows_ones_pose(tab, user, qtbot):
    user.pick(tab.on_board, "Two cartons and a tin")
    tab.parts.item(1).setCheckState(Qt.CheckState.Checked)
    tab.copies.set_value(2)
    user.wait(lambda: len(boxes(tab)) == 3)
    user.click(tab.freeze)
    reasons = set()
    for box in boxes(tab):
        middle = tab.canvas.to_widget(box.segments.mean(axis=(0, 1)))
        qtbot.mouseClick(tab.canvas, Qt.MouseButton.LeftButton, pos=QPointF(*middle).toPoint())
        reasons.add(tab.pose.reason.text().split(":")[0])
    assert len(reasons) == 3
    assert sum(reason.startswith("Demo carton #") for reason in reasons) == 2


def test_inspection_shows_the_stages_and_the_report_measures_against_the_markers(tab, user, tmp_path):
    user.click(tab.measure)
    user.wait(lambda: tab.accuracy.values and int(tab.accuracy.values["Frames scored"].text()) >= 5)
    assert [len(boxes(tab, colour)) for colour in (ORANGE, BLUE, GREEN)] == [1, 1, 1]
    assert np.abs(boxes(tab, GREEN)[0].segments - boxes(tab)[0].segments).max() < 1
    assert max(len(one.pixels) for one in tab.canvas.overlays if isinstance(one, Dots)) > 20
    look_over(user.window)
    scored = int(tab.accuracy.values["Frames scored"].text())
    user.window.go_to("History")
    user.window.go_to("Live")
    user.wait(lambda: state_of(tab) == "Found")
    assert int(tab.accuracy.values["Frames scored"].text()) >= scored
    assert not tab.export_earlier.isEnabled()
    user.click(tab.save_report)
    user.choose(tmp_path / "report.csv")
    user.wait(lambda: "Saved" in user.message)
    report = dict(csv.reader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines()))
    assert [value for name, value in report.items() if name.startswith("Within")] == ["100.0 %"] * 4


def test_teaching_photos_are_left_out_of_the_report(tab, user, window, tmp_path):
    (tmp_path / "again").mkdir()
    for number, view in enumerate(window.bench.catalog.parts.views(window.bench.part.id)[::8]):
        cv2.imwrite(str(tmp_path / "again" / f"copy {number}.jpg"), view.photo.load())
    user.pick(tab.source, "Folder…")
    user.choose(tmp_path / "again")
    user.wait(lambda: "the end" in tab.canvas.caption)
    user.click(tab.measure)
    user.wait(lambda: tab.report.isVisible() and "the end" in tab.canvas.caption)
    assert [tab.accuracy.values[name].text() for name in ("Frames scored", "Left out: teaching views")] == ["0", "6"]


def test_a_folder_whose_photos_contradict_its_camera_file_is_not_followed(tab, user, window, tmp_path):
    (folder := tmp_path / "long lens").mkdir()
    views = window.bench.catalog.parts.views(window.bench.part.id)[::4]
    for number, view in enumerate(views):
        cv2.imwrite(str(folder / f"{number}.png"), view.photo.load())
    lens = views[0].camera
    save_camera(folder / "camera.yml", replace(lens, matrix=lens.matrix * [[1.03, 1, 1], [1, 1.03, 1], [1, 1, 1]]))
    user.pick(tab.source, "Folder…")
    user.choose(folder)
    user.wait(lambda: state_of(tab) == "Cannot follow" or "the end" in tab.canvas.caption)
    assert "focal length of about" in tab.pose.reason.text()
    assert not boxes(tab)


def test_a_recording_replays_and_its_poses_export_with_names_as_text(tab, user, window, tmp_path):
    bench = window.bench
    bench.catalog.parts.rename(bench.part.id, "=1+1")
    bench.reload()
    user.wait(lambda: tab.pose.reason.text().startswith("=1+1"))
    live = position_of(tab)
    user.click(tab.record)
    user.wait(lambda: len(list(bench.catalog.folder.glob("recordings/*/*.jpg"))) >= 5)
    user.click(tab.record)
    user.click(tab.replay)
    user.wait(lambda: "the end" in tab.canvas.caption)
    user.click(tab.export)
    user.choose(tmp_path / "poses.csv")
    user.wait(lambda: "Saved" in user.message)
    rows = list(csv.DictReader((tmp_path / "poses.csv").read_text("utf-8-sig").splitlines()))
    assert [row["image"] for row in rows] == sorted(p.name for p in bench.catalog.folder.glob("recordings/*/*.jpg"))
    assert {(row["part"], row["state"]) for row in rows} == {("'=1+1", "found")}
    assert [float(rows[-1][axis]) for axis in ("x_mm", "y_mm", "z_mm")] == pytest.approx(live, abs=0.5)

    user.click(tab.export_earlier)
    user.window.banner.hide()
    user.choose(tmp_path / "poses.csv")
    user.answer()  # to replace the file
    user.wait(lambda: "Saved" in user.message)
    from_camera = list(csv.DictReader((tmp_path / "poses.csv").read_text("utf-8-sig").splitlines()))
    assert len(from_camera) >= len(rows)
    assert {row["image"] for row in from_camera} == {""}
    kept = sorted((bench.catalog.folder / "poses").iterdir())  # unasked, as the part's name and the source changed
    assert len(kept[-1].read_text("utf-8").splitlines()) > len(rows)

    user.pick(tab.source, "Cell camera")
    user.wait(lambda: state_of(tab) == "Found" and not tab.canvas.caption)
    window.close()
    assert len(list(kept[0].parent.iterdir())) == len(kept) + 1  # and not those that were exported


def test_freeze_holds_the_picture_which_a_snapshot_saves_exactly(tab, user, window, qtbot):
    vision = window.bench.station.vision
    user.click(tab.freeze)
    user.wait(lambda: vision.rate == 0 and tab.canvas.image is vision.latest.frame.image)
    held = tab.canvas.image
    user.click(tab.snapshot)
    user.wait(lambda: "snapshot" in user.message)
    (folder,) = (window.bench.catalog.folder / "snapshots").iterdir()
    assert tab.canvas.image is held
    assert np.array_equal(cv2.imread(str(folder / "photos" / "photo.png")), held)
    assert json.loads((folder / "poses.json").read_text())[0]["state"] == "found"
    user.click(tab.step)
    user.wait(lambda: tab.canvas.image is not held)
    user.wait(lambda: vision.rate == 0)


def test_a_video_plays_and_one_of_another_size_is_refused_with_the_remedy(tab, user, tmp_path):
    for name, size in (("good.avi", (640, 480)), ("small.avi", (320, 240))):
        video = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter.fourcc(*"MJPG"), 30, size)
        for _ in range(4):
            video.write(cv2.resize(tab.canvas.image, size))
        video.release()
    user.pick(tab.source, "Video…")
    user.choose(tmp_path / "small.avi")
    user.wait(lambda: state_of(tab) == "Cannot follow")
    assert "320 x 240" in user.message
    user.drop(tab, tmp_path / "good.avi")
    user.wait(lambda: "the end" in tab.canvas.caption)
    assert state_of(tab) == "Found"
