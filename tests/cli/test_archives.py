import json

import pytest
from typer.testing import CliRunner

from app.cli import cli
from core.errors import BadInput
from tests.database.samples import SAMPLES


def test_work_moves_between_workspaces(tmp_path):
    def pegwright(workspace, *words):
        done = CliRunner().invoke(
            cli, ["--workspace", *map(str, (tmp_path / workspace, *words))], catch_exceptions=False
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    with pytest.raises(BadInput, match="no workspace"):
        pegwright("here", "backup", tmp_path)
    assert pegwright("here", "restore", SAMPLES / "0004.pegwright")[0]["set_aside"] is None
    (part,) = pegwright("here", "export", "part", "Sketch", tmp_path)
    with pytest.raises(BadInput, match="--overwrite"):
        pegwright("here", "backup", part["file"])
    (backup,) = pegwright("here", "backup", tmp_path / "week 1.5")
    assert backup["file"].endswith("week 1.5.pegwright")  # or the window's dialogs would hide it
    assert pegwright("here", "import", part["file"]) == [
        {"kind": "part", "name": "Sketch (2)", "former_name": "Sketch"}
    ]
    assert pegwright("here", "restore", backup["file"])[0]["set_aside"]
    assert len(pegwright("here", "parts")) == 1
    pegwright("here", "undo-restore")
    assert len(pegwright("here", "parts")) == 2
