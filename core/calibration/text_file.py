"""Reading and writing the small files that describe boards, cameras and poses."""

from __future__ import annotations

import json
from pathlib import Path

from core.errors import BadInput
from core.files import written_whole

MOST_BYTES = 32 * 2**20


def read_text(path: Path, kind: str) -> str:
    """The text of a `kind` of file, in UTF-8 or in the UTF-16 that Windows tools write, less any byte-order mark."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"The {kind} {path} cannot be opened: {error.strerror}. Check the name.") from None
    if len(content) > MOST_BYTES:
        raise BadInput(f"{path.name} is over {MOST_BYTES // 2**20} MB, too large for a {kind}. Choose the right file.")
    return content.decode(json.detect_encoding(content), errors="replace")


def read_json(path: Path, kind: str) -> object:
    try:
        return json.loads(read_text(path, kind))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The {kind} {path.name} is not valid JSON: {error}. Correct it or choose another.") from None


def save(path: Path, content: bytes) -> None:
    """Write a file that the technician named."""
    try:
        with written_whole(path) as stream:
            stream.write(content)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Choose another place.") from None
