"""The way into ONNX Runtime, for every network."""

import onnxruntime


def session_of(network: bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """On one thread as a rule: the other core draws the window and runs the arm."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
