"""The one door to the application, for the window, the command line, the line's link and scripts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from app.services.session import Session

if TYPE_CHECKING:
    from app.demo.service import DemoService
    from app.runtime.station import Station
    from app.services.access import AccessService
    from app.services.archives import ArchiveService
    from app.services.audit import AuditService
    from app.services.calibration.checks import CheckService
    from app.services.calibration.service import CalibrationService
    from app.services.cell import CellService
    from app.services.connectors.service import ConnectorService
    from app.services.history import HistoryService
    from app.services.jobs.service import JobService
    from app.services.line import LineService
    from app.services.parts.service import PartService
    from app.services.restoring import Restorer
    from app.services.revisions import RevisionService
    from app.services.runs import RunService
    from app.services.support import SupportService


class Pegwright:
    """An open workspace. `catalog` reads it, and the services change it. Each is imported by its first use."""

    def __init__(self, session: Session) -> None:
        self.session, self.catalog = session, session.catalog

    @property
    def station(self) -> Station:
        return self.session.station

    @cached_property
    def access(self) -> AccessService:
        from app.services.access import AccessService

        return AccessService(self.session)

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

    @cached_property
    def runs(self) -> RunService:
        from app.services.runs import RunService

        return RunService(self.session)

    @cached_property
    def line(self) -> LineService:
        from app.services.line import LineService

        return LineService(self.session)

    @cached_property
    def checks(self) -> CheckService:
        from app.services.calibration.checks import CheckService

        return CheckService(self.session)

    @cached_property
    def demo(self) -> DemoService:
        from app.demo.service import DemoService

        return DemoService(self.session)

    @cached_property
    def history(self) -> HistoryService:
        from app.services.history import HistoryService

        return HistoryService(self.session)

    @cached_property
    def revisions(self) -> RevisionService:
        from app.services.revisions import RevisionService

        return RevisionService(self.session)

    @cached_property
    def audit(self) -> AuditService:
        from app.services.audit import AuditService

        return AuditService(self.session)

    @cached_property
    def archives(self) -> ArchiveService:
        from app.services.archives import ArchiveService

        return ArchiveService(self.session)

    @cached_property
    def support(self) -> SupportService:
        from app.services.support import SupportService

        return SupportService(self.session)

    @property
    def restorer(self) -> Restorer:
        from app.services.restoring import Restorer

        return Restorer(self.catalog.folder, session=self.session)


@contextmanager
def open_workspace(
    folder: str | PathLike[str], who: str = "", *, read_only: bool = False, user: str = "", password: str = ""
) -> Iterator[Pegwright]:
    """It is created if it is new. Changes are made in the name of `who`: by default, the system's user.

    Once it has users, they are made in the name of `user`, who is logged in for the block. With none, as an operator.

    One process at a time may change it. Any number may open it `read_only`, even on a full or read-only disk.
    """
    from database import Catalog, Workspace

    with (Catalog if read_only else Workspace)(Path(folder)) as catalog, ExitStack() as resources:
        api = Pegwright(Session(catalog, who, resources))
        if user:
            api.access.log_in(user, password, lapses=False)
        yield api
