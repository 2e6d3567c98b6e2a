"""How the hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# All of LLVM's fast-math flags but those that assume away NaN and infinity, which the checks rely on.
_FAST = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and dividing by zero as NumPy does."""
    return njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")(function)
