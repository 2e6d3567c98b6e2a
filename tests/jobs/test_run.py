"""The run engine, on an arm that is wherever it was last sent."""

from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pytest

from app.runtime.cycle_records import step_results
from core.devices import DeviceCause, RobotState, Stopped
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import Frame
from core.jobs import CycleEnded, Handshake, JobCause, JobCycle, JobRun, OnFailure, Program, RunOptions, RunState, Step
from core.jobs.recording import FAILED, MAX_KEY_FRAMES
from core.jobs.run import DRY_SPEED_SCALE
from core.jobs.steps import Signal, Wait
from core.motion import PERIOD_S, Activity, Command, Failed, FrameResult, MotionCause, Needs, Observation
from core.sim import DEFAULT_CELL, SimSignals

START, DONE, FAULT, READY, BUSY = 0, 1, 2, 4, 5
WIRED = Handshake(start_input=START, ready_output=READY, busy_output=BUSY, done_output=DONE, fault_output=FAULT)
STRIDE = 0.002


class Slide(Activity):
    """A hundred strides along x, within a time limit that leaves little to spare."""

    wants_frames = True

    def __init__(self, stiffness=None, doing="Sliding"):
        self.stiffness, self.doing, self.first, self.strides, self.ages = stiffness, doing, None, 0, []

    def step(self, seen):
        self.first = self.first or seen.arm
        if seen.arm.time - self.first.time > 1.1:
            raise Failed("Too slow.", MotionCause.COLLISION)
        if seen.frame_result:
            self.ages.append(seen.arm.time - seen.frame_result.frame.time)
        self.strides += 1
        goal = Pose.from_translation((STRIDE * self.strides, 0, 0)) @ self.first.base_from_tool
        return Command(goal, self.stiffness) if self.strides <= 100 else None


class Perform(Step):
    kind: str = "perform"
    activity: Any

    def describe(self, name_of):
        return self.activity.doing

    def check(self, plan):
        pass

    def run(self, cycle):
        yield from cycle.perform(self.activity)


class Bench:
    def __init__(self, steps=lambda: [Slide()], **options):
        self.signals, self.pose, self.time, self.xs = SimSignals(), Pose.identity(), 0.0, [0.0]
        self.frame_result, self.camera_works, self.sent = None, True, 0
        self.start(steps, RunOptions(**options))

    def start(self, steps, options, *, at_once=True):
        def new_cycle():
            wrapped = [step if isinstance(step, Step) else Perform(activity=step) for step in steps()]
            program = Program(wrapped, DEFAULT_CELL.calibrated, DEFAULT_CELL.abilities)
            return JobCycle(program, self.signals, dry=options.dry, homing=False)

        self.events = []
        self.run = JobRun(new_cycle, options, self.signals, WIRED, Needs(), self.events.append)
        if at_once:
            self.run.resume()

    @property
    def ended(self):
        return [event for event in self.events if isinstance(event, CycleEnded)]

    def play(self, seconds):
        for _ in range(round(seconds / PERIOD_S)):
            if self.run.state is RunState.ENDED:
                break
            self.time += PERIOD_S
            if self.camera_works:
                self.frame_result = FrameResult(Frame(None, self.time - 0.05), self.pose, None, "found", 0)
            try:
                command = self.run.step(Observation(RobotState(self.time, self.pose, None), True, self.frame_result))
            except Failed as error:
                self.run.end(error)
                break
            if command is None:
                self.run.end(None)
            elif not command.rest:
                self.pose, self.sent = command.base_from_tool, self.sent + 1
            self.xs.append(self.pose.translation[0])
        return self.run.state

    @property
    def lines(self):
        return self.signals.outputs[DONE], self.signals.outputs[FAULT]


