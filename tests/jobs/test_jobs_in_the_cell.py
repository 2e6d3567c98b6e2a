import shutil
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

import numpy as np
import pytest

from app.api import open_workspace
from app.demo.insertion_job import demo_job
from app.runtime.cell_setup import add_version, loaded, name_of, simulated_setup
from app.runtime.inline import run_inline
from app.runtime.supervisor import must_recover, needs_of
from app.services.jobs.loading import load_job
from core.calibration import Calibration
from core.errors import BadInput
from core.geometry import Pose
from core.jobs import Handshake, JobCycle, JobRun, RunOptions, RunState
from core.jobs.steps import Insert, Locate, Move, Signal, Wait
from core.motion import pointing_down
from core.motion.insertion import above_sockets
from core.motion.travel import route
from core.sim import DEFAULT_CELL, SimSignals, socket_in_view
from database import Selection, Workspace
from database.history import CUT_OFF
from tests.waiting import PATIENCE


@pytest.fixture
def setup(workspace):
    return simulated_setup(workspace, DEFAULT_CELL)


def run_of(workspace, job, setup, **options):
    signals = SimSignals()
    new_cycle = partial(JobCycle, load_job(workspace, job, setup).program, signals)
    return JobRun(new_cycle, RunOptions(**options), signals, job.handshake, needs_of(job))


def test_twenty_cycles_with_reloading_each_seat_a_plug_and_end_at_home(workspace, cell, setup):
    job, rng, seated = demo_job(workspace), np.random.default_rng(0), []
    run = run_of(workspace, job, setup, cycles=20)

    def look():
        seated.append(cell.truth.seated and not cell.gripper.holding())
        assert (cell.calibrated.home.inverse() @ cell.robot.state().base_from_tool).distance < 0.001

    def technician(frame_result):
        if run.state is RunState.WAITING and len(seated) < run.good:
            look()
            cell.scenario.base_from_socket, cell.scenario.reload = (
                socket_in_view(rng, job.steps[0].base_from_start),
                True,
            )
        elif run.state is RunState.WAITING:
            run.resume()

    run_inline(cell, run, technician)
    look()
    assert seated == [True] * 20
    assert cell.truth.peak_force < cell.truth.mating_force + 15


@pytest.mark.parametrize("dry", [False, True])
def test_a_plug_is_seated_in_spite_of_pauses_and_in_a_dry_run(workspace, cell, setup, dry):
    run, paused_in, heights = run_of(workspace, demo_job(workspace), setup, dry=dry), set(), []

    def technician(frame_result):
        if run.state is RunState.RUNNING and run.cycle.doing not in paused_in:
            paused_in.add(run.cycle.doing)
            run.pause()
        elif run.state is RunState.PAUSED:
            heights.append(cell.robot.state().base_from_tool.translation[2])
            if len(heights) % 100 == 0:
                run.resume()

    run_inline(cell, run, technician)
    assert cell.truth.seated
    assert cell.truth.peak_force < cell.truth.mating_force + 15
    assert len(heights) >= 300


def test_a_new_tool_point_needs_no_new_demonstration(workspace, cell, setup):
    aside = Pose.from_translation((0.02, 0, -0.03)) @ cell.calibrated.home
    job = workspace.jobs.create("Both", [Move(waypoint=aside), *demo_job(workspace).steps])
    cell.robot.flange_from_tool = tool = Pose.from_translation((0.004, -0.003, -0.03))
    add_version(workspace, setup, replace(setup.calibration, flange_from_tool=tool), "Tool point")
    setup = loaded(workspace, setup)
    cell.robot.limits = replace(cell.robot.limits, workspace=setup.layout.workspace)
    run, gaps = run_of(workspace, job, setup), []
    run_inline(
        cell, run, lambda _: gaps.append(((aside @ tool).inverse() @ cell.robot.state().base_from_tool).distance)
    )
    assert min(gaps) < 0.0005
    assert cell.truth.seated and cell.truth.peak_force < cell.truth.mating_force + 15


def test_any_way_home_from_a_high_socket_begins_by_drawing_the_plug_out(setup):
    high = Insert(entry=pointing_down((0.4, 0.3, setup.layout.crossing_height + 0.02)))
    first = route(above_sockets(setup.layout, [high]), high.base_from_entry, setup.layout.home)[0]
    assert first.stiffness is not None and first.goal.translation[:2] == pytest.approx(high.entry.translation[:2])
    low = Insert(entry=pointing_down((0.4, 0.3, 0.01)))
    assert above_sockets(setup.layout, [low]).free_height == setup.layout.free_height


