"""Stand-ins beneath each camera's real library. Plugging one in gives it a film: the pictures that it will send."""

import ctypes
import sys
from collections import deque
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np

from core.devices import CameraIdentity, DeviceCause, Exposure, open_camera
from core.devices.builtin import DahengSettings, RealSenseSettings, UsbSettings
from core.devices.cameras.checked import CheckedCamera
from core.errors import DeviceError

PERIOD = 1 / 30
SIZE = 64, 48
COLOUR = 40, 120, 200  # blue, green, red


def picture(number):
    """Its number can be read back from its brightness, even through a Bayer filter."""
    image = np.full((*SIZE[::-1], 3), COLOUR, np.uint8)
    image[:16] = 10 * number
    return image


class StandIn:
    """It is also the cell's clock. A film is a list of picture numbers, one for each `PERIOD`."""

    def __init__(self, folder):
        self.folder, self.time = folder, 100.0
        self.opened = ExitStack()

    def now(self):
        return self.time

    def open(self):
        return open_camera(self.choice, self)

    def close(self):
        self.opened.close()


class UsbStandIn(StandIn):
    """OpenCV reads a video file in place of the system's driver. `video4linux.c` stands in for that driver."""

    choice = UsbSettings(serial="Webcam A17", size=SIZE)

    def __init__(self, folder):
        super().__init__(folder)
        self._listed, self._films = [], count()
        self.opened.enter_context(patch("cv2_enumerate_cameras.enumerate_cameras", lambda backend: self._listed))
        self.opened.enter_context(patch("core.devices.cameras.usb._serial", lambda camera: "A17"))

    def plug(self, film):
        path = str(self.folder / f"{next(self._films)}.avi")
        writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"FFV1"), 30, SIZE)
        for number in film:
            writer.write(picture(number))
        writer.release()
        self._listed = [SimpleNamespace(name="Webcam", vid=1, index=path, backend=cv2.CAP_FFMPEG)]

    def unplug(self):
        self._listed = []


class SoftRealSense:
    """The library's software device, with a D435's two sensors. Its depth picture shows a near wall and a far one."""

    DEPTH_UNIT = 0.00025

    def __init__(self, rs, serial):
        self._rs, self.device = rs, rs.software_device()
        self.device.register_info(rs.camera_info.name, "Intel RealSense D435")
        self.device.register_info(rs.camera_info.serial_number, serial)
        depth = self._sensor(0, rs.stream.depth, rs.format.z16, 2, focal=40)
        colour = self._sensor(1, rs.stream.color, rs.format.bgr8, 3, focal=60)
        self._sensors, self._sent, self.colour = (depth, colour), [], colour[1]
        depth[0].add_read_only_option(rs.option.depth_units, self.DEPTH_UNIT)
        switch = rs.option_range()
        switch.min, switch.max, switch.step, switch.default = 0, 1, 1, 1
        colour[0].add_option(rs.option.global_time_enabled, switch, True)
        self.global_time = lambda: colour[0].get_option(rs.option.global_time_enabled)
        beside = rs.extrinsics()
        beside.rotation, beside.translation = np.eye(3).ravel().tolist(), [0.015, 0, 0]
        depth[1].register_extrinsics_to(colour[1], beside)
        self.device.create_matcher(rs.matchers.default)

    def start(self, receiver):
        for sensor, profile in self._sensors:
            sensor.open(profile)
            sensor.start(receiver)

    def send(self, number):
        rs, distances = self._rs, np.full(SIZE[::-1], 0.5 / self.DEPTH_UNIT, np.uint16)
        distances[:, 36:] = 0.3 / self.DEPTH_UNIT
        self._sent.append((distances, picture(number)))  # the library reads them later
        for (sensor, profile), pixels in zip(self._sensors, self._sent[-1], strict=True):
            frame = rs.software_video_frame()
            frame.bpp, frame.stride = pixels.strides[1], pixels.strides[0]
            frame.pixels, frame.profile = pixels, profile.as_video_stream_profile()
            frame.timestamp, frame.domain = len(self._sent) * PERIOD * 1000, rs.timestamp_domain.hardware_clock
            frame.frame_number, frame.depth_units = len(self._sent), self.DEPTH_UNIT
            sensor.on_video_frame(frame)

    def stop(self):
        for sensor, _ in self._sensors:
            sensor.stop()
            sensor.close()

    def _sensor(self, number, kind, layout, pixel_bytes, focal):
        rs = self._rs
        lens, stream = rs.intrinsics(), rs.video_stream()
        (lens.width, lens.height), lens.fx, lens.fy, lens.ppx, lens.ppy = SIZE, focal, focal, 31.5, 23.5
        lens.model = rs.distortion.inverse_brown_conrady
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = kind, layout, pixel_bytes, number, 0
        (stream.width, stream.height), stream.fps, stream.intrinsics = SIZE, 30, lens
        sensor = self.device.add_sensor(("Stereo Module", "RGB Camera")[number])
        return sensor, sensor.add_video_stream(stream, True)


