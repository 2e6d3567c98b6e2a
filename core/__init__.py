"""Algorithms and devices, with no Qt and no SQL."""

import os

# ONNX Runtime reports to its maker unless told this before it loads. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
