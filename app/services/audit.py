"""Telling of the audit trail, and exporting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from app.services.session import Service
from app.services.wording import counted
from core.errors import BadInput
from database.causes import WorkspaceCause

if TYPE_CHECKING:
    from core.progress import Progress
    from database.audit import Chain


def verdict_on(chain: Chain) -> str:
    if chain.fault:
        return f"The audit trail is broken. {chain.fault} Compare it with a backup or an earlier export."
    return f"The audit trail is whole, with {counted(chain.count, 'row')}."


def require_whole(chain: Chain) -> None:
    if chain.fault:
        raise BadInput(verdict_on(chain), WorkspaceCause.AUDIT_BROKEN)


class AuditService(Service):
    def export_csv(self, path: Path, progress: Progress, words: str = "") -> int:
        """The rows that hold the `words`, the oldest first. Says how many there were."""
        from app.services.exports import write_csv
        from database.audit import Entry

        audit, count = self._catalog.audit, 0
        last = max((entry.number for entry in audit.newest(limit=1)), default=0)

        def rows() -> Iterator[Sequence[object]]:
            nonlocal count
            yield Entry._fields
            for entry in audit.every(words):
                count += 1
                progress.report(max(entry.number, 0) / max(last, entry.number, 1), "Reading the audit trail")
                yield entry

        write_csv(path, rows())
        return count
