"""Peg-in-hole insertion: aligning by sight, searching and seating by force, and learning it from a demonstration."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
