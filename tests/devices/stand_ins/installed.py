import os
from importlib.util import find_spec

import pytest

from core.devices.libraries import LIBRARIES


def require_library(choice):
    """Not every platform has every vendor's library. CI has, and skips nothing."""
    module = LIBRARIES[choice].module
    if not find_spec(module) and not os.environ.get("PEGWRIGHT_TEST_EVERY_DEVICE"):
        pytest.skip(f"{module} is not installed")
