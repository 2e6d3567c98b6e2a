"""The workspace: a catalog in SQLite, with its pictures and arrays in files beside it."""

from database.cycle_records import Cycle, Selection, StoredCycle
from database.records import (
    Build,
    Connector,
    Job,
    LandmarkModel,
    Method,
    NewPhoto,
    NewView,
    Part,
    Side,
    StoredPhoto,
    StoredView,
)
from database.workspace import Workspace

__all__ = [
    "Build",
    "Connector",
    "Cycle",
    "Job",
    "LandmarkModel",
    "Method",
    "NewPhoto",
    "NewView",
    "Part",
    "Selection",
    "Side",
    "StoredCycle",
    "StoredPhoto",
    "StoredView",
    "Workspace",
]
