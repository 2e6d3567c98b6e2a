"""A job that cannot work is refused before anything moves."""

from dataclasses import replace

import numpy as np
import pytest

from app.demo.insertion_job import demo_step
from core.errors import BadInput
from core.geometry import Box
from core.jobs import OnFailure, Program, with_unique_ids
from core.jobs.steps import Locate, Move, Pick, Release
from core.motion import pointing_down
from core.sim import DEFAULT_CELL
from tests.pick.stand_ins import NUT, pieces

INSERT = demo_step()
TRY_IT = INSERT.model_copy(update={"release": False})
SKIP = OnFailure(skip=True)
OR_SKIP = INSERT.model_copy(update={"on_failure": SKIP})
FETCH = Locate(part=NUT), Pick(part=NUT)


def check(steps, **layout):
    Program(
        with_unique_ids(steps), replace(DEFAULT_CELL.calibrated, **layout), DEFAULT_CELL.abilities, pieces()
    ).check()


@pytest.mark.parametrize(
    ("steps", "message", "mended"),
    [
        ([INSERT, INSERT], "Step 2: The tool is empty by then", [INSERT, *FETCH, INSERT]),
        ([*FETCH, INSERT, INSERT], "Step 4: The tool is empty by then", [*FETCH, TRY_IT, INSERT]),
        ([TRY_IT, *FETCH], "Step 3: The tool still holds something", [INSERT, *FETCH]),
        ([OR_SKIP, *FETCH], "Step 3: The tool still holds something", [OR_SKIP, Release(), *FETCH]),
        ([Locate(part=NUT, on_failure=SKIP), FETCH[1]], "Step 2: 'nut' has not been located", FETCH),
        ([FETCH[0], Pick(part=NUT, on_failure=SKIP)], "Step 2: It cannot be retried or skipped", FETCH),
    ],
)
def test_what_the_tool_holds_is_followed_through_the_job(steps, message, mended):
    with pytest.raises(BadInput, match=message):
        check(steps)
    check(mended)


def test_a_waypoint_that_puts_the_forearm_in_a_box_is_refused():
    steps, post = [Move(waypoint=pointing_down((0.6, 0, 0.15)))], np.array([[0.33, -0.01, 0], [0.35, 0.01, 0.6]])
    with pytest.raises(BadInput, match="Step 1: There the arm behind the tool"):
        check(steps, keep_out=(Box(*post),))
    check(steps, keep_out=(Box(*post * (1, 1, 0.1)),))
