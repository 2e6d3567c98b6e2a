"""How the hot loops are compiled and cached."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from numba import config, njit
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# All of LLVM's fast-math flags but those that assume away NaN and infinity, which the checks rely on.
_FAST = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and dividing by zero as NumPy does."""
    config.CACHE_DIR = config.CACHE_DIR or str(user_cache_path("pegwright", appauthor=False) / "numba")
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.{PackageLocator.__name__}"
    return njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")(function)


class PackageLocator(UserProvidedCacheLocator):
    """Numba looks only at a kernel's own file, and would run stale code once a kernel that it calls has changed."""

    def get_source_stamp(self) -> str:
        return _digest_of_kernels()

    def get_disambiguator(self) -> str:
        """In the files' names too: the index is saved first, so a kill could leave it naming the older code."""
        return f"{super().get_disambiguator()}-{_digest_of_kernels()[:12]}"


@cache
def _digest_of_kernels() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return sha256(b"".join(source for source in sources if b"numba" in source or b"@kernel" in source)).hexdigest()
