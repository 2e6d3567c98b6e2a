"""Files that ship with the program: icons, scenes and trained networks."""

from pathlib import Path

RESOURCES = Path(__file__).parent
