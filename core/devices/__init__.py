"""The devices that a cell is composed of: arm, gripper, force sensor, I/O and camera, and the guard round the arm."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
