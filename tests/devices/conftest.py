from contextlib import closing

import numpy as np
import pytest

from core.devices.builtin import AuboSettings, PandaSettings
from core.motion import pointing_down
from core.sim import CELLS, Cell, Disturbances
from tests.devices.stand_ins.aubo import AuboController
from tests.devices.stand_ins.installed import require_library
from tests.devices.stand_ins.panda import PandaController


@pytest.fixture
def cell(built_cell):
    built_cell.reset(np.random.default_rng(0), start=pointing_down((0.45, 0, 0.25), 0.3))
    return built_cell


@pytest.fixture(scope="module")
def built_aubo_cell():
    return Cell(CELLS["aubo"])


@pytest.fixture
def aubo_cell(built_aubo_cell):
    built_aubo_cell.reset(np.random.default_rng(0), Disturbances())
    return built_aubo_cell


@pytest.fixture
def panda(cell):
    require_library(PandaSettings)
    with closing(PandaController(cell)) as controller:
        yield controller


@pytest.fixture
def aubo(aubo_cell):
    require_library(AuboSettings)
    with closing(AuboController(aubo_cell)) as controller:
        yield controller
