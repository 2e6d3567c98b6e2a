from dataclasses import replace

import pytest

from app.ui.assemble.tab import AssemblePresenter
from app.ui.line.tab import LinePresenter
from core.jobs.steps import Wait
from database import Selection
from tests.window.looks import look_over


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
    bench.reload(job_id=bench.workspace.jobs.create("Job", [Wait(seconds=600, input=1)]).id)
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
