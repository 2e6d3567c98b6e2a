"""Cycles under a PLC, while the link is cut and the station killed at random moments.

The PLC is as careless as one can be: after each fault it writes its last request again. Every Start has a serial
number of its own, and what the PLC sent and read is at last compared with the history. The jobs only wait.
"""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any

import typer

from app.api import open_workspace
from app.cli.common import emit
from app.link.packml import Command, State
from app.link.plc import Client
from app.link.registers import MAX_REQUEST
from app.link.results import GOOD
from benchmarks.link.station import Served
from core.jobs.steps import Wait
from database import Selection

SCAN_S = 0.01
MAX_CUT_S = 2.0  # so that some outlast the heartbeat
SHORT_CYCLE_S, LONG_CYCLE_S = 0.05, 1.5  # a cycle that is to meet a fault is long
TO_IDLE = {State.STOPPED: Command.RESET, State.COMPLETED: Command.RESET, State.ABORTED: Command.CLEAR}
AT_REST = State.IDLE, *TO_IDLE


class Plc:
    def __init__(self, workspace: Path, rng: Random) -> None:
        self._workspace, self._rng = workspace, rng
        self._planned: list[tuple[float, str]] = []
        self._outputs: dict[str, Any] = {"request": 0, "heartbeat": 0}
        self.faults = Counter[str]()
        self._serve()

    def plan(self, fault: str) -> None:
        """Round the next request's own write, as its cycle begins, or at any time until just after that has ended."""
        delay = self._rng.uniform(0, self._rng.choice((0, 10 * SCAN_S, LONG_CYCLE_S + 0.3)))
        self._planned.append((monotonic() + delay, fault))

    def request(self, command: Command, **more: object) -> dict[str, Any]:
        """Gives the inputs once it has been answered, and the state is at rest."""
        self._outputs |= {"command": command, "request": self._outputs["request"] % MAX_REQUEST + 1, **more}
        return self.at_rest()

    def at_rest(self) -> dict[str, Any]:
        while (inputs := self._scan())["answered"] != self._outputs["request"] or inputs["state"] not in AT_REST:
            sleep(SCAN_S)
        return inputs

    def close(self) -> None:
        self._client.close()
        self._station.close()

    def _serve(self) -> None:
        self._station = Served(self._workspace)
        self._client = Client(self._station.addresses["modbus"])

    def _scan(self) -> dict[str, Any]:
        """A fault may come before a write, or after one whose answer the PLC then never sees."""
        while True:
            self._outputs["heartbeat"] += 1
            self._perhaps_a_fault()
            inputs = self._client.exchange(self._outputs)
            if not self._perhaps_a_fault():
                return inputs

    def _perhaps_a_fault(self) -> bool:
        if not self._planned or monotonic() < self._planned[0][0] or self._rng.random() < 0.5:
            return False
        self.faults[fault := self._planned.pop(0)[1]] += 1
        self._client.close()
        if fault == "kills":
            sleep(self._rng.uniform(0, SCAN_S))
            self._station.kill()
            self._serve()
        else:
            sleep(self._rng.uniform(0, MAX_CUT_S))
        return True


def main(cycles: int = 1000, seed: int = 0, cuts: int = 100, kills: int = 30) -> None:
    rng = Random(seed)
    faults = dict(zip(rng.sample(range(cycles - 1), cuts + kills), ["cuts"] * cuts + ["kills"] * kills, strict=True))
    with TemporaryDirectory() as folder:
        with open_workspace(folder) as api:
            api.cell.teach_layout(replace(api.station.setup.taught, home=api.station.status().base_from_tool))
            short, long = (
                api.jobs.revise(api.jobs.create(f"Wait {seconds} s"), [Wait(seconds=seconds)])
                for seconds in (SHORT_CYCLE_S, LONG_CYCLE_S)
            )
        sent, read, began = set[str](), list[tuple[str, bool]](), monotonic()
        with closing(Plc(Path(folder), rng)) as plc:
            inputs = plc.at_rest()
            while len(read) < cycles:
                before = inputs["results"]
                if inputs["state"] == State.IDLE:
                    if fault := faults.pop(len(read), ""):
                        plc.plan(fault)
                    sent.add(serial := f"SN {len(sent)}")
                    inputs = plc.request(Command.START, job=(long if fault else short).id, serial=serial)
                else:
                    inputs = plc.request(TO_IDLE[inputs["state"]])
                if inputs["results"] != before:
                    read.append((inputs["serial"], inputs["result"] == GOOD))
        with open_workspace(folder) as api:
            kept = [stored.cycle for stored in api.catalog.history.every(Selection())]

    serials, results = Counter(cycle.unit.serial for cycle in kept), {(one.unit.serial, one.succeeded) for one in kept}
    wrong = {
        "ran_twice": sum(count - 1 for count in serials.values()),
        "ran_unasked": len(serials.keys() - sent),
        "results_lost": len(results ^ set(read)),
    }
    outcomes = {"good": sum(one.succeeded for one in kept), "errors": Counter(one.error for one in kept if one.error)}
    counts = {"cycles": len(kept), **outcomes, "starts_that_began_nothing": len(sent - serials.keys()), **plc.faults}
    emit(counts | wrong | {"minutes": round((monotonic() - began) / 60, 1)})
    raise typer.Exit(any(wrong.values()))


if __name__ == "__main__":
    typer.run(main)
