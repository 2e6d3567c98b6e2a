"""What is special to each camera."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from core.devices import Exposure, attached_cameras, open_camera
from core.devices.builtin import RealSenseSettings, UsbSettings
from core.errors import DeviceError
from tests.devices.stand_ins.cameras import COLOUR, PERIOD, DahengStandIn, RealSenseStandIn, UsbStandIn
from tests.devices.stand_ins.installed import compiled, require_library

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Windows drives cameras in another way")


@pytest.fixture
def plugged(tmp_path, request):
    def plug(kind, film=range(6)):
        require_library(type(kind.choice))
        stand_in = kind(tmp_path)
        request.addfinalizer(stand_in.close)
        stand_in.plug(film)
        return stand_in

    return plug


@pytest.mark.parametrize("kind", [RealSenseStandIn, DahengStandIn, UsbStandIn])
def test_a_camera_is_known_by_serial_and_size_and_gives_true_colours(plugged, kind):
    stand_in = plugged(kind)
    assert kind.choice.serial in [camera.serial for camera in attached_cameras()]
    with closing(stand_in.open()) as camera:
        assert tuple(camera.read().image[30, 30]) == COLOUR
    with pytest.raises(DeviceError, match="not plugged in"):
        open_camera(kind.choice.model_copy(update={"serial": "another"}), stand_in)
    with pytest.raises(DeviceError, match="1280 x 720"):
        open_camera(kind.choice.model_copy(update={"size": (1280, 720)}), stand_in)


def test_the_realsense_gives_metres_aligned_to_its_colour_picture(plugged):
    with closing(plugged(RealSenseStandIn).open()) as camera:
        depth = camera.read().depth
    assert camera.factory_lens.focal == 60
    assert depth.dtype == np.float32
    assert (depth[24, 20], depth[24, 55]) == pytest.approx((0.5, 0.3))
    # The near wall begins 4 px right of the depth sensor's middle. That sensor is 15 mm aside, with a shorter lens.
    assert np.argmax(np.isclose(depth[24], 0.3)) == pytest.approx(32 + 60 * (4 / 40 + 0.015 / 0.3), abs=1)


def test_the_realsense_keeps_its_own_time_when_its_counter_runs_over(plugged, monkeypatch):
    realsense, frame = plugged(RealSenseStandIn), RealSenseSettings.library.frame
    stamp_ms = frame.get_timestamp
    monkeypatch.setattr(frame, "get_timestamp", lambda self: (stamp_ms(self) - 150) % (2**32 / 1000))
    assert realsense.camera.global_time()
    with closing(realsense.choice.open()) as driver:
        times = [driver.grab().time for _ in range(6)]
    assert np.diff(times) == pytest.approx([PERIOD] * 5)
    assert not realsense.camera.global_time()


def test_the_realsense_works_through_the_librarys_own_pipeline(tmp_path):
    require_library(RealSenseSettings)
    command = [sys.executable, "-m", "tests.devices.stand_ins.realsense_playback", tmp_path / "camera.db3"]
    played = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert played.stdout.splitlines() == ["8841", "[40, 120, 200] 0.5 60.0", "newer"], played.stderr


def test_the_realsense_counts_exposure_in_tenths_of_a_millisecond():
    require_library(RealSenseSettings)
    from core.devices.cameras.realsense import expose_sensor

    rs = RealSenseSettings.library.load()
    device = rs.software_device()
    sensor = device.add_sensor("RGB Camera")
    options = {rs.option.enable_auto_exposure: 1, rs.option.exposure: 10_000, rs.option.gain: 128}
    for option, most in options.items():
        limits = rs.option_range()
        limits.min, limits.max, limits.step, limits.default = 0, most, 1, 1
        sensor.add_option(option, limits, True)
    expose_sensor(sensor, Exposure(0.008, 0.5))
    assert [sensor.get_option(option) for option in options] == [0, 80, 64]
    expose_sensor(sensor, Exposure(5, 1))
    assert [sensor.get_option(option) for option in options] == [0, 10_000, 128]
    expose_sensor(sensor, Exposure())
    assert sensor.get_option(rs.option.enable_auto_exposure) == 1


@pytest.mark.parametrize("layout", DahengStandIn.FORMATS)
def test_the_daheng_gives_true_colours_with_any_bayer_order(plugged, layout):
    daheng = plugged(DahengStandIn)
    daheng.layout = layout
    with closing(daheng.open()) as camera:
        assert tuple(camera.read().image[31, 30]) == COLOUR


def test_the_daheng_keeps_its_exposure_through_an_incomplete_picture(plugged):
    daheng = plugged(DahengStandIn, [0, 1, DahengStandIn.INCOMPLETE, 2, 3])
    with closing(daheng.open()) as camera:
        assert daheng.features["ExposureAuto"] == b"Continuous"
        camera.expose(Exposure(0.004, 0.25))
        camera.read()
        with pytest.raises(DeviceError, match="incomplete"):
            camera.read()
        daheng.features.update(ExposureTime=0, Gain=0)
        camera.read()
        assert (daheng.features["ExposureTime"], daheng.features["Gain"]) == (4000, 6)
        camera.expose(Exposure(1e-9, 1))
        camera.read()
        assert (daheng.features["ExposureTime"], daheng.features["Gain"]) == (20, 24)


def test_a_daheng_on_gige_is_opened_by_address_and_the_network_is_never_searched(plugged):
    daheng = plugged(DahengStandIn)
    attached_cameras()
    on_gige = daheng.choice.model_copy(update={"address": "127.0.0.9"})
    open_camera(on_gige, daheng).close()
    with pytest.raises(DeviceError, match="is FDE2201, not X1"):
        open_camera(on_gige.model_copy(update={"serial": "X1"}), daheng)
    daheng.unplug()
    with pytest.raises(DeviceError):
        daheng.open()
    assert daheng.searched == {"usb"}


WEBCAM = """
from types import SimpleNamespace
from core.devices.cameras import usb
from core.devices.builtin import UsbSettings
from core.devices.protocols import Exposure
from core.errors import DeviceError

