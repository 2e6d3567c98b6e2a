"""Where the camera and the tool are on the arm, and the checks that they still are."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
