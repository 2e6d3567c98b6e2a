from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from app.demo.insertion_job import demo_job, demonstrated, insertion_job_name
from app.ui.annotate.tab import AnnotatePresenter
from app.ui.assemble.tab import AssemblePresenter
from app.ui.desktop import begin
from app.ui.history.tab import HistoryPresenter
from app.ui.train.tab import TrainPresenter
from core.geometry import Pose
from core.jobs import Handshake
from core.jobs.steps import Grip, Insert, Locate, Move, Place, Release, Signal, Wait
from core.landmarks import Marking
from core.motion import Activity, Needs, pointing_down
from core.motion.insertion.phases import Phase
from core.sim import DEFAULT_CELL
from database import Selection
from tests.annotate.scenes import learning_at_once
from widgets.assemble.tab import SEVERAL, UNTIL_STOPPED
from widgets.common.model_form import ModelForm


@pytest.fixture
def tab(user):
    return user.open_tab(AssemblePresenter)


def choose(window, *steps, name="Job", cell=None):
    job = window.bench.catalog.jobs.create(name, steps, cell or window.bench.station.setup.name)
    window.bench.reload(job_id=job.id)
    return job


def at_home(window):
    """Saves the journey there, by making home where the arm is."""
    station = window.bench.station
    window.bench.api.cell.teach_layout(replace(station.setup.taught, home=station.status().base_from_tool))


def cycles(window):
    return [stored.cycle for stored in window.bench.catalog.history.cycles(Selection())][::-1]


def alike(steps, *others):
    """But for their ids."""
    return [step.model_dump(exclude={"id"}) for step in steps] == [step.model_dump(exclude={"id"}) for step in others]


def says(tab, title):
    return lambda: tab.run.state.label.text() == title


