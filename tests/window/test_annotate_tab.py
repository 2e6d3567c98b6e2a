import json
from itertools import count

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QPlainTextEdit

from app.ui.annotate.tab import AnnotatePresenter
from core.landmarks import Origin
from core.motion.cell_layout import yaw_of
from core.sim import CONNECTORS
from database import NewPhoto
from database.causes import WorkspaceCause
from database.errors import WorkspaceError
from tests.annotate.scenes import grain
from widgets.annotate.forms import NamesForm
from widgets.common.dialogs import Question

Key, Mouse = Qt.Key, Qt.MouseButton


def coordinates(station):
    pose = station.status().base_from_tool
    return np.append(pose.translation, yaw_of(pose))


class Annotator:
    def __init__(self, user, name, photos=0):
        self.user, self.bench = user, user.window.bench
        self.connectors = self.bench.api.session._workspace.connectors
        self.id = self.connectors.create(name).id
        if photos:
            self.connectors.add_photos(self.id, [NewPhoto(f"{n}.png", grain(n)) for n in range(photos)])
        self.bench.reload(connector_id=self.id)
        self.tab = user.open_tab(AnnotatePresenter)
        self.pages = user.window.presenter(AnnotatePresenter).pages
        user.window.activateWindow()
        user.wait(lambda: user.window.isActiveWindow() and self.pages.labelling)

    @property
    def shown(self):
        self.user.wait(lambda: self.pages.shown)
        return self.pages.shown

    @property
    def stored(self):
        """As the catalog has them, not the window."""
        return self.connectors.album(self.id)[1]

    def click(self, pixel):
        """With the mouse, on the nearest pixel of the screen. Gives where that is in the photo."""
        assert self.shown
        position = QPoint(*np.rint(self.tab.canvas.to_widget(pixel)).astype(int).tolist())
        self.user.qtbot.mouseClick(self.tab.canvas, Mouse.LeftButton, pos=position)
        return self.tab.canvas.to_picture(position.toPointF())

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.user.qtbot.keyClick(self.tab.canvas, key, modifier)


@pytest.fixture
def annotator(user):
    return Annotator(user, "Socket", photos=3)


def test_four_clicks_label_a_sweep_of_a_connector_that_no_shipped_network_has_seen(user):
    annotator = Annotator(user, "RJ45")
    tab, station = annotator.tab, user.window.bench.station
    user.pick(tab.sample, CONNECTORS["rj45"].title)
    user.click(tab.sweep)
    user.answer()
    user.window.activateWindow()  # as a window manager would, or no key would reach it
    user.wait(lambda: annotator.pages.shown and tab.strip.count() == 48)
    landmarks = station.scenario.base_from_socket.apply(CONNECTORS["rj45"].landmarks)

    def truth(stored):
        return stored.camera.project(stored.camera_from_board.apply(landmarks))

    rng = np.random.default_rng(0)
    for advised in ("Next photo", "Label all"):
        for pixel in truth(annotator.shown):
            assert tab.next.why_not == "Click or hide each landmark first."
            annotator.click(pixel + rng.normal(0, 0.5, 2))  # a hand is never exact
        assert tab.next.text() == advised
        user.click(tab.next)
    user.wait(lambda: "Proposed labels for 46" in user.message)

    proposed = [stored for stored in annotator.stored if stored.marking.origin is Origin.PROJECTED]
    errors = [np.linalg.norm(stored.marking.pixels[0] - truth(stored), axis=1) for stored in proposed]
    assert (len(proposed), tab.next.text()) == (46, "Train")
    assert np.median(errors) < 1
    assert sum(stored.marking.usable for stored in proposed) >= 36
    worst_first = [stored.id for stored in sorted(proposed, key=lambda stored: -stored.marking.uncertainty)]
    assert tab.strip.keys[:46] == worst_first
    assert annotator.shown.id == worst_first[0]
    annotator.press(Key.Key_Return)
    assert annotator.shown.id == worst_first[1]
    assert annotator.pages.labelling.photos[worst_first[0]].marking.origin is Origin.ACCEPTED
    assert user.window.bench.connector.thumbnail.is_file()
    assert "train" in user.window.connectors.list.item(0).toolTip()


