"""Every change leaves a row with its old and new values, and no row can be altered unnoticed."""

import sqlite3
from contextlib import closing

import pytest

from app.services.differences import step_differences
from app.services.restoring import Restorer
from core.errors import BadInput, Cancelled, GeneralCause
from core.jobs.steps import Insert, Signal, Wait
from core.progress import Progress
from database import Catalog, Workspace
from tests.database.samples import api_of, copy_of_sample


def told(catalog):
    return [(entry.what, entry.old, entry.new) for entry in catalog.audit.every()]


def tamper(folder, script):
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        catalog.executescript(script)


@pytest.fixture
def api(workspace):
    """With three rows."""
    api = api_of(workspace)
    api.parts.rename(api.parts.create("cup"), "pot")
    api.parts.create("pan")
    return api


def test_the_command_prints_who_when_what_old_and_new_beside_an_open_workspace(api, pegwright):
    ended = pegwright("audit")
    assert (ended.status, len(ended.rows)) == (0, 3)
    assert [ended.rows[1][key] for key in ("who", "what", "old", "new")] == ["tester", "Renamed a part", "cup", "pot"]
    assert ended.rows[0]["when"] <= ended.rows[2]["when"]
    assert pegwright("audit", "--find", "CUP", "--last", 1).rows == [ended.rows[1]]


@pytest.mark.parametrize(
    "script",
    [
        *(f"""UPDATE audit SET "{column}" = 'x' WHERE id = 3""" for column in ("who", "when", "what", "old", "new")),
        "UPDATE audit SET digest = x'00' WHERE id = 2",
        *(f"DELETE FROM audit WHERE id {which}" for which in ("= 1", "= 2", "= 3", "> 0")),
        "UPDATE audit SET id = -id WHERE id < 3; UPDATE audit SET id = 3 + id WHERE id < 0",
    ],
)
def test_an_altered_trail_ends_with_status_2_however_much_is_added_later(api, pegwright, script):
    tamper(api.catalog.folder, script)
    ended = pegwright("audit")
    assert ended.status == 2 and "Error 940" in ended.said
    api.parts.create("lid")
    assert api.catalog.audit.check().fault


def test_a_cut_end_whose_counter_was_also_set_back_is_shown_by_a_noted_digest(api, pegwright):
    noted = pegwright("audit").rows[-1]["digest"]
    assert pegwright("audit", "--expect", noted).status == 0
    tamper(
        api.catalog.folder, "DELETE FROM audit WHERE id = 3; UPDATE sqlite_sequence SET seq = 2 WHERE name = 'audit'"
    )
    assert (pegwright("audit").status, pegwright("audit", "--expect", noted).status) == (0, 2)


def test_a_row_is_committed_with_the_first_write_and_never_without_one(api):
    with pytest.raises(BadInput):
        api.parts.create("pan")
    with pytest.raises(Cancelled), api.session.change("Added two parts") as workspace:
        workspace.parts.create("one")
        assert told(workspace)[3:] == [("Added two parts", "", "")]
        raise Cancelled("It was cancelled.", GeneralCause.CANCELLED)
    assert told(workspace)[4:] == [("Not finished: Added two parts", "", "It was cancelled. (Error 102)")]


def test_a_restore_and_its_undoing_take_no_row_back(api, tmp_path):
    folder, backup = api.catalog.folder, api.archives.back_up(tmp_path / "all.pegwright", Progress()).path
    api.parts.create("lid")
    before = told(api.catalog)
    api.catalog.close()
    Restorer(folder).restore(backup, Progress())
    Restorer(folder).undo()
    with Catalog(folder) as catalog:
        assert told(catalog)[:4] == before and not catalog.audit.check().fault
        assert [what for what, _, _ in told(catalog)[4:]] == ["Restored a backup", "Undid a restore"]

    with Workspace(tmp_path / "other") as other:
        api_of(other).parts.create("jug")
        digest = other.audit.check().digest
    Restorer(other.folder).restore(backup, Progress())
    with Catalog(other.folder) as catalog:
        assert told(catalog)[:3] == before[:3] and digest in told(catalog)[3][1]


def test_a_workspace_of_an_older_format_has_an_empty_trail_and_stays_as_it_is(tmp_path, pegwright):
    before = (file := copy_of_sample(tmp_path / "workspace") / "catalog.sqlite").read_bytes()
    assert pegwright("audit")[:2] == (0, []) and file.read_bytes() == before


def test_steps_are_matched_by_their_ids_and_told_in_the_units_of_their_forms():
    insert, wait, signal = Insert(search_radius=0.002), Wait(), Signal()
    wider = insert.model_copy(update={"search_radius": 0.003})
    added, changed = step_differences([insert, wait], [signal, wider, wait])
    assert (added.where, added.old) == ("Step 1, Signal", "none")
    assert changed == ("Step 2, Insert, Search radius", "2 mm", "3 mm")
    assert [one[1:] for one in step_differences([insert, wait], [wait, insert])] == [
        ("step 2", "step 1"),
        ("step 1", "step 2"),
    ]
    assert [one.new for one in step_differences([insert, wait], [wait])] == ["removed"]
