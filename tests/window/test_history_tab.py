from dataclasses import replace
from zipfile import ZipFile

import numpy as np

from app.runtime.cycle_records import start_run
from app.ui.history.cycles import Scope
from app.ui.history.tab import HistoryPresenter
from core.jobs import FAILED
from core.jobs.steps import Wait
from core.motion.insertion.sequencer import Phase
from database import Cycle, StepResult, Unit
from database.history import PAGE
from database.records import Evidence, KeyPicture
from database.store import as_png
from tests.window.looks import look_over
from widgets.history.cycles import CapForm

GOOD = Cycle(True, "", 3.0, 11.0, {"socket": "version 1"})
TRACE = np.column_stack([np.arange(50) / 100, np.zeros((50, 5)), np.arange(50.0)])
PICTURES = [KeyPicture(when, f"At {when}", as_png(np.full((9, 9, 3), 100 * when, np.uint8))) for when in (0.1, 0.3)]
JAMMED = Cycle(False, "It <b>jammed</b>. Clear it.", 0.49, 49, evidence=Evidence(TRACE, [(0, "Aligning")], PICTURES))


def opened(user):
    user.open_tab(HistoryPresenter)
    return user.window.presenter(HistoryPresenter)


def ran(window, name, *cycles):
    bench = window.bench
    job = bench.catalog.jobs.create(name, [Wait()])
    run = start_run(bench.catalog, job, bench.station.setup)
    for cycle in cycles:
        bench.catalog.history.record(run, cycle)
    bench.reload(job_id=job.id)
    return run


def test_the_list_grows_at_both_ends_and_the_figures_follow_the_choice(user, window, tmp_path):
    tab = opened(user).cycles.tab
    user.wait(lambda: tab.export.why_not)
    assert tab.rate.label.text() == "No cycles to count"
    ran(window, "Other", JAMMED)
    run = ran(window, "Plug", *[GOOD] * 299, replace(JAMMED, dry=True))
    user.wait(lambda: len(tab.table.lines) == PAGE)
    assert tab.rate.label.text() == "Yield 100 %: 299 OK, 0 NG"
    assert tab.bound.text().endswith("Long-run yield: at least 99 % (95 % confidence).")
    tab.table.scrollToBottom()
    user.wait(lambda: len(tab.table.lines) == 300)

    tab.table.selectRow(5)
    window.bench.catalog.history.record(run, JAMMED)
    window.bench.reload()
    user.wait(lambda: len(tab.table.lines) == 301)
    assert tab.table.currentIndex().row() == 6
    assert tab.cause.text() == "Commonest failure (1 time): It <b>jammed</b>."

    user.pick(tab.scope, Scope.ALL)
    tab.failures_only.click()
    user.wait(lambda: [line.cells[0] for line in tab.table.lines] == ["302", "301", "1"])
    assert tab.rate.label.text() == "Yield 99.3 %: 299 OK, 2 NG"
    user.click(tab.export)
    user.choose(tmp_path / "failures.csv")
    user.wait(lambda: "Saved 3 cycles" in user.message)
    user.pick(tab.cell, "Real cells")
    user.wait(lambda: tab.rate.label.text() == "No cycles to count")


def test_a_few_cycles_raise_no_alarm_and_a_long_cause_is_shown_whole(user, window):
    cause = "The plug did not find the socket's opening after three attempts, and the force rose to 21 N."
    ran(window, "Plug", GOOD, GOOD, GOOD, Cycle(False, f"{cause} Clear it.", 4, 21, error=712))
    tab = opened(user).cycles.tab
    user.wait(lambda: tab.table.lines)
    assert "at least" not in tab.bound.text()
    assert tab.table.lines[0].cells[-1] == f"NG, error 712: {cause}"
    assert tab.table.rowHeight(0) >= tab.table.sizeHintForRow(0) > tab.table.rowHeight(1)
    assert tab.failures.graph.getAxis("left").range[1] < 105
    look_over(window)


def test_a_failure_is_replayed_and_bundled_and_outlives_its_pictures(user, window, tmp_path):
    ran(window, "Plug", JAMMED)
    tab = opened(user).cycles.tab
    user.wait(lambda: tab.picture.image is not None)
    assert (tab.picture.image.max(), tab.details.text().splitlines()[1]) == (30, "Job: Plug, revision 1")
    tab.slider.setValue(20)
    assert (tab.picture.image.max(), tab.moment.text().split("  ·  ")) == (10, ["0.20 s", "20.0 N", "Aligning"])
    user.click(tab.play)
    user.wait(lambda: not tab.play.isChecked())
    assert tab.slider.value() == 49

    user.click(tab.bundle)
    user.choose(tmp_path / "bundle.zip")
    user.wait_for_tasks()
    with ZipFile(tmp_path / "bundle.zip") as bundle:
        assert bundle.namelist() == ["report.json", "trace.csv", "picture-01.jpg", "picture-02.jpg"]

    user.click(tab.cap)
    user.dialog().findChild(CapForm).megabytes.set_value(0)
    user.answer()
    user.wait(lambda: tab.cap.text() == "Pictures: 0 of 0 MB")
    tab.failures_only.click()
    user.wait(lambda: "disk cap" in tab.picture.placeholder)
    assert tab.play.isEnabled()


