"""What several tabs draw. The small controls are exported here, and larger pieces have a module each."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
