"""The audit trail in History."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from app.services.audit import verdict_on
from app.services.wording import counted
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from database.audit import PAGE, Chain, Entry
from widgets.common import Level
from widgets.common.dialogs import choose_save
from widgets.history.records import AuditPage
from widgets.history.table import Line

BRIEF_CHARACTERS = 90  # of a value in the list; the chosen row's are shown whole


class AuditPresenter(Presenter):
    title = "Audit trail"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: AuditPage = AuditPage()
        self._audit, self._listed = bench.catalog.audit, list[Entry]()
        self._read_for: object = None  # the words and the newest row
        tab = self.tab
        tab.search.textChanged.connect(self.refresh)
        tab.table.chosen.connect(lambda place: self._show_values(self._listed[place]))
        tab.table.ran_out.connect(lambda: self._list(self._listed[-1].number))
        tab.export.clicked.connect(lambda: choose_save(tab, "Export the audit trail", "audit.csv", self._export))

    def enter(self) -> None:
        def show(chain: Chain) -> None:
            self.tab.verdict.set(Level.BAD if chain.fault else Level.GOOD, verdict_on(chain), chain.digest)

        self._read_for = None
        self.tab.verdict.set(Level.OFF, "The chain of digests is being checked.")
        self.bench.tasks.submit("", lambda _: self._audit.check(), show)

    def refresh(self) -> None:
        if (wanted := (self.tab.search.text(), self._audit.newest(limit=1))) != self._read_for:
            self._read_for, self._listed = wanted, []
            self.tab.table.clear()
            self._show_values(None)
            self._list(None)

    def _list(self, before: int | None) -> None:
        def show(page: list[Entry]) -> None:
            if listed is self._listed:
                listed.extend(page)
                table.insert(len(table.lines), [_line(entry) for entry in page])
                table.expect_more(len(page) == PAGE)
                self.tab.export.block("" if listed else "No row is listed.")
                if before is None:
                    table.selectRow(0)

        listed, table, words = self._listed, self.tab.table, self.tab.search.text()
        self.bench.tasks.submit("", lambda _: self._audit.newest(words, before=before), show)

    def _show_values(self, entry: Entry | None) -> None:
        self.tab.old.setPlainText(entry.old if entry else "")
        self.tab.new.setPlainText(entry.new if entry else "")

    def _export(self, path: Path) -> None:
        words = self.tab.search.text()
        self.bench.tasks.submit(
            "Exporting the audit trail",
            lambda progress: self.bench.api.audit.export_csv(path, progress, words),
            lambda count: self.bench.say(f"Saved {counted(count, 'row')} in {path}.", Level.GOOD),
        )


def _line(entry: Entry) -> Line:
    when = entry.when
    with suppress(ValueError, OverflowError):  # an edited row is shown as it is
        when = f"{datetime.fromisoformat(when).astimezone():%Y-%m-%d %H:%M:%S}"
    return Line(None, (str(entry.number), when, entry.who, entry.what, _brief(entry.old), _brief(entry.new)))


def _brief(value: str) -> str:
    first = value.partition("\n")[0][:BRIEF_CHARACTERS]
    return first + " …" * (first != value)
