"""Pose estimation at run time: finding a taught part, refining and validating its pose, and tracking it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
