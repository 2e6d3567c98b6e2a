import os
import shutil
from contextlib import closing

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest

from core.progress import Progress
from database import Workspace


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture(scope="module")
def built_cell():
    from core.sim.cell import Cell

    with closing(Cell()) as cell:
        yield cell


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    from app.usecases.demo import KINDS, add_demo_part
    from app.usecases.demo_job import demo_job

    with Workspace(tmp_path_factory.mktemp("demo")) as taught:
        demo_job(taught)
        for kind in KINDS:
            add_demo_part(taught, kind, Progress())
    return taught.folder


@pytest.fixture
def with_demo(demo_folder, tmp_path):
    """Ask for it before `workspace` or `window`, and they hold the demo carton, the demo tin and the demo job."""
    return shutil.copytree(demo_folder, tmp_path / "workspace")


@pytest.fixture(scope="session")
def qapp_args():
    return ["Pegwright", "-style", "Fusion"]


@pytest.fixture
def window(qapp, tmp_path, caplog):
    """The real window, with the simulated cell running. An unforeseen error fails the test."""
    from PySide6.QtCore import QEvent

    from app.desktop import opened_window

    with opened_window(qapp, tmp_path / "workspace") as opened:
        opened.resize(1366, 768)
        yield opened
    opened.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # now, or the next test's theme would restyle it too
    errors = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert not errors, caplog.text
