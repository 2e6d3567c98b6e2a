import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from core.errors import BadInput
from widgets.common import NumberField
from widgets.common.dialogs import ask


@pytest.fixture
def typed(qtbot):
    def type_into(field, text):
        qtbot.addWidget(field)
        field.show()
        field.selectAll()
        qtbot.keyClick(field, Qt.Key.Key_Delete)
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Enter)
        field.clearFocus()
        field.hide()
        field.show()
        assert field.text() == text
        return field

    return type_into


def force():
    return NumberField("Seating force", 0.1, 20, value=8, unit="N", decimals=1)


@pytest.mark.parametrize(("text", "value"), [("12", 12), ("2,5", 2.5), (" 2.50 N", 2.5), (".5N", 0.5), ("20.", 20)])
def test_a_number_is_read_as_people_type_it(typed, text, value):
    assert typed(force(), text).value() == value


@pytest.mark.parametrize("text", ["25", "0", "-3", "2.55", "", "2 kg", "1e1", "nan", "1,500", "1.2.3", "."])
def test_what_cannot_be_used_stays_as_typed_and_says_why(typed, text):
    field = typed(force(), text)
    with pytest.raises(BadInput, match=r"Seating force .* from 0\.1 N to 20\.0 N"):
        field.value()
    assert field.property("wrong") and field.problem


@pytest.mark.parametrize("text", ["1.000", "1,000", "2.5"])
def test_a_count_takes_no_separator(typed, text):
    assert "whole number" in typed(NumberField("Cycles", 1, 5000), text).problem


def test_a_value_that_was_set_is_neither_rounded_nor_clamped(typed):
    field = NumberField("Depth", 0, 50, value=0.0123456, unit="mm", decimals=1, scale=1000)
    assert (field.text(), field.value()) == ("12.3 mm", 0.0123456)
    field.set_value(0.07)
    assert field.text() == "70.0 mm" and field.problem
    assert typed(field, "4.1").value() == 0.0041


def test_it_may_be_left_blank_where_that_has_a_meaning(typed):
    field = NumberField("Input", 0, 7, empty="Not used")
    assert field.optional() is None
    assert typed(field, "0").optional() == 0
    assert typed(field, "").optional() is None


def test_arrows_step_within_the_limits_and_the_wheel_changes_nothing(qtbot, typed):
    field = typed(force(), "18.5")
    for _ in range(3):
        qtbot.keyClick(field, Qt.Key.Key_Up)
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(field, QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), *still))
    assert field.value() == 20
    qtbot.keyClick(typed(field, "25"), Qt.Key.Key_Down)
    assert field.text() == "25"


def test_a_question_stays_open_and_saves_nothing(qtbot, typed):
    qtbot.addWidget(parent := QWidget())
    field, saved = typed(force(), "25"), []
    question = ask(parent, "Insert", field, "Save", lambda: saved.append(field.value()))
    question.yes.click()
    assert question.isVisible() and not saved and "cannot be 25" in question.refusal.label.text()
