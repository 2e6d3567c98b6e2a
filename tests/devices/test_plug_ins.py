"""A package that is installed beside Pegwright adds its drivers through entry points."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from app.runtime.cell_devices import CellChoice, remembered_choice
from core.devices import DeviceCause, DeviceSettings, Manipulator, WallClock, drivers_of, registry
from core.geometry import Pose
from tests.waiting import until

ENTRY_POINTS = """[pegwright.drivers]
gantry = gantry:GantrySettings
load-cell = gantry:LoadCellSettings
loopback = gantry:LoopbackSettings
broken = gantry:Missing
"""
STORED = {
    "kind": "real",
    "arm": {"kind": "gantry", "address": "127.0.0.9"},
    "gripper": {"kind": "suction", "valve_output": 1, "vacuum_input": 1},
    "force_sensor": {"kind": "load-cell"},
    "io": {"kind": "loopback", "signals": 4},
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (record := tmp_path / "site" / "gantry-1.0.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: gantry\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copy(Path(__file__).with_name("stand_ins") / "gantry.py", record.parent)
    monkeypatch.syspath_prepend(record.parent)
    registry._registered.cache_clear()
    yield
    registry._registered.cache_clear()


def test_its_devices_make_a_cell_with_a_built_in_gripper(installed, caplog):
    assert {"gantry", "load-cell", "loopback", "panda"} <= set(drivers_of(DeviceSettings))
    assert "gantry:Missing does not load" in caplog.text
    with closing(Manipulator(CellChoice.model_validate(STORED), WallClock())) as arm:
        abilities = arm.abilities
        assert (arm.serial, abilities.senses_force, abilities.yields, abilities.signals) == ("G-1", True, False, 4)
        assert (abilities.reach.max_distance_m, abilities.tool.holds_by) == (2.0, "suction")
        assert arm.state().wrench[:3] == pytest.approx([1, 0, 5]), "in the base's axes"
        arm.gripper.grip()
        until(arm.gripper.holding)
        goal = Pose.from_translation((0.001, 0, 0)) @ arm.state().base_from_tool
        arm.command(goal, None, float("inf"))
        until(lambda: arm.state().base_from_tool.near(goal, (1e-9, 1e-9)))


def test_once_it_is_uninstalled_the_cell_says_so_and_keeps_no_half_of_it(workspace):
    workspace.cells.choose(STORED)
    choice = remembered_choice(workspace)
    assert (choice.forgotten.cause, choice.arm, choice.gripper) == (DeviceCause.DRIVER_MISSING, None, None)
