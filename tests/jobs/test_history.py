import csv
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from zipfile import ZipFile

import numpy as np
import pytest
from sqlalchemy import event

from app.services.history import percent, success_rate_lower_bound
from benchmarks.workspace.history import add_cycles
from core.calibration import Calibration
from core.errors import BadInput
from core.geometry import Intrinsics
from core.jobs.steps import Wait
from core.progress import Progress
from database import Cycle, Selection, StepResult, Unit, Workspace
from database.cells import CellName
from database.history import MAX_TRACE_ROWS
from database.records import Evidence, KeyPicture
from tests.database.samples import api_of

GOOD = Cycle(True, "", 3.0, 11.0, {"landmarks": "1a2b"})
JAMMED = Cycle(False, "It jammed.", 9.0, 18.0)
TRACE = np.column_stack([np.arange(300) / 100, np.random.default_rng(0).normal(size=(300, 6))])


def run_of(workspace, job, simulated=True):
    cell = CellName("Arm", "Camera")
    workspace.cells.add_calibration(cell, Calibration(Intrinsics.pinhole((640, 480), 600)), "")
    return workspace.history.start_run(job, workspace.cells.calibrations(cell)[0].id, simulated=simulated)


def pictured(cycle, trace=TRACE):
    pictures = [KeyPicture(0.5, "Aligning", b"a" * 400), KeyPicture(2.0, "Inserting", b"b" * 600)]
    return replace(cycle, evidence=Evidence(trace, [(0.0, "Aligning"), (1.5, "Inserting")], pictures))


def stored_files(workspace):
    return list((workspace.folder / "store").iterdir())


@pytest.fixture
def job(workspace):
    return workspace.jobs.create("plug", [Wait()])


def test_old_traces_go_but_not_before_their_pictures(workspace, job, monkeypatch):
    monkeypatch.setattr("database.history.MAX_TRACES", 2)
    history, run, bare = workspace.history, run_of(workspace, job), replace(GOOD, evidence=Evidence(TRACE, []))
    numbers = [history.record(run, cycle) for cycle in (pictured(JAMMED), bare, bare, bare)]
    assert [bool(history.evidence(number)) for number in numbers] == [True, False, True, True]
    assert history.tally(job.id) == (3, 4)


def test_a_cycle_names_the_versions_that_it_ran_with_and_can_be_chosen_by_them(workspace, job):
    history, second = workspace.history, workspace.jobs.revise(job.id, [Wait(seconds=2)])
    history.record(run_of(workspace, job), GOOD)
    history.record(run_of(workspace, second), JAMMED)
    history.record(run_of(workspace, second, simulated=False), GOOD)
    history.record(run_of(workspace, workspace.jobs.create("other", [Wait()])), GOOD)

    cycles = history.cycles(Selection(job.id))
    assert [(one.cycle, one.job, one.revision, one.calibration, one.simulated) for one in cycles] == [
        (GOOD, "plug", 2, 3, False),
        (JAMMED, "plug", 2, 2, True),
        (GOOD, "plug", 1, 1, True),
    ]
    now = datetime.now(UTC)
    for which, numbers in (
        (Selection(), [4, 3, 2, 1]),
        (Selection(job.id, revision=2), [3, 2]),
        (Selection(simulated=False), [3]),
        (Selection(failures_only=True), [2]),
        (Selection(since=now - timedelta(hours=1)), [4, 3, 2, 1]),
        (Selection(since=now + timedelta(hours=1)), []),
    ):
        assert [one.id for one in history.cycles(which)] == numbers
        assert history.summary(which).count == len(numbers)
    assert [one.id for one in history.cycles(Selection(), limit=2, before=4)] == [3, 2]


def test_the_summary_leaves_dry_runs_out_and_follows_a_drift(workspace, job, monkeypatch):
    monkeypatch.setattr("database.history.TREND_BINS", 3)
    history, run = workspace.history, run_of(workspace, job)
    for seconds in (3, 4, 5, 6, 7, 8):
        history.record(run, replace(GOOD, seconds=seconds))
    for cycle in (JAMMED, JAMMED, replace(JAMMED, cause="Dry.", dry=True)):
        history.record(run, cycle)

    summary = history.summary(Selection(job.id))
    assert (summary.good, summary.count) == history.tally(job.id) == (6, 8)
    assert (summary.mean_seconds, summary.causes) == (5.5, [(0, "It jammed.", 2)])
    np.testing.assert_equal(summary.trend, [[3, 1, 3, 4, 5], [6, 1, 6, 7, 8], [8, 0, np.nan, np.nan, np.nan]])


