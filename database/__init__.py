"""The workspace: a catalog in SQLite, with its pictures and arrays in files beside it."""

from database.records import Build, Cycle, Job, NewView, Part, Side, StoredCycle, StoredView
from database.workspace import Workspace

__all__ = ["Build", "Cycle", "Job", "NewView", "Part", "Side", "StoredCycle", "StoredView", "Workspace"]
