import numpy as np
import pytest

from core.assembly.dome import looking_at_board
from core.sim.stage import Stage


@pytest.fixture
def cell(built_cell):
    built_cell.reset(np.random.default_rng(0), looking_at_board(built_cell.rig), Stage())
    return built_cell
