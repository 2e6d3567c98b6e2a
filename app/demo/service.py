"""What the API offers of the simulated cells' own parts and jobs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from app.demo.insertion_job import demo_job, insertion_job_name, outdated_step
from app.runtime.cell_setup import name_of
from app.runtime.inline import photograph_part
from app.services.parts.service import PartService
from app.services.session import Service
from core.jobs.steps import Locate, MeasureInHand, Pick, Place
from core.parts import site_of, with_grasp, with_seat
from core.progress import Progress
from core.sim import CELLS, DEFAULT_CELL, Cell, CellSpec, clicked_rim, teaching_photos
from database import Job, NewView, Part

if TYPE_CHECKING:
    from app.demo.insertion_trials import Method, Trial
    from app.demo.pick_trials import PickTrial

DEMO_PARTS = DEFAULT_CELL.board.samples
NUT_CELL = next(spec for spec in CELLS.values() if spec.demo == "nut")
NUT_JOB = "Put the nut on the bolt"


class DemoService(Service):
    """Each is taught as a technician would teach it, in a cell of its own, so no arm that anyone sees has to move."""

    def add_part(self, sample: str, progress: Progress) -> Part:
        """One of `DEMO_PARTS`."""
        with closing(Cell()) as cell:
            cell.scenario.parts = sample
            photos = enumerate(photograph_part(cell, progress.stretch(0, 0.3)), 1)
        views = [NewView(f"Photo {n}", photo, board=cell.board, camera=cell.calibrated.camera) for n, photo in photos]
        return PartService(self._session).teach_views(f"Demo {sample}", views, progress.stretch(0.3, 1)).part

    def solid_part(self, shape: str, progress: Progress) -> Part:
        """The nut or the bolt, unless it is there: photos, the symmetry, and three points of its rim clicked."""
        name, parts, spec = f"Demo {shape}", PartService(self._session), NUT_CELL
        ready = (part for part in self._catalog.parts.all() if part.name == name and part.build and part.own_frame)
        if part := next(ready, None):
            return part
        photos = teaching_photos(spec, shape, progress.stretch(0, 0.2))
        views = [
            NewView(title, photo, board=spec.board.pattern, camera=spec.camera.lens) for title, photo in photos.items()
        ]
        part = parts.teach_views(name, views, progress.stretch(0.2, 1)).part
        parts.confirm_symmetry(part, flips=shape == "nut")  # no photo shows that the nut's underside is like its top
        model = self._catalog.parts.model(part.id)
        site = site_of(clicked_rim(spec, shape, model), model, model.frame)
        parts.set_frame(
            part, with_grasp(model.frame, "top", site) if shape == "nut" else with_seat(model.frame, "head", site)
        )
        return part

    def job_name(self, spec: CellSpec) -> str:
        return insertion_job_name(spec.fixture.connector) if spec.demo == "insertion" and spec.fixture else NUT_JOB

    def job(self, spec: CellSpec, progress: Progress) -> Job:
        """The one that a cell comes with. It is taught if the workspace lacks it."""
        if spec.demo == "insertion" and spec.fixture:
            return self.insertion_job(spec.fixture.connector)
        if existing := self._named(NUT_JOB):
            return existing
        nut = self.solid_part("nut", progress.stretch(0, 0.5)).id
        bolt = self.solid_part("bolt", progress.stretch(0.5, 1)).id
        steps = Locate(part=nut), Locate(part=bolt), Pick(part=nut), MeasureInHand(part=nut), Place(part=nut, onto=bolt)
        with self._change(f"Taught the job '{NUT_JOB}'") as workspace:
            return workspace.jobs.create(NUT_JOB, steps, str(name_of(spec)))

    def insertion_job(self, connector: str) -> Job:
        if (existing := self._named(name := insertion_job_name(connector))) and not outdated_step(existing):
            return existing
        with self._change(f"Taught the job '{name}'") as workspace:
            return demo_job(workspace, connector)

    def insertion_trials(
        self, connector: str, count: int, seed: int, method: Method, mishaps: bool = False
    ) -> Iterator[Trial]:
        from app.demo.insertion_trials import insertion_trials

        job = self.insertion_job(connector)
        with self._change(f"Ran trials of '{job.name}'") as workspace:
            yield from insertion_trials(workspace, job, count, seed, method, mishaps)

    def pick_trials(self, job: Job, count: int, seed: int) -> Iterator[PickTrial]:
        from app.demo.pick_trials import pick_trials

        with self._change(f"Ran trials of '{job.name}'") as workspace:
            yield from pick_trials(workspace, NUT_CELL, job, count, seed)

    def _named(self, name: str) -> Job | None:
        return next((job for job in self._catalog.jobs.all() if job.name == name), None)
