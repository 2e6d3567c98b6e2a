"""What is drawn. Widgets hold no workflow."""

import builtins

import PySide6  # noqa: F401

# PySide reads and keeps the source of every module that is imported after it, in search of `from __feature__ import`.
builtins.__import__ = builtins.__orig_import__  # type: ignore[attr-defined]
