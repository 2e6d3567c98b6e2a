import json
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import main
from app.usecases.cell_setup import SIMULATED_PANDA, simulated_setup
from app.usecases.demo_job import demo_job
from app.usecases.inline import run_inline
from app.usecases.program import load_program, must_recover, needs_of
from core.assembly.handling_steps import Locate
from core.assembly.handshake import Handshake
from core.assembly.insert_step import Insert
from core.assembly.plain_steps import Move, Signal, Wait
from core.assembly.run import JobRun, RunOptions, RunState
from core.calibration.version import Calibration
from core.errors import BadInput
from core.geometry import Pose
from core.sim.cell import Cell
from core.sim.signals import SimSignals
from core.sim.starts import socket_in_view
from database import Selection, Workspace


@pytest.fixture
def cell():
    with closing(Cell()) as cell:
        yield cell


@pytest.fixture
def setup(workspace, cell):
    return simulated_setup(workspace, SIMULATED_PANDA, cell.rig, cell.robot.abilities)


def run_of(workspace, job, setup, **options):
    signals = SimSignals()
    program = load_program(workspace, job, setup, signals)
    return JobRun(program.cycle, RunOptions(**options), signals, job.handshake, needs_of(job))


def test_twenty_cycles_with_reloading_each_seat_a_plug_and_end_at_home(workspace, cell, setup):
    job, rng, seated = demo_job(workspace), np.random.default_rng(0), []
    run = run_of(workspace, job, setup, cycles=20)

    def look():
        seated.append(cell.truth.seated and not cell.gripper.holding())
        assert (cell.rig.home.inverse() @ cell.robot.state().base_from_tool).distance < 0.001

    def technician(sight):
        if run.state is RunState.WAITING and len(seated) < run.good:
            look()
            cell.stage.base_from_socket, cell.stage.reload = socket_in_view(rng, job.steps[0].base_from_start), True
        elif run.state is RunState.WAITING:
            run.go_on()

    run_inline(cell, run, technician)
    look()
    assert seated == [True] * 20
    assert cell.truth.peak_force < 20


@pytest.mark.parametrize("dry", [False, True])
def test_a_plug_is_seated_in_spite_of_pauses_and_in_a_dry_run(workspace, cell, setup, dry):
    run, paused_in, heights = run_of(workspace, demo_job(workspace), setup, dry=dry), set(), []

    def technician(sight):
        if run.state is RunState.RUNNING and run.cycle.doing not in paused_in:
            paused_in.add(run.cycle.doing)
            run.pause()
        elif run.state is RunState.PAUSED:
            heights.append(cell.robot.state().base_from_tool.translation[2])
            if len(heights) % 100 == 0:
                run.go_on()

    run_inline(cell, run, technician)
    assert cell.truth.seated
    assert cell.truth.peak_force < 20
    assert len(heights) >= 300


def test_the_need_to_recover_is_read_from_the_arm_so_a_restart_keeps_it(workspace, setup):
    high = Insert(entry=(0.4, 0.3, setup.places.home.translation[2] + 0.01))
    jobs = [workspace.jobs.create("other", [Wait()]), workspace.jobs.create("high", [high], setup.name)]
    real, seated = replace(setup, simulated=False), high.base_from_entry @ Pose.from_translation((0, 0, high.depth))
    assert must_recover(jobs, real, seated)
    assert not must_recover(jobs[:1], real, seated)
    assert not must_recover(jobs, real, high.base_from_start)
    assert not must_recover(jobs, real, setup.places.home)


def test_start_says_what_is_missing(workspace, setup):
    unbuilt, no_force = workspace.parts.create("Nut").id, replace(setup.abilities, force=False)
    for number, (steps, lines, changes, missing) in enumerate(
        (
            ([], {}, {}, "no steps"),
            ([Wait()], {}, {"calibration": Calibration()}, "not calibrated"),
            ([Insert()], {}, {"abilities": no_force}, "feels force"),
            ([Wait(), Insert()], {}, {}, "Step 2: .* not been shown"),
            ([Insert(entry=(0.4, 0.3, 0.03))], {}, {}, "no landmark model"),
            ([Move(position=(2, 0, 0))], {}, {}, "outside the workspace"),
            ([Signal(output=16)], {}, {}, "line 16, .* only 0 to 15"),
            ([Wait()], {"done_output": 17}, {}, "line 17"),
            ([Locate(part=unbuilt)], {}, {}, "Nut"),
            ([Locate(part=99)], {}, {}, "deleted"),
            ([Wait()], {}, {"simulated": False}, "another cell"),
        )
    ):
        job = replace(workspace.jobs.create(f"Job {number}", steps), handshake=Handshake(**lines))
        with pytest.raises(BadInput, match=missing):
            load_program(workspace, job, replace(setup, **changes), SimSignals())


def test_the_command_prints_each_cycle_and_fails_with_the_first_that_does(tmp_path, cell, monkeypatch, capsys):
    with Workspace(tmp_path) as workspace:
        setup = simulated_setup(workspace, SIMULATED_PANDA, cell.rig, cell.robot.abilities)
        workspace.cells.teach(SIMULATED_PANDA.arm, replace(setup.taught, home=cell.robot.state().base_from_tool))
        workspace.jobs.create("good", [Wait(seconds=0.1)])
        workspace.jobs.create("bad", [Wait(seconds=0.1, input=0)])

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["pegwright", "--workspace", str(tmp_path), "run", *words])
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, err = capsys.readouterr()
        return ended.value.code or 0, [json.loads(line)["succeeded"] for line in out.splitlines()], err

    assert run("good", "--cycles", "3")[:2] == (0, [True] * 3)
    status, outcomes, said = run("bad", "--cycles", "0")
    assert (status, outcomes, "Input 0 did not go on" in said) == (1, [False], True)
    status, outcomes, said = run("absent")
    assert (status, outcomes, "bad, good" in said) == (2, [], True)
    with Workspace(tmp_path) as workspace:
        assert [stored.run for stored in workspace.history.cycles(Selection())] == [2, 1, 1, 1]
