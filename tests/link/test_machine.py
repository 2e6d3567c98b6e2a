from contextlib import closing
from threading import Event

import pytest

from app.link.link import Link
from app.services.line import LinkSettings
from core.errors import BadInput
from core.jobs import Handshake, JobCause, RunOptions
from core.jobs.steps import Wait
from database import Selection, Unit
from tests.link.clients import (
    ABORT,
    ABORTED,
    CLEAR,
    COMPLETED,
    EXECUTE,
    GATE,
    HELD,
    HOLD,
    IDLE,
    RESET,
    START,
    STOP,
    STOPPED,
    SUSPENDED,
    UNHOLD,
    Plc,
)
from tests.waiting import until


def newest(api):
    return api.catalog.history.cycles(Selection(), limit=1)[0]


def new_job(api, name, *steps):
    with api.session.change("Added a job") as workspace:
        return workspace.jobs.create(name, steps)


def test_a_cycle_gives_one_numbered_result_which_outlasts_a_restart(api, job, link, plc, clock):
    assert (plc["state"], plc.command(START, job.id), plc.command(77)) == (STOPPED, 1003, 1002)
    plc.go(RESET, IDLE)
    assert plc.command(START, 9999) == 1004
    plc.write_text(10, b"caf\xe9")
    assert (plc.command(START, job.id), plc["state"]) == (924, IDLE)
    for address, text in (10, b"=SN 1"), (26, b"Lot A  "), (42, b"Night shift"):
        plc.write_text(address, text)
    before, (good, bad) = plc["results"], plc.read(26, ">2I")
    plc.go(START, EXECUTE, job.id)
    plc.go(HOLD, HELD)
    api.station.signals.inputs[GATE] = True
    assert plc["results"] == before
    plc.go(UNHOLD, COMPLETED)
    assert newest(api).cycle.unit == Unit("=SN 1", "Lot A", "Night shift")

    link.close()
    with (
        closing(Link(api, LinkSettings("127.0.0.1:0"), clock)) as again,
        closing(Plc(again.addresses["modbus"])) as later,
    ):
        api.line.hand_over()
        assert [later[name] for name in ("results", "result", "error", "job")] == [before + 1, 1, 0, job.id]
        assert later.read(10, ">32s3I") == (b"=SN 1".ljust(32, b"\0"), good + 1, bad, newest(api).id)
        assert (later.command(RESET), later["state"]) == (1001, STOPPED)


def test_a_failed_cycle_completes_with_its_error_and_a_job_that_cannot_load_aborts(api, plc):
    plc.begin(new_job(api, "Late", Wait(seconds=0.01, input=GATE)), COMPLETED)
    assert (plc["result"], plc["error"], plc["result_error"]) == (2, JobCause.INPUT_TIMEOUT, JobCause.INPUT_TIMEOUT)
    before = plc["results"]
    plc.begin(new_job(api, "Empty"), ABORTED)
    assert (plc["error"], plc["results"]) == (JobCause.JOB_EMPTY, before)


def test_a_wired_job_is_suspended_until_its_start_input(api, plc):
    api.jobs.wire(job := new_job(api, "Wired", Wait(seconds=0.01)), Handshake(start_input=GATE, ready_output=0))
    before = plc["results"]
    plc.begin(job, SUSPENDED)
    plc.go(STOP, STOPPED)
    assert plc["results"] == before
    plc.begin(job, SUSPENDED)
    api.station.signals.inputs[GATE] = until(lambda: api.station.signals.output(0))
    plc.reach(COMPLETED)


def test_no_repeat_reconnection_or_other_peer_starts_anything(api, job, link, plc):
    plc.go(RESET, IDLE)
    plc.write(0, START, plc.requests, job.id)
    with closing(Plc(link.addresses["modbus"])) as again, closing(Plc(link.addresses["modbus"], "127.0.0.2")) as panel:
        again.write(0, START, plc.requests, job.id)
        assert again["state"] == IDLE
        assert panel.command(STOP) == 1001
        plc.reach(STOPPED)  # even a first request stops
        plc.write(0, RESET, plc.requests, job.id)
        assert plc["state"] == STOPPED
        panel.go(RESET, IDLE)
        assert panel.command(START, job.id) == 1005  # it has no heartbeat of its own


def test_a_silent_plc_aborts_the_cycle_but_a_stall_of_this_pc_does_not(api, job, link, plc, clock):
    plc.begin(job)
    until(lambda: api.station.supervisor.run.activity.cycle.current)
    clock.time += 60
    until(lambda: link.machine.now)
    assert plc["state"] == EXECUTE
    clock.step = 0.05
    plc.reach(ABORTED)
    assert (plc["error"], plc["result"], newest(api).cycle.error) == (1010, 2, 1010)
    assert plc["heartbeat"] >= 9
    plc.beat()
    assert (plc.command(RESET), plc["state"]) == (1003, ABORTED)
    plc.go(CLEAR, STOPPED)
    assert (plc["error"], api.station.status().doing) == (0, None)


@pytest.mark.parametrize(("command", "state", "error"), [(STOP, STOPPED, 0), (ABORT, ABORTED, 1012)])
def test_the_line_stops_the_windows_run_but_cannot_begin_one(api, job, plc, command, state, error):
    with pytest.raises(BadInput, match="line is in control"):
        api.runs.start(job, RunOptions())
    api.line.take_back()
    assert (plc.command(RESET), plc["control"]) == (JobCause.NOT_IN_CONTROL, 0)
    run = api.runs.start(job, RunOptions())
    plc.reach(EXECUTE)
    plc.go(command, state)
    until(lambda: run.ended.is_set() and plc["state"] == state)
    assert (run.error.cause in (1011, 1012), plc["error"]) == (True, error)


def test_a_stop_at_the_station_takes_control_so_the_line_cannot_undo_it(api, job, plc):
    plc.begin(job)
    with pytest.raises(BadInput, match="busy"):
        api.line.take_back()
    api.station.stop()
    plc.reach(STOPPED)
    assert (plc.command(RESET), bool(api.station.latch)) == (JobCause.NOT_IN_CONTROL, True)
    api.line.hand_over()
    until(lambda: plc["control"] and plc["state"] == STOPPED)
    plc.go(RESET, IDLE)


def test_a_fault_of_the_arm_aborts(api, plc):
    plc.go(RESET, IDLE)
    api.station.scenario.protective_stop = True
    plc.reach(ABORTED)
    assert plc["error"] == 621
    plc.go(CLEAR, STOPPED)


def test_a_stop_while_the_job_loads_moves_nothing_even_if_the_arm_is_reset(api, job, plc, monkeypatch):
    loading, loaded, before = Event(), Event(), plc["results"]
    plc.go(RESET, IDLE)
    with monkeypatch.context() as patch:
        patch.setattr(api.runs, "load", lambda job: (loading.set(), loaded.wait()))
        assert plc.command(START, job.id) == 0
        loading.wait()
    assert (plc.command(STOP), plc.command(RESET)) == (0, 1003)
    api.station.reset()
    loaded.set()
    plc.reach(STOPPED)
    assert (api.station.supervisor.run, plc["results"]) == (None, before)


def test_turning_the_link_off_stops_its_cycle(api, job, link, plc):
    plc.begin(job)
    run = api.station.supervisor.run
    link.close()
    run.ended.wait()
    assert (run.error.cause, api.station.control.line) == (1013, False)
