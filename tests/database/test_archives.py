"""Backups and exports come back whole, and an archive from anywhere harms nothing."""

import json
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from app.runtime.cell_setup import CellSetup, loaded, name_of, take_up
from app.runtime.supervisor import needs_of
from app.services.archives import ArchiveInfo, file_name_for
from app.services.connectors.models import finder_of
from app.services.restoring import Restorer
from core.calibration import BUMP, CalibrationVerdict
from core.devices.builtin import PandaSettings
from core.errors import BadInput, Cancelled
from core.jobs import parts_of
from core.motion import Needs
from core.progress import Progress
from core.sim import DEFAULT_CELL
from database import Catalog, Workspace
from database.archives.file import Archive
from database.errors import DamagedCatalog
from database.folder import commit_restore, earlier_work, finish_restore
from tests.database.samples import LINE, SAMPLES, api_of, contents

SILENT = Progress()
SMALL = SAMPLES / "0004.pegwright"
REAL = CellSetup(LINE, False, PandaSettings.abilities, (640, 480))


def restore(folder, path):
    return Restorer(folder).restore(path, SILENT)


def exported(workspace, what):
    api_of(workspace).archives.export(what, path := workspace.folder.parent / file_name_for(what), SILENT)
    return path


def edited(folder, changes, method=ZIP_DEFLATED, source=SMALL):
    """A backup with members replaced, added or, by None, removed. A dict changes the fields of its one record."""
    with ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, change in changes.items():
        members[name] = json.dumps(json.loads(members[name]) | change) if isinstance(change, dict) else change
    with ZipFile(path := folder / "edited.pegwright", "w", method) as target:
        for name, content in members.items():
            if content is not None:
                target.writestr(name, content)
    return path


def test_a_backup_restores_every_row_and_file_and_a_real_arm_then_waits_to_be_checked(sample, tmp_path):
    assert not loaded(sample, REAL).why_not(Needs())
    api_of(sample).archives.back_up(path := tmp_path / "all.pegwright", SILENT)
    other = tmp_path / "Zoë's PC"
    assert restore(other, path) is None

    (rows, files), (restored_rows, restored_files) = contents(sample.folder), contents(other)
    assert restored_files == files
    assert ("parts", 2) in restored_rows["sqlite_sequence"]
    for table in rows.keys() - {"sqlite_sequence"}:
        assert restored_rows[table][: -1 if table in ("places", "reports") else None] == rows[table]
    with Workspace(other) as workspace:
        assert loaded(workspace, CellSetup(name_of(DEFAULT_CELL))).calibrated
        assert "Teach it home and the table" in loaded(workspace, REAL).why_not(Needs(calibration=False))
        workspace.cells.teach(LINE.arm, sample.cells.taught(LINE.arm))
        assert "bump check" in loaded(workspace, REAL).why_not(Needs())
        (backed_up,) = (one for one in workspace.cells.calibrations(LINE) if one.id == loaded(sample, REAL).version)
        take_up(workspace, loaded(workspace, REAL), backed_up)
        assert "bump check" in loaded(workspace, REAL).why_not(Needs())  # going back a version does not shed it
        assert len(workspace.cells.reports(LINE)) == len(sample.cells.reports(LINE))
        workspace.cells.add_report(loaded(workspace, REAL).version, BUMP, CalibrationVerdict(()), {})
        assert not loaded(workspace, REAL).why_not(needs_of(workspace.jobs.named("Stack")))


def test_a_restore_sets_the_present_work_aside_and_can_be_undone(workspace):
    workspace.parts.create("today's")
    workspace.close()
    folder, before = workspace.folder, contents(workspace.folder)
    assert contents(restore(folder, SMALL)) == before
    restored = contents(folder)
    assert contents(Restorer(folder).undo()) == restored != before
    assert contents(folder) == before


