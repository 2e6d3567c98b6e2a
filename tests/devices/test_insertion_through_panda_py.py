from contextlib import closing

import numpy as np

from app.demo.insertion_job import demo_step
from app.runtime.inline import run_inline
from app.services.jobs.loading import shipped_finder
from core.devices.builtin import PandaSettings
from core.motion.insertion import Insertion, SocketDetector
from core.sim import Disturbances, socket_in_view
from tests.devices.stand_ins.installed import require_library
from tests.devices.stand_ins.panda import PandaController


def test_the_sequencer_seats_the_plug_by_the_torques_of_the_real_library(cell):
    require_library(PandaSettings)
    step, rng = demo_step(), np.random.default_rng(0)
    disturbances = Disturbances.draw(rng)
    socket = socket_in_view(rng, step.base_from_start, disturbances.fixture)
    cell.reset(rng, disturbances, start=step.base_from_start, base_from_socket=socket)
    insertion = Insertion(step, cell.calibrated, SocketDetector(shipped_finder("db25"), step, cell.calibrated))
    cell.camera.read()  # opening OpenGL holds the GIL for longer than libfranka would wait for the stand-in
    with closing(PandaController(cell)) as panda, panda.connected() as through_library:
        run_inline(through_library, insertion)
        panda.wait(0.2)
        assert not panda.moving
    assert cell.truth.seated
    assert cell.truth.peak_force < cell.truth.mating_force + 15
