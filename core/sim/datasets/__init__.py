"""Labelled synthetic photos from the cell's renderer, on which the shipped networks train."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
