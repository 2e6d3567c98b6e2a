"""The same steps give the Panda's fingers a plug, which it then inserts."""

import numpy as np

from app.usecases.demo_job import demo_step
from app.usecases.handling import Handler
from app.usecases.inline import run_inline
from app.usecases.reloading import reload_cell, reloading
from app.usecases.runs import spotter_for
from core.assembly.cycle import JobCycle
from core.assembly.handling_steps import Locate, Pick
from core.assembly.handshake import Handshake
from core.assembly.insertion import Insertion
from core.assembly.rig import pointing_down
from core.assembly.travel import Travel
from core.geometry import Box
from core.sim.disturbances import Disturbances
from core.sim.stage import Stage
from database import Job
from tests.pick.stand_ins import OVER, piece, seen_as

HOOD = Box(np.array([-0.021, -0.008, 0]), np.array([0.021, 0.008, 0.05]))


def test_reloading_for_a_job_that_picks_leaves_the_fingers_empty_and_the_plug_within_reach(cell):
    reload_cell(cell.stage, Job(1, "Job", 1, (Locate(part=1), Pick(part=1), demo_step()), "", Handshake()))
    assert reloading(cell.stage)
    cell.wait(0.02)
    assert not (reloading(cell.stage) or cell.gripper.holding())
    assert cell.rig.limits.allow(cell.gripper.loose.translation)


def test_a_plug_is_picked_by_the_fingers_and_then_inserted(cell):
    rng, insert = np.random.default_rng(0), demo_step()
    plug = piece("plug", np.random.default_rng(0).uniform(HOOD.low, HOOD.high, (500, 3)), grasps={"hood": OVER})
    standing, disturbances = pointing_down((0.45, 0.15, 0.02), 0.4), Disturbances.draw(rng)
    rig = cell.rig

    def find(frame, search):
        base_from_camera = rig.base_from_camera(cell.robot.state().base_from_tool) @ disturbances.hand_eye
        return seen_as(base_from_camera.inverse() @ standing @ OVER, plug, rng)

    cell.reset(rng, rig.home, Stage(parts="nothing", stand_plug=standing), disturbances)
    cell.wait(0.1)
    assert not cell.gripper.holding()
    steps = Locate(part=1), Pick(part=1), insert
    activity_of = Handler(steps, rig, cell.robot.abilities, {1: plug}, find).activities()
    looking = Travel(rig, pointing_down((0.46, 0.15, 0.12)))
    inserting = Insertion(insert, rig, spotter_for(insert, rig))
    run_inline(cell, JobCycle([looking, *map(activity_of, steps[:2]), inserting]))
    assert cell.truth.seated and cell.truth.peak_force < 20
