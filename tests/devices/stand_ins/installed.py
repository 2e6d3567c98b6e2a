import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest


def require_library(kind):
    """Not every platform has every vendor's library. CI has, and skips nothing."""
    module = kind.library.module
    if not find_spec(module) and not os.environ.get("PEGWRIGHT_TEST_EVERY_DEVICE"):
        pytest.skip(f"{module} is not installed")


def compiled(source, folder):
    """A shared library, from one of the C files here."""
    library = Path(folder) / f"{source}.so"
    subprocess.run(
        ["cc", "-O1", "-shared", "-fPIC", Path(__file__).with_name(source), "-o", library, "-lm"], check=True
    )
    return library
