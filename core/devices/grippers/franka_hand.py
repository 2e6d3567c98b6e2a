"""The Franka Hand, through panda-py. It answers at the arm's address."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from threading import Timer

from pydantic import Field

from core.devices.abilities import Tool
from core.devices.arms.panda import panda_py
from core.devices.causes import DeviceCause
from core.devices.drivers import DriverContext, GripperDriver
from core.devices.settings import GripperSettings
from core.errors import DeviceError
from resources import RESOURCES

SPEED_M_S = 0.1
RELEASE_GAP_M = 0.006  # at least, round a part that is let go
STROKE_TIMEOUT_S = 2.0  # a stroke takes 0.8 s, but the hand waits 100 s before it gives up a blocked one
MIN_WIDTH_M = 0.001  # fingers that close further hold nothing


class FrankaHandSettings(GripperSettings):
    title = "Franka Hand"
    library = panda_py
    tool = Tool.load(RESOURCES / "tools" / "franka-hand.toml")

    kind: str = "franka-hand"
    grip_force: float = Field(
        default=40.0,
        ge=20,
        le=70,
        title="Grip force",
        description="How hard it holds a part",
        json_schema_extra={"unit": "N"},
    )

    def open(self, context: DriverContext) -> GripperDriver:
        return FrankaHand(self, context)


class FrankaHand(GripperDriver):
    def __init__(self, settings: FrankaHandSettings, context: DriverContext) -> None:
        self._force, self._opening = settings.grip_force, settings.tool.opening_m
        context.report(0.1, "Homing the gripper")
        try:
            self._hand = panda_py.libfranka.Gripper(context.arm_address)
            if not self.read() and not self._hand.homing():  # homing would drop a part
                raise RuntimeError("homing failed")
        except RuntimeError as error:
            message = f"The gripper is not ready ({error}). Check its plug, and choose Franka Hand in Desk."
            raise DeviceError(message, DeviceCause.GRIPPER_NOT_READY) from error

    def read(self) -> bool:
        self._state = self._hand.read_once()
        return self._holding

    def grip(self, closed: bool) -> None:
        width, max_width = self._state.width, self._state.max_width
        if not closed:
            opening = min(max(self._opening, (width + RELEASE_GAP_M) * self._holding), max_width)
            self._stroke(lambda: self._hand.move(opening, SPEED_M_S))
        elif not self._holding:  # a part of any width
            self._stroke(lambda: self._hand.grasp(0, SPEED_M_S, self._force, epsilon_inner=0, epsilon_outer=max_width))
        self.read()

    def _stroke(self, command: Callable[[], object]) -> None:
        """One that fails is no fault: the next reading tells what is held, and whether the link is lost."""
        timer = Timer(STROKE_TIMEOUT_S, self._abort)
        timer.start()
        with suppress(RuntimeError):
            command()
        timer.cancel()
        timer.join()

    def _abort(self) -> None:
        with suppress(RuntimeError):
            self._hand.stop()

    @property
    def _holding(self) -> bool:
        return self._state.is_grasped and self._state.width > MIN_WIDTH_M