def test_it_waits_between_cycles_sends_nothing_meanwhile_and_ends_after_the_last():
    bench = Bench(cycles=3)
    for number in (1, 2):
        assert bench.play(0.5) is RunState.RUNNING
        assert bench.lines == (False, False)
        bench.run.resume()  # too early, so it is forgotten
        assert bench.play(3) is RunState.WAITING
        assert (bench.run.good, bench.sent, bench.lines) == (number, 100 * number, (True, False))
        bench.run.resume()
    assert bench.play(3) is RunState.ENDED
    assert [(one.error, round(one.cycle.recording.seconds, 2)) for one in bench.ended] == [(None, 1.0)] * 3


def test_only_an_input_that_goes_on_during_the_wait_starts_a_cycle():
    bench = Bench(cycles=None)
    bench.play(0.5)
    bench.signals.inputs[START] = True
    assert bench.play(3) is RunState.WAITING
    bench.signals.inputs[START] = False
    assert bench.play(1) is RunState.WAITING
    bench.signals.inputs[START] = True
    assert bench.play(0.5) is RunState.RUNNING
    bench.run.finish()
    assert (bench.play(3), bench.run.good) == (RunState.ENDED, 2)


def test_a_wired_job_waits_from_the_first_cycle_and_says_ready_and_busy():
    def after(seconds):
        return bench.play(seconds), *(bench.signals.outputs[line] for line in (READY, BUSY, DONE, FAULT))

    bench = Bench()
    bench.signals.inputs[START] = bench.signals.outputs[FAULT] = True
    bench.start(lambda: [Slide()], RunOptions(2), at_once=False)
    for done in (False, True):
        assert after(2) == (RunState.WAITING, False, False, done, False)  # an input that is stuck on starts nothing
        bench.signals.inputs[START] = False
        assert (after(PERIOD_S), bench.sent) == ((RunState.WAITING, True, False, done, False), 100 * done)
        bench.signals.inputs[START] = True
        assert after(PERIOD_S) == (RunState.RUNNING, False, True, False, False)
    assert after(2) == (RunState.ENDED, False, False, True, False)


def test_no_step_may_switch_a_line_of_the_handshake():
    program = Program([Wait(input=BUSY), Signal(output=BUSY)], DEFAULT_CELL.calibrated, DEFAULT_CELL.abilities)
    program.check()
    with pytest.raises(BadInput, match="Step 2: Output 5 is wired as the job's busy signal"):
        replace(program, handshake=WIRED).check()


def test_a_failure_ends_the_run_with_the_fault_line_on_and_the_next_start_clears_it():
    bench = Bench(lambda: [Signal(output=3), Wait(input=3)], cycles=5)
    assert bench.play(3) is RunState.ENDED
    assert "Input 3 did not go on within 1 s" in str(bench.ended[0].error)
    assert (bench.lines, bench.signals.outputs[3]) == ((False, True), True)

    bench.signals.inputs[3] = True
    bench.start(lambda: [Wait(input=3)], RunOptions())
    assert (bench.play(0.05), bench.lines) == (RunState.ENDED, (True, False))


def test_a_stop_between_cycles_signals_a_fault_but_fails_no_cycle():
    bench = Bench(cycles=None)
    bench.play(2)
    bench.run.end(Stopped("Stop was pressed.", DeviceCause.STOP_REQUESTED))
    assert ([one.error for one in bench.ended], bench.lines) == ([None], (False, True))
    assert not bench.signals.outputs[READY]


def test_a_dry_run_takes_the_same_path_slowly_and_switches_no_output():
    bench = Bench(lambda: [Signal(output=3), Slide()], dry=True)
    assert bench.play(3.9) is RunState.RUNNING
    assert (bench.play(0.3), bench.run.error) == (RunState.ENDED, None)
    assert np.diff(bench.xs)[1:].max() == pytest.approx(STRIDE * DRY_SPEED_SCALE)
    assert bench.xs[-1] == pytest.approx(0.2) and not any(bench.signals.outputs)


