"""The one door to the application, for the window, the command line and scripts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from getpass import getuser
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from app.services.session import Session

if TYPE_CHECKING:
    from app.runtime.station import Station
    from app.services.calibration.service import CalibrationService
    from app.services.cell import CellService
    from app.services.connectors.service import ConnectorService
    from app.services.jobs.service import JobService
    from app.services.parts.service import PartService


class Pegwright:
    """An open workspace. `catalog` reads it, and the services change it. Each is imported by its first use."""

    def __init__(self, session: Session) -> None:
        self.session, self.catalog = session, session.catalog

    @property
    def station(self) -> Station:
        return self.session.station

    @cached_property
    def parts(self) -> PartService:
        from app.services.parts.service import PartService

        return PartService(self.session)

    @cached_property
    def connectors(self) -> ConnectorService:
        from app.services.connectors.service import ConnectorService

        return ConnectorService(self.session)

    @cached_property
    def calibration(self) -> CalibrationService:
        from app.services.calibration.service import CalibrationService

        return CalibrationService(self.session)

    @cached_property
    def cell(self) -> CellService:
        from app.services.cell import CellService

        return CellService(self.session)

    @cached_property
    def jobs(self) -> JobService:
        from app.services.jobs.service import JobService

        return JobService(self.session)


@contextmanager
def open_workspace(folder: str | PathLike[str], who: str = "") -> Iterator[Pegwright]:
    """It is created if it is new. Changes are made in the name of `who`: by default, the system's user."""
    from database import Workspace

    with Workspace(Path(folder)) as workspace, ExitStack() as resources:
        yield Pegwright(Session(workspace, who or getuser(), resources))