def test_a_failure_opens_at_its_step_and_moment_and_not_where_the_arm_had_backed_away_to(user, window):
    marks = [(0, Phase.SERVO), (0.15, Phase.INSERT), (0.25, Phase.RETREAT), (0.35, FAILED), (0.35, "Going home")]
    steps = StepResult("1", "wait", "done"), StepResult("2", "insert", "failed"), StepResult("3", "wait", "not run")
    ran(window, "Plug", replace(JAMMED, evidence=Evidence(TRACE, marks, PICTURES), steps=steps))
    tab = opened(user).cycles.tab
    user.wait(lambda: tab.picture.image is not None)
    assert tab.details.text().startswith("Failed in step 2 (insert), at 0.25 s: Inserting\n")
    assert (tab.picture.image.max(), tab.moment.text().split("  ·  ")) == (10, ["0.24 s", "24.0 N", "Inserting"])
    look_over(window)


def test_a_scanned_serial_is_found_in_any_job_even_a_deleted_one(user, window, qtbot):
    steps = StepResult("1", "insert", "done", {"depth": 0.0055, "attempts": 1}), StepResult("2", "wait", "not run")
    ran(window, "Old", replace(GOOD, unit=Unit("<b>SN 1", "A", "Night shift"), steps=steps))
    window.bench.api.jobs.delete(window.bench.job)
    ran(window, "Plug", GOOD, GOOD)
    tab = opened(user).cycles.tab
    qtbot.keyClicks(tab.search, "<b>SN 1")
    user.wait(lambda: [line.cells[-1] for line in tab.table.lines] == ["OK · <b>SN 1"])
    details = tab.details.text().splitlines()
    assert details[:4] == ["Job: Old, revision 1", "Serial: <b>SN 1", "Lot: A", "Operator: Night shift"]
    assert details[-2:] == ["Step 1, insert: done, 5.50 mm deep, 1 attempt", "Step 2, wait: not run"]
    look_over(window)


def test_a_revision_is_compared_and_brought_back_and_the_audit_trail_tells_of_it(user, window, qtbot, tmp_path):
    jobs = window.bench.api.jobs
    first = window.bench.catalog.jobs.create("Plug", [Wait(seconds=1)])
    jobs.revise(first, [first.steps[0].model_copy(update={"seconds": 2.5})])
    history = opened(user)
    history.turn_to(history.revisions)
    page = history.revisions.tab
    user.wait(lambda: page.table.lines)
    assert [line.cells[1:] for line in page.table.lines] == [("1 s", "2.5 s")]
    look_over(window)
    user.click(page.bring_back)
    user.answer()
    assert (window.bench.job.revision, window.bench.job.steps) == (3, first.steps)

    history.turn_to(history.audit)
    page = history.audit.tab
    user.wait(lambda: page.table.lines and "is whole, with 2 rows" in page.verdict.label.text())
    assert page.table.lines[0].cells[3] == "Brought back revision 1 of 'Plug'"
    assert ": 2.5 s" in page.old.toPlainText() and ": 1 s" in page.new.toPlainText()
    look_over(window)
    qtbot.keyClicks(page.search, "changed PLUG")
    user.wait(lambda: len(page.table.lines) == 1)
    user.click(page.export)
    user.choose(tmp_path / "audit.csv")
    user.wait(lambda: "Saved 1 row" in user.message)
    assert (tmp_path / "audit.csv").read_text("utf-8-sig").startswith("number,who,when,what,old,new,digest\n1,")


def test_causes_are_ranked_and_a_drifting_force_is_flagged_while_every_cycle_is_still_good(user, window):
    def seated(force):
        return replace(GOOD, steps=(StepResult("1", "insert", "done", {"depth": 0.006, "mating_force": force}),))

    lost = replace(JAMMED, cause="The socket is missing. Load one.", error=730, evidence=None)
    run = ran(window, "Plug", replace(lost, cause=JAMMED.cause, error=737), lost, lost, lost, GOOD, *[seated(8.0)] * 70)
    history = opened(user)
    page, flag = history.trends.tab, lambda: history.tab.bar.tabIcon(1)
    user.wait(lambda: "steady" in page.plots[0].verdict.label.text())
    assert flag().isNull()
    for _ in range(11):
        window.bench.catalog.history.record(run, seated(10.5))
    window.bench.reload()
    user.wait(lambda: not flag().isNull())

    history.turn_to(history.trends)
    user.wait(lambda: page.pareto.bars)
    assert page.pareto.bars == [("Error 730: The socket is missing.", 3, 0.75), ("Error 737: It <b>jammed</b>.", 1, 1)]
    force, depth = (plot.verdict.label.text() for plot in page.plots)
    assert force.startswith("Mating force has risen from 8.0 N to 10.5 N.") and depth.startswith("Depth is steady")
    look_over(window)


def test_the_tab_opens_at_the_newest_cycle_whatever_was_chosen_before(user, window):
    run = ran(window, "Plug", JAMMED, GOOD)
    tab = opened(user).cycles.tab
    tab.failures_only.click()
    user.wait(lambda: len(tab.table.lines) == 1)
    window.go_to("Assemble")
    window.bench.catalog.history.record(run, GOOD)
    window.go_to("History")
    user.wait(lambda: len(tab.table.lines) == 3)
    assert (tab.table.currentIndex().row(), tab.outcome.label.text()) == (0, "OK")
