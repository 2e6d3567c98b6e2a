"""The run engine, on an arm that is wherever it was last sent."""

import numpy as np
import pytest

from core.devices import RobotState, Stopped
from core.geometry import Pose
from core.imaging import Frame
from core.jobs import Handshake, JobCycle, JobRun, RunOptions, RunState
from core.jobs.cycle import MAX_SIGHTS
from core.jobs.run import DRY_PACE
from core.jobs.steps import Signal, Signalling, Wait, Waiting
from core.motion import PERIOD_S, Activity, Command, Failed, FrameResult, Needs, Observation
from core.sim import SimSignals

START, DONE, FAULT = 0, 1, 2
WIRED = Handshake(start_input=START, done_output=DONE, fault_output=FAULT)
STRIDE = 0.002


class Slide(Activity):
    """A hundred strides along x, within a time limit that leaves little to spare."""

    doing, looking = "Sliding", True

    def __init__(self, stiffness=None):
        self.stiffness, self.first, self.strides, self.ages = stiffness, None, 0, []

    def step(self, seen):
        self.first = self.first or seen.arm
        if seen.arm.time - self.first.time > 1.1:
            raise Failed("Too slow.")
        if seen.frame_result:
            self.ages.append(seen.arm.time - seen.frame_result.frame.time)
        self.strides += 1
        goal = Pose.from_translation((STRIDE * self.strides, 0, 0)) @ self.first.base_from_tool
        return Command(goal, self.stiffness) if self.strides <= 100 else None


class Bench:
    def __init__(self, steps=lambda signals: [Slide()], **options):
        self.signals, self.pose, self.time, self.xs = SimSignals(), Pose.identity(), 0.0, [0.0]
        self.frame_result, self.camera_works, self.sent = None, True, 0
        self.run = JobRun(lambda: JobCycle(steps(self.signals)), RunOptions(**options), self.signals, WIRED, Needs())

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
        bench.run.go_on()  # too early, so it is forgotten
        assert bench.play(3) is RunState.WAITING
        assert (bench.run.good, bench.sent, bench.lines) == (number, 100 * number, (True, False))
        bench.run.go_on()
    assert bench.play(3) is RunState.ENDED
    assert [(one.error, round(one.cycle.seconds, 2)) for one in bench.run.ended] == [(None, 1.0)] * 3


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


def test_a_failure_ends_the_run_with_the_fault_line_on_and_the_next_start_clears_it():
    bench = Bench(lambda signals: [Signalling(Signal(output=3), signals), Waiting(Wait(input=3), signals)], cycles=5)
    assert bench.play(3) is RunState.ENDED
    assert "Input 3 did not go on within 1 s" in str(bench.run.ended[0].error)
    assert (bench.lines, bench.signals.outputs[3]) == ((False, True), True)

    bench.signals.inputs[3] = True
    waiting = Waiting(Wait(input=3), bench.signals)
    bench.run = JobRun(lambda: JobCycle([waiting]), RunOptions(), bench.signals, WIRED, Needs())
    assert (bench.play(0.05), bench.lines) == (RunState.ENDED, (True, False))


def test_a_stop_between_cycles_signals_a_fault_but_fails_no_cycle():
    bench = Bench(cycles=None)
    bench.play(2)
    bench.run.end(Stopped("Stop was pressed."))
    assert ([one.error for one in bench.run.ended], bench.lines) == ([None], (False, True))


def test_a_dry_run_takes_the_same_path_slowly_and_tells_the_line_nothing():
    bench = Bench(dry=True)
    assert bench.play(3.9) is RunState.RUNNING
    assert (bench.play(0.3), bench.run.error) == (RunState.ENDED, None)
    assert np.diff(bench.xs)[1:].max() == pytest.approx(STRIDE * DRY_PACE)
    assert (bench.xs[-1], bench.lines) == (pytest.approx(0.2), (False, False))


def test_a_pause_brakes_gently_runs_out_no_time_limit_and_is_not_counted():
    bench = Bench()
    bench.play(0.2)
    bench.run.pause()
    assert (bench.play(0.2), bench.play(0.4)) == (RunState.PAUSING, RunState.PAUSED)
    sent = bench.sent
    assert (bench.play(30), bench.sent) == (RunState.PAUSED, sent)
    bench.run.go_on()
    assert (bench.play(3), bench.run.error) == (RunState.ENDED, None)
    assert np.abs(np.diff(bench.xs[:-3], 2)).max() / PERIOD_S**2 < 0.5
    assert (bench.xs[-1], bench.run.cycle.seconds) == (pytest.approx(0.2, abs=STRIDE), pytest.approx(1, abs=0.03))


def test_a_frame_from_before_a_pause_is_stale_after_it():
    slide = Slide()
    bench = Bench(lambda signals: [slide])
    bench.play(0.2)
    bench.run.pause()
    bench.play(0.6)
    assert slide.ages == pytest.approx([0.05] * len(slide.ages))
    bench.camera_works = False
    bench.play(5)
    slide.ages.clear()
    bench.run.go_on()
    bench.play(0.3)
    assert min(slide.ages) > 5


def test_a_pause_waits_until_the_tool_touches_nothing():
    bench = Bench(lambda signals: [Slide(stiffness=np.ones(6)), Slide()])
    bench.play(0.1)
    bench.run.pause()
    assert bench.play(3) is RunState.PAUSED
    assert 0.2 < bench.xs[-1] < 0.3


def test_stepping_through_rests_before_each_further_step():
    bench = Bench(lambda signals: [Slide(), Signalling(Signal(output=3), signals), Slide()], stepwise=True)
    for number, switched in ((1, False), (2, True)):
        assert bench.play(5) is RunState.PAUSED
        assert (bench.run.cycle.number, bench.signals.outputs[3], bench.xs[-1]) == (
            number,
            switched,
            pytest.approx(0.2),
        )
        bench.run.go_on()
    assert (bench.play(5), bench.run.error) == (RunState.ENDED, None)


def test_a_long_cycle_keeps_its_first_and_last_sights_and_few_between():
    def steps(signals):
        slides = [Slide() for _ in range(15)]
        for number, slide in enumerate(slides):
            slide.doing = f"Slide {number}"
        return slides

    bench = Bench(steps)
    bench.play(20)
    frame_results = bench.run.cycle.key_results
    assert (len(frame_results), frame_results[0][1], frame_results[-1][1]) == (MAX_SIGHTS, "Slide 0", "Slide 14")
    assert [when for when, _ in bench.run.cycle.marks] == pytest.approx(range(15), abs=0.02)
