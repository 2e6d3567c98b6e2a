import gc
import weakref

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QToolTip

from app.ui.capture.tab import CapturePresenter
from app.ui.desktop import begin, opened_window
from app.ui.shell.main_window import TABS
from core.errors import BadInput, GeneralCause
from core.jobs import RunOptions
from core.jobs.steps import Wait
from core.motion.viewing import Sweep
from core.parts import PartCause
from database import Cycle
from tests.window.looks import clipped, controls_in, fits_a_small_screen, look_over
from widgets.common import Figures
from widgets.common.theme import COLOURS
from widgets.shell.catalog import ENTRY
from widgets.shell.help import GUIDE, Guide


def names_in(shelf):
    return [shelf.list.item(place).data(ENTRY).name for place in range(shelf.list.count())]


def test_parts_are_added_renamed_and_deleted_only_after_asking(user, window):
    assert "no part yet" in window.parts.menu.button.toolTip()
    for name in ("cup", "pot"):
        user.click(window.parts.new)
        user.answer(name)
    window.parts.rename.trigger()
    question = user.answer("cup")
    assert "already a part named 'cup'" in question.refusal.label.text()
    question.findChild(QLineEdit).selectAll()
    user.answer("pan")
    assert names_in(window.parts) == ["cup", "pan"]

    window.parts.delete.trigger()
    user.click(user.dialog().no)
    assert len(window.bench.catalog.parts.all()) == 2
    window.parts.delete.trigger()
    user.answer()
    user.wait(lambda: names_in(window.parts) == ["cup"])
    assert window.bench.part.name == "cup"


def test_the_catalog_is_searched_marks_one_entry_and_shows_whole_names(user, window, qtbot):
    def marked():
        return [item.data(ENTRY).name for shelf in shelves for item in shelf.list.selectedItems()]

    api, shelves = window.bench.api, (window.parts, window.connectors, window.jobs)
    for name in ("Cup", "Gearbox housing, left half, revision C, anodised", "Pot"):
        api.parts.create(name)
    api.jobs.create("Fit the gearbox")
    user.wait(lambda: names_in(window.jobs))  # nobody has asked the window to look
    cup, gearbox = (window.parts.list.visualItemRect(window.parts.list.item(place)) for place in (0, 1))
    assert gearbox.height() > cup.height() and marked() == ["Cup"]

    qtbot.mouseClick(window.jobs.list.viewport(), Qt.MouseButton.LeftButton, pos=cup.center())
    assert marked() == ["Fit the gearbox"]
    qtbot.keyClicks(window.search, "LEFT gear")
    assert [len(names_in(shelf)) for shelf in shelves] == [1, 0, 1]
    window.go_to("Build")
    assert marked() == ["Cup"] == [window.bench.part.name]


def test_an_error_covers_no_control_and_goes_with_the_next_good_cycle(with_demo, user, window):
    bench = window.bench
    for kind in TABS:
        controls = controls_in(user.open_tab(kind))
        bench.complain(BadInput("It jammed. " * 15, GeneralCause.WRONG_USAGE))
        banner = window.banner.geometry()
        assert not [
            one for one in controls if one.isVisible() and banner.contains(one.mapTo(window.pages, one.rect().center()))
        ]
    assert window.banner.number.text() == "Error 103"

    history = bench.catalog.history
    run = history.start_run(bench.job, bench.station.setup.version, simulated=True)
    for cause, succeeded, stays in (
        (GeneralCause.WRONG_USAGE, False, True),
        (GeneralCause.WRONG_USAGE, True, False),
        (GeneralCause.FILE_UNWRITABLE, True, True),
    ):
        bench.complain(BadInput("Trouble.", cause))
        history.record(run, Cycle(succeeded, "", 1, 0))
        bench.reload()
        assert bool(user.message) == stays


def test_an_error_offers_the_way_to_the_tab_that_mends_it(user, window):
    window.bench.complain(BadInput("Build it first.", PartCause.NOT_BUILT))
    assert window.banner.offered.text() == "Go to Build"
    user.click(window.banner.offered)
    assert (window.tab_title, user.message, window.banner.offered.isVisible()) == ("Build", "Build it first.", False)


