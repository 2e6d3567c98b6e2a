"""The way into ONNX Runtime, for every network."""

import onnxruntime


def session_of(network: bytes) -> onnxruntime.InferenceSession:
    """On one thread: the other core draws the window and runs the arm."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
