import subprocess
import sys
from pathlib import Path

import pytest

from database import Selection, Unit
from tests.link.clients import ABORTED, COMPLETED, EXECUTE, GATE, IDLE, STOPPED, connect, last_words
from tests.waiting import PATIENCE, until

SAMPLE = Path(__file__).parents[2] / "docs" / "samples" / "line.py"


def test_the_same_commands_run_a_cycle_and_a_repeated_line_does_nothing(api, job, ask):
    def reach(state):
        return until(lambda: (status := ask("status"))[1] == state and status)

    assert (ask("RESET,1"), ask("RESET,1")) == ([1001, 1, STOPPED], [1001, 1, STOPPED])
    assert ask("RESET,2")[:2] == [0, 2]
    before = reach(IDLE)[6]
    assert ask(f"START,2,{job.id}") == [1006, 2, IDLE]
    assert [ask(line) for line in ("START,3", "START,0,1", "START,x,1", "START,3,²", "HOLD")] == [[1007]] * 5
    start = f'START, 3, {job.id}, "Nr. 1,Ü", Lot A'
    assert ask(start)[:2] == [0, 3]
    api.station.signals.inputs[GATE] = True
    status = reach(COMPLETED)
    assert (len(status), status[5:8]) == (26, [job.id, before + 1, 1])
    assert ask(start) == [0, 3, COMPLETED]
    (stored,) = api.catalog.history.cycles(Selection(marking="Nr. 1,Ü"))
    assert (stored.id, stored.cycle.unit) == (status[13], Unit("Nr. 1,Ü", "Lot A", api.session.who))


def test_it_stops_a_cycle_of_the_plc_whatever_its_number(job, plc, ask):
    plc.begin(job)
    assert ask("STATUS")[1] == EXECUTE
    ask("STOP")
    plc.reach(STOPPED)
    ask("ABORT,0")
    plc.reach(ABORTED)


@pytest.mark.parametrize(
    ("sent", "error"),
    [(b"POST / HTTP/1.1\r\n\r\nABORT,1\nABORT,2\n", 1002), (b"\xff\0\n", 1002), (b"PART," + b"x" * 1100, 1008)],
    ids=["web page", "bytes", "long"],
)
def test_rubbish_gets_its_number_and_ends_the_connection(link, ask, sent, error):
    with connect(link.addresses["text"]) as other:
        other.sendall(sent)
        assert last_words(other) == f"({error})\r\n".encode()
    assert ask("STATUS")[1] == STOPPED


def test_the_python_sample_runs_a_cycle(api, job, link):
    api.station.signals.inputs[GATE] = True
    words = [sys.executable, SAMPLE, *link.addresses["text"].split(":"), "cycle", str(job.id), "SN 5"]
    assert subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE).stdout == "good\n"
    assert len(api.catalog.history.cycles(Selection(marking="SN 5"))) == 1
