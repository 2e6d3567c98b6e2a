import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from app.ui.build.tab import BuildPresenter
from core.imaging import YELLOW, Lines
from widgets.common import Level


class Technician:
    def __init__(self, window, qtbot, until):
        self.window, self.qtbot, self.until, self.part = window, qtbot, until, window.bench.part
        self.model = window.bench.catalog.parts.model(self.part.id)
        window.go_to("Build")
        self.build = window.presenter(BuildPresenter)
        self.page, self.proposed = self.build.editor.page, self.model.frame
        self.open()

    @property
    def saved(self):
        return self.window.bench.catalog.parts.model(self.part.id).frame

    def settle(self):
        self.until(lambda: not self.window.bench.tasks.running)

    def open(self):
        self.settle()
        self.build.tab.edit_frame.click()
        self.settle()

    def spot(self, *shares):
        """On the proposed box, in the board's frame."""
        return self.proposed.board_from_part.apply(self.proposed.box.low + self.proposed.box.size * shares)

    def click(self, number, point):
        canvas = self.page.panes[number].canvas
        pixel = self.model.camera.project(self.model.views[canvas.caption].apply(point))[0]
        self.qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=QPointF(*canvas.to_widget(pixel)).toPoint())

    def use(self, point, button):
        self.click(0, point)
        self.click(1, point)
        button.click()


@pytest.fixture
def technician(with_demo, window, qtbot, until):
    return Technician(window, qtbot, until)


def test_clicked_points_set_the_frame_and_undo_takes_each_back(technician):
    page = technician.page
    origin, along, grip = technician.spot(0, 0, 1), technician.spot(1, 0.5, 1), technician.spot(0.5, 0.5, 1)
    page.name.setText("<b>grip</b>")
    technician.use(grip, page.add_point)
    technician.use(origin, page.origin)
    technician.use(along, page.axes[0])
    frame = technician.saved
    assert frame.board_from_part.translation == pytest.approx(origin, abs=0.001)
    assert frame.board_from_part.inverse().apply(along)[1:] == pytest.approx(0, abs=0.002)
    assert frame.board_from_part.apply(frame.points["<b>grip</b>"]) == pytest.approx(grip, abs=0.001)

    page.remove_point.click()
    assert not technician.saved.points
    for _ in range(4):
        page.undo.click()
    assert not page.undo.isEnabled()
    assert not technician.window.bench.part.own_frame


def test_the_first_click_draws_a_line_and_a_second_off_it_is_refused(technician):
    page = technician.page
    technician.click(0, technician.spot(0.5, 0.5, 1))
    assert any(isinstance(shape, Lines) and shape.colour == YELLOW for shape in page.panes[1].canvas.overlays)
    canvas = page.panes[1].canvas
    line = next(shape for shape in canvas.overlays if isinstance(shape, Lines) and shape.colour == YELLOW).segments
    start, end = line[len(line) // 2]
    canvas.clicked.emit(*start + 20 * (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start))
    assert page.step.sign.level is Level.BAD
    assert not page.origin.isEnabled()


def test_a_click_outlasts_choosing_another_second_photo(technician):
    page, corner = technician.page, technician.spot(0.9, 0.9, 0.9)
    technician.click(0, corner)
    slider = page.panes[1].slider
    slider.setValue((page.panes[0].slider.value() + slider.maximum() // 2) % slider.maximum())
    technician.settle()
    technician.click(1, corner)
    page.corner.click()
    assert technician.saved.box.size == pytest.approx(0.9 * technician.proposed.box.size, abs=0.001)


def test_edits_outlast_closing_and_opening_again(technician):
    page = technician.page
    for name in "abc":
        page.name.setText(name)
        technician.use(technician.spot(0.5, 0.5, 1), page.add_point)
        technician.settle()
        if name == "b":
            page.done.click()
            technician.open()
    assert list(technician.saved.points) == ["a", "b", "c"]


def test_choosing_another_part_closes_the_editor(technician):
    bench = technician.window.bench
    assert technician.page.isVisible()
    bench.reload(part_id=bench.catalog.parts.create("Other").id)
    assert not technician.page.isVisible()


def test_a_grasp_and_a_seat_are_taught_by_clicking(technician):
    page, box = technician.page, technician.proposed.box
    assert not page.add_grasp.isEnabled()
    technician.use(technician.spot(0, 0, 1), page.another)
    technician.use(technician.spot(1, 0, 1), page.another)
    technician.use(technician.spot(1, 1, 1), page.add_seat)
    page.name.setText("lid")
    technician.use(technician.spot(0.5, 0.4, 1), page.add_grasp)
    assert "mm into the part" in page.step.label.text()  # it is wider than the Panda's fingers open
    station = technician.window.bench.station
    station.connect(station.choice.model_copy(update={"kind": "aubo"}))
    page.add_grasp.click()
    seat, grasp = technician.saved.seats["seat"], technician.saved.grasps["lid"]
    assert np.linalg.norm(seat.translation - box.low - box.size * (0.5, 0.5, 1)) < 0.001
    assert np.linalg.norm(grasp.translation - box.low - box.size * (0.5, 0.4, 1)) < 0.001
    assert seat.rotation[2, 2] > 0.999 and grasp.rotation[2, 2] < -0.999
    page.remove_point.click()
    assert not technician.saved.seats and technician.saved.grasps
