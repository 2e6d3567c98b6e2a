"""Moves that carry the camera, or the board, to where pictures are wanted."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
