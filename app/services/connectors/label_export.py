"""Writing a connector's photos and labels for other programs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Literal

from core.errors import BadInput, GeneralCause
from core.files import save
from core.imaging import ImagingCause, normalised_name
from core.landmarks.formats import Exported, coco_json, labelme_json
from core.progress import Progress
from database import Catalog, StoredPhoto

Format = Literal["labelme", "coco"]
COCO_FILE = "annotations.json"
MAX_STEM_CHARACTERS = 60  # each of up to four bytes in a file's name

_NOT_ON_WINDOWS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


def export_labels(
    catalog: Catalog, connector_id: int, folder: Path, kind: Format, progress: Progress
) -> tuple[int, int]:
    connector, photos = catalog.connectors.album(connector_id)
    if not photos:
        raise BadInput(
            f"'{connector.name}' has no photos to export. Import or take some first.", ImagingCause.NO_PHOTOS
        )
    paths = [folder / name for name in _file_names(photos)]
    label_files = [folder / COCO_FILE] if kind == "coco" else [path.with_suffix(".json") for path in paths]
    if taken := next((path for path in (*paths, *label_files) if os.path.lexists(path)), None):
        raise BadInput(f"{taken} is there already. Export to a new or empty folder.", GeneralCause.FILE_UNWRITABLE)

    def export(pair: tuple[StoredPhoto, Path]) -> Exported | None:
        stored, path = pair
        height, width = stored.photo.load().shape[:2]
        save(path, stored.file.read_bytes())
        if not stored.marking or not stored.marking.usable:
            return None
        exported = Exported(path.name, (width, height), stored.marking.instances)
        if kind == "labelme":
            save(path.with_suffix(".json"), labelme_json(exported, connector.landmarks))
        return exported

    labelled = list(filter(None, progress.map(export, list(zip(photos, paths, strict=True)), "Writing the photos")))
    if kind == "coco":
        save(folder / COCO_FILE, coco_json(labelled, connector.name, connector.landmarks))
    return len(photos), len(labelled)


def _file_names(photos: Sequence[StoredPhoto]) -> list[str]:
    """That any file system takes, with stems that differ in more than letter case, since label files share them."""
    names, taken = [], set[str]()
    for stored in photos:
        stem = _NOT_ON_WINDOWS.sub("_", PurePath(stored.photo.name).stem[:MAX_STEM_CHARACTERS])
        while normalised_name(stem) in taken:
            stem = f"{stem}-{stored.id}"
        taken.add(normalised_name(stem))
        names.append(stem + stored.file.suffix)
    return names
