import struct
from contextlib import ExitStack, closing

import pytest

from app.link.addresses import Peers
from app.link.link import Link
from app.link.listener import MAX_CONNECTIONS
from app.link.results import Results
from app.services.line import LinkSettings
from core.errors import BadInput
from core.geometry import Pose
from database import Cycle, StepResult
from tests.link.clients import STOPPED, Plc, connect, frame, last_words

READ = struct.pack(">BHH", 4, 0, 1)


def test_the_found_pose_and_the_figures_are_floats_high_word_first(link, plc):
    base_from_part = Pose.from_rotvec((0, 0, 0.5), (0.4, -0.1, 0.02)).matrix.tolist()
    steps = (
        StepResult("1", "locate", "done", {"base_from_part": base_from_part}),
        StepResult("2", "insert", "done", {"depth": 0.0055, "attempts": 2}),
    )
    link.machine.results = Results(70_000, 1, 1, 70_001, Cycle(True, "", 3.5, 12.25, steps=steps))
    assert (plc["results"], plc.read(26, ">3I")) == (70_001 - 65_536, (70_000, 1, 70_001))
    assert plc.read(34, ">3f2H6f") == pytest.approx((12.25, 5.5, 3.5, 2, 1, 400, -100, 20, 0, 0, 28.648), abs=1e-3)


@pytest.mark.parametrize(
    ("body", "unit", "code"),
    [
        (struct.pack(">BHH", 1, 0, 1), 1, 1),
        (struct.pack(">BHH", 4, 50, 10), 1, 2),
        (struct.pack(">BHH", 6, 58, 1), 1, 2),
        (struct.pack(">BHH", 4, 0, 0), 1, 3),
        (struct.pack(">BHHBH", 16, 0, 2, 4, 1), 1, 3),
        (b"\x04", 1, 3),
        (READ, 2, 10),
    ],
)
def test_a_wrong_request_gets_its_exception_and_the_connection_goes_on(plc, body, unit, code):
    assert plc.ask(body, unit) == bytes([body[0] | 0x80, code])
    assert plc.ask(READ, 255) == struct.pack(">BBH", 4, 2, STOPPED)


@pytest.mark.parametrize(
    ("sent", "why"),
    [(b"GET / HTTP/1.1\r\n\r\n", "not speak Modbus"), (frame(READ) * 1000, "floods"), (frame(READ)[:9], "too slow")],
    ids=["rubbish", "flood", "slow"],
)
def test_a_bad_client_is_closed_and_harms_no_other(link, plc, monkeypatch, sent, why):
    monkeypatch.setattr("app.link.listener.REQUEST_TIMEOUT_S", 0.01)
    with connect(link.addresses["modbus"]) as other:
        other.sendall(sent)
        assert last_words(other) == b""
    assert why in link.listeners["modbus"].last_refusal
    assert plc["state"] == STOPPED


def test_idle_connections_make_way_and_never_oust_the_plc(link, plc):
    with ExitStack() as opened:
        idle = [opened.enter_context(connect(link.addresses["modbus"])) for _ in range(MAX_CONNECTIONS + 2)]
        assert last_words(idle[0]) == b""
        assert plc["state"] == opened.enter_context(closing(Plc(link.addresses["modbus"])))["state"] == STOPPED


def test_only_listed_peers_are_admitted_and_with_no_list_only_this_pc(api):
    with closing(Link(api, LinkSettings("127.0.0.1:0", peers=("127.0.0.2",)))) as link:
        with connect(link.addresses["modbus"]) as stranger:
            assert last_words(stranger) == b""
        with closing(Plc(link.addresses["modbus"], "127.0.0.2")) as listed:
            assert listed["state"] == STOPPED
    admitted = [Peers(()).admit(peer, "192.0.2.1") for peer in ("127.0.0.1", "192.0.2.1", "192.0.2.2")]
    assert admitted == [True, True, False]


@pytest.mark.parametrize(
    "settings",
    [
        *map(LinkSettings, ("", "5020", ":5020", "127.0.0.1", "127.0.0.1:70000", "plc:502")),
        LinkSettings("127.0.0.1:0", peers=("all",)),
    ],
)
def test_no_address_is_assumed(api, settings):
    with pytest.raises(BadInput, match="address"):
        Link(api, settings)


def test_a_port_in_use_is_named(api, link):
    with pytest.raises(BadInput, match=f"cannot listen on {link.addresses['modbus']}"):
        Link(api, LinkSettings(link.addresses["modbus"]))
