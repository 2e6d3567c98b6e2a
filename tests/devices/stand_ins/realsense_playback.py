"""Runs the RealSense driver on the library's own context, configuration and pipeline, which play a recording.

It is a program of its own, since the library now and then crashes as it takes a player down.
"""

import os
import sys

import pyrealsense2 as rs

from core.devices.cameras import realsense
from tests.devices.stand_ins.cameras import SIZE, RealSenseStandIn, SoftRealSense


def record(path):
    camera = SoftRealSense(rs, RealSenseStandIn.choice.serial)
    recorder = rs.recorder(path, camera.device)
    camera.start(lambda frame: None)
    for number in range(14):
        camera.send(number)
    camera.stop()
    del recorder


class PatientPipeline(rs.pipeline):
    def start(self, config):
        """Each frame waits to be read. In real time, a busy PC would drop them."""
        config.resolve(self).get_device().as_playback().set_real_time(False)
        return super().start(config)


def main(path):
    record(path)
    context = rs.context(realsense.NO_NETWORK)
    _player = context.load_device(path)  # the context does not keep it
    real_config = rs.config

    def config():
        made = real_config()
        made.enable_device_from_file(path, repeat_playback=False)
        return made

    rs.context, rs.config, rs.pipeline = lambda settings: context, config, PatientPipeline
    realsense.DEPTH_SIZE_PX, realsense.FRAME_TIMEOUT_MS = SIZE, 60_000
    (choice,) = realsense.RealSenseSettings.attached()
    print(choice.serial)
    camera = realsense.RealSense(choice.model_copy(update={"size": SIZE}))
    camera.expose(choice.exposure)
    frames = [camera.grab() for _ in range(4)]
    print(frames[0].image[30, 30].tolist(), round(float(frames[0].depth[24, 20]), 3), camera.factory_lens.focal)
    print("newer" if len({frame.time for frame in frames}) > 1 else "the same", flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
