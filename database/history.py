"""What came of running jobs: every cycle, with its trace and, as far as the disk cap allows, its pictures."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, case, delete, exists, func, select, update
from sqlalchemy.orm import Session

from core.arrays import Array
from database.causes import WorkspaceCause
from database.lookup import numbered
from database.records import Cycle, Evidence, Job, KeyPicture, Selection, StoredCycle, Summary
from database.store import Store, read_intact, writer_of
from database.tables import CycleRow, JobRow, KeyPictureRow, PictureCapRow, RevisionRow, RunRow, TraceRow
from database.transactions import Transactions
from database.units import StepResult, Unit

DEFAULT_PICTURE_CAP_BYTES = 500_000_000
PAGE = 200
TREND_BINS = 120
MAX_CAUSES = 10
MAX_TRACE_ROWS = 2000
TRACE_RESOLUTION = np.array([1e-3, 1e-5, 1e-5, 1e-5, 0.01, 0.01, 0.01])  # of its columns: s, m and N
NO_READING = -(2**30)
MAX_TRACES = 100_000  # of cycles that have neither a serial number nor pictures left
CUT_OFF = "The program was killed, or the computer lost power, before the cycle was saved."

_PLAIN_FIELDS = "succeeded", "cause", "error", "seconds", "peak_force", "dry"


class HistoryReader:
    """Each call is one transaction, and may come from any thread."""

    def __init__(self, catalog: Transactions, store: Store) -> None:
        self._catalog, self._store = catalog, store

    def tally(self, job_id: int) -> tuple[int, int]:
        """How many of the job's cycles succeeded, and how many there were."""
        counts = select(func.count().filter(CycleRow.succeeded), func.count()).filter_by(job_id=job_id, dry=False)
        with self._catalog.reading() as session:
            succeeded, count = session.execute(counts).one()
            return succeeded, count

    def tallies(self) -> dict[int, tuple[int, int]]:
        """The same for each job that has any, by its id."""
        counts = select(CycleRow.job_id, func.count().filter(CycleRow.succeeded), func.count()).where(~CycleRow.dry)
        with self._catalog.reading() as session:
            return {job: (succeeded, count) for job, succeeded, count in session.execute(counts.group_by("job_id"))}

    def cycles(self, which: Selection, limit: int = PAGE, before: int | None = None) -> list[StoredCycle]:
        """The newest first, from just before the cycle with that number."""
        query = _whole(which).order_by(CycleRow.id.desc()).limit(limit)
        if before is not None:
            query = query.where(CycleRow.id < before)
        with self._catalog.reading() as session:
            return [_stored(row) for row in session.execute(query)]

    def good_cycles(self, which: Selection, limit: int, *, newest: bool) -> list[StoredCycle]:
        """The `newest` or the first, oldest first. None is dry, or from before the steps' results were kept."""
        measured = func.json_array_length(CycleRow.step_results) > 0
        query = _whole(which).where(CycleRow.succeeded, ~CycleRow.dry, measured).limit(limit)
        with self._catalog.reading() as session:
            rows = session.execute(query.order_by(CycleRow.id.desc() if newest else CycleRow.id))
            return sorted(map(_stored, rows), key=lambda stored: stored.id)

    def every(self, which: Selection) -> Iterator[StoredCycle]:
        """The newest first, in many short transactions, so that a run is never kept from saving."""
        page = self.cycles(which, 5 * PAGE)
        while page:
            yield from page
            page = self.cycles(which, 5 * PAGE, page[-1].id)

    def summary(self, which: Selection) -> Summary:
        """Of all but dry runs. SQLite does the counting, so no row comes to Python."""
        counted, seconds = ~CycleRow.dry, case((CycleRow.succeeded, CycleRow.seconds))
        figures = func.count(), func.count(seconds), func.min(seconds), func.avg(seconds), func.max(seconds)
        kind = case((CycleRow.error == 0, CycleRow.cause), else_=CycleRow.error)  # the words may differ by a figure
        causes = _of(which, func.max(CycleRow.error), func.max(CycleRow.cause), func.count())
        causes = causes.where(counted, ~CycleRow.succeeded).group_by(kind)
        with self._catalog.reading() as session:
            ends = _of(which, CycleRow.id).limit(1)
            first, last = (session.scalar(ends.order_by(way)) or 0 for way in (CycleRow.id, CycleRow.id.desc()))
            bin_ = (CycleRow.id - first) // ((last - first) // TREND_BINS + 1)
            rows = session.execute(_of(which, *figures).where(counted).group_by(bin_).order_by(bin_)).all()
            commonest = session.execute(causes.order_by(func.count().desc()).limit(MAX_CAUSES)).all()
        counts, good, fastest, mean, slowest = np.array([tuple(row) for row in rows], float).reshape(-1, 5).T
        overall = float(np.nansum(good * mean) / good.sum()) if good.any() else None
        trend = np.column_stack([counts.cumsum(), good / counts, fastest, mean, slowest])
        return Summary(int(good.sum()), int(counts.sum()), overall, [tuple(one) for one in commonest], trend)

    def evidence(self, cycle_id: int) -> Evidence | None:
        """With those of its pictures that are still there."""
        with self._catalog.reading() as session:
            trace = session.scalar(select(TraceRow).filter_by(cycle_id=cycle_id))
            rows = session.scalars(select(KeyPictureRow).filter_by(cycle_id=cycle_id).order_by(KeyPictureRow.id)).all()
        pictures = []
        for row in rows:
            with suppress(OSError):
                pictures.append(KeyPicture(row.seconds, row.caption, read_intact(self._store.path(row.file))))
        if trace is None:
            return None
        return Evidence(_unpacked(trace.rows), [(when, what) for when, what in trace.marks], pictures)

    def picture_use(self) -> tuple[int, int]:
        """The bytes that pictures take, and the most that they may."""
        with self._catalog.reading() as session:
            return sum(_sizes(session)), _cap(session)