def test_a_restore_that_is_cut_off_at_any_rename_is_finished_at_the_next_start(sample, monkeypatch):
    sample.close()
    folder, before, rename = sample.folder, contents(sample.folder), Path.replace
    commit_restore(folder, Restorer(folder).prepare(SMALL, SILENT))

    def last_act(source, target):
        rename(source, target)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", last_act)
        for _ in range(5):  # the store and the catalog out, both in, and the folder of what went out
            with pytest.raises(SystemExit):
                finish_restore(folder)
    with Workspace(folder) as workspace:
        assert workspace.parts.views(workspace.parts.named("Sketch").id)[0].photo.load().any()
    assert contents(earlier_work(folder)) == before


@pytest.mark.parametrize("from_outside", [False, True])
def test_a_backup_is_of_one_moment_while_work_goes_on(sample, tmp_path, from_outside):
    def delete_meanwhile(share, doing):
        for part in sample.parts.all() if doing == "Saving the records" else ():
            sample.parts.delete(part.id)

    with Catalog(sample.folder) as guest:
        saving = api_of(guest if from_outside else sample).archives
        backup = saving.back_up(tmp_path / "all.pegwright", Progress(delete_meanwhile))
    assert (backup.manifest.rows["views"], backup.gaps) == (12, [])
    sample.close()
    assert not list(sample.folder.rglob("*.npz"))


@pytest.mark.parametrize("suffix", [".npz", ".onnx", ".jpg"])
def test_an_archive_is_not_replaced_by_one_that_lacks_more(sample, tmp_path, suffix):
    archives, path = api_of(sample).archives, tmp_path / "all.pegwright"
    whole = archives.back_up(path, SILENT).path.read_bytes()
    next((sample.folder / "store").glob(f"*{suffix}")).write_bytes(bytes(100))
    with pytest.raises(BadInput, match=r"was not replaced.* lacks 1 "):
        archives.back_up(path, SILENT)
    assert path.read_bytes() == whole
    incomplete = (tmp_path / "all (incomplete).pegwright").replace(path)
    assert len(archives.back_up(incomplete, SILENT).gaps) == 1  # it loses nothing by being replaced
    assert set(tmp_path.iterdir()) == {sample.folder, path}


@pytest.mark.parametrize("suffix", [".npz", ".onnx"])
def test_a_zeroed_model_is_refused_and_a_missing_one_is_named(sample, workspace, tmp_path, suffix):
    whole = api_of(sample).archives.back_up(tmp_path / "all.pegwright", SILENT).path
    (model,) = (sample.folder / "store").glob(f"*{suffix}")
    zeroed = edited(tmp_path, {f"store/{model.name}": bytes(model.stat().st_size)}, source=whole)
    for use in (api_of(workspace).archives.import_from, Restorer(tmp_path / "other").restore):
        with pytest.raises(BadInput, match=f"damaged, in store/{model.name}"):
            use(zeroed, SILENT)

    lacking = edited(tmp_path, {f"store/{model.name}": None, "catalog/parts.jsonl": {"good": 1}}, source=whole)
    owner = "part 'Carton'" if suffix == ".npz" else "connector 'Socket'"
    assert f"lacks 1 model of the {owner}" in ArchiveInfo.read(lacking).warning
    api_of(workspace).archives.import_from(lacking, SILENT)
    restore(tmp_path / "other", lacking)
    with Catalog(tmp_path / "other") as restored:
        for catalog in (workspace, restored):
            part, connector = catalog.parts.named("Carton"), catalog.connectors.named("Socket")
            assert (part.photos, part.good, connector.trained_at is None) == (12, suffix != ".npz", suffix == ".onnx")


def test_an_import_and_a_restore_say_who_made_them(workspace):
    changes, api = [], api_of(workspace)
    api.session.listeners.append(changes.append)
    api.archives.import_from(SMALL, SILENT)
    assert [(change.who, change.new) for change in changes] == [("tester", str(SMALL))]
    workspace.close()
    Restorer(workspace.folder, "Ada").restore(SMALL, SILENT)
    assert "Ada: Restored a backup" in (workspace.folder / "pegwright.log").read_text("utf-8")