def trigger(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_a_stop_in_contact_needs_recover_which_keeps_the_plug_and_then_a_cycle_seats_it(user, window, tab):
    bench, run, station = window.bench, tab.run, window.bench.station
    bench.reload(job_id=demo_job(bench.catalog).id)
    trigger(tab.simulator.mishaps, "Block the socket with a chip")
    user.click(run.start)
    user.wait(lambda: station.status().doing == Phase.INSERT)
    user.qtbot.mousePress(window.stop, Qt.MouseButton.LeftButton)
    user.wait(lambda: says(tab, "Stopped")() and cycles(window))
    assert "Reset" in run.recover.why_not
    user.click(window.reset)
    user.wait(says(tab, "Recover first"))
    assert "Recover" in run.start.why_not

    stopped_at = station.status().base_from_tool
    user.click(run.recover)
    user.wait(says(tab, "Ready"))
    moved = (stopped_at.inverse() @ station.status().base_from_tool).translation
    assert moved[2] < -0.005
    assert np.abs(moved[:2]).max() < 0.001
    assert station.gripper.holding()

    trigger(tab.simulator.mishaps, "Block the socket with a chip")
    user.click(run.start)
    user.wait(lambda: tab.camera.overlays)
    window.go_to("Capture")  # the run goes on unseen
    user.wait(lambda: len(cycles(window)) == 2 and station.status().doing is None)
    window.go_to("Assemble")
    user.wait(says(tab, "Done"))
    assert [(cycle.succeeded, cycle.cause) for cycle in cycles(window)] == [(False, "Stop was pressed."), (True, "")]
    assert (station.calibrated.home.inverse() @ station.status().base_from_tool).distance < 0.001
    assert 40 < tab.plots.force.curves["axial"].getData()[1].max() < 55
    mating = tab.plots.mating
    depths, forces = mating.curves[""].getData()
    assert (mating.isVisible(), depths[-1]) == (True, pytest.approx(5.9, abs=0.2))
    assert mating.low.getData()[1].max() < forces[:-1].max() < mating.high.getData()[1].max()
    assert len(bench.catalog.history.evidence(2).pictures) >= 3
    user.open_tab(HistoryPresenter)
    replayed = window.presenter(HistoryPresenter).cycles.tab.plots.mating
    user.wait(replayed.isVisible)
    assert replayed.curves[""].getData()[1] == pytest.approx(forces)


def test_cycles_wait_for_continue_or_the_input_and_the_job_is_locked_meanwhile(user, window, tab):
    run, station = tab.run, window.bench.station
    at_home(window)
    choose(window, Wait(seconds=0.1))
    user.click(tab.steps.wiring)
    for name in ("start_input", "done_output", "fault_output"):
        user.pick(user.dialog().findChild(ModelForm).fields[name], "2")
    assert "cannot share" in user.answer().refusal.label.text()
    user.pick(user.dialog().findChild(ModelForm).fields["fault_output"], "3")
    user.answer()
    assert window.bench.job.handshake == Handshake(start_input=2, done_output=2, fault_output=3)

    user.click(tab.steps.edit)  # left open while the run begins
    tab.simulator.by_itself.setChecked(False)
    user.pick(run.repeat, UNTIL_STOPPED)
    user.click(run.start)
    user.wait(says(tab, "Waiting"))
    assert cycles(window) == []
    user.click(tab.simulator.pulse)
    user.wait(lambda: cycles(window) and not station.signals.input(2))
    assert station.signals.outputs[2:4] == [True, False]
    assert not any(widget.isEnabled() for widget in (tab.steps.add, tab.steps.delete, tab.steps.wiring, run.dry))
    user.dialog().findChild(ModelForm).fields["seconds"].set_value(9)
    assert "run is under way" in user.answer().refusal.label.text()
    for count, button in ((2, run.go_on), (3, tab.simulator.pulse)):
        user.click(button)
        user.wait(lambda count=count: len(cycles(window)) == count and says(tab, "Waiting")())
    user.click(run.finish)
    user.wait(says(tab, "Done"))
    assert "3 good cycles" in run.hint.text()
    assert window.bench.job.revision == 2


def test_stepping_through_a_dry_run_pausing_and_a_failure(user, window, tab):
    run, signals = tab.run, window.bench.station.signals
    at_home(window)
    job = choose(window, Signal(output=1), Wait(seconds=600, input=1), Wait(seconds=0.1, input=2))
    run.stepwise.setChecked(True)
    run.dry.setChecked(True)
    user.click(run.start)
    for step in ("Switch output 1 on", "Wait for input 1 on"):
        user.wait(lambda step=step: f"Next: {step}" in run.hint.text())
        assert (run.go_on.text(), signals.outputs[1]) == ("Next step", False)
        user.click(run.go_on)
    user.wait(lambda: run.hint.text() == "Waiting for input 1")
    user.click(run.pause)
    user.wait(says(tab, "Paused"))
    signals.inputs[1] = True
    user.click(run.go_on)
    user.wait(lambda: "Next: Wait for input 2" in run.hint.text())
    user.click(run.go_on)
    user.wait(says(tab, "The last run failed"))
    assert "Input 2 did not go on" in run.hint.text()
    assert ([cycle.dry for cycle in cycles(window)], window.bench.catalog.history.tally(job.id)) == ([True], (0, 0))


def test_a_run_goes_on_after_bad_cycles_until_the_number_that_its_step_gives(user, window, tab):
    run = tab.run
    at_home(window)
    choose(window, Wait(seconds=0.1, input=1))
    user.click(tab.steps.on_failure)
    fields = user.dialog().findChild(ModelForm).fields
    assert not fields["retries"].isVisible()
    fields["bad_cycles"].set_value(3)
    user.answer()
    user.wait(lambda: tab.steps.lines == ["1. Wait for input 1 on. If it fails: stop after 3 bad cycles in a row"])
    tab.simulator.by_itself.setChecked(False)
    user.pick(run.repeat, UNTIL_STOPPED)
    user.click(run.start)
    user.wait(says(tab, "A bad cycle"))
    assert "Input 1 did not go on" in run.hint.text()
    tab.simulator.by_itself.setChecked(True)
    user.wait(says(tab, "3 bad cycles in a row"))
    assert [cycle.succeeded for cycle in cycles(window)] == [False] * 3


def test_closing_the_window_saves_the_cycle_that_it_cuts_short(user, window, tab):
    at_home(window)
    choose(window, Wait(seconds=600))
    user.pick(tab.run.repeat, SEVERAL)
    user.click(tab.run.start)
    user.wait(lambda: tab.run.hint.text() == "Waiting")
    window.close()
    assert [cycle.cause for cycle in cycles(window)] == ["The program was closed."]


def test_steps_are_added_edited_moved_removed_and_brought_back(user, window, tab):
    bench, steps = window.bench, tab.steps
    assert "no job" in steps.add.why_not
    choose(window)
    user.wait(lambda: "no steps" in tab.run.start.why_not)
    nut, bolt = (bench.catalog.parts.create(name).id for name in ("<b>nut</b>", "bolt"))
    bench.reload(part_id=nut)
    trigger(steps.kinds, "Locate")
    user.answer()
    trigger(steps.kinds, "Place")
    fields = user.dialog().findChild(ModelForm).fields
    user.pick(fields["onto"], "bolt")
    fields["tolerance"].set_value(0.0025)
    user.answer()
    trigger(steps.kinds, "Move")
    user.click(tab.teaching.learn)
    here = bench.station.status().base_from_tool
    assert alike(bench.job.steps[:2], Locate(part=nut), Place(part=nut, onto=bolt, tolerance=0.0025))
    assert bench.job.steps[2].waypoint.translation == pytest.approx(here.translation, abs=0.001)
    assert steps.lines[:2] == ["1. Locate <b>nut</b>", "2. Place <b>nut</b> on bolt"]
    user.wait(lambda: "<b>nut</b>" in tab.run.start.why_not or "bolt" in tab.run.start.why_not)

    whole = bench.job.steps
    user.click(steps.up)
    assert bench.job.steps == (whole[0], whole[2], whole[1])
    user.click(steps.delete)
    assert bench.job.steps == whole[:2]
    user.click(window.banner.offered)
    user.click(steps.undo)
    assert bench.job.steps == whole

    steps.list.setCurrentRow(2)
    user.click(steps.delete)
    user.click(steps.up)
    user.click(window.banner.offered)  # it must not take back the later change instead
    assert bench.job.steps == (whole[1], whole[0])
    assert "changed since" in user.message


def test_steps_with_no_settings_are_added_at_once(user, window, tab):
    choose(window)
    for kind in ("Release", "Grip"):
        trigger(tab.steps.kinds, kind)
    assert alike(window.bench.job.steps, Release(), Grip())
    user.wait(lambda: tab.steps.edit.why_not == "This step has nothing to type.")


def test_a_copy_of_a_job_shares_its_parts_and_is_changed_by_itself(user, window, tab):
    bench = window.bench
    job = choose(window, Locate(part=bench.catalog.parts.create("Nut").id), Wait())
    job = bench.catalog.jobs.wire(job.id, Handshake(done_output=2))
    bench.reload()
    trigger(window.jobs.menu, "Copy…")
    assert "already a job named 'Job'" in user.answer("Job").refusal.label.text()
    user.dialog().findChild(QLineEdit).selectAll()
    user.answer("Line 2")
    copy = bench.job
    assert (copy.name, copy.revision, len(bench.parts)) == ("Line 2", 1, 1)
    assert (copy.steps, copy.handshake, copy.cell) == (job.steps, job.handshake, job.cell)
    user.click(tab.steps.delete)
    assert (len(bench.job.steps), bench.catalog.jobs.newest(job.id)) == (1, job)


def test_delete_goes_to_the_list_that_has_the_focus(user, window, tab):
    choose(window, Wait(), Signal(output=1))
    window.activateWindow()
    for listing in (tab.steps.list, window.jobs.list):
        listing.setFocus()
        user.wait(lambda listing=listing: listing.hasFocus() and tab.steps.delete.isEnabled())
        user.qtbot.keyClick(listing, Qt.Key.Key_Delete)
        assert alike(window.bench.job.steps, Signal(output=1))
    assert user.dialog().windowTitle() == "Delete this job?"


def test_a_question_left_open_moves_no_arm_from_another_tab(user, window, tab):
    choose(window, Insert(entry=pointing_down((0.4, 0.3, 0.03))))
    user.click(tab.steps.teach)
    user.click(tab.teaching.learn)
    window.go_to("History")
    assert "Assemble tab" in user.answer().refusal.label.text()
    assert window.bench.station.status().doing is None


def test_a_job_from_another_cell_moves_a_real_arm_only_once_its_poses_are_shown_there(user, window, tab):
    bench, station = window.bench, window.bench.station
    there = Move(waypoint=Pose.from_translation((0, 0, 0.02)) @ station.status().base_from_tool)
    choose(window, Wait(), there, Insert(entry=pointing_down((0.4, 0.3, 0.03)), attempts=5), cell="Line 2")
    station.setup = replace(station.setup, simulated=False)
    user.wait(lambda: "another cell (Line 2)" in tab.run.start.why_not)
    user.click(tab.run.check)
    user.answer()
    assert alike(bench.job.steps, Wait(), Move(), Insert(attempts=5)) and bench.job.cell == station.setup.name
    user.wait(lambda: "Step 2: This move" in tab.run.start.why_not)


def test_a_job_is_taught_by_one_showing_the_clicks_and_one_train(user, window, tab, cell, monkeypatch):
    taught, photos = demonstrated(cell, "db25")
    photos = photos[::2]

    class Learnt(Activity):
        """In place of a minute in real time."""

        needs, views, learnt, latched = Needs(force_control=True), photos, taught, True

        def __init__(self, calibrated, ask_for_hand):
            self.calibrated = calibrated

        def step(self, seen):
            return None

    monkeypatch.setattr("app.services.jobs.service.Demonstration", Learnt)
    learning_at_once(monkeypatch)
    bench = window.bench
    user.click(window.jobs.new)
    user.answer("Plug")
    bench.station.gripper.release()  # as a plug that has latched is let go
    user.wait(lambda: not bench.station.gripper.holding())
    user.click(tab.teaching.learn)
    user.wait(lambda: "once its socket is labelled" in user.message)
    user.wait(bench.station.gripper.holding)
    assert (window.tabs.tabText(window.tabs.currentIndex()), bench.connector.photos) == ("Annotate", len(photos))
    assert "Label the socket" in bench.job.steps[0].missing

    landmarks = taught.base_from_entry.apply(taught.landmarks)
    stored = bench.catalog.connectors.album(bench.connector.id)[1]
    clicks = {
        one.id: Marking.of(DEFAULT_CELL.calibrated.camera.project(one.camera_from_board.apply(landmarks))[None])
        for one in stored
    }
    bench.catalog.connectors.mark(bench.connector.id, clicks)
    bench.reload()
    user.click(user.open_tab(AssemblePresenter).run.to_labels)
    onward = window.presenter(AnnotatePresenter).tab.next
    user.wait(lambda: onward.text() == "Train")
    user.click(onward)
    user.wait(lambda: not bench.job.steps[0].missing)
    assert np.array(bench.job.steps[0].landmarks) == pytest.approx(np.array(taught.landmarks), abs=3e-4)
    train = window.presenter(TrainPresenter).tab.connector
    user.click(train.next)
    user.wait(lambda: tab.run.start.isVisible() and tab.run.start.isEnabled())

    first = bench.job
    user.click(tab.steps.teach)
    user.click(tab.teaching.learn)
    assert user.dialog().windowTitle() == "Replace the step?"
    user.click(user.dialog().no)
    assert bench.catalog.jobs.history(first.id)[0] == first

    # A connector that was trained before its job is not labelled or trained again.
    bench.catalog.jobs.delete(first.id)
    bench.reload()
    user.open_tab(TrainPresenter)
    user.click(train.next)
    user.click(tab.teaching.learn)
    user.wait(tab.run.start.isEnabled)
    assert (bench.job.name, [one.versions for one in bench.connectors]) == ("Plug into Plug socket", [1])


def test_a_workspace_made_on_the_command_line_gets_the_demo_job_too(user, window):
    window.bench.catalog.parts.create("Taught there")
    window.bench.reload()
    begin(window)
    user.wait_for_tasks()
    user.wait(user.open_tab(AssemblePresenter).run.start.isEnabled)
    assert [job.name for job in window.bench.jobs] == [insertion_job_name("db25")]
