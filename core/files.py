"""Reading a file within a limit, and writing one whole or not at all."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

import numpy as np

from core.arrays import Array
from core.errors import BadInput, GeneralCause

MB = 10**6
UNFINISHED = ".unfinished"
MAX_VALUES = 2_000_000  # in a JSON file: each takes up to 30 times its text in memory
MAX_UNPACKED_BYTES = 1500 * MB  # of an .npz file: the five reference photos of an ORB baseline, at the largest size
# What the libraries raise for a damaged .npz file, and what using its arrays does if they are not the expected ones.
DAMAGE = (
    *(OSError, EOFError, BadZipFile, zlib.error, TokenError, SyntaxError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, OverflowError),
)


@contextmanager
def opened(path: Path, kind: str, max_bytes: int) -> Iterator[BinaryIO]:
    """A `kind` of file that the technician named."""
    try:
        if path.stat().st_size > max_bytes:
            raise BadInput(
                f"{path.name} is over {max_bytes // MB} MB, too large for a {kind}. Choose the right file.",
                GeneralCause.FILE_TOO_LARGE,
            )
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise BadInput(
            f"The {kind} {path} cannot be read: {error.strerror}. Check the name, and who may read it.",
            GeneralCause.FILE_UNREADABLE,
        ) from None


def read_bytes(path: Path, kind: str, max_bytes: int) -> bytes:
    with opened(path, kind, max_bytes) as stream:
        return stream.read(max_bytes)  # a pipe or a device states no size


def read_text(path: Path, kind: str, max_bytes: int) -> str:
    """In the encodings that JSON may have: UTF-8 and UTF-16, with or without a byte-order mark."""
    content = read_bytes(path, kind, max_bytes)
    return content.decode(json.detect_encoding(content), errors="replace")


def read_json(path: Path, kind: str, max_bytes: int) -> object:
    content = read_bytes(path, kind, max_bytes)
    if sum(map(content.count, b",[{")) > MAX_VALUES:
        raise BadInput(
            f"{path.name} holds over {MAX_VALUES:,} values, too many for a {kind}. Split it.",
            GeneralCause.FILE_TOO_LARGE,
        )
    try:
        return json.loads(content, object_pairs_hook=_each_key_once)
    except UnicodeDecodeError:
        raise BadInput(
            f"The {kind} {path.name} is not text in UTF-8. Save it so, or choose another.", GeneralCause.FILE_MALFORMED
        ) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"The {kind} {path.name} is not valid JSON: {error}. Correct it or choose another.",
            GeneralCause.FILE_MALFORMED,
        ) from None


def yaml_of(text: str) -> Any:  # noqa: ANN401
    """The first document, as text, lists and maps only. Raises `ValueError` if it is none."""
    import yaml

    if re.search(r"([\[{]\s*){10}", text):  # PyYAML takes a second to give up on deep nesting
        raise ValueError("it is nested too deeply")
    try:
        return next(yaml.load_all(text, yaml.BaseLoader), None)
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1} is not valid YAML") from None
    except (yaml.YAMLError, RecursionError):
        raise ValueError("it is not valid YAML") from None


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes `path` only once all of it is on the disk."""
    beside = path.with_name(f".{uuid4().hex}{UNFINISHED}")
    try:
        with beside.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        rename_durably(beside, path)
    finally:
        beside.unlink(missing_ok=True)


def rename_durably(source: Path, target: Path) -> None:
    """A rename outlasts a power cut only once its folder has been flushed."""
    source.replace(target)
    with suppress(OSError):  # Windows and some network drives cannot flush a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def saved_whole(path: Path) -> Iterator[BinaryIO]:
    """`written_whole`, for a file that the technician named."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as stream:
            yield stream
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}. Check that the disk has room, that you may write there, and "
            "that no other program has the file open.",
            GeneralCause.FILE_UNWRITABLE,
        ) from error


def save(path: Path, content: bytes) -> None:
    with saved_whole(path) as stream:
        stream.write(content)


def _each_key_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Left alone, the last of two would win without a word."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError(f"it has '{Counter(key for key, _ in pairs).most_common(1)[0][0][:60]}' twice")
    return fields


def read_arrays(path: Path, max_bytes: int = MAX_UNPACKED_BYTES) -> dict[str, Array]:
    """Those of an .npz file, with no pickles. Raises one of `DAMAGE`."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise ValueError("it unpacks to more than any model")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reaching the end is also what checks its CRC
                    raise ValueError(f"{name} holds more than its header says")
        return arrays
