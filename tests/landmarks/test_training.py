import multiprocessing
import subprocess
import sys

import numpy as np
import pytest

from core.errors import Cancelled, PegwrightError
from core.landmarks import NetworkFinder, score
from core.learning.p2hnet import learn_landmarks
from core.progress import Progress
from tests.waiting import has_ended, until

ORPHAN_MAKER = """
import multiprocessing, sys
from core.learning.p2hnet.job import TrainingProcess, p2hnet_job
trainer = TrainingProcess(p2hnet_job)
print(multiprocessing.active_children()[0].pid, "torch" in sys.modules, flush=True)
input()
"""


def test_three_landmarks_are_learnt_and_found_in_other_photos(label_photos):
    photos, points, shares = label_photos(14, landmarks=3), [], []
    photos[0].instances[0, 2] = np.nan
    progress = Progress(lambda share, doing: shares.append(share))
    trained = learn_landmarks(photos, "abc", progress, points.append, steps=301)

    assert [point.step for point in points] == list(range(0, 301, 50))
    assert points[-1].loss < points[0].loss / 2
    assert points[-1].error_px < 1
    assert shares == sorted(shares)
    assert trained.report.found == trained.report.instances == 2
    assert trained.report.passed
    finder = NetworkFinder(trained.onnx)
    assert finder.names == ("a", "b", "c")
    unseen = score(finder, label_photos(20, landmarks=3, seed=1), Progress())
    assert unseen.share_within(3) >= 0.9
    assert unseen.false == 0


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_a_training_that_is_ended_leaves_no_process(label_photos, ending):
    def listener(share, doing):
        if doing == "Starting to train" and ending == "cancel":
            progress.cancel.set()
        elif doing == "Starting to train":
            for child in multiprocessing.active_children():
                child.kill()

    progress = Progress(listener)
    with pytest.raises(PegwrightError, match="Cancelled" if ending == "cancel" else "ended early") as raised:
        learn_landmarks(label_photos(8), "ab", progress)
    assert isinstance(raised.value, Cancelled) == (ending == "cancel")
    assert not multiprocessing.active_children()


def test_the_child_dies_with_its_parent_which_never_loads_torch():
    command = sys.executable, "-c", ORPHAN_MAKER
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        pid, has_torch = parent.stdout.readline().split()
        parent.kill()
        assert parent.stdout.read() == ""  # which ends only once the child has let go of it too
    assert has_torch == "False"
    until(lambda: has_ended(int(pid)))
