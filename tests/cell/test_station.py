import threading
from contextlib import closing

import numpy as np
import pytest

from app.runtime.station import Station
from core.devices import DeviceCause, Stopped
from core.errors import BadInput, DeviceError
from core.imaging import Frame
from core.motion import Activity
from core.motion.viewing import Sweep, dome
from tests.waiting import PATIENCE, until


@pytest.fixture
def station(workspace):
    with closing(Station(workspace)) as running:
        yield running


class Recording:
    def __init__(self, frames):
        self.frames, self.closed = iter(frames), False

    def read(self):
        return next(self.frames, None)

    def close(self):
        self.closed = True


def grey_frames(count):
    return (Frame(np.full((8, 8, 3), number, np.uint8), number / 30) for number in range(count))


def test_a_frame_comes_with_its_result_and_the_arms_pose(station):
    station.vision.watch(lambda frame: frame.time, overview=True)
    until(lambda: station.vision.overview is not None)
    frame_result = station.vision.latest
    assert frame_result.result == frame_result.frame.time
    assert frame_result.base_from_tool.matrix == pytest.approx(station.status().base_from_tool.matrix, abs=1e-6)


def test_a_recording_is_played_frame_by_frame_and_closed(station):
    recording, seen = Recording(grey_frames(5)), []
    station.vision.use(recording)
    station.vision.watch(lambda frame: seen.append(int(frame.image[0, 0, 0])))
    until(lambda: station.vision.ended)
    assert seen == [0, 1, 2, 3, 4]
    assert station.vision.latest.base_from_tool is None
    station.vision.use(None)
    until(lambda: len(seen) > 5)
    assert recording.closed


def test_an_activity_gets_the_wrist_camera_while_a_recording_plays(station):
    station.vision.watch()
    until(lambda: station.vision.latest)  # the cell would not wait for OpenGL to open
    station.vision.use(Recording(grey_frames(250)))
    sweep = Sweep(station.calibrated, dome(station.calibrated)[:2])
    station.run(sweep).result(PATIENCE)
    assert [photo.shape for photo in sweep.photos] == [(480, 640, 3)] * 2


def test_the_worker_outlives_a_fault(station):
    def broken(frame):
        raise DeviceError("Unplugged.", DeviceCause.CAMERA_ABSENT)

    station.vision.watch(broken)
    until(lambda: station.status().camera_fault == "Unplugged.")
    station.vision.watch()
    until(lambda: station.vision.latest and not station.status().camera_fault)


def test_one_thing_at_a_time_and_nothing_while_stopped(station):
    outcome = station.run(Sweep(station.calibrated))
    with pytest.raises(BadInput, match="busy"):
        station.run(Sweep(station.calibrated))
    station.stop()
    assert isinstance(outcome.exception(0), Stopped)
    with pytest.raises(BadInput, match="Reset"):
        station.run(Sweep(station.calibrated))
    station.reset()
    assert station.status().doing is station.status().why_not_start is None


def test_a_fault_in_an_activity_stops_the_arm(station):
    assert isinstance(station.run(Activity()).exception(PATIENCE), Stopped)
    assert "error" in station.status().stopped


def test_closing_in_mid_motion_leaves_no_thread(station):
    sweep = Sweep(station.calibrated)
    outcome = station.run(sweep)
    until(lambda: sweep.photos)
    station.close()
    assert isinstance(outcome.exception(0), Stopped)
    assert not {"station", "vision"} & {thread.name for thread in threading.enumerate()}
