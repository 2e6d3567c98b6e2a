"""Reading the arrays of a model file, which may have come from another PC."""

from __future__ import annotations

import zlib
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile, ZipFile

import numpy as np

from core.arrays import Array
from core.files import MB

MOST_BYTES = 1500 * MB  # unpacked: the five reference photos of an ORB baseline, at the largest size
# What the libraries raise for a damaged file, and what using its arrays does if they are not the expected ones.
DAMAGE = (
    *(OSError, EOFError, BadZipFile, zlib.error, TokenError, SyntaxError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, OverflowError),
)


def read_arrays(path: Path) -> dict[str, Array]:
    """Those of an .npz file, with no pickles. Raises one of `DAMAGE`."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ValueError("it unpacks to more than any model")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reaching the end is also what checks its CRC
                    raise ValueError(f"{name} holds more than its header says")
        return arrays
