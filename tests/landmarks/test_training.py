import errno
import multiprocessing
import subprocess
import sys
from math import inf

import numpy as np
import pytest

from core.errors import BadInput, Cancelled, PegwrightError
from core.landmarks import NetworkFinder, score, shipped_network
from core.learning.p2hnet import Budget, learn_landmarks
from core.learning.process import TrainingProcess
from core.progress import Progress
from tests.waiting import has_ended, until

ORPHAN_MAKER = """
import multiprocessing, sys
from core.learning.p2hnet.job import TrainingProcess, p2hnet_job
trainer = TrainingProcess(p2hnet_job)
print(multiprocessing.active_children()[0].pid, "torch" in sys.modules, flush=True)
input()
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "network.onnx").write_bytes(b"the last model")
    return tmp_path / "network.onnx"


def require_untouched(path):
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"the last model"
    assert not multiprocessing.active_children()


def test_three_landmarks_are_learnt_and_found_in_other_photos(label_photos, path):
    photos, points, shares = label_photos(14, landmarks=3), [], []
    photos[0].instances[0, 2] = np.nan
    progress = Progress(lambda share, doing: shares.append(share))
    report = learn_landmarks(photos, "abc", path, progress, points.append, Budget(inf, 301))

    assert [point.step for point in points] == list(range(0, 301, 50))
    assert points[-1].loss < points[0].loss / 2
    assert points[-1].error_px < 1
    assert shares == sorted(shares)
    assert report.found == report.instances == 2
    finder = NetworkFinder(path)
    assert finder.names == ("a", "b", "c")
    unseen = score(finder, label_photos(20, landmarks=3, seed=1), Progress())
    assert unseen.share_within(3) >= 0.9
    assert unseen.false == 0


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_a_training_that_is_ended_leaves_the_last_model(label_photos, path, ending):
    def listener(share, doing):
        if doing == "Starting to train" and ending == "cancel":
            progress.cancel.set()
        elif doing == "Starting to train":
            for child in multiprocessing.active_children():
                child.kill()

    progress = Progress(listener)
    with pytest.raises(PegwrightError, match="Cancelled" if ending == "cancel" else "ended early") as raised:
        learn_landmarks(label_photos(8), "ab", path, progress)
    assert isinstance(raised.value, Cancelled) == (ending == "cancel")
    require_untouched(path)


def test_a_full_disk_is_named(label_photos, path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TrainingProcess, "result", lambda *_: (shipped_network("db25").read_bytes(), b""))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(BadInput, match="The disk is full"):
        learn_landmarks(label_photos(8), "ab", path, Progress())
    require_untouched(path)


def test_the_child_dies_with_its_parent_which_never_loads_torch():
    command = sys.executable, "-c", ORPHAN_MAKER
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        pid, has_torch = parent.stdout.readline().split()
        parent.kill()
        assert parent.stdout.read() == ""  # which ends only once the child has let go of it too
    assert has_torch == "False"
    until(lambda: has_ended(int(pid)))
