"""How the hot loops are compiled and cached. No setting of Numba's is changed, so other code in the process is free."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# All of LLVM's fast-math flags but those that assume away NaN and infinity, which the checks rely on.
_FAST = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and dividing by zero as NumPy does."""
    compiled = njit(nogil=True, fastmath=_FAST, error_model="numpy")(function)
    compiled._cache = _Cache(function)  # what `cache=True` does, with our locator
    return compiled


class _Locator(UserProvidedCacheLocator):
    """Numba looks only at a kernel's own file, and would run stale code once a kernel that it calls has changed."""

    def __init__(self, function: FunctionType, file: str) -> None:
        super().__init__(function, file)
        self._digest = _digest_of(function.__module__)

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> Self:
        return cls(function, file)

    def get_cache_path(self) -> str:
        folder = Path(config.CACHE_DIR or user_cache_path("pegwright", appauthor=False) / "numba")
        return str(folder / self.get_suitable_cache_subpath(self._py_file))

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        """In the files' names too: the index is saved first, so a kill could leave it naming the older code."""
        return f"{super().get_disambiguator()}-{self._digest[:12]}"


class _CacheImpl(CompileResultCacheImpl):
    _locator_classes: ClassVar = [_Locator]


class _Cache(FunctionCache):
    _impl_class = _CacheImpl

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # on a full or read-only disk, the next start compiles again
            super().save_overload(signature, compiled)


@cache
def _digest_of(name: str) -> str:
    """Of a module's source, and of the code and the constants that it has imported, which Numba builds in."""
    module, ours = sys.modules[name], f"{__package__}."
    digest = sha256(Path(module.__file__ or "").read_bytes())
    for value in list(vars(module).values()):
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        if home.startswith(ours) and home != name:
            digest.update(_digest_of(home).encode())
        elif isinstance(value, int | float | tuple | np.ndarray | np.generic):
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else _numbers_in(value).encode())
    return digest.hexdigest()


def _numbers_in(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_numbers_in, value))
    return repr(value) if isinstance(value, int | float | np.generic) else ""