class RealSenseStandIn(StandIn):
    """Sensors, profiles, frames, their pairing and their alignment are the library's own.

    Its pipeline cannot find a software device, so this takes that one part's place. `realsense_playback.py` has it too.
    """

    choice = RealSenseSettings(serial="8841", size=SIZE)

    def __init__(self, folder):
        super().__init__(folder)
        rs = RealSenseSettings.library.load()
        self._film, self._streams = None, {}
        self.camera, self._pairs = SoftRealSense(rs, self.choice.serial), rs.syncer(4)
        self.camera.start(self._pairs)
        self.opened.callback(self.camera.stop)
        self.camera.send(0)  # the first two frames are not paired
        self._colour = rs.stream.color
        self.opened.enter_context(
            patch.multiple(rs, context=lambda _: self, config=lambda: self, pipeline=lambda _: self)
        )

    def plug(self, film):
        self._film = deque(film)

    def unplug(self):
        self._film = None

    def query_devices(self):
        return [] if self._film is None else [self.camera.device]

    def enable_device(self, serial):
        assert serial == self.choice.serial

    def enable_stream(self, stream, width, height, layout, rate):
        self._streams[stream] = width, height

    def can_resolve(self, pipeline):
        return self._streams[self._colour] == SIZE

    def resolve(self, pipeline):
        return self.start(self)

    def start(self, config):
        return SimpleNamespace(get_device=lambda: self.camera.device, get_stream=lambda _: self.camera.colour)

    def try_wait_for_frames(self, patience):
        while self._pairs.poll_for_frames():
            pass
        if not self._film:
            return False, None
        self.camera.send(self._film.popleft())
        return self._pairs.try_wait_for_frames(60_000)

    def stop(self):
        if self._film is None:
            raise RuntimeError("No device connected")


