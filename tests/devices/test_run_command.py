"""`pegwright run` on real devices, as far as the vendor's library. The camera only has to be there."""

import sys
from dataclasses import replace
from functools import partial
from io import StringIO
from queue import SimpleQueue
from threading import Event
from time import sleep

import numpy as np
import pytest

from app.runtime import cell_devices
from app.runtime.cell_devices import CellChoice, Devices
from core.calibration import Calibration
from core.devices.builtin import UsbSettings
from core.geometry import Pose
from core.imaging import Frame
from core.jobs import Handshake
from core.jobs.steps import Move, Wait
from core.motion import TaughtLayout
from database import Selection, Workspace
from database.cells import CellName
from tests.devices.stand_ins.controller import StationClock
from tests.waiting import until

DONE, FAULT = 7, 8


class Camera:
    def __init__(self, choice, clock):
        self.identity, self._clock = choice.identity, clock

    def read(self):
        sleep(0.1)
        return Frame(np.zeros((48, 64, 3), np.uint8), time=self._clock.now())

    def close(self):
        pass


def test_a_job_is_cut_short_by_ctrl_c_and_starts_again_only_after_recover(aubo, pegwright, tmp_path, monkeypatch):
    calibrated, interrupt_below, ctrl_c = aubo.cell.calibrated, [-np.inf], Event()
    camera = UsbSettings(serial="1", size=calibrated.camera.size)
    cell = CellName("AUBO i5 I5-0042", "USB camera 1 at {} x {}".format(*camera.size))
    free = calibrated.home.translation[2] - 0.01
    with Workspace(tmp_path / "workspace") as workspace:
        choice = CellChoice(kind="real", camera=camera, arm=aubo.arm, gripper=aubo.gripper, mount=calibrated.mount)
        workspace.cells.choose(choice.model_dump(mode="json"))
        workspace.cells.teach(cell.arm, replace(TaughtLayout.of(calibrated), free_height=free, crossing_height=free))
        workspace.cells.add_calibration(
            cell, Calibration(calibrated.camera, calibrated.mount, calibrated.mount_from_camera), ""
        )
        job = workspace.jobs.create(
            "dip", [Move(waypoint=Pose.from_translation((0, 0, -0.02)) @ calibrated.home)], str(cell)
        )
        workspace.jobs.wire(job.id, Handshake(done_output=DONE, fault_output=FAULT))

    def height():
        return aubo.cell.robot.state().base_from_tool.translation[2]

    def wait(seconds):
        aubo.wait(seconds)
        if height() < interrupt_below[0]:
            interrupt_below[0] = -np.inf
            ctrl_c.set()
            until(lambda: not aubo.moving)  # the cell's time stands still while the command notices

    class Events(SimpleQueue):
        def get(self, timeout):
            if ctrl_c.is_set():
                ctrl_c.clear()
                raise KeyboardInterrupt
            return super().get(timeout=timeout)

    def run(*words):
        monkeypatch.setattr(sys, "stdin", StringIO())
        status, rows, said = pegwright("run", "dip", *words)
        assert aubo.password not in f"{rows} {said}" and not aubo.moving
        return status, [row["cause"] for row in rows], said

    monkeypatch.setattr(cell_devices, "Devices", partial(Devices, clock=StationClock(aubo.clock, wait)))
    monkeypatch.setattr(cell_devices, "open_camera", Camera)
    monkeypatch.setattr(sys.modules["app.cli.run"], "SimpleQueue", Events)
    monkeypatch.setattr("typer.prompt", lambda *words, **options: aubo.password)

    interrupt_below[0] = free - 0.003
    assert run()[:2] == (1, ["Ctrl+C was pressed."])
    assert (aubo.outputs >> DONE & 1, aubo.outputs >> FAULT & 1) == (0, 1)
    stopped_at = height()
    status, causes, said = run()
    assert (status, causes, "touching" in said) == (2, [], True)
    aubo.trip()
    status, causes, said = run()
    assert (status, causes, "protective stop" in said, "--recover" in said) == (2, [], True, True)
    assert height() == pytest.approx(stopped_at, abs=0.002)

    assert run("--recover")[:2] == (0, [""])
    assert (aubo.outputs >> DONE & 1, aubo.outputs >> FAULT & 1) == (1, 0)
    assert height() == pytest.approx(calibrated.home.translation[2], abs=0.001)
    with Workspace(tmp_path / "workspace") as workspace:
        assert [(one.cycle.succeeded, one.simulated) for one in workspace.history.cycles(Selection())] == [
            (True, False),
            (False, False),
        ]


def test_a_run_that_is_refused_powers_nothing_and_leaves_the_chosen_cell(aubo, pegwright, tmp_path, monkeypatch):
    with Workspace(tmp_path / "workspace") as workspace:
        workspace.cells.choose(CellChoice(kind="panda", arm=aubo.arm, gripper=aubo.gripper).model_dump(mode="json"))
        workspace.jobs.create("wait", [Wait()])
    monkeypatch.setattr("typer.prompt", lambda *words, **options: aubo.password)
    status, _, said = pegwright("run", "no such job", "--cell", "real")
    assert (status, "no such job" in said, aubo.methods) == (2, True, set())
    status, _, said = pegwright("run", "wait", "--cell", "real")
    assert (status, "no automatic move" in said) == (2, True)
    assert (aubo.mode, "setPayload" in aubo.methods) == ("PowerOff", False)
    with Workspace(tmp_path / "workspace") as workspace:
        assert workspace.cells.choice()["kind"] == "panda"
