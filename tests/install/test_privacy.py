import os
import subprocess
import sys

LOAD_A_NETWORK = """
from core.inference import session_of
from resources import RESOURCES
session_of((RESOURCES / "networks" / "matcher.onnx").read_bytes())
"""


def test_running_a_network_leaves_no_identifier_or_queue_of_reports(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    # The library also keeps quiet where it sees a build server, which would hide the fault.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", LOAD_A_NETWORK], env=environment | home, check=True)
    assert not list(tmp_path.iterdir())