class DahengStandIn(StandIn):
    """It takes the place of the Galaxy SDK's C library, beneath gxipy."""

    choice = DahengSettings(serial="FDE2201", size=SIZE)
    INCOMPLETE = -1  # in a film
    TICKS = 125_000_000
    RANGES = {"ExposureTime": (20, 1e6), "Gain": (0, 24)}  # noqa: RUF012
    FORMATS = {"BayerGR8": 0x1080008, "BayerRG8": 0x1080009, "BayerGB8": 0x108000A, "BayerBG8": 0x108000B}  # noqa: RUF012

    def __init__(self, folder):
        super().__init__(folder)
        self.layout = "BayerRG8"
        self.features = {"TimestampTickFrequency": self.TICKS, "ExposureTime": 10_000.0}
        self.searched = set()  # the kinds of link
        self._film, self._plugged = deque(), False
        self._forget_gxipy()
        with patch("ctypes.CDLL", lambda name: self):
            self._gx = DahengSettings.library.load()
        self.opened.callback(self._forget_gxipy)

    def plug(self, film):
        self._film, self._plugged = deque(enumerate(film)), True

    def unplug(self):
        self._plugged = False

    def __getattr__(self, name):
        if not name.startswith(("GX", "Dx")):
            raise AttributeError(name)
        return lambda *arguments: 0  # success

    def _forget_gxipy(self):
        for name in [name for name in sys.modules if name.startswith("gxipy")]:
            del sys.modules[name]

    @staticmethod
    def _giving(value):
        def function(self, *arguments):
            arguments[-1]._obj.value = value
            return 0

        return function

    GXGetInterfaceNum = GXGetInterfaceHandle = GXGetParentInterfaceFromDev = GXOpenDevice = _giving(1)
    GXGetDataStreamNumFromDev = GXGetDataStreamHandleFromDev = _giving(1)
    GXGetNodeAccessMode, GXGetPayLoadSize = _giving(4), _giving(SIZE[0] * SIZE[1])

    def GXUpdateDeviceList(self, found, timeout):
        self.searched.add("network")
        return 0

    def GXUpdateAllDeviceListEx(self, links, found, timeout):
        self.searched.add("usb" if links.value == self._gx.GxTLClassList.TL_TYPE_U3V else "network")
        found._obj.value = self._plugged
        return 0

    def GXGetInterfaceInfo(self, index, info):
        info._obj.TLayer_type = self._gx.GxTLClassList.TL_TYPE_U3V
        return 0

    def GXGetAllDeviceBaseInfo(self, infos, size):
        for info in infos._obj:
            info.serial_number, info.device_class = b"FDE2201", self._gx.GxDeviceClassList.U3V
        return 0

    def GXGetStringValue(self, handle, name, feature):
        feature._obj.cur_value = b"FDE2201"
        return 0

    def GXGetIntValue(self, handle, name, feature):
        most = dict(zip((b"Width", b"Height"), SIZE, strict=True)).get(name.value, 0)
        feature._obj.value, feature._obj.max, feature._obj.inc = self.features.get(name.value.decode(), 0), most, 4
        return 0

    def GXGetFloatValue(self, handle, name, feature):
        feature._obj.min, feature._obj.max = self.RANGES[name.value.decode()]
        feature._obj.cur_value = self.features.get(name.value.decode(), 0)
        return 0

    def GXGetEnumValue(self, handle, name, feature):
        feature._obj.supported_number = 2
        for entry, layout in zip(feature._obj.supported_value, ("BayerRG10", self.layout), strict=False):
            entry.cur_symbolic = layout.encode()
        return 0

    def GXSetIntValue(self, handle, name, value):
        self.features[name.value.decode()] = value.value
        return 0

    GXSetEnumValueByString = GXSetIntValue

    def GXSetFloatValue(self, handle, name, value):
        low, high = self.RANGES[name.value.decode()]
        if self.features[name.value.decode().removesuffix("Time") + "Auto"] != b"Off":
            return self._gx.GxStatusList.INVALID_ACCESS
        return (
            self.GXSetIntValue(handle, name, value)
            if low <= value.value <= high
            else self._gx.GxStatusList.OUT_OF_RANGE
        )

    def GXGetImageEx(self, handle, frame, timeout):
        if not self._plugged:
            return self._gx.GxStatusList.OFFLINE
        if not self._film:
            return self._gx.GxStatusList.TIMEOUT
        (index, number), frame = self._film.popleft(), frame._obj
        frame.status = -1 if number == self.INCOMPLETE else 0
        (frame.width, frame.height), frame.pixel_format = SIZE, self.FORMATS[self.layout]
        frame.timestamp = round(index * PERIOD * self.TICKS)
        mosaic = self._mosaic(picture(max(number, 0)))
        ctypes.memmove(frame.image_buf, mosaic.ctypes.data, mosaic.size)
        return 0

    def _mosaic(self, image):
        """The name gives the first row's first two filters."""
        filters = {"RG": "RGGB", "GR": "GRBG", "GB": "GBRG", "BG": "BGGR"}[self.layout[5:7]]
        mosaic = np.empty(image.shape[:2], np.uint8)
        for (row, column), colour in zip(np.ndindex(2, 2), filters, strict=True):
            mosaic[row::2, column::2] = image[row::2, column::2, "BGR".index(colour)]
        return mosaic


class SimulatedCable(StandIn):
    """A simulated cell's camera, on a cable that can fail. It sends a new frame for each new number in the film."""

    factory_lens, latency_s = None, 0.05

    def __init__(self, cell):
        cell.wait(0.1)
        self._cell, self.time = cell, cell.now()
        self._film, self._last = None, (None, None)

    def open(self):
        identity = CameraIdentity("simulated", self._cell.calibrated.camera.size)
        return CheckedCamera(self._connect, identity, Exposure(), self)

    def plug(self, film):
        self._film = deque(film)

    def unplug(self):
        self._film = None

    def grab(self):
        if not self._film:
            raise DeviceError("The camera sends no pictures.", DeviceCause.CAMERA_FAILED)
        if (number := self._film.popleft()) != self._last[0]:
            self._last = number, self._cell.camera.read()
        return self._last[1]

    def expose(self, exposure):
        pass

    def close(self):
        pass

    def _connect(self):
        if self._film is None:
            raise DeviceError("The camera is not plugged in.", DeviceCause.CAMERA_ABSENT)
        return self