def test_failures_are_counted_by_their_number_whatever_their_words(workspace, job):
    run = run_of(workspace, job)
    for cause, error in (("Lost.", 0), ("Lost.", 0), *((f"It jammed at {n} mm.", 712) for n in range(3))):
        workspace.history.record(run, replace(JAMMED, cause=cause, error=error))
    assert workspace.history.summary(Selection()).causes == [(712, "It jammed at 2 mm.", 3), (0, "Lost.", 2)]


def test_it_takes_299_in_a_row_to_show_99_percent():
    assert success_rate_lower_bound(298, 298) < 0.99 < success_rate_lower_bound(299, 299)
    assert success_rate_lower_bound(9, 10) == pytest.approx(0.6058, abs=1e-4)
    assert success_rate_lower_bound(0, 5) == 0
    assert [percent(share) for share in (1, 0.999999, 0.29, 2 / 3)] == ["100 %", "99.99 %", "29 %", "66.6 %"]


def test_a_trace_comes_back_and_a_long_one_keeps_its_peak(workspace, job):
    history, run = workspace.history, run_of(workspace, job)
    forceless, long = TRACE.copy(), np.tile(TRACE, (40, 1))
    forceless[:, 4:], long[7777, 6] = np.nan, 35.0
    for trace in (TRACE, forceless, TRACE[:0]):
        evidence = history.evidence(history.record(run, pictured(GOOD, trace)))
        np.testing.assert_allclose(evidence.trace[:, :4], trace[:, :4], atol=1e-5)
        np.testing.assert_allclose(evidence.trace[:, 4:], trace[:, 4:], atol=0.0051)
    assert (evidence.marks, evidence.pictures) == (pictured(GOOD).evidence.marks, pictured(GOOD).evidence.pictures)
    kept = history.evidence(history.record(run, pictured(GOOD, long))).trace
    assert (len(kept), kept[:, 6].max()) == (MAX_TRACE_ROWS, 35.0)


def test_the_cap_takes_the_oldest_pictures_and_spares_rare_failures(workspace, job):
    history, run = workspace.history, run_of(workspace, job)

    def with_pictures():
        return [one.id for one in history.every(Selection()) if history.evidence(one.id).pictures]

    history.cap_pictures(4000)
    for cycle in [JAMMED] + [GOOD] * 6:
        history.record(run, pictured(cycle))
    assert with_pictures() == [7, 6, 5, 1]
    for _ in range(4):
        history.record(run, pictured(JAMMED))
    assert with_pictures() == [11, 10, 7, 6]
    assert history.picture_use() == (sum(path.stat().st_size for path in stored_files(workspace)), 4000)
    history.cap_pictures(0)
    assert (with_pictures(), stored_files(workspace), len(history.evidence(1).trace)) == ([], [], 300)


def test_a_deleted_job_keeps_its_record_and_its_number_but_frees_its_name(tmp_path):
    with Workspace(tmp_path / "here") as workspace:
        gone = workspace.jobs.create("plug", [Wait()])
        workspace.history.record(run_of(workspace, gone), pictured(GOOD))
        workspace.jobs.delete(gone.id)
    with Workspace(tmp_path / "here") as workspace, Workspace(tmp_path / "there") as other:
        assert workspace.jobs.all() == []
        with pytest.raises(BadInput, match="has been deleted"):
            workspace.jobs.revise(gone.id, [Wait()])
        assert workspace.jobs.create("plug", [Wait()]).id != gone.id
        (stored,) = workspace.history.cycles(Selection())
        assert (stored.job, stored.job_id, len(workspace.history.evidence(stored.id).pictures)) == ("plug", gone.id, 2)
        api_of(workspace).history.save_bundle(stored, tmp_path / "bundle.zip")

        workspace.archives.back_up(tmp_path / "all.pegwright", Progress())
        imported = api_of(other).archives.import_from(tmp_path / "all.pegwright", Progress())
        assert [one.name for one in imported] == ["plug"]