def test_a_pause_brakes_gently_runs_out_no_time_limit_and_is_not_counted():
    bench = Bench()
    bench.play(0.2)
    bench.run.pause()
    assert (bench.play(0.2), bench.play(0.4)) == (RunState.PAUSING, RunState.PAUSED)
    sent = bench.sent
    assert (bench.play(30), bench.sent) == (RunState.PAUSED, sent)
    bench.run.resume()
    assert (bench.play(3), bench.run.error) == (RunState.ENDED, None)
    assert np.abs(np.diff(bench.xs[:-3], 2)).max() / PERIOD_S**2 < 0.5
    assert (bench.xs[-1], bench.run.cycle.recording.seconds) == (
        pytest.approx(0.2, abs=STRIDE),
        pytest.approx(1, abs=0.03),
    )


def test_a_frame_from_before_a_pause_is_stale_after_it():
    slide = Slide()
    bench = Bench(lambda: [slide])
    bench.play(0.2)
    bench.run.pause()
    bench.play(0.6)
    assert slide.ages == pytest.approx([0.05] * len(slide.ages))
    bench.camera_works = False
    bench.play(5)
    slide.ages.clear()
    bench.run.resume()
    bench.play(0.3)
    assert min(slide.ages) > 5


def test_a_pause_waits_until_the_tool_touches_nothing():
    bench = Bench(lambda: [Slide(stiffness=np.ones(6)), Slide()])
    bench.play(0.1)
    bench.run.pause()
    assert bench.play(3) is RunState.PAUSED
    assert 0.2 < bench.xs[-1] < 0.3


def test_stepping_through_rests_before_each_step():
    steps = [Slide(), Signal(output=3), Slide()]
    bench = Bench(lambda: steps, stepwise=True)
    for completed, switched, x in ((0, False, 0), (1, False, 0.2), (2, True, 0.2)):
        assert bench.play(5) is RunState.PAUSED
        assert (len(bench.run.cycle.completed), bench.signals.outputs[3]) == (completed, switched)
        assert bench.xs[-1] == pytest.approx(x, abs=STRIDE)
        bench.run.resume()
    assert (bench.play(5), bench.run.error) == (RunState.ENDED, None)


def test_a_long_cycle_keeps_its_first_and_last_frames_and_few_between():
    bench = Bench(lambda: [Slide(doing=f"Slide {number}") for number in range(15)])
    bench.play(20)
    recording = bench.run.cycle.recording
    frames = recording.key_frames
    assert (len(frames), frames[0].doing, frames[-1].doing) == (MAX_KEY_FRAMES, "Slide 0", "Slide 14")
    assert [when for when, _ in recording.marks] == pytest.approx(range(15), abs=0.02)


def test_a_run_goes_on_after_a_bad_cycle_until_enough_come_in_a_row():
    bench = Bench(lambda: [Wait(input=3, on_failure=OnFailure(bad_cycles=3)), Slide()], cycles=None)
    for good in (False, False, True, False, False):
        bench.signals.inputs[3], sent = good, bench.sent
        assert (bench.play(3), bench.lines, bench.sent - sent) == (RunState.WAITING, (good, not good), 100 * good)
        bench.run.resume()
    assert (bench.play(3), bench.run.error.cause) == (RunState.ENDED, JobCause.INPUT_TIMEOUT)
    assert [one.error is None for one in bench.ended] == [False, False, True, False, False, False]


def test_the_last_cycle_of_a_run_ends_it_with_its_failure():
    bench = Bench(lambda: [Wait(input=3, on_failure=OnFailure(bad_cycles=9))], cycles=2)
    assert bench.play(3) is RunState.WAITING
    assert [doing for _, doing in bench.run.cycle.recording.marks].count(FAILED) == 1
    bench.run.resume()
    assert (bench.play(3), bench.run.bad, bench.run.error.cause) == (RunState.ENDED, 2, JobCause.INPUT_TIMEOUT)


def test_a_skipped_wait_is_recorded_as_failed_in_a_good_cycle():
    bench = Bench(lambda: [Wait(input=3, on_failure=OnFailure(skip=True)), Signal(output=3)])
    assert (bench.play(3), bench.run.error, bench.run.good) == (RunState.ENDED, None, 1)
    assert [astuple(result)[2] for result in step_results(bench.run.cycle)] == ["failed", "done"]
