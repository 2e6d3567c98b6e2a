"""The simulated cell: one more set of devices."""

import os
import sys

if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")  # draws with no display; MuJoCo reads this as it is imported
