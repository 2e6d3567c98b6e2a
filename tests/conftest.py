import gc
import json
import os
import shutil
import sys
from contextlib import closing
from typing import NamedTuple

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import main
from core.progress import Progress
from database import Workspace
from tests.waiting import PATIENCE

# Two workers share the files out in this order. One takes all that teach parts, so that each kernel is compiled and
# each part taught once. The other meanwhile has the areas that need no kernel. Short files come last, to even them out.
TEACHING = ("pose", "reconstruction", "sim", "detector")
EARLY = ("devices", "pick", "cell", "jobs", "landmarks", "annotate", "learning", "cli", "window", "capture")

settings.register_profile("steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("steady")
# Hypothesis also tries the literals of whichever modules are loaded, so its examples would hang on what ran before.
providers._get_local_constants = providers.Constants


def pytest_collection_modifyitems(items):
    place = {area: number for number, area in enumerate(TEACHING + EARLY)}
    items.sort(key=lambda item: place.get(item.path.parent.name, len(place)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("teaching" if item.path.parent.name in TEACHING else str(item.path)))


def pytest_collection_finish():
    gc.freeze()  # a walk over every library's objects could outlast the patience of an arm's library


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def staffed(monkeypatch):
    """Gives an API the users Ada, Tom and Ola, one of each role. Each one's password is the name three times."""
    from argon2 import PasswordHasher, profiles

    from app.services.roles import Role

    def staff(api):
        for name, role in (("Ada", Role.ADMINISTRATOR), ("Tom", Role.TECHNICIAN), ("Ola", Role.OPERATOR)):
            api.access.add(name, role, 3 * name)
        api.access.log_out()
        return api

    monkeypatch.setattr("app.services.access.HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
    return staff


class Ended(NamedTuple):
    status: int
    rows: list  # of standard output
    said: str


@pytest.fixture
def pegwright(tmp_path, monkeypatch, capsys):
    """Runs the command on the test's workspace."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["pegwright", "--workspace", str(tmp_path / "workspace"), *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, said = capsys.readouterr()
        return Ended(ended.value.code or 0, [json.loads(row) for row in out.splitlines()], said)

    return run


@pytest.fixture(scope="module")
def built_cell():
    from core.sim import Cell

    with closing(Cell()) as cell:
        yield cell


@pytest.fixture
def cell(built_cell):
    """As if newly built."""
    built_cell.reset(np.random.default_rng(0))
    return built_cell


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory, worker_id):
    """Taught by the worker that needs it first."""
    from app.api import open_workspace
    from app.demo.service import DEMO_PARTS

    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with open_workspace(taught := tmp_path_factory.mktemp("teaching")) as api:
                api.demo.insertion_job("db25")
                for sample in DEMO_PARTS:
                    api.demo.add_part(sample, Progress())
            taught.rename(folder)
    return folder


@pytest.fixture
def with_demo(demo_folder, tmp_path):
    """Ask for it before `workspace` or `window`, and they hold the demo carton, the demo tin and the demo job."""
    return shutil.copytree(demo_folder, tmp_path / "workspace")


@pytest.fixture(scope="session")
def qapp_args():
    return ["Pegwright", "-style", "Fusion"]


@pytest.fixture
def until(qtbot):
    """Waits for a condition while the window goes on."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * PATIENCE)


@pytest.fixture
def window(qapp, tmp_path, caplog, monkeypatch):
    """The real window, with the simulated cell keeping step. An unforeseen error fails the test."""
    from PySide6.QtCore import QEvent, QTimer

    from app.ui.desktop import opened_window
    from tests.cell_time import Pace

    pace = Pace()
    monkeypatch.setattr("app.runtime.cell_devices.RealTime", pace.clock)
    with opened_window(qapp, tmp_path / "workspace") as opened:
        pace.station, turns = opened.bench.station, QTimer(opened, interval=16, timeout=pace.turn)
        turns.start()
        opened.resize(1366, 768)
        yield opened
    opened.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # now, or the next test's theme would restyle it too
    errors = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert not errors, caplog.text
