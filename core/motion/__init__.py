"""What an arm does, a tick at a time: trajectories, paths, force control and visual servoing."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
