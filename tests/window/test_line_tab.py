from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from app.ui.assemble.tab import AssemblePresenter
from app.ui.line.tab import LinePresenter
from core.jobs import Handshake
from core.jobs.steps import Signal, Wait
from database import Selection
from tests.window.looks import look_over
from widgets.common.model_form import ModelForm


@pytest.fixture
def tab(user, window, monkeypatch):
    monkeypatch.setattr("app.link.machine.HEARTBEAT_TIMEOUT_S", 1e6)
    monkeypatch.setattr("app.link.plc.TIMEOUT_S", 300)
    return user.open_tab(LinePresenter)


def test_the_simulated_plc_runs_a_traced_cycle_and_stop_takes_control_back(user, window, tab):
    def logged(words):
        return lambda: any(words in plc.log.item(row).text() for row in range(plc.log.count()))

    def press(command, state):
        user.click(plc.commands[command])
        user.wait(lambda: window.line_lamp.label.text() == f"{state} · Line in control")

    bench, plc = window.bench, tab.plc
    bench.api.cell.teach_layout(replace(bench.station.setup.taught, home=bench.station.status().base_from_tool))
    bench.reload(job_id=bench.catalog.jobs.create("Job", [Wait(seconds=600, input=1)]).id)
    assert (tab.state.state.label.text(), window.line_lamp.isVisible()) == ("Link off", False)
    look_over(window)
    tab.link.modbus.setText("127.0.0.1:0")
    user.click(tab.link.turn_on)
    user.click(plc.running)
    user.click(plc.commands["Reset"])
    user.wait(logged("Request 2: refused. Error 840"))

    user.click(tab.state.give)
    press("Reset", "Idle")
    plc.serial.setText("SN 7")
    press("Start", "Execute")
    press("Hold", "Held")
    assemble = user.open_tab(AssemblePresenter)
    user.wait(lambda: "line is in control" in assemble.run.go_on.why_not)
    user.open_tab(LinePresenter)
    bench.station.signals.inputs[1] = True
    press("Unhold", "Completed")
    user.wait(logged("Result 1: OK, serial SN 7"))
    assert [label for _, label in plc.diagram.lanes["Request"]][-2:] == ["5: Hold", "6: Unhold"]
    assert len(bench.catalog.history.cycles(Selection(marking="SN 7"))) == 1
    look_over(window)

    user.click(window.stop)
    user.wait(lambda: window.line_lamp.label.text() == "Stopped · Window in control")
    look_over(window)
    user.click(tab.link.turn_off)
    assert (plc.running.isChecked(), bench.api.line.settings.modbus) == (False, "127.0.0.1:0")


def test_the_monitor_shows_the_signals_and_steps_show_their_names(user, window, tab, qtbot):
    bench = window.bench
    job = bench.catalog.jobs.create("Job", [Signal(output=2)])
    bench.reload(job_id=bench.catalog.jobs.wire(job.id, Handshake(start_input=0, busy_output=1)).id)
    tab.bar.setCurrentIndex(1)
    lamp, name, _ = tab.outputs.rows[2]
    qtbot.keyClicks(name, "<b>Clamp")
    qtbot.keyClick(name, Qt.Key.Key_Return)
    bench.station.signals.set_output(2, True)
    user.wait(lambda: lamp.label.text() == "2 on")
    assert (tab.inputs.rows[0][2].text(), tab.outputs.rows[1][2].text()) == ("Start", "Busy")
    look_over(window)

    steps = user.open_tab(AssemblePresenter).steps
    assert steps.lines == ["1. Switch output 2 on (<b>Clamp)"]
    look_over(window)
    user.click(steps.edit)
    assert user.dialog().findChild(ModelForm).fields["output"].currentText() == "2: <b>Clamp"