def test_a_cycle_that_a_kill_cuts_off_is_counted_once_at_the_next_start(tmp_path):
    with open_workspace(tmp_path / "running") as api:
        job, events = api.catalog.writable().jobs.create("Job", [Wait(seconds=600, input=0)]), SimpleQueue()
        api.station.supervisor.listeners.append(events.put)
        api.runs.start(job, RunOptions())
        assert events.get(timeout=PATIENCE).state is RunState.RUNNING
        shutil.copytree(tmp_path / "running", tmp_path / "killed")  # the disk, as a kill would leave it
    for _ in range(2):
        with Workspace(tmp_path / "killed") as workspace:
            assert [stored.cycle.cause for stored in workspace.history.cycles(Selection())] == [CUT_OFF]


def test_the_need_to_recover_is_read_from_the_arm_so_a_restart_keeps_it(workspace, setup):
    high = Insert(entry=pointing_down((0.4, 0.3, setup.layout.home.translation[2] + 0.01)))
    jobs = [workspace.jobs.create("other", [Wait()]), workspace.jobs.create("high", [high], setup.name)]
    real, seated = replace(setup, simulated=False), high.base_from_entry @ Pose.from_translation((0, 0, high.depth))
    assert must_recover(jobs, real, seated)
    assert not must_recover(jobs[:1], real, seated)
    assert not must_recover(jobs, real, high.base_from_start)
    assert not must_recover(jobs, real, setup.layout.home)


def test_start_says_what_is_missing(workspace, setup):
    unbuilt, no_force = workspace.parts.create("Nut").id, setup.abilities.model_copy(update={"senses_force": False})
    for number, (steps, lines, changes, missing) in enumerate(
        (
            ([], {}, {}, "no steps"),
            ([Wait()], {}, {"calibration": Calibration()}, "not calibrated"),
            ([Insert()], {}, {"abilities": no_force}, "senses force"),
            ([Wait(), Insert()], {}, {}, "Step 2: .* not been demonstrated"),
            ([Insert(entry=pointing_down((0.4, 0.3, 0.03)))], {}, {}, "earlier release"),
            ([Insert(entry=pointing_down((0.4, 0.3, 0.03)), curve=(0,))], {}, {}, "no landmark model"),
            ([Move(waypoint=pointing_down((2, 0, 0)))], {}, {}, "outside the workspace"),
            ([Signal(output=16)], {}, {}, "line 16: .* only 0 to 15"),
            ([Wait()], {"done_output": 17}, {}, "line 17"),
            ([Locate(part=unbuilt)], {}, {}, "Nut"),
            ([Locate(part=99)], {}, {}, "deleted"),
            ([Wait()], {}, {"simulated": False}, "another cell"),
        )
    ):
        job = replace(workspace.jobs.create(f"Job {number}", steps), handshake=Handshake(**lines))
        with pytest.raises(BadInput, match=missing):
            load_job(workspace, job, replace(setup, **changes))


def test_the_command_prints_each_cycle_and_fails_with_the_first_that_does(tmp_path, cell, pegwright):
    with Workspace(tmp_path / "workspace") as workspace:
        setup = simulated_setup(workspace, DEFAULT_CELL)
        workspace.cells.teach(name_of(DEFAULT_CELL).arm, replace(setup.taught, home=cell.robot.state().base_from_tool))
        workspace.jobs.create("good", [Wait(seconds=0.1)])
        workspace.jobs.create("bad", [Wait(seconds=0.1, input=0)])

    def run(*words):
        status, rows, said = pegwright("run", *words)
        return status, [row["succeeded"] for row in rows], said

    assert run("good", "--cycles", "3")[:2] == (0, [True] * 3)
    status, outcomes, said = run("bad", "--cycles", "0")
    assert (status, outcomes, "Input 0 did not go on" in said) == (1, [False], True)
    status, outcomes, said = run("absent")
    assert (status, outcomes, "bad, good" in said) == (2, [], True)
    with Workspace(tmp_path / "workspace") as workspace:
        assert [stored.run for stored in workspace.history.cycles(Selection())] == [2, 1, 1, 1]
