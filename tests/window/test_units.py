from dataclasses import replace

from PySide6.QtCore import Qt

from app.ui.assemble.tab import AssemblePresenter
from core.jobs.steps import Wait
from database import Selection, Unit


def test_a_scanned_serial_serves_one_cycle_and_the_scanner_starts_nothing(user, window, qtbot):
    def scan(serial):
        qtbot.keyClicks(tab.unit.serial, serial)
        qtbot.keyClick(tab.unit.serial, Qt.Key.Key_Return)

    bench, tab = window.bench, user.open_tab(AssemblePresenter)
    bench.api.cell.teach_layout(replace(bench.station.setup.taught, home=bench.station.status().base_from_tool))
    bench.reload(job_id=bench.catalog.jobs.create("Job", [Wait(seconds=0.05)]).id)
    tab.simulator.by_itself.setChecked(False)
    user.pick(tab.run.repeat, "5 cycles")
    tab.unit.lot.setText("A")
    scan("SN 1")
    assert not bench.station.supervisor.run
    user.click(tab.run.start)
    user.wait(lambda: tab.run.state.label.text() == "Waiting" and not tab.unit.serial.text())
    run = bench.station.supervisor.run
    scan("SN 2")
    assert run.activity.good == 1
    for good in (2, 3):
        user.click(tab.run.go_on)
        user.wait(lambda good=good: run.activity.good == good)
    user.click(tab.run.finish)
    user.wait(run.ended.is_set)

    cycles = [stored.cycle for stored in bench.catalog.history.cycles(Selection())]
    assert [cycle.unit for cycle in cycles] == [Unit(one, "A", bench.api.session.who) for one in ("", "SN 2", "SN 1")]
    assert [(step.kind, step.outcome, list(step.result)) for step in cycles[0].steps] == [("wait", "done", ["seconds"])]
