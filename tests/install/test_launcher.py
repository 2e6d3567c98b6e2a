import sys
from configparser import RawConfigParser
from pathlib import Path

import pytest

from app.ui.launcher import add_launcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def added(workspace):
        assert add_launcher(workspace) == tmp_path / "applications" / "pegwright.desktop"
        parser = RawConfigParser()
        parser.read(tmp_path / "applications" / "pegwright.desktop", "utf-8")
        return parser["Desktop Entry"]

    return added


def test_it_starts_the_installed_program(entry):
    added = entry(None)
    assert Path(added["Exec"].strip('"')).samefile(Path(sys.executable).with_name("pegwright"))
    assert Path(added["Icon"]).is_file()


def test_the_name_of_a_workspace_stays_text(entry):
    command = entry(Path('/Zelle ü/50% "$A"\\\nB'))["Exec"]
    assert command.endswith(r' "--workspace" "/Zelle ü/50%% \\"\\$A\\"\\\\\nB"')
