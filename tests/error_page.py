"""Writes the tables of docs/errors.md from the code: `python -m tests.error_page`."""

import re
from importlib import import_module
from pathlib import Path

from core.errors import Cause

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "errors.md"
SUBJECTS = (
    "Files and the program",
    "Photos and videos",
    "Calibration",
    "Parts",
    "Landmarks and training",
    "Devices and the guard",
    "Motion",
    "Jobs and the station",
    "The workspace",
    "The line link",
)  # from 100 on, a hundred numbers each


def causes():
    for package in "app", "core", "database":
        for path in (ROOT / package).rglob("causes.py"):
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    return sorted((cause for kind in Cause.__subclasses__() for cause in kind.__members__.values()), key=int)


def page():
    """The present page's introduction, then a table for each subject."""
    text, listed = re.split(r"^## ", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)[0].rstrip(), causes()
    for hundred, subject in enumerate(SUBJECTS, 1):
        if rows := "".join(f"\n| {cause} | {cause.summary} |" for cause in listed if cause // 100 == hundred):
            text += f"\n\n## {subject}\n\n| Number | Means |\n|---|---|{rows}"
    return text + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
