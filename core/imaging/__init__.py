"""Pictures: reading them as people save them, measuring in them and drawing over them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
