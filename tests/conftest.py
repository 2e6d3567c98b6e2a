import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest

from database import Workspace


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def window(qapp, tmp_path, caplog):
    """The real window on an empty workspace, with the simulated cell running. An unforeseen error fails the test."""
    from app.desktop import opened_window

    qapp.setStyle("Fusion")
    with opened_window(qapp, tmp_path / "workspace") as opened:
        opened.resize(1366, 768)
        yield opened
    opened.deleteLater()
    errors = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert not errors, caplog.text