def test_stop_acts_on_the_way_down_and_latches_until_reset(user, window, qtbot):
    station = window.bench.station
    moving = station.run(Sweep(station.calibrated))
    qtbot.mousePress(window.stop, Qt.MouseButton.LeftButton)
    assert moving.done()
    assert window.robot_lamp.label.text() == "Robot stopped"
    qtbot.mouseRelease(window.stop, Qt.MouseButton.LeftButton)
    user.click(window.reset)
    assert (station.status().stopped, station.status().doing) == (None, None)


def test_escape_stops_the_arm_even_while_a_name_is_being_typed(user, window, qtbot):
    window.bench.station.run(Sweep(window.bench.station.calibrated))
    user.click(window.parts.new)
    dialog = user.dialog()
    dialog.activateWindow()
    user.wait(dialog.isActiveWindow)
    qtbot.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Escape)
    assert window.bench.station.status().stopped


def opened_list(user, window):
    window.activateWindow()
    user.wait(window.isActiveWindow)
    window.presenter(CapturePresenter).tab.sample.showPopup()
    popup = QApplication.activePopupWidget()
    user.wait_for_a_tick()
    return popup


def test_stop_acts_while_a_list_is_open(user, window, qtbot):
    station, on_stop = window.bench.station, window.stop.mapToGlobal(window.stop.rect().center())
    for stop in (
        lambda popup: qtbot.keyClick(popup.focusWidget(), Qt.Key.Key_F12),
        lambda popup: qtbot.mouseClick(popup, Qt.MouseButton.LeftButton, pos=popup.mapFromGlobal(on_stop)),
        lambda popup: (station.run(Sweep(station.calibrated)), qtbot.keyClick(popup.focusWidget(), Qt.Key.Key_Escape)),
    ):
        stop(popup := opened_list(user, window))
        assert station.status().stopped
        popup.hide()
        station.reset()


def test_escape_closes_a_list_without_stopping_a_run_and_then_stops_it(user, window, qtbot):
    jobs = window.bench.api.jobs
    window.bench.api.runs.start(jobs.revise(jobs.create("Long"), [Wait(seconds=600)]), RunOptions())
    user.wait(lambda: window.bench.station.status().doing == "Waiting" and "waiting" in window.robot_lamp.label.text())
    popup = opened_list(user, window)
    qtbot.keyClick(popup.focusWidget(), Qt.Key.Key_Escape)
    assert not popup.isVisible() and not window.bench.station.status().stopped
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert window.bench.station.status().stopped


def test_nothing_is_deleted_while_the_arm_is_at_work(with_demo, user, window):
    window.bench.station.run(Sweep(window.bench.station.calibrated))
    window.jobs.delete.trigger()
    assert "The arm is at work" in user.answer().refusal.label.text()
    assert window.bench.catalog.jobs.all()


def test_a_part_is_not_deleted_from_under_its_task_nor_the_window_closed_unasked(user, window):
    bench = window.bench
    part = bench.catalog.parts.create("cup")
    bench.reload()
    task = bench.tasks.submit("Building cup", lambda progress: progress.cancel.wait(), uses=part)
    window.parts.delete.trigger()
    question = user.answer()
    assert "Building cup is not finished" in question.refusal.label.text()
    assert question.refusal.height() >= question.refusal.heightForWidth(question.refusal.width())
    user.click(question.no)

    from_title_bar = QCloseEvent()
    from_title_bar.spontaneous = lambda: True
    window.closeEvent(from_title_bar)
    assert not from_title_bar.isAccepted()
    assert not task.cancelled.is_set()
    user.answer()
    assert task.cancelled.is_set()
    assert [part.name for part in bench.catalog.parts.all()] == ["cup"]


def test_a_message_moves_nothing_under_the_mouse_and_goes_with_reset(user, window):
    before = window.pages.geometry()
    window.bench.station.stop()
    window.bench.complain(BadInput("Stop was pressed.", GeneralCause.CANCELLED))
    user.wait(window.reset.isVisible)
    assert (user.message, window.pages.geometry()) == ("Stop was pressed.", before)
    assert window.pages.childAt(window.banner.geometry().center()) is window.banner.lamp.label
    user.click(window.reset)
    user.wait(lambda: not user.message)


