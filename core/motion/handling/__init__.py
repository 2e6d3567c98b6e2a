"""What picking and placing know of the parts in a cycle, and how they look for them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
