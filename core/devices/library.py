"""A vendor's Python library, which may be missing."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from types import ModuleType
from typing import Any

from core.devices.causes import DeviceCause
from core.errors import DeviceError


@dataclass
class Library:
    """Stands in for the module, and imports it on first use. A driver's file therefore loads on any computer."""

    module: str
    install: str  # how to get it
    repair: str = "Install it again."  # if it is there, but does not load
    before_import: Callable[[], object] = lambda: None
    _loaded: ModuleType | None = field(default=None, init=False)

    @staticmethod
    def of_extra(module: str, extra: str, platforms: str, **more: Any) -> Library:  # noqa: ANN401
        install = f"It exists for {platforms}. Run `pip install .[{extra}]` in Pegwright's folder."
        return Library(module, install, **more)

    def load(self) -> ModuleType:
        """Raises `DeviceError`, with the remedy."""
        if not find_spec(self.module):
            raise DeviceError(f"The library {self.module} is missing. {self.install}", DeviceCause.LIBRARY_MISSING)
        self.before_import()
        try:
            with redirect_stdout(StringIO()):
                self._loaded = import_module(self.module)
        except (ImportError, OSError, NameError, KeyError) as error:  # the last two are how gxipy misses its SDK
            message = f"The library {self.module} cannot load. {self.repair}"
            raise DeviceError(message, DeviceCause.LIBRARY_MISSING) from error
        return self._loaded

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        if name.startswith("__"):  # introspection must not import it
            raise AttributeError(name)
        return getattr(self._loaded or self.load(), name)
