"""An operator can run a job, can always stop it, and can change nothing."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from app.services.line import LinkSettings
from app.ui.assemble.tab import AssemblePresenter
from app.ui.desktop import opened_window
from core.devices import library
from core.devices.builtin import RealSenseSettings
from core.jobs.steps import Wait
from database import Selection
from tests.database.samples import SAMPLES, contents
from tests.window.looks import look_over
from widgets.assemble.tab import UNTIL_STOPPED
from widgets.shell.users import LoginForm, UserForm, UserList

OF_RUNNING = "runs", "cycles", "traces", "key_pictures", "sqlite_sequence"


@pytest.fixture
def job(window):
    """Each of its cycles waits for input 1."""
    bench = window.bench
    bench.api.cell.teach_layout(replace(bench.station.setup.taught, home=bench.station.status().base_from_tool))
    job = bench.catalog.jobs.create("Job", [Wait(seconds=600, input=1)], bench.station.setup.name)
    bench.station.operator.set_automatic(False)
    bench.reload(job_id=job.id)
    return job


@pytest.fixture
def screen(user, window, job, staffed):
    """With users, and nobody logged in."""
    staffed(window.bench.api)
    user.wait(lambda: window.operating)
    return window.operator.tab


def log_in(user, name, password):
    user.click(user.window.operator.tab.log_in)
    form = user.dialog().findChild(LoginForm)
    form.name.setCurrentText(name)
    form.password.setText(password)
    question = user.answer()
    user.wait_for_tasks()
    return question


def activate(user):
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)


def open_dialogs(window):
    return [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]


def test_no_button_key_or_dropped_file_lets_an_operator_change_anything(user, window, screen, qtbot):
    def taught():
        rows, files = contents(window.bench.catalog.folder)
        return {table: kept for table, kept in rows.items() if table not in OF_RUNNING}, files

    before = taught()
    keys = {key.key() for key in window.findChildren(QShortcut)}
    keys |= {action.shortcut() for action in window.findChildren(QAction)}
    assert {QKeySequence("Ctrl+N"), QKeySequence("Ctrl+1"), QKeySequence("Ctrl+I")} < keys
    for sequence in keys - {QKeySequence(), QKeySequence("F11")}:
        activate(user)
        qtbot.keySequence(window, sequence)
        assert window.operating and not open_dialogs(window) and window.bench.station.status().doing is None
    assert not user.drop(window, SAMPLES / "0004.pegwright")
    window.go_to("Setup")
    window.operate(False)

    buttons = [button for button in window.findChildren(QAbstractButton) if button.isVisible()]
    assert {button.text() for button in buttons} == {"Log in", "", "New count", "Start", "Finish", "Reset", "STOP"}
    for button in buttons:
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        user.wait_for_tasks()
    assert window.operating and taught() == before


def test_an_operator_can_always_stop(user, window, screen, qtbot):
    station, on_stop = window.bench.station, lambda: screen.stop.mapToGlobal(screen.stop.rect().center())

    def press(widget=screen.stop):
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.mapFromGlobal(on_stop()))

    def while_logging_in(stop):
        user.click(screen.log_in)
        (dialog := user.dialog()).activateWindow()
        user.wait(dialog.isActiveWindow)
        stop(dialog)
        dialog.close()

    for stop in (
        press,
        lambda: qtbot.keyClick(screen.unit.serial, Qt.Key.Key_Escape),
        lambda: while_logging_in(lambda _: press()),
        lambda: while_logging_in(lambda dialog: qtbot.keyClick(dialog, Qt.Key.Key_F12)),
    ):
        user.click(screen.start)
        user.wait(lambda: (run := station.supervisor.run) and run.activity.cycle.current)
        activate(user)
        stop()
        assert station.status().stopped
        user.wait(lambda: not station.supervisor.run and screen.plate.word == "NG")
        assert (screen.notice.number.text(), screen.notice.action.text()) == ("Error 660", "Press Reset.")
        user.click(screen.reset)

    user.wait(screen.job.isEnabled)
    screen.job.showPopup()
    user.wait_for_a_tick()
    press(popup := QApplication.activePopupWidget())
    assert station.status().stopped
    popup.hide()


def test_an_operator_gives_control_to_the_line_and_stop_takes_it_back(user, window, job, staffed):
    window.bench.api.line.remember(LinkSettings("127.0.0.1:0"))
    staffed(window.bench.api)
    screen, control = window.operator.tab, window.bench.station.control
    user.click(screen.line)
    user.wait(lambda: "line is in control" in screen.start.why_not)
    look_over(window)
    user.click(screen.stop)
    assert not control.line


def test_the_screen_counts_and_signs_cycles_and_a_fault_says_what_to_do(user, window, screen, qtbot):
    def figures():
        return [figure.text() for figure in screen.figures.values()][:3]

    bench = window.bench
    assert "wrong" in log_in(user, "Ola", "TomTomTom").refusal.label.text()
    user.dialog().reject()
    log_in(user, "Ola", "OlaOlaOla")
    assert not screen.to_tabs.isVisible()
    qtbot.keyClicks(screen.unit.serial, "SN 1")
    bench.station.signals.inputs[1] = True
    user.click(screen.start)
    user.wait(
        lambda: screen.plate.word == "OK" and figures() == ["1", "0", "100 %"] and screen.picture.image is not None
    )
    assert (screen.plate.line, screen.notice.action.text()[-15:]) == ("SN 1", "press Continue.")
    assert bench.catalog.history.cycles(Selection())[0].cycle.unit.operator == "Ola"
    look_over(window)
    user.click(screen.finish)
    user.wait(screen.start.isVisible)

    late = bench.catalog.jobs.create("Late", [Wait(seconds=0.1, input=2)], bench.station.setup.name)
    bench.reload()
    user.pick(screen.job, late.name)
    user.click(screen.start)
    user.wait(lambda: screen.plate.word == "NG" and figures() == ["0", "1", "0 %"] and screen.start.isVisible())
    assert screen.notice.number.text() == "Error 810" and "2" in screen.notice.cause.text()
    assert screen.notice.action.text().startswith("Check the machine") and not user.message
    for figure, text in zip(screen.figures.values(), ("123,456", "1,234", "99.95 %", "12.3 s"), strict=True):
        figure.setText(text)
    look_over(window)
    user.click(screen.new_count)
    user.wait(lambda: figures() == ["0", "0", "-"])


def test_an_operator_connects_the_chosen_devices_and_is_told_whom_to_call(user, window, staffed, monkeypatch):
    monkeypatch.setattr(library, "find_spec", lambda name: None)
    cell, screen = window.bench.api.cell, window.operator.tab
    cell.choose(cell.choice.of_kind("real").model_copy(update={"camera": RealSenseSettings(serial="8841")}))
    window.bench.station.disconnect()
    staffed(window.bench.api)
    user.wait(lambda: screen.notice.action.text() == "Stand clear, and press Connect.")
    user.click(screen.connect_)
    user.answer()
    user.wait(lambda: screen.notice.number.text() == "Error 600")
    assert screen.notice.action.text() == "Call a technician." and screen.start.why_not
    look_over(window)


def test_an_idle_technician_leaves_no_dialog_open_and_the_run_goes_on(user, window, screen, monkeypatch, qtbot):
    now, station = [0.0], window.bench.station
    monkeypatch.setattr("app.services.roles.monotonic", lambda: now[0])
    log_in(user, "Tom", "TomTomTom")
    user.click(screen.to_tabs)
    assert not window.access.users.isVisible()
    tab = user.open_tab(AssemblePresenter)
    user.pick(tab.run.repeat, UNTIL_STOPPED)
    tab.unit.lot.setText("Lot 4")
    user.click(tab.run.start)

    activate(user)
    user.wait_for_a_tick()
    now[0] += 599
    qtbot.keyClick(window.windowHandle(), Qt.Key.Key_Shift)
    now[0] += 599
    user.click(window.parts.new)
    user.wait_for_a_tick()
    assert open_dialogs(window) and not window.operating
    now[0] += 2
    user.wait(lambda: window.operating)
    assert not open_dialogs(window) and station.status().in_run

    qtbot.keyClicks(screen.unit.serial, "SN 2")
    qtbot.keyClick(screen.unit.serial, Qt.Key.Key_Return)
    unit = station.supervisor.run.next_unit
    assert (unit.serial, unit.lot, unit.operator) == ("SN 2", "Lot 4", "operator")


def test_the_first_user_is_added_in_the_window_which_then_opens_locked(qapp, technician, staffed, tmp_path):
    with opened_window(qapp, tmp_path) as first:
        user = technician(first)
        assert not first.operating and not first.access.log_out.isVisible()
        first.access.users.trigger()
        listed = first.findChild(UserList)
        user.click(listed.add)
        form = first.findChild(UserForm)
        form.name.setText("Ada")
        form.password.setText("AdaAdaAda")
        user.click(form.window().yes)
        assert "differ" in form.window().refusal.label.text()
        form.again.setText("AdaAdaAda")
        user.click(form.window().yes)
        user.wait(lambda: listed.table.lines)
        assert (first.who.text(), first.operating) == ("Ada, administrator", False)
    with opened_window(qapp, tmp_path) as second:
        assert second.operating and second.operator.tab.log_in.isVisible()
    first.deleteLater()
    second.deleteLater()
