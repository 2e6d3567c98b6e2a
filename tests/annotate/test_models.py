import errno
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from app.demo.insertion_job import demo_job
from app.demo.insertion_trials import insertion_trials
from app.services.connectors.models import finder_of, freeze_baseline
from app.services.connectors.proposals import propose_labels
from app.services.jobs import landmark_models
from core.errors import BadInput, PegwrightError
from core.landmarks import Marking, Origin
from core.progress import Progress
from database import NewPhoto, Selection, Workspace
from tests.annotate.scenes import grain, learning_at_once, service_on, swept
from tests.database.samples import api_of

ALONG = np.array([0.0336, 0, 0])  # from one landmark of the DB-25 to the other


def trained(workspace, monkeypatch, share=0.0):
    scene = swept("db25")
    learning_at_once(monkeypatch, share)
    return service_on(workspace).train(
        scene.stored(workspace, "socket", scene.landmarks + share * ALONG, 4).id, Progress()
    )


def state_of(workspace, connector_id):
    labels = [one.marking.pixels.tolist() for one in workspace.connectors.album(connector_id)[1]]
    files = {path.name: path.read_bytes() for path in (workspace.folder / "store").iterdir()}
    return labels, [model.id for model in workspace.connectors.models(connector_id)], files


def accept(workspace, offer):
    return api_of(workspace).jobs.use_model_of(offer.job, offer.step)


def bring_back(workspace, job):
    return api_of(workspace).jobs.use_model_of(job, landmark_models.earlier_step(workspace, job))


def test_a_job_keeps_its_model_until_it_accepts_one_which_then_drives_and_can_be_given_back(workspace, monkeypatch):
    job, model = demo_job(workspace), trained(workspace, monkeypatch, share=0.025)
    offer = landmark_models.offer(workspace, job, model, Progress())
    assert offer.offered.median < offer.present.median
    assert workspace.jobs.named(job.name) == job

    revised, finder = accept(workspace, offer), finder_of(model)
    assert revised.steps[0].landmarks == pytest.approx(job.steps[0].landmarks + 0.025 * ALONG, abs=1e-5)
    calls = finder.calls
    (trial,) = insertion_trials(workspace, revised, 1, seed=0)
    assert trial.seated
    assert finder.calls > calls + 10
    with pytest.raises(BadInput, match="has changed"):
        accept(workspace, offer)
    with pytest.raises(BadInput, match="uses one of its models"):
        workspace.connectors.delete(model.connector_id)

    back, calls = bring_back(workspace, revised), finder.calls
    assert back.steps == job.steps
    list(insertion_trials(workspace, back, 1, seed=0))
    assert finder.calls == calls
    newer, older = (stored.cycle.versions for stored in workspace.history.cycles(Selection(job.id)))
    assert (list(newer), older) == (["db25 (shipped)"], {"socket": "network, version 1"})

    workspace.connectors.delete(model.connector_id)
    assert {path.suffix for path in (workspace.folder / "store").iterdir()} == {".jpg"}  # the cycles' pictures
    with pytest.raises(BadInput, match="deleted"):
        bring_back(workspace, back)


def test_a_job_from_before_verdicts_does_not_run_on_its_weak_model_but_can_take_another(workspace, monkeypatch):
    job, good = demo_job(workspace), trained(workspace, monkeypatch)
    five_of_seven = {"photos": [{"name": "1.png", "errors": [0.3] * 5 + [None] * 2, "false": 0}]}
    connector = workspace.connectors.get(good.connector_id)
    weak = workspace.connectors.add_model(connector, good.method, lambda stream: stream.write(b"0"), five_of_seven)
    job = workspace.jobs.revise(job.id, [job.steps[0].model_copy(update={"model": weak.id})])
    with pytest.raises(BadInput, match=r"version 2 has failed.* 5 of 7"):
        list(insertion_trials(workspace, job, 1, seed=0))
    assert landmark_models.offer(workspace, job, good, Progress()).step.model == good.id


def test_a_model_of_other_landmarks_is_refused(workspace, monkeypatch):
    with pytest.raises(BadInput, match=r"other landmarks.* 3\.4 mm from"):
        landmark_models.offer(workspace, demo_job(workspace), trained(workspace, monkeypatch, share=0.1), Progress())


