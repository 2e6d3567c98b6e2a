import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.services.restoring import Restorer
from core.progress import Progress
from database import NewView, Workspace, schema
from database.errors import WorkspaceError
from database.tables import Row
from database.transactions import Transactions
from tests.database.samples import SAMPLES

PICTURE = np.zeros((8, 8, 3), np.uint8)


def with_a_photo(folder):
    with Workspace(folder) as workspace:
        workspace.parts.add_views(workspace.parts.create("cup").id, [NewView("a", PICTURE)])
    return set((folder / "store").iterdir())


def test_the_migrations_give_the_tables_that_the_code_expects(workspace):
    engine = schema.connect(workspace.folder / "catalog.sqlite")
    with engine.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []
        assert schema.revision_of(connection) == schema.REVISION
    engine.dispose()
    assert ScriptDirectory(schema.MIGRATIONS).get_current_head() == schema.REVISION


def test_an_up_to_date_workspace_opens_without_alembic_or_numba(tmp_path):
    Workspace(tmp_path).close()
    script = "import sys, pathlib, database; database.Workspace(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert "sqlalchemy" in done.stdout.split()
    assert not {"alembic", "numba", "PySide6"} & set(done.stdout.split())


def test_any_folder_name_will_do(tmp_path):
    folder = tmp_path / "Zoë's 100% #1 & more"
    with_a_photo(folder)
    with Workspace(folder) as workspace:
        assert workspace.parts.named("cup").photos == 1


def test_a_second_opening_is_refused_until_the_first_closes(tmp_path):
    with Workspace(tmp_path), pytest.raises(WorkspaceError, match="open in another Pegwright"):
        Workspace(tmp_path)
    Workspace(tmp_path).close()


def test_a_workspace_from_a_newer_version_is_refused_and_left_alone(tmp_path):
    files = with_a_photo(tmp_path)
    (unknown := tmp_path / "store" / f"{'a' * 32}.onnx").write_bytes(b"named by a table that we do not know")
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE alembic_version SET version_num = '9999'")
    for _ in range(2):  # a refusal must also let go of the lock
        with pytest.raises(WorkspaceError, match="newer Pegwright"):
            Workspace(tmp_path)
    assert set((tmp_path / "store").iterdir()) == files | {unknown}


@pytest.mark.parametrize("content", [None, b"", b"not a catalog" * 100], ids=["missing", "empty", "damaged"])
def test_a_lost_catalog_does_not_cost_the_photos(tmp_path, content):
    files = with_a_photo(tmp_path)
    (tmp_path / "catalog.sqlite").unlink()
    if content is not None:
        (tmp_path / "catalog.sqlite").write_bytes(content)
    with pytest.raises(WorkspaceError, match="backup"):
        Workspace(tmp_path)
    assert set((tmp_path / "store").iterdir()) == files


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WorkspaceError, match="Check that it is a folder"):
        Workspace(tmp_path / "file")


def test_only_what_is_known_to_be_unfinished_is_deleted(tmp_path):
    files = with_a_photo(tmp_path)
    for name in (unlisted := f"{'a' * 32}.png", unfinished := f".{'b' * 32}.unfinished", "holiday.png"):
        (tmp_path / "store" / name).touch()
    for folder in (unfinished, "backups", "recordings/monday"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / unfinished).touch()
    Workspace(tmp_path).close()
    assert not list(tmp_path.rglob(unfinished))
    assert set((tmp_path / "store").iterdir()) == files | {tmp_path / "store" / "holiday.png"}
    assert (tmp_path / "unlisted" / unlisted).exists()


def test_an_older_catalog_costs_no_photo_and_the_newer_one_gets_them_back(pegwright, tmp_path):
    catalog = (folder := tmp_path / "workspace") / "catalog.sqlite"
    Workspace(folder).close()
    older, files, newer = catalog.read_bytes(), with_a_photo(folder), catalog.read_bytes()
    catalog.write_bytes(older)
    status, _, said = pegwright("import", SAMPLES / "0004.pegwright")
    assert status == 0 and "does not list 1 of" in said and str(folder / "unlisted") in said
    with Workspace(folder) as workspace:
        assert not workspace.notice
    Restorer(folder).restore(SAMPLES / "0004.pegwright", Progress())
    Restorer(folder).undo()
    catalog.write_bytes(newer)
    Workspace(folder).close()
    assert set((folder / "store").iterdir()) == files


def test_the_catalogs_own_file_holds_every_commit_so_that_a_damaged_log_loses_none(workspace, tmp_path):
    workspace.parts.add_views(workspace.parts.create("cup").id, [NewView("a", PICTURE)])
    copy = f"import shutil; shutil.copytree({str(workspace.folder)!r}, {str(tmp_path / 'killed')!r})"
    subprocess.run([sys.executable, "-c", copy], check=True)  # here, closing a file would drop SQLite's locks on it
    (tmp_path / "killed" / "catalog.sqlite-wal").write_bytes(b"rubbish" * 1000)
    with Workspace(tmp_path / "killed") as opened:
        assert (opened.parts.named("cup").photos, opened.notice) == (1, "")


def test_no_checkpoint_overlaps_a_write(tmp_path):
    engine = schema.connect(tmp_path / "catalog.sqlite")
    catalog = Transactions(engine, tmp_path)
    with ThreadPoolExecutor() as pool:
        with catalog.writing():
            checkpoint = pool.submit(catalog.checkpoint)
            assert not wait([checkpoint], timeout=0.1).done
        assert checkpoint.result()
    engine.dispose()
