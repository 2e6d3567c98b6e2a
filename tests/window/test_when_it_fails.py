"""Errors that the program did not foresee, wherever they come up."""

import json
import subprocess
import sys
from threading import Thread
from zipfile import ZipFile

import pytest

import main
from app.runtime.log_file import CRASH_FILE, LOG_FILE
from app.ui.desktop import opened_window
from app.ui.history.tab import HistoryPresenter
from app.ui.live.tab import LivePresenter
from core.devices import Stopped
from core.learning.process import TrainingProcess
from core.motion import Activity, Command
from core.progress import Progress


class Standing(Activity):
    def step(self, seen):
        return Command(seen.arm.base_from_tool, rest=True)


def failing(where, times=None):
    def fail(*arguments):
        if times is not None:
            times.append(1)
        raise KeyError(where)

    return fail


def test_an_error_in_the_training_process_comes_back_with_its_traceback():
    with pytest.raises(RuntimeError, match="TypeError") as raised, TrainingProcess(len) as process:
        process.result(Progress(), print)
    assert "Traceback" in raised.value.__notes__[0]


def test_an_error_anywhere_stops_the_arm_and_one_click_saves_the_bundle(user, window, caplog, monkeypatch):
    bench, station = window.bench, window.bench.station

    def in_a_slot(fail):
        window.reset.released.connect(fail)
        window.reset.released.emit()
        window.reset.released.disconnect(fail)

    causes = {
        "slot": in_a_slot,
        "task": lambda fail: bench.tasks.submit("", fail),
        "thread": lambda fail: Thread(target=fail).start(),
        "analysis": lambda fail: setattr(standing, "analysis", fail),
        "step": lambda fail: setattr(standing, "step", fail),
        "physics": lambda fail: monkeypatch.setattr(station.scenario, "advance", fail),
    }
    for where, cause in causes.items():
        outcome = station.run(standing := Standing())
        cause(failing(where))
        user.wait(lambda where=where: f"KeyError: '{where}'" in user.message)
        assert isinstance(outcome.exception(0), Stopped) and station.status().stopped
        assert caplog.text.count(f"\nKeyError: '{where}'") == 1
        if where != "physics":  # which fails at every tick
            user.click(window.reset)

    bench.complain(outcome.exception())  # as the tab that began the move would
    folder = bench.catalog.folder
    user.wait(lambda: "\nKeyError: 'physics'" in (folder / LOG_FILE).read_text("utf-8"))
    user.click(window.banner.offered)
    user.wait(lambda: "The support bundle is" in user.message)
    (path,) = (folder / "support").iterdir()
    with ZipFile(path) as bundle:
        report, log = json.loads(bundle.read("report.json")), bundle.read(LOG_FILE).decode()
    assert all(f"\nKeyError: '{where}'" in log for where in causes)
    assert report["libraries"]["numpy"] and report["cells"][0]["lens"] and report["places"]
    caplog.clear()


def test_an_error_at_every_tick_is_told_once_and_leaves_the_other_tabs_usable(user, window, caplog, monkeypatch):
    monkeypatch.setattr("app.runtime.safety_net.QUIET_S", 10_000)
    live, times = window.presenter(LivePresenter), []
    monkeypatch.setattr(live, "tick", failing("tick", times))
    user.open_tab(LivePresenter)
    user.wait(lambda: "KeyError" in user.message)
    window.banner.hide()
    seen = len(times)
    user.wait(lambda: len(times) > seen + 10)
    assert not user.message
    assert caplog.text.count("Traceback") == 1 and "has now come 10 times" in caplog.text

    user.click(window.reset)
    user.wait(lambda: "KeyError" in user.message and window.bench.station.status().stopped)
    monkeypatch.setattr(live, "leave", failing("leave"))
    assert user.open_tab(HistoryPresenter).isVisible()
    user.click(window.reset)
    user.wait(lambda: window.robot_lamp.label.text() == "Robot ready")
    caplog.clear()


def test_a_hard_crash_leaves_a_trace_and_the_next_start_says_so(qapp, tmp_path, technician):
    crash = (
        "import os, pathlib, sys; from app.runtime.log_file import logging_to\n"
        "def doomed(): os.abort()\n"
        "with logging_to(pathlib.Path(sys.argv[1])): doomed()"
    )
    assert subprocess.run([sys.executable, "-c", crash, tmp_path], cwd=main.__file__.removesuffix("main.py")).returncode
    with opened_window(qapp, tmp_path) as window:
        user = technician(window)
        user.wait(lambda: "crashed the last time" in user.message)
    window.deleteLater()
    assert "in doomed" in (tmp_path / LOG_FILE).read_text("utf-8")
    assert not (tmp_path / CRASH_FILE).exists()


def test_a_command_says_where_the_details_are_and_support_packs_them(pegwright, tmp_path, monkeypatch):
    monkeypatch.setattr("app.demo.service.DemoService.insertion_job", failing("command"))
    status, _, said = pegwright("trials", "insert")
    assert (status, said.count("\n")) == (3, 1)
    assert "KeyError" in said and str(tmp_path / "workspace" / LOG_FILE) in said

    monkeypatch.setattr("database.jobs.JobReader.all", failing("catalog"))
    status, (row,), _ = pegwright("support")
    with ZipFile(row["bundle"]) as bundle:
        assert status == 0 and b"\nKeyError: 'command'" in bundle.read(LOG_FILE)
        assert b"catalog" in bundle.read("report.json")