@pytest.mark.parametrize(("connector", "reason"), [("rj45", "another connector"), ("pin", "two landmarks")])
def test_a_model_of_another_connector_is_refused(workspace, monkeypatch, connector, reason):
    scene = swept(connector)
    by_photo = {view.photo.load().tobytes(): true for view, true in zip(scene.views, scene.pixels(), strict=True)}
    perfect = SimpleNamespace(find=lambda image: [SimpleNamespace(pixels=by_photo[image.tobytes()])])
    monkeypatch.setattr(landmark_models, "finder_of", lambda _: perfect)
    model = freeze_baseline(workspace, scene.stored(workspace, "other", every=4).id, Progress())
    with pytest.raises(BadInput, match=reason):
        landmark_models.offer(workspace, demo_job(workspace), model, Progress())


def test_where_the_present_model_is_blind_the_arms_photos_vouch_for_the_new_one(workspace, monkeypatch):
    job, model = demo_job(workspace), trained(workspace, monkeypatch)
    monkeypatch.setattr(landmark_models, "landmark_finder", lambda *_: SimpleNamespace(find=lambda _: []))
    offer = landmark_models.offer(workspace, job, model, Progress())
    assert offer.present.found == 0
    # The showing measured the job's landmarks. The arm's photos keep their middle and line, and give the true span.
    shown = np.array(job.steps[0].landmarks)
    half = (shown[1] - shown[0]) * ALONG[0] / np.linalg.norm(shown[1] - shown[0]) / 2
    assert np.array(offer.step.landmarks) == pytest.approx(shown.mean(axis=0) + np.array([-half, half]), abs=1e-5)


def test_a_version_of_the_baseline_outlasts_its_photos(workspace):
    scene = swept("db25")
    connector = scene.stored(workspace, "socket", every=4)
    model = freeze_baseline(workspace, connector.id, Progress())
    workspace.connectors.remove_photos(connector.id, [one.id for one in workspace.connectors.album(connector.id)[1]])
    (found,) = finder_of(model).find(scene.views[44].photo.load())
    assert found.pixels == pytest.approx(scene.pixels()[44], abs=1)


def test_with_no_poses_the_network_proposes_and_nothing_trains_on_that_until_it_is_accepted(workspace, monkeypatch):
    connectors, scene = workspace.connectors, swept("db25")
    connector_id = trained(workspace, monkeypatch).connector_id
    photos = [
        NewPhoto("new.png", scene.views[30].photo.load()),
        NewPhoto("bare.png", np.zeros((480, 640, 3), np.uint8)),
    ]
    connectors.add_photos(connector_id, [*photos, NewPhoto("mine.png", grain(0))])
    labelling = service_on(workspace).labelling(connector_id)
    new, bare, mine = list(labelling.photos)[-3:]
    proposals = propose_labels(workspace, connector_id, Progress())
    labelling.mark({mine: Marking.blank(0, 2)})  # meanwhile
    labelling.propose(proposals.markings)
    assert labelling.photos[new].marking.pixels[0] == pytest.approx(scene.pixels()[30], abs=1.5)
    assert labelling.photos[mine].marking.origin is Origin.CLICKED
    assert labelling.worst_first()[:2] == [bare, new]
    assert connectors.get(connector_id).labelled == 13
    labelling.accept([new])
    assert connectors.get(connector_id).labelled == 14


def test_a_full_disk_is_named_and_harms_nothing(workspace, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    connector_id = trained(workspace, monkeypatch).connector_id
    before = state_of(workspace, connector_id)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(PegwrightError, match="is full"):
        service_on(workspace).train(connector_id, Progress())
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(PegwrightError, match="is full"):
        service_on(workspace).train(connector_id, Progress())
    assert state_of(workspace, connector_id) == before


def test_a_training_that_is_killed_leaves_the_labels_and_the_last_model(tmp_path, monkeypatch):
    with Workspace(tmp_path) as workspace:
        connector_id = trained(workspace, monkeypatch).connector_id
        before = state_of(workspace, connector_id)
    script = (
        "import os, sys, pathlib, database; from app.services.connectors import models as m\n"
        "m.learn_landmarks = lambda *_: os._exit(9)\n"
        f"m.train_network(database.Workspace(pathlib.Path(sys.argv[1])), {connector_id}, None, None, None)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    with Workspace(tmp_path) as workspace:
        assert state_of(workspace, connector_id) == before
