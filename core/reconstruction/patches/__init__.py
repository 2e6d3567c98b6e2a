"""A part's oriented patches, by multi-view stereo and bundle adjustment."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
