"""Whatever a technician calls a thing, the window shows it as text."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QLabel, QWidget

NAME = "../<b>x</b> =1+1"


def texts_that_qt_may_take_for_markup(window):
    for widget in window.findChildren(QWidget):
        yield widget.toolTip()
        yield from (action.toolTip() for action in widget.actions())
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            yield widget.text()
        if isinstance(widget, QAbstractItemView) and (model := widget.model()):
            top = widget.rootIndex()
            for row in range(model.rowCount(top)):
                yield model.index(row, 0, top).data(Qt.ItemDataRole.ToolTipRole) or ""


def test_a_name_with_markup_in_it_is_escaped_in_every_tab(with_demo, user, window):
    bench, workspace = window.bench, window.bench.catalog
    for number, part in enumerate(workspace.parts.all()):
        workspace.parts.rename(part.id, f"{NAME} {number}")
    workspace.connectors.create(NAME, [NAME])
    workspace.jobs.rename(bench.jobs[0].id, NAME)
    bench.reload()
    shown = []
    for place in range(window.tabs.count()):
        window.tabs.setCurrentIndex(place)
        user.wait_for_tasks()
        shown += texts_that_qt_may_take_for_markup(window)
    assert [text for text in shown if "<b>x" in text] == []
    assert any("&lt;b&gt;x" in text for text in shown)
