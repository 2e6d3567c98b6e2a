"""The script in docs/python.md, as it stands there."""

import json
import re
import shutil
from pathlib import Path

import numpy as np

from tests.cli.test_commands import MIDDLE, TESTS, files  # noqa: F401

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_it_teaches_a_part_and_prints_its_poses(files, tmp_path, monkeypatch, capsys):  # noqa: F811
    script = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    Path("teach").rename("photos")
    Path("test").rename("new photos")
    exec(script, {})
    printed = dict(line.split(" ", 1) for line in capsys.readouterr().out.splitlines())
    assert len(script.splitlines()) <= 10 and "not in the picture" in printed.pop("absent.png")
    origins = [pose.inverse().apply(np.array(json.loads(printed[name]))[:3, 3]) for name, pose in TESTS.items()]
    assert np.ptp(origins, axis=0).max() < 0.0005 and np.abs(origins[0] - MIDDLE)[:2].max() < 0.005
