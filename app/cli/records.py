"""`pegwright jobs`, `history` and `audit`. They only read, so they work beside a running station."""

from __future__ import annotations

from itertools import islice
from typing import Annotated

import typer

from app.cli.common import emit, open_api, say

commands = typer.Typer()


@commands.command()
def jobs(context: typer.Context) -> None:
    """List the jobs, each with the number by which a PLC starts it."""
    catalog = open_api(context, read_only=True).catalog
    tallies = catalog.history.tallies()
    for job in catalog.jobs.all():
        good, cycles = tallies.get(job.id, (0, 0))
        about = {"revision": job.revision, "cell": job.cell, "steps": [step.kind for step in job.steps]}
        emit({"job": job.name, "number": job.id, **about, "cycles": cycles, "good": good})


@commands.command()
def history(
    context: typer.Context,
    find: Annotated[str, typer.Option(metavar="TEXT", help="Only this serial number or lot.")] = "",
    job: Annotated[str, typer.Option(metavar="NAME", help="Only this job.")] = "",
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")] = None,
    trace: Annotated[bool, typer.Option("--trace", help="With each cycle's path and force curve.")] = False,
) -> None:
    """List the cycles, newest first."""
    from app.services.history import details_of, trace_of
    from database import Selection

    catalog = open_api(context, read_only=True).catalog
    which = Selection(catalog.jobs.named(job).id if job else None, marking=find)
    for stored in islice(catalog.history.every(which), last):
        emit(details_of(stored) | ({"trace": trace_of(catalog.history.evidence(stored.id))} if trace else {}))


@commands.command()
def audit(
    context: typer.Context,
    find: Annotated[str, typer.Option(metavar="WORDS", help="Only the rows that hold all of these.")] = "",
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")] = None,
    expect: Annotated[str, typer.Option(metavar="DIGEST", help="One noted earlier, which must still be there.")] = "",
) -> None:
    """List the audit trail, oldest first. It ends with status 2 if the chain of digests is broken."""
    from app.services.audit import require_whole, verdict_on

    trail = open_api(context, read_only=True).catalog.audit
    chain = trail.check(expect.strip().lower())
    try:
        for entry in reversed(trail.newest(find, last)) if last else trail.every(find):
            emit(entry._asdict())
    finally:
        require_whole(chain)  # even if the reader has gone
    say(verdict_on(chain))
