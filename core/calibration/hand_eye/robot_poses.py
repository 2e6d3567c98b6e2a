"""A file of the arm's poses: a table, what a robot's own language prints, or matrices in any layout."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.hand_eye.conventions import UNIT_TOLERANCE, RotationForm, Stated
from core.calibration.hand_eye.pose_csv import USUAL_HEADER, Table, read_headed, read_headless
from core.errors import BadInput
from core.files import MB, read_text
from core.imaging import MAX_FILES, PHOTO_SUFFIXES, by_photo

MAX_BYTES = 2 * MB
# How each prints a pose. A # is a number, a space is any punctuation, and the rest is a regular expression.
FORMS = {
    "URScript": (r"\bp\[ # # # # # # \]", Stated(RotationForm.VECTOR, "m", "rad")),
    "KUKA": (r"\bX # Y # Z # A # B # C #", Stated(RotationForm.ZYX, "mm", "deg")),
    "FANUC": (r"\bX # mm Y # mm Z # mm W # deg P # deg R #", Stated(RotationForm.FIXED_XYZ, "mm", "deg")),
    "ABB": (r"\[\s*\[ # # # \] \[ # # # # \] \[ [-\d]+ [-\d]+ [-\d]+ [-\d]+ \]", Stated(RotationForm.WXYZ, "mm")),
    "ROS message": (r"\bx # y # z # [a-z][a-z_.=\s:({'\"]{0,80}?\bx # y # z # w #", Stated(RotationForm.XYZW, "m")),
    "tf_echo": (r"Translation # # # Rotation in Quaternion (?:xyzw)? # # # #", Stated(RotationForm.XYZW, "m")),
}
_NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})(?:e[-+]?\d{1,3})?"
_PUNCTUATION = r"(?:[^\w.+-]|-(?=\s)){0,40}?"
_SUFFIX = rf"(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))})\b"
_PHOTO = rf"[^\s\"',;:=\[(#][^\"',;:=\[(#\t\n]{{0,200}}?{_SUFFIX}"

Found = list[tuple[int, int, Sequence[float]]]  # where each pose starts and ends in the text, and its numbers


@dataclass(frozen=True, eq=False)
class RobotTable:
    source: str
    names: list[str] | None  # of the photos; None where the rows just follow their order
    numbers: Array  # (n, 6, 7 or 12): x, y, z and the rotation
    stated: Stated
    columns: Sequence[int] = ()  # of those numbers in the file, where a header gave their order

    def rows_for(self, photos: Sequence[str]) -> dict[str, Array]:
        if self.names is not None:
            return by_photo(dict(zip(self.names, self.numbers, strict=True)), photos, self.source)
        if len(photos) != len(self.numbers):
            raise BadInput(
                f"{self.source} has {len(self.numbers)} poses for {len(photos)} photos, and does not say which is "
                "whose. Keep one pose for each photo, or put the photo's file name before each.",
                CalibrationCause.POSES_FILE_INVALID,
            )
        return dict(zip(photos, self.numbers, strict=True))


def read_robot_poses(path: Path, stated: Stated | None = None) -> RobotTable:
    """What is `stated` overrules the file."""
    text = read_text(path, "robot poses file", MAX_BYTES)
    try:
        read = _printed(text) or read_headed(text) or _matrices(text) or read_headless(text)
        if read is None:
            raise ValueError(
                f"it holds no 4 x 4 matrices and no poses as {', '.join(FORMS)} print them, and no line names the "
                f"columns x, y, z and those of a rotation. Begin it with a header such as {USUAL_HEADER}, with "
                "lengths in m or mm and angles in rad or deg"
            )
    except (ValueError, csv.Error) as error:
        raise BadInput(
            f"{path.name} cannot be used as the robot's poses: {error}.", CalibrationCause.POSES_FILE_INVALID
        ) from None
    table = RobotTable(path.name, *read)
    return replace(table, stated=(stated or Stated()).over(table.stated))


def _printed(text: str) -> Table | None:
    """Lines that a program has commented out are passed over."""
    text = re.sub(r"(?m)^[ \t]*(?:[#!]|;(?!.*;)).*", "", text)
    return next(filter(None, (_table(text, _matches(form, text), stated) for form, stated in FORMS.values())), None)


def _table(text: str, found: Found, stated: Stated) -> Table | None:
    if not found:
        return None
    if len(found) > MAX_FILES:
        raise ValueError(f"it has over {MAX_FILES:,} poses. Keep only those of the photos")
    numbers = np.array([row for _, _, row in found])
    if not (np.abs(numbers) < 1e5).all():
        raise ValueError("one of its numbers is too large for a pose")
    if numbers.shape[1] == 7 and np.abs(np.linalg.norm(numbers[:, 3:], axis=1) - 1).max() > UNIT_TOLERANCE:
        raise ValueError("one of its quaternions does not have a length of 1")
    return _names(text, found), numbers, stated, ()


def _matches(form: str, text: str) -> Found:
    pattern = form.replace(" ", _PUNCTUATION).replace("#", rf"(?<![\d.])({_NUMBER})(?![\d.])")
    return [(*match.span(), [*map(float, match.groups())]) for match in re.finditer(pattern, text, re.IGNORECASE)]


def _matrices(text: str) -> Table | None:
    """Wherever twelve or sixteen numbers in a row make a rigid matrix, row by row or column by column."""
    if not re.search(r"\d\.\d", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    tokens = list(re.finditer(rf"(?<![\w.]){_NUMBER}(?![\w.])", text, re.IGNORECASE))
    windows = sliding_window_view(np.array([*(float(token[0]) for token in tokens), *[np.nan] * 16]), 16)
    by_columns = (windows[:, 3::4] == (0, 0, 0, 1)).all(axis=1) & (windows[:, 12:15] != 0).any(axis=1)
    matrices = np.where(by_columns[:, None, None], windows.reshape(-1, 4, 4).mT, windows.reshape(-1, 4, 4))[:, :3]
    rotations = np.nan_to_num(matrices[..., :3]).clip(-2, 2)
    rigid = (np.abs(rotations @ rotations.mT - np.eye(3)) < UNIT_TOLERANCE).all(axis=(1, 2)) & (
        np.linalg.det(rotations) > 0
    )
    found: Found = []
    free = 0
    for start in np.flatnonzero(rigid & np.isfinite(matrices).all(axis=(1, 2))).tolist():
        if start >= free:
            free = start + (16 if by_columns[start] or (windows[start, 12:] == (0, 0, 0, 1)).all() else 12)
            found.append(
                (tokens[start].start(), tokens[free - 1].end(), [*matrices[start, :, 3], *rotations[start].flat])
            )
    by_chance = 24 * len(found) < len(tokens)
    return None if by_chance else _table(text, found, Stated(RotationForm.MATRIX))


def _names(text: str, found: Found) -> list[str] | None:
    """The photos' file names, if one stands before each pose, or one after each."""
    bounds = [0, *(place for start, end, _ in found for place in (start, end)), len(text)]
    gaps = [text[start:end][-400:] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    names = [re.findall(_PHOTO, gap, re.IGNORECASE) if re.search(_SUFFIX, gap, re.IGNORECASE) else [] for gap in gaps]
    for beside in (names[:-1], names[1:]):
        if all(beside):
            if len(chosen := list(dict.fromkeys(near[-1] for near in beside))) < len(beside):
                raise ValueError("it gives two poses for one photo. Keep one")
            return chosen
    return None
