"""What a designer would mark in red, found by walking the widgets."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QWidget,
)

CONTROLS = QPushButton, QCheckBox, QRadioButton, QComboBox, QAbstractSpinBox, QLineEdit, QSlider


def named(widget):
    text = widget.text() if hasattr(widget, "text") else widget.currentText() if hasattr(widget, "currentText") else ""
    return f"{type(widget).__name__} {text!r} in {type(widget.parent()).__name__}"


def controls_in(root):
    return [
        one
        for one in root.findChildren(QWidget)
        if isinstance(one, CONTROLS)
        and not isinstance(one.parent(), QComboBox | QAbstractSpinBox)
        and one.window() is root.window()
    ]


def unexplained(root):
    """Controls with no tooltip of their own, and grey ones that give no reason."""

    def has_reason(widget):
        return widget is not None and (widget.property("why_not") or has_reason(widget.parentWidget()))

    def has_tip(control):
        return control.property("tip") if control.property("why_not") else control.toolTip()

    shown = [one for one in controls_in(root) if one.isVisible()]
    return [f"no tooltip: {named(one)}" for one in shown if not has_tip(one)] + [
        f"no reason: {named(one)}" for one in shown if not one.isEnabled() and not has_reason(one)
    ]


def clipped(root):
    def is_cut(widget):
        if isinstance(widget, QLabel) and widget.wordWrap():
            return widget.heightForWidth(widget.width()) > widget.height()
        if widget.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored:  # meant to give way
            return False
        return widget.sizeHint().width() > widget.width()

    for _ in range(12):  # a layout passes a change up by one parent at a time; no timer runs meanwhile
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    texts = [one for kind in (QLabel, QPushButton, QCheckBox) for one in root.findChildren(kind) if one.text()]
    panels = [one for one in root.findChildren(QScrollArea) if one.widget().width() > one.viewport().width()]
    return [f"clipped: {named(one)}" for one in [*filter(is_cut, texts), *panels] if one.isVisible()]


def look_over(window):
    faults = clipped(window) + unexplained(window)
    assert not faults, faults
    assert fits_a_small_screen(window), window.minimumSizeHint()


def fits_a_small_screen(window):
    least = window.minimumSizeHint()
    return least.width() <= 1366 and least.height() <= 690  # what a title bar and a task bar leave of 768
