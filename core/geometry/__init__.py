"""Poses, the camera model and boxes. Metres and radians; transforms are named `a_from_b`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
