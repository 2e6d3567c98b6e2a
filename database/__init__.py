"""The workspace: a catalog in SQLite, with its pictures and arrays in files beside it."""

from database.records import (
    Build,
    Connector,
    Cycle,
    Job,
    LandmarkModel,
    Method,
    NewPhoto,
    NewView,
    Part,
    Selection,
    Side,
    StoredCycle,
    StoredPhoto,
    StoredView,
)
from database.units import StepResult, Unit
from database.workspace import Catalog, Workspace

__all__ = [
    "Build",
    "Catalog",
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
    "StepResult",
    "StoredCycle",
    "StoredPhoto",
    "StoredView",
    "Unit",
    "Workspace",
]