def test_a_job_brings_all_that_it_needs_under_new_numbers_and_takes_no_name(sample):
    (rows, files), jobs = contents(sample.folder), sample.jobs.all()
    (socket, insert), (carton, stack) = (
        api_of(sample).archives.import_from(exported(sample, job), SILENT) for job in jobs
    )
    assert [one.name for one in (socket, insert, carton, stack)] == [
        "Socket (2)",
        "Insert (2)",
        "Carton (2)",
        "Stack (2)",
    ]
    (step,), (old,) = sample.jobs.named(insert.name).steps, jobs[0].steps
    assert (sample.connectors.model(step.model).connector_id, step.album.connector) == (socket.id, socket.id)
    assert step.model_copy(update={"model": old.model, "album": old.album}) == old
    assert parts_of(sample.jobs.named(stack.name).steps) == {carton.id}
    assert (
        loaded(sample, REAL).why_not(needs_of(sample.jobs.named(stack.name))).startswith("This job comes from another")
    )
    new_rows = contents(sample.folder)[0]
    assert new_rows["calibrations"] == rows["calibrations"]
    assert all(set(rows[table]) <= set(new_rows[table]) for table in rows.keys() - {"sqlite_sequence"})

    for job in jobs:
        sample.jobs.delete(job.id)
    sample.parts.delete(sample.parts.named("Carton").id)
    sample.connectors.delete(old.album.connector)
    kept = contents(sample.folder)[1]
    assert len(kept) == len(files)  # the cycles' pictures outlast their jobs
    assert set(kept.values()) <= set(files.values())
    assert "middle" in sample.parts.model(carton.id).frame.points
    photo = sample.connectors.album(socket.id)[1][-1]
    assert photo.camera and photo.marking and finder_of(sample.connectors.model(step.model)).find(photo.photo.load())


def test_files_that_are_dropped_together_all_arrive(workspace):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: api_of(workspace).archives.import_from(SMALL, SILENT), range(3)))
    assert [job.name for job in workspace.jobs.all()] == ["Lamp", "Lamp (2)", "Lamp (3)"]


def test_a_deleted_part_stops_an_export_and_never_comes_to_mean_another(sample, workspace, tmp_path):
    part = sample.parts.named("Carton")
    sample.parts.delete(part.id)
    with pytest.raises(BadInput, match="part that has been deleted"):
        exported(sample, sample.jobs.named("Stack"))
    ours = {workspace.parts.create(f"ours {number}").id for number in range(part.id)}
    api_of(sample).archives.back_up(path := tmp_path / "all.pegwright", SILENT)
    api_of(workspace).archives.import_from(path, SILENT)
    assert not parts_of(workspace.jobs.named("Stack").steps) & ours


def test_damage_that_would_still_load_is_noticed_and_costs_no_backup(sample, workspace):
    connector, photos = sample.connectors.album(sample.connectors.named("Socket").id)
    (model,) = sample.connectors.models(connector.id)
    for path in (model.file, photos[0].file):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    for load in (lambda: finder_of(model), photos[0].photo.load):
        with pytest.raises(BadInput, match="missing or damaged"):
            load()
    path = exported(sample, connector)
    assert "lacks 1 photo of the connector 'Socket', 1 model of the connector" in ArchiveInfo.read(path).warning
    (imported,) = api_of(workspace).archives.import_from(path, SILENT)
    assert workspace.connectors.album(imported.id)[1][1].photo.load().any()