def test_each_click_and_key_is_in_the_catalog_at_once_and_can_be_undone(annotator):
    first = annotator.click((100, 80))
    marking = annotator.stored[0].marking
    assert marking.pixels[0, 0] == pytest.approx(first)
    assert not marking.usable  # the second landmark is not hidden, only yet to come
    second = annotator.click((200, 90))
    annotator.press(Key.Key_Right)
    annotator.press(Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    assert annotator.stored[0].marking.pixels[0] == pytest.approx(np.array([first, second + np.array([0.25, -2])]))
    assert annotator.tab.canvas.magnifier.isVisible()

    annotator.press(Key.Key_N)
    third = annotator.click((60, 200))
    annotator.press(Key.Key_H)
    marking = annotator.stored[0].marking
    assert marking.usable
    assert marking.hidden.tolist() == [[False, False], [False, True]]
    moved = annotator.click((104, 83))  # with nothing left to click, the nearest moves
    assert annotator.stored[0].marking.pixels[:, 0] == pytest.approx(np.array([moved, third]))

    annotator.press(Key.Key_D)
    assert annotator.shown.photo.name == "1.png"
    annotator.press(Key.Key_E)
    assert annotator.stored[1].marking.pixels.shape == (0, 2, 2)
    assert annotator.tab.count.text() == "2 OF 3 PHOTOS LABELLED"
    for _ in range(2):
        annotator.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert annotator.stored[1].marking is None
    assert annotator.shown.photo.name == "0.png"
    assert annotator.stored[0].marking.pixels[0, 0] == pytest.approx(first)
    annotator.press(Key.Key_Y, Qt.KeyboardModifier.ControlModifier)
    assert annotator.stored[0].marking.pixels[0, 0] == pytest.approx(moved)
    annotator.press(Key.Key_Delete)
    assert len(annotator.stored[0].marking.pixels) == 1
    annotator.user.wait(lambda: "not labelled yet" in annotator.tab.strip.item(2).toolTip())


def test_a_click_that_the_disk_refuses_is_not_shown_as_saved(annotator, monkeypatch):
    def full(*_):
        raise WorkspaceError("The disk is full.", WorkspaceCause.DISK_FULL)

    monkeypatch.setattr(annotator.connectors, "mark", full)
    annotator.click((100, 80))
    assert annotator.user.message == "The disk is full."
    assert annotator.shown.marking is None
    assert not annotator.tab.undo.isEnabled()


def test_landmarks_keep_their_labels_as_others_come_and_go(annotator, user):
    annotator.click((100, 80))
    second = annotator.click((200, 90))
    annotator.tab.names.trigger()
    form = user.dialog().findChild(NamesForm)
    form.list.item(1).setText("<b>latch</b>")
    form.list.setCurrentRow(0)
    user.click(form.remove)
    user.click(form.add)
    user.answer()
    assert annotator.bench.connector.landmarks == ("a", "b")
    assert user.answer().windowTitle() == "Remove landmarks?"
    user.wait(lambda: annotator.pages.labelling.connector.landmarks == ("<b>latch</b>", "a"))
    marking = annotator.stored[0].marking
    assert marking.pixels[0, 0] == pytest.approx(second)
    assert marking.missing.tolist() == [[False, True]]


def test_photos_with_no_pose_and_no_network_get_no_proposal_but_a_reason(annotator, user):
    annotator.tab.label_all.trigger()
    user.wait(lambda: "need a network" in user.message)
    assert not any(stored.marking for stored in annotator.stored)


def test_a_folder_and_a_video_come_in_and_the_labels_go_out(user, tmp_path):
    tab, folder = user.open_tab(AnnotatePresenter), tmp_path / "Socket 7"
    pages = user.window.presenter(AnnotatePresenter).pages
    folder.mkdir()
    for number in range(5):
        cv2.imwrite(str(folder / f"{number}.png"), grain(number))
        (folder / f"{number}.json").write_text("{")
    point = {"label": "tip", "points": [[10.5, 20.5]], "shape_type": "point"}
    (folder / "0.json").write_text(json.dumps({"shapes": [point], "imagePath": "0.png"}))
    assert tab.next.text() == "Add a connector" and not user.drop(tab, folder / "notes.pdf")
    user.drop(tab, folder / "0.png", folder / "4.png")
    user.answer()
    user.wait(lambda: "Imported 2 photos, 1 with labels" in user.message and not tab.import_folder.why_not)
    assert user.window.bench.connector.name == "Socket 7"
    for dialog in user.window.findChildren(Question):
        dialog.reject()
    user.wait(lambda: pages.shown)
    user.click(tab.live)
    user.click(tab.import_folder)
    user.choose(folder)
    user.answer()
    user.wait(lambda: "Imported 5 photos, 1 with labels" in user.message)
    assert "4.json" in user.dialog().findChild(QPlainTextEdit).toPlainText()
    user.answer()
    user.wait(lambda: tab.strip.count() == 5 and pages.shown and not pages.shown.marking)

    video = cv2.VideoWriter(str(tmp_path / "walk.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240))
    for frame in range(30):
        video.write(grain(frame // 10))  # the camera rests for a second at each of three places
    video.release()
    user.drop(tab, folder, tmp_path / "walk.avi")
    assert "mixture" in user.message
    user.drop(tab, tmp_path / "walk.avi")
    user.wait(lambda: tab.strip.count() == 8)

    (tmp_path / "out").mkdir()
    tab.export.trigger()
    user.choose(tmp_path / "out")
    user.answer()
    user.wait(lambda: "Wrote 8 photos, 1 with labels" in user.message)
    assert json.loads((tmp_path / "out" / "0.json").read_text())["shapes"][0]["points"] == point["points"]

    tab.remove.trigger()
    user.answer()
    user.wait(lambda: tab.strip.count() == 7)


def test_the_mouse_drags_the_arm_which_stops_when_it_is_let_go(user):
    annotator = Annotator(user, "Socket")
    tab, station, qtbot = annotator.tab, user.window.bench.station, user.qtbot
    user.wait(lambda: tab.live_canvas.image is not None)
    user.click(tab.guide)
    qtbot.mouseClick(tab.live_canvas, Mouse.LeftButton)
    assert "not over the socket" in user.message
    user.click(tab.look)
    user.wait(lambda: station.status().doing is None)

    start = coordinates(station)
    qtbot.mousePress(tab.live_canvas, Mouse.LeftButton, pos=QPoint(300, 200))
    places = count(400, 2)
    user.wait(lambda: qtbot.mouseMove(tab.live_canvas, QPoint(next(places), 200)) or len(annotator.stored) >= 2)
    qtbot.mouseRelease(tab.live_canvas, Mouse.LeftButton, pos=QPoint(600, 200))
    user.wait(lambda: station.status().doing is None)
    moved = coordinates(station) - start
    assert 0.012 < moved[1] <= 0.1  # to the camera's left, so that the picture goes with the mouse
    assert np.abs(moved[[0, 2, 3]]).max() < 0.003
    assert not station.status().stopped
    assert len({stored.scene for stored in annotator.stored}) == 1
    assert all(stored.camera_from_board for stored in annotator.stored)


def test_connectors_are_added_renamed_and_deleted_in_the_catalog(user):
    shelf, bench = user.window.connectors, user.window.bench
    user.click(shelf.new)
    user.answer("USB")
    tab = user.window.presenter(AnnotatePresenter).tab
    assert tab.isVisible()
    assert "Next: take photos" in shelf.list.item(0).toolTip()
    bench.api.session._workspace.connectors.add_photos(bench.connector.id, [NewPhoto("0.png", grain(0))])
    shelf.rename.trigger()
    user.answer("USB-A")
    user.wait(lambda: tab.strip.count() == 1)
    assert "USB-A. Next: label, 1 left" in shelf.list.item(0).toolTip()
    shelf.delete.trigger()
    user.answer()
    user.wait(lambda: not bench.connectors and not tab.strip.count() and not tab.sweep.isEnabled())
    assert not list((bench.catalog.folder / "store").iterdir())