def test_deleted_demo_parts_do_not_come_back(window):
    parts = window.bench.catalog.parts
    assert not parts.ever_had_one()
    parts.delete(parts.create("Demo carton").id)
    begin(window)
    assert not any("demo" in task.title for task in window.bench.tasks.running)


def test_a_foreseen_failure_is_a_message_and_any_other_also_stops_the_arm(user, window, caplog):
    def fail(error):
        def work(progress):
            raise error

        window.bench.tasks.submit("Failing", work)
        user.wait_for_tasks()

    fail(BadInput("<b>No</b> photos.", PartCause.TOO_FEW_PHOTOS))
    assert (user.message, window.bench.station.status().stopped) == ("<b>No</b> photos.", None)
    fail(KeyError("oops"))
    assert "KeyError" in user.message
    assert window.bench.station.status().stopped
    assert "Traceback" in caplog.text
    caplog.clear()


def test_each_tab_is_whole_and_explained_on_a_small_screen_and_keeps_names_as_text(with_demo, user, window):
    for kind in TABS:
        user.open_tab(kind)
        user.wait_for_tasks()
        look_over(window)

    bench, name = window.bench, "<b>x</b> " + "W" * 70
    bench.catalog.parts.rename(bench.part.id, name)
    bench.catalog.jobs.rename(bench.job.id, name)
    bench.reload()
    for kind in TABS:
        labels = user.open_tab(kind).findChildren(QLabel)
        user.wait_for_tasks()
        assert not [fault for fault in clipped(window) if "QScrollArea" in fault]
        assert fits_a_small_screen(window)
        assert all(label.textFormat() == Qt.TextFormat.PlainText for label in labels if "<b>" in label.text())


def test_help_is_a_key_away_and_a_grey_button_answers_a_click(user, window, qtbot):
    def press(keys):
        window.activateWindow()
        user.wait(window.isActiveWindow)
        qtbot.keySequence(window, QKeySequence(keys))
        return user.dialog()

    qtbot.mouseClick(window.presenter(CapturePresenter).tab.sweep, Qt.MouseButton.LeftButton)
    assert "Add a part first" in QToolTip.text()
    QToolTip.hideText()

    guide = press("F1").findChild(Guide)
    assert guide.text.toPlainText().startswith("Teach a part")
    assert guide.contents.count() == len(list(GUIDE.glob("*.md")))
    user.answer()

    everywhere, here = (figures.values for figures in press("Ctrl+K").findChildren(Figures))
    assert (everywhere["Stop the arm"].text(), everywhere["Go to a tab"].text()) == ("Esc, F12", "Ctrl+1 to Ctrl+9")
    assert here["Take photo"].text() == "Ctrl+T"
    assert "Take photo" not in everywhere


def test_the_window_opens_as_it_was_left(qapp, tmp_path):
    (tmp_path / "window.ini").write_text("[General]\ngeometry=nonsense\nbeside=7\npart=x\ntab=Nowhere\n")
    with opened_window(qapp, tmp_path) as first:
        _, pot = (first.bench.catalog.parts.create(name) for name in ("cup", "pot"))
        first.bench.reload(part_id=pot.id)
        first.go_to("History")
        first.resize(1366, 768)
        first.beside.moveSplitter(210, 1)
        before = COLOURS["window"].lightness()
        first.theme.trigger()
        after = COLOURS["window"].lightness()
    with opened_window(qapp, tmp_path) as second:
        second.resize(1366, 768)  # which the tests' small screen does not allow by itself
        assert COLOURS["window"].lightness() == after
        assert (second.last_tab, second.bench.part.name, second.beside.sizes()[0]) == ("History", "pot", 210)
    assert abs(after - before) > 150
    first.deleteLater()
    second.deleteLater()


def test_garbage_is_collected_only_between_events(window, until):
    class Litter(list):
        pass

    first = weakref.ref(litter := Litter())
    for _ in range(3 * gc.get_threshold()[0]):
        litter.append(litter)
        litter = Litter()
    assert first() is not None
    until(lambda: first() is None)
