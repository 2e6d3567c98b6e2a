from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt

from app.runtime.cell_devices import TITLES
from app.runtime.log_file import LOG_FILE
from app.ui.capture.tab import CapturePresenter
from app.ui.desktop import begin, opened_window
from app.ui.setup.layout import HOME, KEEP_OUT, TABLE, WORKSPACE
from app.ui.setup.tab import SetupPresenter
from app.ui.shell.main_window import TABS
from core.devices import library
from core.devices.builtin import AuboSettings, RealSenseSettings
from core.errors import BadInput
from core.imaging import quality_of
from core.motion import Activity, Needs, go_home
from core.sim import DEFAULT_CELL
from tests.devices.stand_ins.aubo import AuboController
from tests.devices.stand_ins.installed import require_library
from tests.window.looks import look_over
from widgets.common import Level

LEFT = Qt.MouseButton.LeftButton


def open_page(user, title):
    tab, pages = user.open_tab(SetupPresenter), user.window.presenter(SetupPresenter).pages
    place = [page.title for page in pages].index(title)
    user.qtbot.mouseClick(tab.bar, LEFT, pos=tab.bar.tabRect(place).center())
    return pages[place]


def switch(user, kind):
    page = open_page(user, "Devices").tab
    user.pick(page.kind, TITLES[kind])
    user.wait_for_tasks()
    return page


def tip(user):
    return user.window.bench.station.status().base_from_tool.translation


def jog(user, pad, axis, sign, until=0.01):
    """That far, or to an edge. It presses again if a busy computer has let the hold lapse."""

    def far_enough():
        return sign * (tip(user) - start)[axis] > until or "edge" in user.message

    def at_rest():
        return user.window.bench.station.status().doing is None

    button, start = pad.buttons[axis, sign], tip(user)
    while not far_enough():
        user.wait(button.isEnabled)
        user.qtbot.mousePress(button, LEFT)
        user.wait(lambda: far_enough() or at_rest())
        user.qtbot.mouseRelease(button, LEFT)
        user.wait(at_rest)
        user.wait_for_a_tick()


def test_a_keep_out_box_is_shown_by_jogging_and_then_fences_the_arm(user, window):
    places, station = open_page(user, "Layout"), window.bench.station
    corner, first = places.tab.rows[KEEP_OUT].set_here, tip(user)
    user.click(corner)
    jog(user, places.pad, 0, 1)
    user.click(corner)
    assert "in line" in user.message
    jog(user, places.pad, 1, 1, until=0.05)
    user.click(corner)
    (box,) = station.calibrated.keep_out
    assert (box.low[:2], box.high[:2]) == (pytest.approx(first[:2], abs=1e-3), pytest.approx(tip(user)[:2], abs=1e-3))

    jog(user, places.pad, 0, 1, until=0.005)  # the tool touches the box, and may slide off it
    jog(user, places.pad, 2, 1, until=0.015)
    jog(user, places.pad, 0, -1, until=tip(user)[0] - box.high[0] + 0.003)
    jog(user, places.pad, 1, -1, until=0.01)
    jog(user, places.pad, 2, -1, until=1)
    assert 0 < tip(user)[2] - box.high[2] < 0.004
    assert station.status().stopped is None
    user.click(places.tab.undo)
    assert station.calibrated.keep_out == ()


def test_stop_ends_a_jog_and_reset_does_not_take_it_up_again(user, window, qtbot):
    pad, station = open_page(user, "Layout").pad, window.bench.station
    qtbot.mousePress(pad.buttons[2, 1], LEFT)
    assert station.status().doing == "Jogging"
    with pytest.raises(BadInput, match="busy"):
        window.bench.api.cell.teach_layout(station.setup.taught)
    station.stop()
    station.reset()
    user.wait_for_a_tick()
    assert station.status().doing is None


def test_the_histogram_follows_the_exposure(user):
    page = open_page(user, "Picture").tab
    user.wait(lambda: page.light.sign.level is Level.GOOD)
    page.automatic.setChecked(False)
    for notch, verdict in ((0, "Too dark"), (100, "Too bright")):
        page.time.setValue(notch)
        user.wait(lambda verdict=verdict: verdict in page.light.label.text())
    open_page(user, "Devices")
    assert page.automatic.isChecked()


def test_sharpness_falls_with_blur_and_not_with_light():
    rng = np.random.default_rng(0)
    print_ = np.kron(rng.integers(0, 2, (30, 40)), np.ones((16, 16))) * 160 + 30

    def sharpness(blur, light=1.0):
        seen = light * cv2.GaussianBlur(print_, (0, 0), blur) + rng.normal(0, 2, print_.shape)
        return quality_of(seen.astype(np.uint8)).sharpness

    assert sharpness(0.5) > 1.1 * sharpness(1) > 1.3 * sharpness(2)
    assert sharpness(1, light=0.5) == pytest.approx(sharpness(1), rel=0.05)


