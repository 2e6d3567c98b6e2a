from contextlib import closing

import numpy as np

from app.usecases.demo_job import demo_step
from app.usecases.inline import run_inline
from app.usecases.trials import spotter_by
from core.assembly.cycle import JobCycle
from core.assembly.insertion import Insertion
from core.devices.choices import PandaChoice
from core.sim.disturbances import Disturbances
from core.sim.stage import Stage
from core.sim.starts import socket_in_view
from tests.devices.stand_ins.installed import require_library
from tests.devices.stand_ins.panda import PandaController


def test_the_sequencer_seats_the_plug_by_the_torques_of_the_real_library(cell):
    require_library(PandaChoice)
    step, rng = demo_step(), np.random.default_rng(0)
    disturbances = Disturbances.draw(rng)
    socket = socket_in_view(rng, step.base_from_start, disturbances.fixture, cell.rig)
    cell.reset(rng, step.base_from_start, Stage(base_from_socket=socket), disturbances)
    cycle = JobCycle([Insertion(step, cell.rig, spotter_by("p2hnet", step, cell.rig))])
    cell.camera.read()  # opening OpenGL holds the GIL for longer than libfranka would wait for the stand-in
    with closing(PandaController(cell)) as panda, panda.connected() as through_library:
        run_inline(through_library, cycle)
        panda.wait(0.2)
        assert not panda.moving
    assert cell.truth.seated
    assert cell.truth.peak_force < 25
