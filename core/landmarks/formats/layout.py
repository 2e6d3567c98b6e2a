"""Which files an import concerns, and which photo a label file means, however the data set is laid out."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath

from natsort import natsorted, ns

from core.errors import BadInput, GeneralCause
from core.imaging import MAX_FILES, PHOTO_SUFFIXES, ImagingCause, Place, normalised_name

ROLE_FOLDERS = ("images", "imgs", "jpegimages", "labels", "annotations")  # they say what they hold, not whose it is
SET_FILES = ("annotations.*", "*.yaml", "*.yml")  # that lie beside those folders
SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
MAX_ENTRIES = 3 * MAX_FILES
MAX_DEPTH = 6


@dataclass(frozen=True, eq=False)
class DataSet:
    root: Path
    folder: Path  # that was chosen, or that holds the files which were
    chosen: Collection[Path]  # in natural order
    nearby: Sequence[Path]  # which may be the labels of the chosen photos, or the photos of the chosen labels

    @staticmethod
    def at(place: Place) -> DataSet:
        paths = [Path(os.path.normpath(path.absolute())) for path in ([place] if isinstance(place, Path) else place)]
        whole = not os.path.isfile(paths[0])  # noqa: PTH113 - Path's raises for too long a name
        folder = paths[0] if whole else paths[0].parent
        root = next((above.parent for above in (folder, folder.parent) if _is_role(above)), folder)
        chosen = _listed(folder, _walk(folder, MAX_DEPTH)) if whole else paths
        nearby = _listed(folder, _walk(folder, 0))
        for role in filter(_is_role, _listed(root, _walk(root, 0))):
            nearby += _listed(role, _walk(role, MAX_DEPTH)) if role.is_dir() else []
        nearby += [path for pattern in SET_FILES for path in root.glob(pattern)]
        others = natsorted(set(filter(os.path.isfile, nearby)) - set(chosen), alg=ns.PATH)
        return DataSet(root, folder, dict.fromkeys(chosen), others)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in (*self.chosen, *self.nearby) if path.suffix.lower() in suffixes]

    def name_of(self, path: Path) -> str:
        """Short, but with any subfolder."""
        above = next((above for above in (self.folder, self.root) if path.is_relative_to(above)), path.parent)
        return path.relative_to(above).as_posix()

    def photo_for(self, label_file: Path, written: str, stem: str = "") -> Path | None:
        """`written` is the path that another computer knew it under. `stem` is its name if both were renamed."""
        foreign = PureWindowsPath(written)  # which takes both kinds of slash
        places = [] if foreign.anchor else [Path(os.path.normpath(label_file.parent.joinpath(*foreign.parts)))]
        if found := next(filter(_is_photo, places), None):
            return found
        own, said = self._subset_of(label_file), f"{self.name_of(label_file)}/{written}".casefold()
        for spelling in (written, stem):
            ranked = defaultdict(list)
            for photo in self._by_spelling.get(normalised_name(spelling), []):
                if (subset := self._subset_of(photo)) <= own or subset >= own:  # train/1.txt is not for val/1.jpg
                    rank = sum(1 if part in said else -1 for part in subset)
                    ranked[rank, photo.parent == label_file.parent, photo.name == foreign.name].append(photo)
            if ranked and len(best := ranked[max(ranked)]) > 1:
                raise BadInput(
                    f"{self.name_of(label_file)} may mean {self.name_of(best[0])} or {self.name_of(best[1])}. "
                    "Rename one.",
                    ImagingCause.NAMES_UNMATCHED,
                )
            if ranked:
                return best[0]
        return None

    def _subset_of(self, path: Path) -> set[str]:
        return {part.casefold() for part in path.relative_to(self.root).parent.parts} - set(ROLE_FOLDERS)

    @cached_property
    def _by_spelling(self) -> dict[str, list[Path]]:
        photos = defaultdict(list)
        for path in self.with_suffix(*PHOTO_SUFFIXES):
            for spelling in {normalised_name(path.name), normalised_name(path.stem)}:
                photos[spelling].append(path)
        return photos


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    """Its files that are not hidden, and any subfolder that is not entered: too deep, or unreadable."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in SYSTEM_FILES:
                continue
            if depth and entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
                yield from _walk(Path(entry), 0 if entry.is_symlink() else depth - 1)  # a link may lead in a circle
            else:
                yield Path(entry)


def _listed(folder: Path, walk: Iterable[Path]) -> list[Path]:
    try:
        paths = list(islice(walk, MAX_ENTRIES + 1))
    except OSError as error:
        raise BadInput(
            f"{folder} cannot be read: {error.strerror}. Choose a folder of photos, a label file or a video.",
            GeneralCause.FILE_UNREADABLE,
        ) from None
    if len(paths) > MAX_ENTRIES or sum(path.suffix.lower() in PHOTO_SUFFIXES for path in paths) > MAX_FILES:
        raise BadInput(
            f"{folder} holds over {MAX_FILES:,} photos or {MAX_ENTRIES:,} files. Import it in smaller parts.",
            GeneralCause.FILE_TOO_LARGE,
        )
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def _is_role(folder: Path) -> bool:
    return folder.name.casefold() in ROLE_FOLDERS


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES and os.path.isfile(path)  # noqa: PTH113 - as above
