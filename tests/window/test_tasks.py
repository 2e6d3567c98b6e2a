import threading
import time

import pytest

from app.ui.tasks import QUICK_THREADS, Task, Tasks


@pytest.fixture
def tasks(qapp):
    yield (runner := Tasks())
    runner.close()


def until_cancelled(progress):
    while True:
        progress.report(0.5, "Spinning")
        progress.cancel.wait()


def test_work_runs_elsewhere_and_its_result_comes_back_to_the_windows_thread(tasks, until):
    calls = []
    tasks.submit("", lambda _: threading.get_ident(), lambda ran_on: calls.extend([ran_on, threading.get_ident()]))
    until(lambda: calls)
    assert calls[0] != calls[1] == threading.get_ident()


def test_a_cancelled_task_ends_with_no_result_and_no_complaint(tasks, until):
    calls = []
    tasks.failed.connect(calls.append)
    task = tasks.submit("Spinning", until_cancelled, calls.append, lambda: calls.append("ended"))
    until(lambda: task.share == 0.5)
    assert tasks.in_front is task
    task.cancel()
    until(lambda: not tasks.running)
    assert calls == ["ended"]


def test_long_tasks_hold_up_neither_each_other_nor_quick_ones(tasks, until):
    calls, long = [], [tasks.submit("Spinning", until_cancelled) for _ in range(QUICK_THREADS + 1)]
    tasks.submit("", lambda _: "photo", calls.append)
    until(lambda: calls == ["photo"] and all(task.share == 0.5 for task in long))


def test_closing_cancels_and_calls_nothing_back(tasks, qapp):
    calls = []
    tasks.submit("Spinning", until_cancelled, calls.append, lambda: calls.append("ended"))
    tasks.close()
    qapp.processEvents()
    assert calls == []


def test_time_left_follows_from_the_pace_so_far():
    began = time.monotonic() - 1000
    assert Task("", None, None, share=0.25, began=began).seconds_left == pytest.approx(3000, rel=0.05)
    assert Task("", None, None, share=0.01, began=began).seconds_left is None
