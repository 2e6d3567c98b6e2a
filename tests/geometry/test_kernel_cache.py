"""Numba builds a kernel's callees and constants in, so its cache must notice when one of those changes."""

import shutil
import subprocess
import sys
from pathlib import Path

import core

CALLER = "from core.compiled import kernel\nfrom core.callee import GAIN, base\nvalue = kernel(lambda: GAIN * base())"
CALLEE = "from core.compiled import kernel\nfrom core.gain import GAIN\nbase = kernel(lambda: {})"


def test_a_change_in_another_file_is_compiled_in(tmp_path, monkeypatch):
    (package := tmp_path / "core").mkdir()
    shutil.copy(Path(core.__file__).with_name("compiled.py"), package)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    for gain, base in (2, 3), (2, 5), (7, 5):
        for name, source in {
            "__init__": "",
            "caller": CALLER,
            "callee": CALLEE.format(base),
            "gain": f"GAIN = {gain}",
        }.items():
            (package / f"{name}.py").write_text(source)
        command = [sys.executable, "-B", "-c", "from core.caller import value; print(value())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == gain * base
    assert list((tmp_path / "cache").rglob("*.nbc"))
