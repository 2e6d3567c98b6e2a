from types import SimpleNamespace

import numpy as np
import pytest

from app.demo.insertion_job import demo_step
from app.demo.insertion_trials import insertion_trial
from app.runtime.inline import run_inline
from app.services.jobs import demonstration
from core.errors import BadInput
from core.geometry import Pose
from core.jobs import Program
from core.jobs.steps import Insert
from core.landmarks import NetworkFinder, shipped_network
from core.motion import Failed
from core.motion.insertion import Demonstration, Insertion, SocketDetector
from core.motion.insertion.force_curve import PITCH_M
from core.progress import Progress
from core.sim import CONNECTORS, DEFAULT_CELL, Disturbances


def test_the_demo_job_has_learnt_the_socket():
    step, pair = demo_step(), CONNECTORS["db25"]
    assert step.entry.translation == pytest.approx(DEFAULT_CELL.fixture.base_from_socket.translation, abs=0.0007)
    assert step.depth == pytest.approx(pair.depth, abs=0.00015)
    assert step.play == pytest.approx(0.0002, abs=0.00005)
    assert step.curve == pytest.approx([40 * pair.mating.share_at(PITCH_M * n) for n in range(len(step.curve))], abs=3)
    assert np.array(step.landmarks) == pytest.approx(pair.landmarks, abs=0.002)


@pytest.mark.parametrize("connector", ["rj45", "pin"])
def test_a_demonstration_and_a_model_make_a_job_wherever_the_socket_lies(cell, workspace, monkeypatch, connector):
    socket = DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec((0, 0, -0.7), (0.03, 0.04, 0))
    cell.reset(
        np.random.default_rng(0),
        Disturbances(camera_delay=0.15),
        start=cell.calibrated.home,
        base_from_socket=socket,
        connector=connector,
        neighbour=(0.036, 0),
    )
    cell.scenario.guide_plug = True  # Learn is pressed too soon: the hand is still on the arm
    learning, commanded = Demonstration(cell.calibrated, cell.scenario.ask_to_free_plug), []

    def watch(frame_result):
        commanded.append((cell.scenario.guide_plug, "hands off" in learning.doing))

    run_inline(cell, learning, watch)
    assert all(waiting for guided, waiting in commanded if guided)
    latches = connector == "rj45"
    assert cell.truth.peak_force < (35 if latches else 15)
    assert learning.learnt.latches == cell.truth.seated == latches != cell.gripper.holding()
    assert learning.learnt.mating_force == pytest.approx(cell.truth.mating_force, abs=1)

    album = workspace.connectors.create("socket").id
    kept = demonstration.keep_photos(workspace, learning, album, Progress())
    step = Insert(connector=connector, attempts=1).learnt_from(learning.learnt, kept, (0, 0, 0))
    assert step.depth == pytest.approx(CONNECTORS[connector].depth, abs=0.00015)
    assert "no landmark model" in step.missing
    model = SimpleNamespace(id=7, connector_id=album)
    monkeypatch.setattr(demonstration, "require_passed", lambda _: None)
    monkeypatch.setattr(demonstration, "finder_of", lambda _: SimpleNamespace(find=lambda image: []))
    with pytest.raises(BadInput, match="does not find the socket"):
        demonstration.with_model(workspace, step, model)
    monkeypatch.setattr(demonstration, "finder_of", lambda _: NetworkFinder(shipped_network(connector)))
    ready = demonstration.with_model(workspace, step, model)
    assert (ready.model, ready.attempts, ready.missing) == (7, 1, "")

    assert np.array(ready.neighbours) == pytest.approx(np.array([(0.036, 0)]), abs=0.001)

    ready = ready.model_copy(update={"model": None, "neighbours": ()})
    trial, _, _ = insertion_trial(cell, ready, NetworkFinder(shipped_network(connector)), np.random.default_rng(1))
    assert trial.seated
    assert trial.believed_seated

    for fault, cause in (("latch_broken", "has not latched"), ("wrong_plug", "not held.*left in the socket")) * latches:
        cell.reset(
            np.random.default_rng(0),
            start=ready.base_from_start,
            base_from_socket=socket,
            connector=connector,
            **{fault: True},
        )
        detector = SocketDetector(
            NetworkFinder(shipped_network(connector)), ready.model_copy(update={"plug": ()}), cell.calibrated
        )
        with pytest.raises(Failed, match=cause):
            run_inline(cell, Insertion(ready, cell.calibrated, detector))


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (Pose.from_translation((0, 0, -0.02)), "not in a socket"),
        (Pose.from_rotvec((0.2, 0, 0), (0, 0, -0.05)), "upright"),
    ],
)
def test_a_plug_that_is_not_seated_teaches_nothing(cell, pose, cause):
    cell.reset(np.random.default_rng(0), start=DEFAULT_CELL.fixture.base_from_socket @ pose)
    with pytest.raises(Failed, match=cause):
        run_inline(cell, Demonstration(cell.calibrated))
    assert cell.truth.peak_force == 0


def test_a_step_that_was_never_demonstrated_is_refused(cell):
    with pytest.raises(BadInput, match="has not been demonstrated"):
        Program([Insert()], cell.calibrated, cell.robot.abilities).check()
