"""The simulated cell: one more set of devices."""

import os
import sys

import lazy_loader

if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")  # draws with no display; MuJoCo reads this as it is imported

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
