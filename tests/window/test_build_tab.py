import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from app.ui.build.tab import BuildPresenter
from app.ui.capture.tab import CapturePresenter
from database import NewView

LEFT = Qt.MouseButton.LeftButton


def drag(qtbot, view, start, end):
    start, end = (QPointF(*pixel).toPoint() for pixel in (start, end))
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseMove(view, end)
    qtbot.mouseRelease(view, LEFT, pos=end)


@pytest.fixture
def tab(with_demo, user):
    tab = user.open_tab(BuildPresenter)
    user.wait(tab.frame.isVisible)
    return tab


def test_dragging_a_handle_moves_that_face_alone_and_can_be_taken_back(tab, user, window, qtbot):
    view, parts, part = tab.part_view, window.bench.catalog.parts, window.bench.part
    before, top = view.box, view.handles[5]
    drag(qtbot, view, view.to_widget(top), view.to_widget(top + np.array([0, 0, 0.01])))
    saved = parts.model(part.id).frame.box
    assert np.array_equal(saved.low, before.low)
    assert saved.high == pytest.approx(before.high + np.array([0, 0, 0.01]), abs=0.001)
    assert parts.get(part.id).build == part.build

    user.wait_for_tasks()
    user.click(tab.propose)
    user.answer()
    user.wait_for_tasks()
    assert np.array_equal(view.box.high, before.high)
    for box in saved, before:
        user.click(tab.undo)
        assert np.array_equal(parts.model(part.id).frame.box.high, box.high)
    assert not parts.get(part.id).own_frame


def test_dragging_elsewhere_turns_the_view_and_changes_nothing(tab, window, qtbot):
    view = tab.part_view
    before = view.to_widget(view.box.corners)
    drag(qtbot, view, (20, 100), (90, 120))
    assert np.abs(view.to_widget(view.box.corners) - before).max() > 20
    assert not window.bench.catalog.parts.get(window.bench.part.id).own_frame


def test_a_cancelled_build_keeps_the_last_one_and_a_finished_one_lists_what_it_set_aside(tab, user, window):
    bench, station = window.bench, window.bench.station
    blank = NewView(
        "<b>blank</b>", np.zeros((480, 640, 3), np.uint8), board=station.board, camera=station.calibrated.camera
    )
    bench.catalog.parts.add_views(bench.part.id, [blank])
    bench.reload()
    user.click(tab.build)
    tab.cancel.click()
    user.wait_for_tasks()
    assert (bench.part.build, user.message) == (1, "")
    assert "have changed" in tab.state.text()

    window.go_to("Capture")
    user.click(window.presenter(CapturePresenter).tab.next)
    user.wait(tab.set_aside.count)
    assert (bench.part.build, bench.part.outdated) == (2, False)
    assert tab.set_aside.item(0).text().startswith("<b>blank</b>: the board could not be made out")


def test_a_build_that_cannot_work_says_why(user, window):
    bench, station = window.bench, window.bench.station
    part = bench.catalog.parts.create("cup")
    bench.reload()
    tab = user.open_tab(BuildPresenter)
    assert "has no photos" in tab.build.why_not
    blank = NewView("blank", np.zeros((480, 640, 3), np.uint8), board=station.board, camera=station.calibrated.camera)
    bench.catalog.parts.add_views(part.id, [blank])
    bench.reload()
    user.click(tab.build)
    user.wait_for_tasks()
    assert user.message.startswith("No photo shows the board.")
    assert tab.build.isEnabled()

    window.go_to("Train")
    window.go_to("Build")
    assert tab.refusal.isVisible()
    assert tab.refusal.label.text().startswith("No photo shows the board.")
    bench.catalog.parts.add_views(part.id, [blank])
    bench.reload()
    assert not tab.refusal.isVisible()
