"""Backing up, restoring, exporting and importing with the mouse."""

import pytest
from PySide6.QtWidgets import QLabel

from app.ui.setup.tab import SetupPresenter
from app.ui.shell.archives import rescue
from database import Workspace
from database.errors import DamagedCatalog
from database.folder import restore_waits
from tests.database.samples import SAMPLES

BACKUP = SAMPLES / "0004.pegwright"


def pick(menu, text):
    next(action for action in menu.actions() if action.text().startswith(text)).trigger()


def test_work_goes_out_and_comes_in_by_menu_and_by_dropping(user, window, tmp_path):
    bench = window.bench
    pick(window.menu, "Import")
    user.choose(BACKUP)
    user.wait(lambda: user.message == "Imported the part 'Sketch', the job 'Lamp'.")

    pick(window.parts.menu, "Export")
    user.choose(tmp_path / "sketch")
    user.wait(lambda: user.message.startswith("Saved 1 part in"))
    user.drop(window, tmp_path / "sketch.pegwright")
    user.wait(lambda: bench.part.name == "Sketch (2)")
    pick(window.menu, "Restore")
    user.choose(tmp_path / "sketch.pegwright")
    user.wait(lambda: "is no backup" in user.message)

    pick(window.menu, "Back up")
    user.choose(tmp_path / "all")
    user.wait(lambda: user.message.startswith("Saved 2 parts, 1 job in"))
    bench.catalog.parts.create("later")
    pick(window.menu, "Restore")
    user.choose(tmp_path / "all.pegwright")
    user.wait_for_tasks()
    busy = bench.tasks.submit("Building", lambda progress: progress.cancel.wait())
    assert "Building is not finished" in user.answer().refusal.label.text()
    busy.cancel()
    user.wait_for_tasks()
    assert not restore_waits(bench.catalog.folder)
    user.answer()
    user.wait(window.isHidden)
    assert restore_waits(bench.catalog.folder)


def test_a_restore_asks_again_before_it_loses_work_that_was_begun_meanwhile(user, window):
    user.drop(window, BACKUP)
    user.wait_for_tasks()
    window.presenter(SetupPresenter).unsaved = lambda: "A calibration is not in use yet."
    user.answer()
    user.wait_for_tasks()
    assert not restore_waits(window.bench.catalog.folder)
    assert any("A calibration is not" in label.text() for label in user.dialog().findChildren(QLabel))
    user.answer()
    assert restore_waits(window.bench.catalog.folder)


def test_a_workspace_that_will_not_open_takes_a_backup(qapp, tmp_path, monkeypatch):
    (tmp_path / "catalog.sqlite").write_bytes(b"not a catalog" * 100)
    with pytest.raises(DamagedCatalog) as refusal:
        Workspace(tmp_path)
    choices, reasons = [tmp_path / "catalog.sqlite", BACKUP], []
    monkeypatch.setattr("app.ui.shell.archives.ask_for_backup", lambda why: reasons.append(why) or choices.pop(0))
    assert rescue(tmp_path, refusal.value)
    assert "not a Pegwright archive" in reasons[1]
    with Workspace(tmp_path) as workspace:
        assert workspace.parts.named("Sketch").photos == 1
