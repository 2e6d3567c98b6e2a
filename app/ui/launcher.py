"""The entry in the desktop's menu of programs."""

from __future__ import annotations

import re
import sys
import sysconfig
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QFile, QStandardPaths

from core.errors import BadInput, GeneralCause
from core.files import save
from resources import RESOURCES

ICON = RESOURCES / "icons" / "pegwright.svg"
ENTRY = """[Desktop Entry]
Type=Application
Name=Pegwright
Comment=Vision-guided robot assembly
Exec={command}
Icon={icon}
Terminal=false
Categories=Science;Robotics;
StartupWMClass=Pegwright
"""


def add_launcher(workspace: Path | None) -> Path:
    """It starts this very installation, which fetches nothing. With no `workspace` it opens the usual one."""
    programs = Path(sysconfig.get_path("scripts"))
    if sys.platform == "win32":
        return _start_menu_link(programs / "pegwright-window.exe", workspace)
    words = [programs / "pegwright", *(["--workspace", workspace.resolve()] if workspace else [])]
    command = " ".join(_quoted(str(word)) for word in words)
    entry = user_data_path("applications", ensure_exists=True) / "pegwright.desktop"
    save(entry, ENTRY.format(command=_escaped(command), icon=_escaped(str(ICON))).encode())
    return entry


def _start_menu_link(program: Path, workspace: Path | None) -> Path:
    if workspace:
        message = "Run install without --workspace, then add that option to the shortcut's Target."
        raise BadInput(message, GeneralCause.WRONG_USAGE)
    link = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation)) / "Pegwright.lnk"
    link.unlink(missing_ok=True)
    if not QFile.link(str(program), str(link)):
        message = f"{link} could not be written. Check that this account may change its Start menu."
        raise BadInput(message, GeneralCause.FILE_UNWRITABLE)
    return link


def _quoted(word: str) -> str:
    """One argument of an Exec key, by the Desktop Entry Specification."""
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"'


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n")
