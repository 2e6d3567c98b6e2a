"""The vendors' libraries, any of which may be missing."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from types import ModuleType

from core.devices.choices import AuboChoice, Choice, DahengChoice, PandaChoice, RealSenseChoice, UsbChoice
from core.errors import DeviceError


@dataclass(frozen=True)
class _Library:
    module: str
    extra: str
    platforms: str
    when_broken: str = "Install it again."


LIBRARIES: dict[type[Choice], _Library] = {
    RealSenseChoice: _Library(
        "pyrealsense2", "realsense", "Linux and Windows", "Install libusb: on Debian or Ubuntu, libusb-1.0-0."
    ),
    DahengChoice: _Library(
        "gxipy", "daheng", "Linux and Windows", "Install the Galaxy SDK from Daheng Imaging, then start again."
    ),
    UsbChoice: _Library("cv2_enumerate_cameras", "usb", "Linux and Windows"),
    PandaChoice: _Library("panda_py", "panda", "Linux on x86-64"),
    AuboChoice: _Library("pyaubo_sdk", "aubo", "Linux and Windows on x86-64, with Python 3.11"),
}


def load(choice: Choice | type[Choice]) -> ModuleType:
    """Raises `DeviceError`, which says how to get it."""
    library = LIBRARIES[choice if isinstance(choice, type) else type(choice)]
    if not find_spec(library.module):
        raise DeviceError(
            f"The {choice.title} needs the library {library.module}, which exists for {library.platforms}. "
            f"Run `pip install .[{library.extra}]` in Pegwright's folder."
        )
    if library.module == "gxipy":
        _restore_numpy_compat()
    try:
        with redirect_stdout(StringIO()):
            return import_module(library.module)
    except (ImportError, OSError, NameError, KeyError) as error:  # the last two are how gxipy misses its SDK
        raise DeviceError(
            f"The {choice.title}'s library {library.module} cannot load. {library.when_broken}"
        ) from error


def missing(choice: Choice | type[Choice]) -> str | None:
    """What keeps a kind of device from being used on this computer, with the remedy."""
    try:
        load(choice)
    except DeviceError as error:
        return str(error)
    return None


def _restore_numpy_compat() -> None:
    """gxipy imports one alias of `int` from a module that NumPy 2.3 removed."""
    compat = ModuleType("numpy.compat")
    vars(compat)["long"] = int
    sys.modules.setdefault(compat.__name__, compat)
