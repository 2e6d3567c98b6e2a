from contextlib import closing

import numpy as np

from app.demo.insertion_job import demo_step
from app.demo.insertion_trials import spotter_by
from app.runtime.inline import run_inline
from core.devices.builtin import PandaSettings
from core.jobs import JobCycle
from core.motion.insertion import Insertion
from core.sim import Disturbances, socket_in_view
from tests.devices.stand_ins.installed import require_library
from tests.devices.stand_ins.panda import PandaController


def test_the_sequencer_seats_the_plug_by_the_torques_of_the_real_library(cell):
    require_library(PandaSettings)
    step, rng = demo_step(), np.random.default_rng(0)
    disturbances = Disturbances.draw(rng)
    socket = socket_in_view(rng, step.base_from_start, disturbances.fixture, cell.calibrated)
    cell.reset(rng, disturbances, start=step.base_from_start, base_from_socket=socket)
    cycle = JobCycle([Insertion(step, cell.calibrated, spotter_by("p2hnet", step, cell.calibrated))])
    cell.camera.read()  # opening OpenGL holds the GIL for longer than libfranka would wait for the stand-in
    with closing(PandaController(cell)) as panda, panda.connected() as through_library:
        run_inline(through_library, cycle)
        panda.wait(0.2)
        assert not panda.moving
    assert cell.truth.seated
    assert cell.truth.peak_force < 25
