"""Pegwright for scripts: see docs/python.md. In a wheel, this package also holds all of the program."""

from app.api import Pegwright, open_workspace
from core.errors import PegwrightError

__all__ = ["Pegwright", "PegwrightError", "open_workspace"]