def test_a_unit_is_found_by_serial_or_lot_and_keeps_its_force_curve(workspace, job, monkeypatch, pegwright):
    monkeypatch.setattr("database.history.MAX_TRACES", 1)
    steps = (StepResult("a", "insert", "done", {"depth": 0.0055, "attempts": 2}),)
    run, traced = run_of(workspace, job), replace(GOOD, evidence=Evidence(TRACE, []), steps=steps)
    for serial, lot in (("=SN 1", "A"), ("SN 2", "A"), ("", "B"), ("", "B")):
        workspace.history.record(run, replace(traced, unit=Unit(serial, lot, "Night shift")))

    assert [row["serial"] for row in pegwright("history", "--find", "A").rows] == ["SN 2", "=SN 1"]
    assert [row["trace"] for row in pegwright("history", "--last", 2, "--trace").rows][1] is None
    (row,) = pegwright("history", "--find", "=SN 1", "--trace").rows
    assert (row["job"], row["revision"], row["succeeded"], row["operator"]) == ("plug", 1, True, "Night shift")
    assert (row["depth_mm"], row["attempts"], row["steps"][0]["outcome"]) == (5.5, 2, "done")
    np.testing.assert_allclose(row["trace"]["force_z_n"], TRACE[:, 6], atol=0.0051)
    assert [(row["job"], row["number"], row["good"]) for row in pegwright("jobs").rows] == [("plug", job.id, 4)]


def test_a_search_reads_only_the_rows_that_it_finds(workspace, job):
    add_cycles(workspace, job, 5000)
    instructions, which = [], Selection(marking="SN 7")
    count = partial(instructions.append, None)
    event.listen(workspace._engine, "checkout", lambda sqlite, *_: sqlite.set_progress_handler(count, 1))
    assert len(workspace.history.cycles(which)) == workspace.history.summary(which).count == 1
    assert 0 < len(instructions) < 2000


def test_a_cycle_that_a_kill_cut_off_keeps_its_serial(tmp_path):
    with Workspace(tmp_path) as workspace:
        run = run_of(workspace, workspace.jobs.create("plug", [Wait()]))
        workspace.history.begin_cycle(run, {}, Unit("SN 9", "A"), dry=False)
    with Workspace(tmp_path) as workspace:
        (stored,) = workspace.history.cycles(Selection(marking="SN 9"))
        assert (stored.cycle.succeeded, stored.cycle.error, stored.cycle.unit.lot) == (False, 907, "A")


@pytest.mark.parametrize("serial", ["a" * 129, "two\nlines", "\udcff"])
def test_a_serial_that_cannot_be_kept_is_refused(serial):
    with pytest.raises(BadInput, match="printable"):
        Unit(serial)


def test_the_export_keeps_text_as_text(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("database.history.PAGE", 1)
    run = run_of(workspace, workspace.jobs.create("=1+1", [Wait()]))
    cause = '@Prüfung, "left";\nagain'
    for cycle in [GOOD] * 11 + [replace(JAMMED, cause=cause, versions={"-x": "2"})]:
        workspace.history.record(run, cycle)

    assert api_of(workspace).history.export_csv(Selection(), tmp_path / "cycles.csv", Progress()) == 12
    with (tmp_path / "cycles.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["cycle"] for row in rows] == [str(number) for number in range(12, 0, -1)]
    assert [rows[0][name] for name in ("job", "cause", "models", "outcome")] == [
        "'=1+1",
        f"'{cause}",
        "'-x: 2",
        "failed",
    ]
    assert (float(rows[1]["seconds"]), rows[1]["cell"]) == (3.0, "simulated")


def test_a_support_bundle_holds_the_settings_that_the_cycle_ran_with(workspace, job, tmp_path):
    workspace.history.record(run_of(workspace, job), pictured(JAMMED))
    workspace.jobs.revise(job.id, [Wait(seconds=5)])
    api_of(workspace).history.save_bundle(workspace.history.cycles(Selection())[0], tmp_path / "bundle.zip")

    with ZipFile(tmp_path / "bundle.zip") as bundle:
        report = json.loads(bundle.read("report.json"))
        assert bundle.read("picture-02.jpg") == b"b" * 600
        np.testing.assert_allclose(np.loadtxt(bundle.open("trace.csv"), delimiter=",", skiprows=1), TRACE, atol=0.0051)
    assert (report["cycle"]["cause"], report["steps"][0]["seconds"]) == ("It jammed.", 1.0)
    assert report["lens"]["matrix"][0][0] == 600
