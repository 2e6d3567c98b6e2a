"""The file that says which thing is the part."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from core.errors import BadInput, GeneralCause
from core.files import MB, read_json
from core.imaging import by_photo
from core.reconstruction.carving.correction import MaskClick


def read_clicks(path: Path, photos: Collection[str]) -> dict[str, MaskClick]:
    """From a JSON object that maps a photo's name to a pixel on the part."""
    content = read_json(path, "clicks file", MB)
    if not (isinstance(content, dict) and content and all(map(_is_pixel, content.values()))):
        raise BadInput(
            f'{path.name} holds no clicks. It must map photos\' names to a pixel on the part: {{"1.jpg": [320, 240]}}.',
            GeneralCause.FILE_MALFORMED,
        )
    return {name: MaskClick(x, y, True, True) for name, (x, y) in by_photo(content, photos, path.name).items()}


def _is_pixel(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(type(n) in (int, float) and abs(n) < 1e6 for n in value)
