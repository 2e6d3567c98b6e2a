"""Work of every released format opens, and can be used."""

import numpy as np
import pytest

from app.demo.insertion_trials import insertion_trials
from app.runtime.cell_devices import remembered_choice
from app.runtime.cell_setup import CellSetup, loaded
from app.services.archives import ArchiveInfo
from app.services.connectors.models import finder_of, report_of
from app.services.parts.locating import locate_photos
from app.services.restoring import Restorer
from core.errors import BadInput
from core.geometry import pose_error
from core.motion.insertion.force_curve import PITCH_M
from core.progress import Progress
from core.sim import CONNECTORS
from database import Selection, Workspace, schema
from database.errors import WorkspaceError
from tests.database.samples import (
    ADMINISTRATOR,
    LINE,
    LINK_ADDRESS,
    SAMPLES,
    api_of,
    as_format,
    contents,
    copy_of_sample,
)

REVISIONS = sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())


def test_the_present_format_has_its_sample():
    assert schema.REVISION in REVISIONS, "Run: python -m tests.database.make_sample"


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_sample_workspace_finds_its_part_and_runs_its_job(tmp_path, revision):
    with Workspace(copy_of_sample(tmp_path / "sample", revision)) as workspace:
        part = workspace.parts.named("Carton")
        model, views = workspace.parts.model(part.id), workspace.parts.views(part.id)
        assert [view.photo.load().shape for view in views] == [(240, 320, 3)] * 12
        ((_, estimate, _),) = locate_photos(part.name, model, [views[5].photo], model.camera, {}, track=False)
        true = views[5].camera_from_board @ model.frame.board_from_part
        assert pose_error(estimate.camera_from_part, true, model.frame.points["middle"])[0] < 0.002

        connector, photos = workspace.connectors.album(workspace.connectors.named("Socket").id)
        (network,) = workspace.connectors.models(connector.id)
        (found,) = finder_of(network).find(photos[-1].photo.load())
        assert np.abs(found.pixels - photos[-1].marking.instances[0]).max() < 3
        assert (connector.labelled, len(report_of(network).photos)) == (connector.photos, 3)

        insert, stack = workspace.jobs.all()
        cycle = workspace.history.cycles(Selection(insert.id))[0]
        evidence = workspace.history.evidence(cycle.id)
        assert evidence.trace[-1, 0] == pytest.approx(cycle.cycle.seconds, abs=0.05)
        assert evidence.pictures
        if (step := insert.steps[0]).outdated:
            assert step.side_limit == 18
            with pytest.raises(BadInput, match="Demonstrate it again"):
                next(insertion_trials(workspace, insert, 1, seed=1))
            curve = tuple(40 * CONNECTORS["db25"].mating.share_at(PITCH_M * n) for n in range(22))
            insert = workspace.jobs.revise(insert.id, [step.model_copy(update={"curve": curve})])
        assert next(insertion_trials(workspace, insert, 1, seed=1)).seated
        assert workspace.history.tallies() == {insert.id: (3, 3), stack.id: (0, 1)}

        assert (len(stack.steps), stack.handshake.done_output) == (6, 2)
        assert loaded(workspace, CellSetup(LINE)).calibrated
        assert workspace.cells.reports(LINE)[0].verdict.passed
        assert remembered_choice(workspace).camera.serial == "1"


@pytest.mark.parametrize("revision", REVISIONS[1:])
def test_a_sample_workspace_keeps_its_users_units_link_and_audit_trail(tmp_path, revision):
    with Workspace(copy_of_sample(tmp_path / "sample", revision)) as workspace:
        api, (name, _, password) = api_of(workspace), ADMINISTRATOR
        api.access.log_in(name, password)
        (stored,) = workspace.history.cycles(Selection(workspace.jobs.named("Stack").id))
        assert (stored.cycle.unit.serial, stored.cycle.error, api.line.settings.modbus) == ("SN 1", 750, LINK_ADDRESS)
        assert workspace.audit.newest(f"Added the user '{name}'")
        assert not workspace.audit.check().fault


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_sample_backup_imports(workspace, revision):
    part, job = api_of(workspace).archives.import_from(SAMPLES / f"{revision}.pegwright", Progress())
    (view,) = workspace.parts.views(part.id)
    assert (part.name, job.name, view.photo.load().shape) == ("Sketch", "Lamp", (60, 80, 3))
    assert view.board


def test_a_migration_is_preceded_by_a_backup_that_restores_the_same_work(tmp_path):
    old, elsewhere = as_format(copy_of_sample(tmp_path / "old"), "0002"), tmp_path / "elsewhere"
    with Workspace(old) as migrated:
        assert [migrated.history.tally(job.id) for job in migrated.jobs.all()] == [(2, 2), (0, 1)]
    (backup,) = (old / "backups").iterdir()
    assert ArchiveInfo.read(backup).manifest.revision == "0002"
    Restorer(elsewhere).restore(backup, Progress())
    (rows, files), (restored_rows, restored_files) = contents(old), contents(elsewhere)
    assert files == restored_files
    assert all(rows[table] == restored_rows[table] for table in ("parts", "views", "photos", "revisions", "cycles"))


def test_nothing_is_migrated_if_the_backup_cannot_be_written(tmp_path):
    old = as_format(copy_of_sample(tmp_path / "old"), "0003")
    (old / "backups").touch()
    before = contents(old)
    with pytest.raises(WorkspaceError):
        Workspace(old)
    assert contents(old) == before