class History(HistoryReader):
    def start_run(self, job: Job, calibration: int, *, simulated: bool) -> int:
        """The number of a new run of this revision, under this calibration."""
        with self._catalog.writing() as session:
            numbered(session, JobRow, job.id)
            revision = session.scalar(select(RevisionRow.id).filter_by(job_id=job.id, number=job.revision))
            session.add(run := RunRow(revision_id=revision, calibration_id=calibration, simulated=simulated))
            session.flush()
            return run.id

    def begin_cycle(self, run: int, versions: Mapping[str, str], unit: Unit, *, dry: bool) -> None:
        """Unless it is recorded or withdrawn, it counts as failed once the workspace is next opened."""
        self._note(run, {"versions": dict(versions), "dry": dry, "unit": asdict(unit)})

    def withdraw_cycle(self, run: int) -> None:
        """It was noted, but the arm never began it."""
        self._note(run, None)

    def record_cut_off(self) -> None:
        """For a workspace that has just been opened."""
        with self._catalog.reading() as session:
            runs = session.execute(select(RunRow.id, RunRow.under_way).where(RunRow.under_way.is_not(None))).all()
        for run, under_way in runs:
            known: dict[str, Any] = {**(under_way or {})}
            known["unit"] = Unit(**known.get("unit", {}))
            self.record(run, Cycle(False, CUT_OFF, 0.0, 0.0, error=WorkspaceCause.CYCLE_CUT_OFF, **known))

    def record(self, run: int, cycle: Cycle) -> int:
        """The cycle's number. Older pictures go, if its own would pass the cap."""
        evidence = cycle.evidence
        with self._store.adding() as keep:
            pictures = [(one, keep(".jpg", writer_of(one.jpeg))) for one in (evidence.pictures if evidence else ())]
            with self._catalog.writing() as session:
                job_id = session.scalar(select(RevisionRow.job_id).join(RunRow).where(RunRow.id == run))
                fields = {name: getattr(cycle, name) for name in _PLAIN_FIELDS} | asdict(cycle.unit)
                fields["step_results"] = [asdict(step) for step in cycle.steps]
                session.add(row := CycleRow(run_id=run, job_id=job_id, versions=dict(cycle.versions), **fields))
                session.execute(update(RunRow).filter_by(id=run).values(under_way=None))
                session.flush()
                pictured = exists().where(KeyPictureRow.cycle_id == TraceRow.cycle_id)
                old = TraceRow.cycle_id <= row.id - MAX_TRACES
                session.execute(delete(TraceRow).where(~TraceRow.of_unit, old, ~pictured))
                if evidence:
                    fields = {"rows": _packed(evidence.trace), "marks": list(evidence.marks)}
                    session.add(TraceRow(cycle_id=row.id, of_unit=bool(cycle.unit.serial), **fields))
                for one, file in pictures:
                    fields = {"seconds": one.seconds, "caption": one.caption, "size": len(one.jpeg)}
                    session.add(KeyPictureRow(cycle_id=row.id, file=file, of_failure=not cycle.succeeded, **fields))
                evicted = _evict(session) if pictures else []
        self._store.remove(evicted)
        return row.id

    def cap_pictures(self, size: int) -> None:
        """Pictures past the new cap are removed at once."""
        with self._catalog.writing() as session:
            session.add(PictureCapRow(size=size))
            evicted = _evict(session)
        self._store.remove(evicted)

    def _note(self, run: int, under_way: dict[str, Any] | None) -> None:
        with self._catalog.writing() as session:
            session.execute(update(RunRow).filter_by(id=run).values(under_way=under_way))


