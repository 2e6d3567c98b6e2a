"""How soon the link answers, on loopback, while the same process simulates the cell and its camera."""

from __future__ import annotations

import socket
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any, TextIO

import numpy as np
import typer

from app.api import open_workspace
from app.cli.common import emit
from app.link.packml import Command, State
from app.link.plc import NO_COMMAND, Client
from benchmarks.link.station import Served
from core.geometry import Pose
from core.progress import Progress

SCAN_S = 0.02
STOP_AFTER_SCANS = 40


def report(what: str, ms: Sequence[float]) -> None:
    figures = dict(zip(("median_ms", "p99_ms", "worst_ms"), np.percentile(ms, (50, 99, 100)).round(2), strict=True))
    emit({"what": what, "count": len(ms), **figures})


def acknowledgements(client: Client, job: int, cycles: int) -> dict[str, list[float]]:
    """From before a request is written until its number has been read back. Every other cycle is stopped."""
    numbers, times = count(1), defaultdict[str, list[float]](list)

    def request(command: int, what: str) -> dict[str, Any]:
        number, began = next(numbers), perf_counter()
        inputs = client.exchange({"command": command, "request": number, "job": job, "heartbeat": number})
        times[what].append(1000 * (perf_counter() - began))
        assert inputs["answered"] == number and inputs["state"] != State.ABORTED, inputs
        return inputs

    def go(command: Command, state: State) -> None:
        inputs = request(command, command.name.title())
        assert not inputs["refusal"], inputs
        while inputs["state"] != state:
            inputs = idly(inputs["state"])

    def idly(state: int) -> dict[str, Any]:
        sleep(SCAN_S)
        return request(NO_COMMAND, "A refusal, during a cycle" if state == State.EXECUTE else "A refusal, otherwise")

    idly(State.STOPPED)
    for cycle in range(cycles):
        go(Command.RESET, State.IDLE)
        go(Command.START, State.EXECUTE if cycle % 2 else State.COMPLETED)
        if cycle % 2:
            for _ in range(STOP_AFTER_SCANS):
                idly(State.EXECUTE)
            go(Command.STOP, State.STOPPED)
    return times


def pose_times(stream: TextIO, part: str, flange: Pose, finds: int) -> dict[str, list[float]]:
    def ask(*fields: object) -> list[float]:
        print(*fields, sep=",", file=stream, flush=True)
        status, *numbers = map(float, stream.readline().strip("()\n").split(","))
        assert not status, (fields, status)
        return numbers

    ask("CONVENTION", "rotvec", "m", "rad")
    ask("PART", part)
    finding, beyond = [], []
    for _ in range(finds):
        began = perf_counter()
        finding.append(ask("FIND", *flange.translation, *flange.rotvec)[2])
        beyond.append(1000 * (perf_counter() - began) - finding[-1])
    return {"FIND: taking the picture and finding the part": finding, "FIND: the rest of the round trip": beyond}


def main(cycles: int = 20, finds: int = 200) -> None:
    with TemporaryDirectory() as folder:
        with open_workspace(folder) as api:
            job, part = api.demo.insertion_job("db25"), api.demo.add_part("carton", Progress())
            frame, flange = api.catalog.parts.model(part.id).frame, api.station.status().base_from_tool
            api.parts.set_frame(part, replace(frame, grasps={"top": Pose.from_rotvec((np.pi, 0, 0))}))
        with closing(Served(Path(folder))) as station:
            host, port = station.addresses["text"].split(":")
            with socket.create_connection((host, int(port))) as connection, connection.makefile("rw") as stream:
                times = pose_times(stream, part.name, flange, finds)
            with closing(Client(station.addresses["modbus"])) as client:
                times |= acknowledgements(client, job.id, cycles)
    for what, ms in times.items():
        report(what, ms)


if __name__ == "__main__":
    typer.run(main)
