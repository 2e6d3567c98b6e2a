"""The pose of a textureless part, from its outlines, creases and holes, which hold still when reflections move."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