def _of(which: Selection, *columns: Any) -> Select[Any]:  # noqa: ANN401
    conditions: list[ColumnElement[bool]] = [~CycleRow.succeeded] if which.failures_only else []
    for column, wanted in (
        (CycleRow.job_id, which.job_id),
        (RevisionRow.number, which.revision),
        (RunRow.simulated, which.simulated),
        (CycleRow.dry, which.dry),
    ):
        if wanted is not None:
            conditions.append(column == wanted)
    if which.marking:
        conditions.append((CycleRow.serial == which.marking) | (CycleRow.lot == which.marking))
    if which.since:
        conditions.append(CycleRow.created >= which.since)
    return select(*columns).select_from(CycleRow).join(RunRow).join(RevisionRow).where(*conditions)


def _whole(which: Selection) -> Select[Any]:
    name = func.coalesce(JobRow.deleted_name, JobRow.name).label("name")
    columns = *CycleRow.__table__.c, RunRow.calibration_id, RunRow.simulated, RevisionRow.number, name
    return _of(which, *columns).join(JobRow, JobRow.id == CycleRow.job_id)


def _stored(row: Row[Any]) -> StoredCycle:
    unit, steps = Unit(row.serial, row.lot, row.operator), tuple(StepResult(**step) for step in row.step_results)
    plain = {name: getattr(row, name) for name in _PLAIN_FIELDS}
    cycle = Cycle(versions=row.versions, unit=unit, steps=steps, **plain)
    return StoredCycle(
        row.id, cycle, row.created, row.run_id, row.job_id, row.name, row.number, row.calibration_id, row.simulated
    )


def _cap(session: Session) -> int:
    size = session.scalar(select(PictureCapRow.size).order_by(PictureCapRow.id.desc()).limit(1))
    return DEFAULT_PICTURE_CAP_BYTES if size is None else size


def _sizes(session: Session) -> list[int]:
    """Of the pictures of good cycles, and of failures."""
    totals = select(KeyPictureRow.of_failure, func.sum(KeyPictureRow.size)).group_by(KeyPictureRow.of_failure)
    sizes = {row.of_failure: row[1] for row in session.execute(totals)}
    return [sizes.get(False, 0), sizes.get(True, 0)]


def _evict(session: Session) -> list[str]:
    """The files that must go: the oldest cycles' first. Failures may keep half of the room, however rare they are."""
    cap, (good, failed), files = _cap(session), _sizes(session), list[str]()
    room_for_failed = max(cap // 2, cap - good)
    for of_failure, excess in ((True, failed - room_for_failed), (False, good - cap + min(failed, room_for_failed))):
        if excess > 0:
            kind = KeyPictureRow.of_failure == of_failure
            oldest = select(KeyPictureRow.cycle_id, KeyPictureRow.size).where(kind).order_by(KeyPictureRow.cycle_id)
            with session.execute(oldest.execution_options(yield_per=PAGE)) as rows:
                last = next(cycle_id for cycle_id, size in rows if (excess := excess - size) <= 0)
            doomed = delete(KeyPictureRow).where(kind, KeyPictureRow.cycle_id <= last)
            files += session.scalars(doomed.returning(KeyPictureRow.file)).all()
    return files


def _packed(trace: Array) -> bytes:
    """Of a long trace, the row with the largest force in each bin is kept. Differences compress well."""
    if len(trace) > MAX_TRACE_ROWS:
        newtons = np.linalg.norm(np.nan_to_num(trace[:, 4:]), axis=1)
        bins = np.array_split(np.arange(len(trace)), MAX_TRACE_ROWS)
        trace = trace[[rows[newtons[rows].argmax()] for rows in bins]]
    whole = np.nan_to_num(np.rint(trace / TRACE_RESOLUTION), nan=NO_READING)
    return zlib.compress(np.diff(whole.T, prepend=0).astype("<i4").tobytes())


def _unpacked(content: bytes) -> Array:
    steps = zlib.decompressobj().decompress(
        content, 4 * len(TRACE_RESOLUTION) * MAX_TRACE_ROWS
    )  # it may come from an archive
    whole = np.frombuffer(steps, "<i4").reshape(len(TRACE_RESOLUTION), -1).cumsum(axis=1).T
    return np.where(whole == NO_READING, np.nan, whole * TRACE_RESOLUTION)