usb._by_serial = lambda: {"A17": SimpleNamespace(index=63, backend=usb.BACKEND)}
camera = usb.UsbCamera(UsbSettings(serial="A17", size=(64, 48)))
camera.expose(Exposure())
camera.expose(Exposure(0.008, 0.2))
first, second = camera.grab(), camera.grab()
print(first.image.shape, round(second.time - first.time, 6))
try:
    while True:
        camera.grab()
except DeviceError as error:
    print(error)
"""


@linux_only
def test_a_usb_camera_is_exposed_and_timed_through_video4linux(tmp_path):
    require_library(UsbSettings)
    preloaded = {**os.environ, "LD_PRELOAD": str(compiled("video4linux.c", tmp_path))}
    ran = subprocess.run([sys.executable, "-c", WEBCAM], env=preloaded, capture_output=True, text=True, check=False)
    controls = ["autofocus 0", "automatic 3", "automatic 1", "exposure 80", "gain 51"]
    unplugged = "The camera sends no pictures. Check its cable."
    assert ran.stdout.splitlines() == [*controls, "(48, 64, 3) 0.04", unplugged], ran.stderr


@linux_only
def test_a_usb_camera_with_no_serial_is_known_by_its_port(tmp_path, monkeypatch):
    require_library(UsbSettings)
    from core.devices.cameras import usb

    for index, port in enumerate(("1-2", "1-3")):
        (tmp_path / port / f"{port}:1.0").mkdir(parents=True)
        (tmp_path / f"video{index}").mkdir()
        (tmp_path / f"video{index}" / "device").symlink_to(tmp_path / port / f"{port}:1.0")
    (tmp_path / "1-2" / "serial").write_text("A17\n")
    listed = [SimpleNamespace(name="Webcam", vid=1, index=index) for index in range(2)]
    monkeypatch.setattr(usb, "VIDEO_DEVICES", tmp_path)
    monkeypatch.setattr("cv2_enumerate_cameras.enumerate_cameras", lambda backend: listed)
    assert [camera.serial for camera in UsbSettings.attached()] == ["Webcam A17", "Webcam in port 1-3"]
