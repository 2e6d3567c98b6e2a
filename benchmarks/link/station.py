"""`pegwright serve` in a process of its own, on loopback."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

MAIN = Path(__file__).parents[2] / "main.py"
ANY_PORT = "127.0.0.1:0"


class Served:
    def __init__(self, workspace: Path) -> None:
        command = [sys.executable, MAIN, "--workspace", workspace, "serve", "--modbus", ANY_PORT, "--text", ANY_PORT]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.addresses: dict[str, str] = json.loads(self._process.stdout.readline())["listening"]

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()
