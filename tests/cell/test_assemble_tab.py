import numpy as np
import pytest
from PySide6.QtCore import Qt

from app.main_window import TABS
from app.presenters.assemble import AssemblePresenter
from app.usecases.demo_job import demo_job
from core.assembly.insertion import Phase
from core.assembly.sweep import look_at_board
from core.sim.scene import BASE_FROM_SOCKET

PATIENCE = 120_000


@pytest.fixture
def tab(window):
    window.bench.reload(job_id=demo_job(window.bench.workspace).id)
    window.go_to("Assemble")
    return window.presenter(AssemblePresenter).tab


@pytest.fixture
def press(qtbot):
    def press(button):
        qtbot.waitUntil(button.isEnabled, timeout=PATIENCE)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return press


def tip(window):
    return window.bench.station.status().base_from_tool.translation


def test_start_seats_the_plug_and_does_so_again(qtbot, window, tab, press):
    press(tab.start)
    assert "busy" in tab.start.why_not
    qtbot.waitUntil(lambda: bool(tab.wrist.overlays) and tab.overview.image is not None, timeout=PATIENCE)
    qtbot.waitUntil(lambda: tab.tally.text() != "None yet", timeout=PATIENCE)
    assert tab.tally.text() == "1 of 1 seated"
    assert tab.state.label.text().startswith("Seated")
    assert BASE_FROM_SOCKET.inverse().apply(tip(window)) == pytest.approx([0, 0, 0.0059], abs=0.0003)
    assert 8 < tab.force.curves["pressing"].getData()[1].max() < 20
    qtbot.waitUntil(lambda: "Withdraw" in tab.move_socket.why_not, timeout=PATIENCE)

    qtbot.waitUntil(lambda: tab.wrist.caption == "Wrist camera", timeout=PATIENCE)
    assert tab.state.label.text().startswith("Seated")

    press(tab.start)
    window.go_to("Capture")  # the run goes on unseen
    qtbot.waitUntil(lambda: window.bench.workspace.jobs.tally(window.bench.job.id)[1] == 2, timeout=PATIENCE)
    assert window.bench.workspace.jobs.tally(window.bench.job.id) == (2, 2)

    for kind in TABS:  # each copes with a plug that is in its socket; Assemble is the last
        window.go_to(kind.title)
        window.presenter(kind).tick()
    assert tab.state.label.text().startswith("Seated")
    window.bench.station.run(look_at_board(window.bench.station.rig))  # as another tab would
    qtbot.waitUntil(lambda: tab.state.label.text() == "The arm is busy", timeout=PATIENCE)


def test_stop_in_mid_motion_stops_the_arm_and_it_stays_stopped(qtbot, window, tab, press):
    station, began = window.bench.station, tip(window)

    def rest_for(seconds):
        qtbot.waitUntil(lambda: station.vision.latest is not None, timeout=PATIENCE)
        end = station.vision.latest.frame.time + seconds
        qtbot.waitUntil(lambda: station.vision.latest.frame.time > end, timeout=PATIENCE)

    press(tab.start)
    qtbot.waitUntil(lambda: bool(np.linalg.norm(tip(window) - began) > 0.03), timeout=PATIENCE)
    assert station.status().doing == Phase.APPROACH
    qtbot.mousePress(window.stop, Qt.MouseButton.LeftButton)
    stopped_at = tip(window)
    rest_for(0.6)
    assert np.linalg.norm(tip(window) - stopped_at) < 0.004
    assert "Reset" in tab.start.why_not
    assert tab.state.label.text() == "Stopped"

    at_rest = tip(window)
    press(tab.reset)
    rest_for(0.6)
    assert tip(window) == pytest.approx(at_rest, abs=1e-5)
    assert tab.start.isEnabled()
    assert tab.state.label.text() == "Ready"
    qtbot.waitUntil(lambda: tab.tally.text() == "0 of 1 seated", timeout=PATIENCE)
    assert window.bench.workspace.jobs.cycles(window.bench.job.id)[0].cycle.cause == "Stop was pressed."


def test_a_missing_socket_is_explained(qtbot, window, tab, press):
    press(tab.remove_socket)
    press(tab.start)
    qtbot.waitUntil(lambda: tab.state.label.text() == "Not seated", timeout=PATIENCE)
    assert "socket is not in view" in window.banner.lamp.label.text()


def test_closing_the_window_saves_the_cycle_that_it_cuts_short(window, tab, press):
    press(tab.start)
    window.close()
    assert window.bench.workspace.jobs.cycles(window.bench.job.id)[0].cycle.cause == "The program was closed."