def test_the_fixed_camera_cell_is_ready_at_once_and_is_remembered(user, window):
    switch(user, "aubo")
    station = window.bench.station
    going = station.run(go_home(station.calibrated))
    user.wait(going.done)
    assert going.exception() is None
    feeling = Activity()
    feeling.needs = Needs(force_control=True)
    with pytest.raises(BadInput, match="senses force"):
        station.run(feeling)

    window.bench.reload(part_id=window.bench.catalog.parts.create("Nut").id)
    capture = user.open_tab(CapturePresenter)
    user.click(capture.take)
    user.wait(lambda: capture.strip.count() == 1)
    assert window.bench.catalog.parts.views(window.bench.part.id)[0].camera.size == (1292, 964)
    user.wait(lambda: "camera is fixed" in capture.sweep.why_not)
    assert window.bench.catalog.cells.choice()["kind"] == "aubo"


def test_an_earlier_version_can_be_used_again(user, window):
    station = window.bench.station
    window.bench.api.calibration.save(replace(station.setup.calibration, hand_eye=None), "<b>Cleared</b>")
    assert station.calibrated is None
    page = open_page(user, "Versions").tab
    page.list.setCurrentRow(1)
    user.click(page.use)
    assert (station.setup.version, page.list.count()) == (3, 3)
    assert station.calibrated.tool_from_camera.matrix == pytest.approx(DEFAULT_CELL.calibrated.tool_from_camera.matrix)


@pytest.mark.parametrize("kind", ["panda", "real"])
def test_every_page_and_tab_fits_and_explains_itself_with_or_without_devices(with_demo, user, window, kind):
    user.pick(switch(user, kind).forms["arm"].kind, AuboSettings.title)
    look_over(window)
    for page in window.presenter(SetupPresenter).pages:
        open_page(user, page.title)
        look_over(window)
    for tab in TABS if kind == "real" else ():
        user.open_tab(tab)
        look_over(window)


def test_a_missing_library_is_shown_with_how_to_get_it(user, window, monkeypatch):
    monkeypatch.setattr(library, "find_spec", lambda name: None)
    page = switch(user, "real")
    user.pick(page.forms["camera"].kind, RealSenseSettings.title)
    user.wait(lambda: "pip install" in page.camera_lamp.label.text())
    user.click(page.connect_)
    assert "Serial number" in user.message
    page.forms["camera"].fields["serial"].setText("8841")
    user.click(page.connect_)
    user.wait_for_tasks()
    assert "pyrealsense2" in str(window.bench.station.devices.camera_error)
    switch(user, "panda")
    assert window.bench.station.status().why_not_start is None


def test_a_real_arm_waits_to_be_connected_and_shown_and_its_password_is_not_kept(qapp, tmp_path, technician, cell):
    require_library(AuboSettings)
    with closing(AuboController(cell)) as controller:
        with opened_window(qapp, tmp_path) as window:
            user, station = technician(window), window.bench.station
            page = switch(user, "real")
            page.forms["arm"].show_settings(controller.arm)
            page.forms["gripper"].show_settings(controller.gripper)
            user.wait(page.forms["gripper"].isVisible)
            user.click(page.connect_)
            user.answer(controller.password)
            user.wait_for_tasks()
            assert (station.setup.name, controller.mode) == ("AUBO i5 I5-0042", "Running")
            user.wait(window.simulated.isHidden)
            with pytest.raises(BadInput, match="no automatic move"):
                station.run(go_home(DEFAULT_CELL.calibrated))
            places = open_page(user, "Layout").tab
            for button in (places.rows[HOME].set_here, places.rows[TABLE].set_here):
                # On a busy computer the arm's readings go stale, which latches.
                user.wait(lambda button=button: station.reset() or button.isEnabled())
                button.click()
            assert station.setup.taught.missing == ["the table", "the workspace box", "the keep-out boxes"]  # mid-air
            assert places.rows[WORKSPACE].lamp.sign.level is Level.OFF
            for confirmed in (False, True):
                user.wait(lambda: station.reset() or places.guarded.isEnabled())
                places.guarded.click()
                user.click(user.dialog().yes if confirmed else user.dialog().no)
                user.wait(lambda confirmed=confirmed: places.guarded.isChecked() == confirmed)
                assert station.setup.taught.limits.guarded == confirmed
        window.deleteLater()
        assert not controller.moving

    with opened_window(qapp, tmp_path) as window:
        begin(window)
        assert (window.bench.station.choice.arm, window.bench.station.devices.robot) == (controller.arm, None)
        assert window.tabs.tabText(window.tabs.currentIndex()) == "Setup"
    window.deleteLater()
    assert "I5-0042" in (tmp_path / LOG_FILE).read_text()
    assert not any(controller.password.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
