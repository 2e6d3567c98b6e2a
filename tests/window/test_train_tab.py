import time

import pytest

from app.demo.insertion_job import demo_job
from app.services.parts import detectors
from app.ui.assemble.tab import AssemblePresenter
from app.ui.train.tab import TrainPresenter
from core.landmarks.checks import MIN_PHOTOS
from core.learning import CurvePoint
from database import Connector, Part
from database.records import Selection
from tests.annotate.scenes import learning_at_once, swept
from widgets.train.tab import Comparison


@pytest.fixture(scope="module")
def scene():
    return swept("db25")


@pytest.fixture
def tab(scene, user, monkeypatch):
    bench = user.window.bench
    learning_at_once(monkeypatch)
    demo_job(bench.api.session._workspace)
    bench.reload(connector_id=scene.stored(bench.api.session._workspace, "<i>Socket", every=4).id)
    return user.open_tab(TrainPresenter).connector


def test_from_the_button_to_a_job_that_runs_on_the_new_model_and_back(tab, user):
    bench = user.window.bench
    assert not tab.offer.isEnabled()
    user.click(tab.train)
    user.wait(lambda: "version 1 is ready" in user.message and tab.strip.count() == 3)
    assert tab.error.curves["test photos"].getOriginalDataset()[1].tolist() == [9, 5, 1]
    assert tab.figures.values["Found"].text() == "3 of 3"
    errors = [float(tab.strip.item(row).text().split()[0]) for row in range(3)]
    assert errors == sorted(errors, reverse=True)
    tab.strip.setCurrentRow(0)
    user.wait(lambda: "white dots are the labels" in tab.canvas.caption)
    user.click(tab.live)
    user.click(tab.look)
    user.wait(lambda: "Live: found 1" in tab.canvas.caption and bench.station.status().doing is None)

    user.click(tab.offer)
    user.wait_for_tasks()
    assert list(user.dialog().findChild(Comparison).columns) == [
        "Now: the shipped network",
        "New: '<i>Socket' version 1",
    ]
    assert bench.job.steps[0].model is None
    user.answer()
    assert "uses '<i>Socket' version 1" in tab.job.text()

    tab.method.setCurrentText("Quick match (ORB)")
    user.click(tab.train)
    user.wait(lambda: tab.version.currentText().startswith("Version 2, ORB"))
    assert "version 1" in tab.job.text()

    user.click(user.open_tab(AssemblePresenter).run.start)
    user.click(user.open_tab(TrainPresenter).connector.bring_back)
    assert "run is under way" in user.message and bench.job.steps[0].model
    user.wait(lambda: bench.catalog.history.cycles(Selection()) and bench.station.status().doing is None)
    assert bench.catalog.history.cycles(Selection())[0].cycle.versions["<i>Socket"] == "network, version 1"
    user.click(tab.bring_back)
    assert "uses the shipped network" in tab.job.text()


def test_the_window_stays_usable_while_it_trains_and_a_cancel_leaves_the_last_model(tab, user, monkeypatch):
    def endless(photos, names, progress, on_point, steps):
        on_point(CurvePoint(10, 0.5, 4.0))
        while True:
            progress.report(0.5, "Training")
            time.sleep(0.02)

    user.click(tab.train)
    user.wait(lambda: tab.version.count() == 1)
    monkeypatch.setattr("app.services.connectors.models.learn_landmarks", endless)
    user.click(tab.train)
    user.wait(lambda: "left" in tab.state.label.text())
    user.open_tab(AssemblePresenter)
    user.open_tab(TrainPresenter)
    assert tab.loss.curves["training photos"].getOriginalDataset()[1].tolist() == [0.5]
    user.click(tab.cancel)
    user.wait(lambda: "cancelled" in user.message)
    assert (tab.version.count(), user.window.bench.connector.labelled) == (1, 12)
    assert tab.train.isEnabled()


def test_a_weak_model_fails_its_verdict_and_is_not_ready(tab, user, monkeypatch):
    learning_at_once(monkeypatch, share=0.1)
    user.click(tab.train)
    user.wait(lambda: "failed its test" in tab.state.label.text())
    assert "failed" in tab.version.currentText() and user.window.bench.connector.trained_at is None


def test_a_click_on_the_marked_connector_or_part_shows_its_page(tab, user):
    whole, bench = user.window.presenter(TrainPresenter).tab, user.window.bench
    for kind, page in (Part, whole.part), (Connector, whole.connector):
        bench.picked.emit(kind)
        assert page.isVisible()


def test_too_few_labels_are_refused_with_a_cause_that_stays_in_sight(scene, user):
    bench = user.window.bench
    bench.reload(connector_id=scene.stored(bench.api.session._workspace, "Socket", every=24).id)
    tab = user.open_tab(TrainPresenter).connector
    user.click(tab.train)
    user.wait(lambda: str(MIN_PHOTOS) in user.message)
    cause = user.message
    user.open_tab(AssemblePresenter)
    user.open_tab(TrainPresenter)
    assert tab.state.label.text() == cause


def test_a_part_is_trained_from_the_same_tab_and_a_cancel_leaves_it_as_it_was(with_demo, user, monkeypatch):
    def endless(model, photos, progress, on_point, steps):
        while True:
            progress.report(0.5, "Training")
            time.sleep(0.02)

    bench = user.window.bench
    bench.reload(connector_id=bench.api.connectors.create("Socket").id)
    bench.reload(part_id=bench.catalog.parts.named("Demo tin").id)
    whole = user.open_tab(TrainPresenter)
    page = whole.part
    user.wait(lambda: page.isVisible() and "needs no training" in page.state.label.text())
    with monkeypatch.context() as patched:
        patched.setattr(detectors, "learn_detector", endless)
        user.click(page.train)
        user.click(page.cancel)
        user.wait(lambda: "cancelled" in user.message)
    assert not bench.part.trained

    pytest.importorskip("torch")
    user.window.presenter(TrainPresenter).detector.steps = 2
    user.click(page.train)
    user.wait(lambda: "is ready" in user.message and page.strip.count())
    assert bench.part.trained
    assert len(page.loss.curves["training photos"].getOriginalDataset()[1]) == 1
    page.strip.setCurrentRow(0)
    user.wait(lambda: page.canvas.caption.startswith(page.strip.item(0).text()))
    user.click(page.live)
    user.wait(lambda: page.canvas.caption.startswith("Live: nothing found"))
    user.click(page.train)
    assert user.dialog().windowTitle() == "Train it again?"
    user.pick(whole.subjects[0], "Connector: Socket")
    assert whole.connector.isVisible()
