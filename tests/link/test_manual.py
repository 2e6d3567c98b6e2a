"""docs/line.md says what the code does, and a client that we did not write can follow it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from app.link import listener, machine, registers, robot, text
from app.link.causes import LinkCause
from app.link.packml import STOPS, TAKEN_IN, Command, State
from database import Selection
from tests.link.clients import GATE
from tests.waiting import PATIENCE

PAGE = (Path(__file__).parents[2] / "docs" / "line.md").read_text(encoding="utf-8")
TYPES = {"H": "UINT", "I": "UDINT", "f": "REAL", "6f": "6 REAL", "32s": "text"}


def section(heading):
    return re.search(rf"^#+ {heading}\n(.*?)(?=^##+ |\Z)", PAGE, re.MULTILINE | re.DOTALL)[1]


def table(heading):
    rows = [line.strip("|").split("|") for line in section(heading).splitlines() if line.startswith("|")]
    return [[cell.strip(" `") for cell in row] for row in rows[2:]]


@pytest.mark.parametrize(("heading", "block"), [("Holding", registers.HOLDING), ("Input", registers.INPUT)])
def test_the_map(heading, block):
    spans = {name: span for name, span in block.spans.items() if not name.startswith("_")}
    assert [row[:3] for row in table(f"{heading} registers")] == [
        [f"{span[0]} to {span[-1]}" if len(span) > 1 else str(span[0]), name, TYPES[block.formats[name]]]
        for name, span in spans.items()
    ]


def test_the_states_and_commands():
    assert {(int(number), name.upper()) for number, name, _ in table("States")} == {(one, one.name) for one in State}
    assert [row[:3] for row in table("Commands")] == [
        [
            str(one),
            one.name.title(),
            "Any" if one in STOPS else ", ".join(state.name.title() for state in TAKEN_IN[one]),
        ]
        for one in Command
    ]


def test_the_links_error_numbers_and_limits():
    assert [row[:2] for row in table("Error numbers")] == [[str(cause), cause.summary] for cause in LinkCause]
    limits = section("Limits")
    assert f"{listener.MAX_CONNECTIONS} connections" in limits and f"{listener.MAX_PENDING_BYTES:,} bytes" in limits
    assert f"{listener.REQUEST_TIMEOUT_S:g} s" in limits and f"{1 / listener.REQUEST_PERIOD_S:,.0f} requests" in limits
    assert f"still for {machine.HEARTBEAT_TIMEOUT_S:g} s" in section("Heartbeats")


def test_the_text_requests():
    words = [row[0].partition(",")[0] for heading in ("Text over TCP", "Any robot's camera") for row in table(heading)]
    assert sorted(words) == sorted(["STATUS", *Command.__members__, *robot.REQUESTS])
    assert f"{text.MAX_LINE_BYTES:,} bytes" in section("Text over TCP")


@pytest.mark.skipif(not shutil.which("mbpoll"), reason="mbpoll is not installed")
def test_mbpoll_runs_a_cycle_by_the_manuals_own_script(api, job, link):
    api.station.signals.inputs[GATE] = True
    script = re.search(r"```sh\n(.*?)```", section("Try it with mbpoll"), re.DOTALL)[1]
    script = script.replace("PORT=5020 JOB=1", f"PORT={link.addresses['modbus'].split(':')[1]} JOB={job.id}")
    assert "5020" not in script
    said = subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=PATIENCE).stdout
    assert said.splitlines()[-1] == "result 1, error 0"
    assert [one.cycle.succeeded for one in api.catalog.history.cycles(Selection(marking="SN42"))] == [True]
