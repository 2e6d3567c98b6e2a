import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from core.geometry import Box, Intrinsics, Pose
from core.imaging import RED, Dots, box_lines, drawn_on
from widgets.common.canvas import ImageCanvas

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def canvas(qtbot):
    qtbot.addWidget(widget := ImageCanvas())
    widget.resize(400, 300)
    widget.show()
    widget.show_image(np.zeros((30, 40, 3), np.uint8))
    return widget


def roll(canvas, at, notches):
    turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    canvas.wheelEvent(QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, NO_KEY, phase, False))


def test_a_pixel_its_overlay_and_a_click_on_it_all_agree(canvas, qtbot):
    image = np.zeros((30, 40, 3), np.uint8)
    image[7, 12] = 255, 0, 0
    canvas.show_image(image, [Dots(np.array([[12.0, 7.0]]), RED, 2)])
    shown = canvas.grab().toImage()
    assert [shown.pixelColor(x, 75).name() for x in (119, 120, 125, 129, 130)] == [
        *("#000000", "#0000ff", RED, "#0000ff", "#000000")
    ]
    with qtbot.waitSignal(canvas.clicked) as click:
        qtbot.mouseClick(canvas, LEFT, pos=QPoint(125, 75))
    assert click.args == pytest.approx([12, 7])


def test_zoom_keeps_the_spot_under_the_cursor_and_a_drag_is_no_click(canvas, qtbot):
    cursor = QPointF(310, 80)
    before = canvas.to_picture(cursor)
    roll(canvas, cursor, 4)
    assert canvas.scale == pytest.approx(10 * 1.25**4)
    assert canvas.to_picture(cursor) == pytest.approx(before)
    with qtbot.assertNotEmitted(canvas.clicked):
        qtbot.mousePress(canvas, LEFT, pos=cursor.toPoint())
        qtbot.mouseMove(canvas, QPoint(350, 60))
        qtbot.mouseRelease(canvas, LEFT, pos=QPoint(350, 60))
    assert canvas.to_picture(QPointF(350, 60)) == pytest.approx(before)
    roll(canvas, cursor, -20)
    assert canvas.to_widget(np.array([-0.5, -0.5])) == pytest.approx([0, 0])


def test_zoom_to_centres_the_pixels(canvas):
    canvas.zoom_to(np.array([[10.0, 10], [19, 19]]))
    assert canvas.to_widget(np.array([[14.5, 14.5], [14.5, 19.5]])) == pytest.approx(np.array([[200, 150], [200, 250]]))


def test_a_box_behind_the_camera_draws_nothing():
    camera, box = Intrinsics.pinhole((64, 48), 60), Box(np.full(3, -0.1), np.full(3, 0.1))
    blank = np.zeros((48, 64, 3), np.uint8)
    ahead, behind = (box_lines(camera, Pose.from_translation((0, 0, z)), box, RED) for z in (1, -1))
    assert drawn_on(blank, [ahead]).any()
    assert not drawn_on(blank, [behind]).any()
