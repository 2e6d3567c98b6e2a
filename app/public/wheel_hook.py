"""Hatchling's hook that folds the checkout's top-level packages into `pegwright`, so that a wheel takes one name."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGES = "app", "core", "database", "resources", "widgets"
FROM_IMPORT = re.compile(rf"^( *)from ((?:{'|'.join(PACKAGES)})[. ])", re.MULTILINE)
PLAIN_IMPORT = re.compile(rf"^( *)import ({'|'.join(PACKAGES)})\b", re.MULTILINE)


class FoldPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        if version == "editable":  # the checkout is used as it lies
            return
        for name, path in _shipped(Path(self.root)).items():
            if path.suffix == ".py":
                source = FROM_IMPORT.sub(r"\1from pegwright.\2", path.read_text(encoding="utf-8"))
                path = Path(self._scratch.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(PLAIN_IMPORT.sub(r"\1from pegwright import \2", source), encoding="utf-8")
            build_data["force_include"][str(path)] = f"pegwright/{name.as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _shipped(root: Path) -> dict[Path, Path]:
    """Each file, by its name inside `pegwright`. The window shows the docs as its help."""
    public = root / "app" / "public"
    files = [*root.glob("docs/**/*.md"), *(path for package in PACKAGES for path in (root / package).rglob("*.*"))]
    inside = {path.relative_to(root): path for path in files if path.suffix != ".pyc" and public not in path.parents}
    return inside | {Path(path.name): path for path in public.glob("pegwright/*.py")}
