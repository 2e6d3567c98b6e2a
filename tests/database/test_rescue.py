"""Work can be read and saved whatever state its workspace is in."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

from app.api import open_workspace
from app.services.archives import ArchiveInfo
from database import Catalog, Workspace
from database.errors import DamagedCatalog, WorkspaceError
from tests.database.samples import copy_of_sample

KILLED = """
import os, sqlite3, sys
catalog = sqlite3.connect(sys.argv[1], isolation_level=None)
catalog.execute("UPDATE parts SET name = 'Only in the log'")
os._exit(0)
"""


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


def deny_the_index(folder):
    """SQLite can then no more make it than on a full or read-only disk, whoever runs the test."""
    (folder / "catalog.sqlite-shm").unlink(missing_ok=True)
    try:
        (folder / "catalog.sqlite-shm").symlink_to(folder / "no" / "room")
    except OSError:
        pytest.skip("This account may not make links")


def test_rescue_works_while_another_has_the_workspace_open(workspace, pegwright, tmp_path):
    workspace.parts.create("cup")
    (crash := workspace.folder / "crash.log").touch()  # the holder's, which must not pass for a crash's
    for words in (["backup"], ["export", "part", "cup"]):
        status, (row,), said = pegwright(*words, tmp_path)
        assert (status, row["left_out"]) == (0, 0) and "Saved 1 part" in said
    assert pegwright("support").status == 0 and crash.exists()
    workspace.parts.create("pot")


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("killed", [False, True])
def test_a_backup_writes_nothing_in_the_workspace_and_misses_no_commit(pegwright, tmp_path, migrated, killed):
    folder = copy_of_sample(tmp_path / "workspace", "0004")
    if migrated:
        Workspace(folder).close()
    if killed:
        subprocess.run([sys.executable, "-c", KILLED, folder / "catalog.sqlite"], check=True)
    deny_the_index(folder)
    before = files_of(folder)
    status, (row,), _ = pegwright("backup", tmp_path / "all")
    assert (status, row["left_out"], files_of(folder)) == (0, 0, before)
    assert ArchiveInfo.read(tmp_path / "all.pegwright").manifest.rows["views"] == 12
    with ZipFile(row["file"]) as backup:
        assert (b"Only in the log" in backup.read("catalog/parts.jsonl")) == killed


def test_a_released_workspace_is_read_as_it_is_and_cannot_be_changed(tmp_path):
    folder = copy_of_sample(tmp_path / "old", "0004")
    before = (folder / "catalog.sqlite").read_bytes()
    with open_workspace(folder, read_only=True) as api:
        assert api.catalog.history.tallies() and api.catalog.parts.named("Carton").photos == 12
        with pytest.raises(WorkspaceError, match="only to be read"):
            api.history.cap_pictures(0)
    assert (folder / "catalog.sqlite").read_bytes() == before and not (folder / "backups").exists()


def test_a_newer_workspace_is_not_read(sample):
    with closing(sqlite3.connect(sample.folder / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE alembic_version SET version_num = '9999'")
    with Catalog(sample.folder) as guest, pytest.raises(WorkspaceError, match="newer Pegwright"):
        guest.parts.all()


@pytest.mark.parametrize("content", [None, b"", b"not a catalog" * 100], ids=["missing", "empty", "damaged"])
def test_support_needs_neither_the_catalog_nor_room_in_the_workspace(pegwright, tmp_path, monkeypatch, content):
    (folder := tmp_path / "workspace").mkdir()
    (folder / "store").mkdir()
    (folder / "support").touch()  # so that no bundle can go there
    (folder / "pegwright.log").write_text("What happened")
    if content is not None:
        (folder / "catalog.sqlite").write_bytes(content)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    status, (row,), _ = pegwright("support")
    with ZipFile(row["bundle"]) as bundle:
        assert status == 0 and bundle.read("pegwright.log") == b"What happened"
        assert b"missing or damaged" in bundle.read("report.json")
    with Catalog(folder) as catalog, pytest.raises(DamagedCatalog):
        catalog.parts.all()
