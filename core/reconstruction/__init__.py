"""Teaching: from posed photos of a part to its model, with a verdict from photos that were held out."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