def test_no_backup_is_made_that_a_restore_would_refuse(sample, tmp_path):
    with closing(sqlite3.connect(sample.folder / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE revisions SET steps = substr(steps, 1, 20)")
    for use in (sample.jobs.all, lambda: api_of(sample).archives.back_up(tmp_path / "all.pegwright", SILENT)):
        with pytest.raises(DamagedCatalog):
            use()
    assert list(tmp_path.iterdir()) == [sample.folder]


def test_a_cancelled_backup_or_import_leaves_things_as_they_were(sample, tmp_path):
    def cancelled_midway():
        return (progress := Progress(lambda share, doing: share > 0.6 and progress.cancel.set()))

    path, before = exported(sample, sample.parts.named("Carton")), contents(sample.folder)
    content, listing = path.read_bytes(), set(tmp_path.rglob("*"))
    with pytest.raises(Cancelled):
        api_of(sample).archives.back_up(path, cancelled_midway())
    with pytest.raises(Cancelled):
        api_of(sample).archives.import_from(path, cancelled_midway())
    assert (path.read_bytes(), contents(sample.folder), set(tmp_path.rglob("*"))) == (content, before, listing)


def test_only_the_files_that_rows_name_are_unpacked(tmp_path):
    strays = "../outside", "store/../../outside", "catalog.sqlite", "catalog/strangers.jsonl", "store/run.sh"
    path = edited(tmp_path, dict.fromkeys(strays, b"x") | {"catalog/parts.jsonl": {'x"); DROP TABLE parts; --': 1}})
    restore(tmp_path / "workspace", path)
    written = {path.suffix for path in tmp_path.rglob("*") if path.is_file() and path.name != "lock"}
    assert written == {".pegwright", ".sqlite", ".png", ".log"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"manifest.json": {"revision": "9999", "kind": "fleet"}}, "newer Pegwright"),
        ({"manifest.json": {"revision": "0000"}}, "damaged"),
        ({"manifest.json": b"[" * 10**5}, "damaged"),
        ({"catalog/views.jsonl": {"file": "../../outside.png"}}, "damaged"),
        ({"catalog/views.jsonl": {"part_id": 7}}, "damaged"),
        ({"catalog/views.jsonl": {"board": '{"type": "tartan"}'}}, "damaged"),
        ({"catalog/views.jsonl": {"clicks": "7"}}, "damaged"),
        ({"catalog/parts.jsonl": {"build": "many"}}, "damaged"),
        ({"catalog/parts.jsonl": {"name": "bell\a"}}, "damaged"),
        ({"catalog/revisions.jsonl": b""}, "damaged"),
        ({"catalog/jobs.jsonl": b" " * 10**7}, "damaged"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_an_unsound_archive_is_refused_and_changes_nothing(sample, tmp_path, changes, cause):
    path, before = edited(tmp_path, changes), contents(sample.folder)
    listing = set(tmp_path.rglob("*"))
    with pytest.raises(BadInput, match=cause):
        api_of(sample).archives.import_from(path, SILENT)
    assert (contents(sample.folder), set(tmp_path.rglob("*"))) == (before, listing)


def test_what_is_no_whole_archive_is_named_so(tmp_path):
    (cut := tmp_path / "cut.pegwright").write_bytes(SMALL.read_bytes()[:-50])
    for path in (cut, Path(__file__), edited(tmp_path, {}, ZIP_BZIP2)):
        with pytest.raises(BadInput, match="not a Pegwright archive"):
            Archive(path)
    with pytest.raises(BadInput, match="cannot be opened"):
        Archive(tmp_path / "absent.pegwright")


def test_the_size_limit_holds_whatever_an_archive_says_of_itself(sample, tmp_path, monkeypatch):
    monkeypatch.setattr("database.archives.file.MAX_BYTES", 10**6)
    with pytest.raises(BadInput, match=r"would unpack to more than the limit of 0\.001 GB"):
        api_of(sample).archives.back_up(tmp_path / "all.pegwright", SILENT)
    with ZipFile(SMALL) as small:
        (photo,) = (name for name in small.namelist() if name.startswith("store/"))
    bomb = edited(tmp_path, {photo: bytes(2_000_003)})
    with pytest.raises(BadInput, match="unpacks to more than the limit"):
        api_of(sample).archives.import_from(bomb, SILENT)
    bomb.write_bytes(bomb.read_bytes().replace(struct.pack("<I", 2_000_003), struct.pack("<I", 100)))
    with pytest.raises(BadInput, match="is damaged, in store/"):
        api_of(sample).archives.import_from(bomb, SILENT)


@pytest.mark.parametrize("name", ["../x", "a:b*?", "CON", "零" * 80])
def test_the_suggested_file_name_is_one_plain_name(sample, name):
    suggested = file_name_for(replace(sample.parts.named("Carton"), name=name))
    assert not set(suggested) & set('/\\:*?"<>|')
    assert suggested.startswith("Part ") and len(suggested.encode()) < 255
