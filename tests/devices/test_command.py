import json
import sys
from importlib.util import find_spec

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.runtime.cell_devices import CellChoice
from core.devices import ArmSettings, DeviceChoice, Manipulator, drivers_of, library
from core.devices.builtin import AuboSettings, DahengSettings, FrankaHandSettings, PandaSettings, RealSenseSettings
from core.errors import BadInput, DeviceError
from database import Workspace
from tests.devices.stand_ins.installed import require_library


def devices(folder, *words, **options):
    result = CliRunner().invoke(cli, ["--workspace", str(folder), "devices", *words], catch_exceptions=False, **options)
    return [json.loads(line) for line in result.stdout.splitlines() if line.strip()], result.output


def test_a_missing_library_is_shown_with_its_remedy_and_the_rest_works(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "find_spec", lambda name: name == "pyaubo_sdk" and find_spec(name))
    require_library(AuboSettings)
    rows = {row["driver"]: row for row in devices(tmp_path)[0]}
    assert {name for name, row in rows.items() if row["ready"]} == {"aubo", "modbus-io", "suction"}
    assert "pip install .[realsense]" in rows["realsense"]["remedy"]
    with pytest.raises(DeviceError, match=r"Linux on x86-64.*\[panda\]"):
        Manipulator(DeviceChoice(arm=PandaSettings(address="127.0.0.9"), gripper=FrankaHandSettings()), None)


def test_a_missing_system_library_is_named(tmp_path, monkeypatch):
    (tmp_path / "pyrealsense2.py").write_text("raise ImportError('libusb-1.0.so.0: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pyrealsense2", raising=False)
    assert "libusb-1.0-0" in RealSenseSettings.why_unavailable()


def test_gxipy_without_the_galaxy_sdk_is_named_and_prints_nothing(monkeypatch, capsys):
    require_library(DahengSettings)

    def absent(name):
        raise OSError(name)

    monkeypatch.setattr("ctypes.CDLL", absent)
    assert "Galaxy SDK" in DahengSettings.why_unavailable()
    assert not capsys.readouterr().out


@pytest.mark.parametrize("kind", drivers_of(ArmSettings).values())
def test_an_arm_has_no_default_address_and_no_room_for_a_password(kind):
    for fields in ({}, {"address": ""}, {"address": "me:secret@arm"}, {"address": "arm", "password": "secret"}):
        with pytest.raises(ValueError, match="validation error"):
            kind(**fields)


def test_the_chosen_arm_is_tried_with_a_password_that_is_asked_for(aubo, tmp_path):
    with pytest.raises(BadInput, match="No real camera or arm"):
        devices(tmp_path, "--connect")
    with Workspace(tmp_path) as workspace:
        workspace.cells.choose(CellChoice(**dict(aubo.choice)).model_dump(mode="json"))
    (row,), shown = devices(tmp_path, "--connect", input=aubo.password + "\n")
    assert (row["serial"], row["force"], row["holds_by"], aubo.mode) == ("I5-0042", False, "suction", "Running")
    assert row["base_from_tool"][2][3] == pytest.approx(aubo.cell.calibrated.home.translation[2], abs=1e-5)
    assert aubo.password not in shown
    assert not any(aubo.password.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
