"""What holds for every camera."""

from contextlib import closing

import numpy as np
import pytest

from core.errors import DeviceError
from tests.devices.stand_ins.cameras import PERIOD, DahengStandIn, RealSenseStandIn, SimulatedCable, UsbStandIn
from tests.devices.stand_ins.installed import require_library

REAL = {"realsense": RealSenseStandIn, "daheng": DahengStandIn, "usb": UsbStandIn}
SIMULATED = {"simulated wrist": "cell", "simulated fixed": "aubo_cell"}


@pytest.fixture(params=[*REAL, *SIMULATED])
def stand_in(request, tmp_path):
    if kind := REAL.get(request.param):
        require_library(type(kind.choice))
    with closing(kind(tmp_path) if kind else SimulatedCable(request.getfixturevalue(SIMULATED[request.param]))) as made:
        yield made


def read(stand_in, camera):
    stand_in.time += PERIOD
    return camera.read()


def test_frames_are_new_and_of_the_stated_size_and_have_their_time(stand_in):
    stand_in.plug(range(8))
    with closing(stand_in.open()) as camera:
        frames = [read(stand_in, camera) for _ in range(5)]
    assert all(frame.image.shape == (*camera.identity.size[::-1], 3) for frame in frames)
    assert len({frame.image.tobytes() for frame in frames}) == 5
    assert np.diff([frame.time for frame in frames]) == pytest.approx([PERIOD] * 4, abs=0.011)
    assert 0.02 < stand_in.now() - frames[-1].time < 0.08


def test_a_camera_that_is_not_there_is_refused(stand_in):
    with pytest.raises(DeviceError, match="not plugged in"):
        stand_in.open()


def test_a_frozen_picture_is_a_fault(stand_in):
    stand_in.plug([0, 1, 2, 2, 2, 2])
    with closing(stand_in.open()) as camera:
        read(stand_in, camera), read(stand_in, camera)
        with pytest.raises(DeviceError, match="repeats"):
            read(stand_in, camera)
        stand_in.plug([2, 2, 2])
        with pytest.raises(DeviceError, match="repeats"):
            read(stand_in, camera)


def test_late_pictures_are_a_fault(stand_in):
    stand_in.plug(range(14))
    with closing(stand_in.open()) as camera:
        stand_in.time += 2
        with pytest.raises(DeviceError, match="ms late"):
            camera.read()


def test_frames_that_waited_for_a_slow_reader_are_passed_over(stand_in):
    stand_in.plug(range(14))
    with closing(stand_in.open()) as camera:
        before = read(stand_in, camera)
        stand_in.time += 0.3
        assert camera.read().time - before.time > 0.14


def test_an_unplugged_camera_is_a_fault_until_it_is_plugged_in_again(stand_in):
    stand_in.plug(range(3))
    with closing(stand_in.open()) as camera:
        read(stand_in, camera)
        before = read(stand_in, camera)
        stand_in.unplug()
        with pytest.raises(DeviceError):
            read(stand_in, camera)
        with pytest.raises(DeviceError, match="not plugged in"):
            read(stand_in, camera)
        stand_in.plug(range(5, 9))
        assert before.time < read(stand_in, camera).time < read(stand_in, camera).time < stand_in.now()


def test_a_camera_that_falls_silent_is_a_fault(stand_in):
    stand_in.plug(range(2))
    with closing(stand_in.open()) as camera:
        read(stand_in, camera)
        with pytest.raises(DeviceError, match="no pictures"):
            read(stand_in, camera)
