from contextlib import closing
from dataclasses import replace

import pytest

from app.api import open_workspace
from app.link.link import Link
from app.services.line import LinkSettings
from core.jobs.steps import Wait
from tests.link.clients import GATE, Clock, Plc, Terminal


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Home is where the arm stands, which saves the way there."""
    with open_workspace(tmp_path_factory.mktemp("line")) as api:
        station = api.station
        api.cell.teach_layout(replace(station.setup.taught, home=station.status().base_from_tool))
        yield api


@pytest.fixture(scope="module")
def job(api):
    """Its cycle lasts until a test switches an input on."""
    return api.session._workspace.jobs.create("Gated", [Wait(seconds=600, input=GATE)])


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def link(api, job, clock, caplog):
    api.station.reset()
    api.station.signals.inputs[GATE] = False
    with closing(Link(api, LinkSettings("127.0.0.1:0", "127.0.0.1:0"), clock)) as link:
        api.line.hand_over()
        yield link
    api.station.supervisor.wait()
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"], caplog.text


@pytest.fixture
def plc(link):
    """Past its first request, and with one heartbeat sent."""
    with closing(Plc(link.addresses["modbus"])) as plc:
        plc.greet()
        yield plc


@pytest.fixture
def ask(link):
    with closing(Terminal(link.addresses["text"])) as terminal:
        yield terminal
