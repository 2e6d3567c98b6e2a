"""Synthetic photos with exact truth, drawn with no OpenGL: for training, simulation, tests and benchmarks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
