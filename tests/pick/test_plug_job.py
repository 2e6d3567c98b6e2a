"""The same steps give the Panda's fingers a plug, which it then inserts."""

import numpy as np

from app.demo.insertion_job import demo_step
from app.runtime.inline import run_inline, try_inline
from app.runtime.simulated_operator import reload_cell
from app.services.jobs.loading import shipped_finder
from core.geometry import Box
from core.jobs import Handshake, JobCycle, Program
from core.jobs.steps import Locate, Move, Pick
from core.motion import pointing_down
from core.sim import Disturbances
from database import Job
from tests.pick.stand_ins import OVER, piece, seen_as

HOOD = Box(np.array([-0.021, -0.008, 0]), np.array([0.021, 0.008, 0.05]))


def test_a_move_that_drops_a_plug_fails_though_no_step_has_picked_it(cell):
    program = Program([Move(waypoint=pointing_down((0.46, 0.05, 0.12)))], cell.calibrated, cell.robot.abilities)
    error = try_inline(cell, JobCycle(program, homing=False), lambda _: setattr(cell.scenario, "drop_plug", True))
    assert "has dropped what it held" in str(error)


def test_reloading_for_a_job_that_picks_leaves_the_fingers_empty_and_the_plug_within_reach(cell):
    reload_cell(cell.scenario, Job(1, "Job", 1, (Locate(part=1), Pick(part=1), demo_step()), "", Handshake()))
    assert cell.scenario.reloading
    cell.wait(0.02)
    assert not (cell.scenario.reloading or cell.gripper.holding())
    assert cell.calibrated.limits.allow(cell.gripper.loose.translation)


def test_a_plug_is_picked_by_the_fingers_carried_round_another_and_inserted(cell):
    rng, insert = np.random.default_rng(0), demo_step()
    plug = piece("plug", np.random.default_rng(0).uniform(HOOD.low, HOOD.high, (500, 3)), grasps={"hood": OVER})
    standing, disturbances = pointing_down((0.45, 0.05, 0.02), 0.4), Disturbances.draw(rng)
    calibrated, in_the_way, tips = cell.calibrated, pointing_down((0.44, 0.21, 0.08)), []

    def find(frame, search):
        base_from_camera = calibrated.base_from_camera(cell.robot.state().base_from_tool) @ disturbances.hand_eye
        return [seen_as(base_from_camera.inverse() @ each @ OVER, plug, rng) for each in (standing, in_the_way)]

    cell.reset(rng, disturbances, start=calibrated.home, parts="nothing", stand_plug=standing)
    cell.wait(0.1)
    assert not cell.gripper.holding()
    steps = Move(waypoint=pointing_down((0.46, 0.05, 0.12))), Locate(part=1), Pick(part=1), insert
    finders = {insert.landmark_model: shipped_finder(insert.connector)}
    cycle = JobCycle(Program(steps, calibrated, cell.robot.abilities, {1: plug}, find, finders), homing=False)
    run_inline(cell, cycle, lambda _: cell.gripper.holding() and tips.append(cycle.here.translation))
    tips = (in_the_way @ OVER).inverse().apply(np.array(tips))
    assert np.linalg.norm(tips - tips.clip(HOOD.low, HOOD.high), axis=1).min() > 0.012
    assert cell.truth.seated and cell.truth.peak_force < cell.truth.mating_force + 15
