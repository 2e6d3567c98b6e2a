"""The one thing that an operator does about each kind of fault. An error's own words are for a technician."""

from __future__ import annotations

from core.devices import DeviceCause
from core.errors import Cause
from core.jobs import JobCause
from core.motion import MotionCause
from database.causes import WorkspaceCause

CALL = "Call a technician."

_OF_A_CYCLE: dict[str, tuple[Cause, ...]] = {
    "Clear the arm's way": (MotionCause.COLLISION, DeviceCause.PROTECTIVE_STOP, DeviceCause.FORCE_LIMIT),
    "Uncover the camera, or switch its light on": (MotionCause.CAMERA_COVERED,),
    "Put a part into the gripper": (MotionCause.GRIPPER_EMPTY,),
    "Empty the gripper": (MotionCause.GRIPPER_OCCUPIED, MotionCause.RELEASE_FAILED),
    "Take the fallen part out of the cell": (MotionCause.DROPPED,),
    "Put the workpiece in its place": (MotionCause.SOCKET_NOT_FOUND, MotionCause.SOCKET_MISPLACED),
    "Load a workpiece whose socket is empty": (MotionCause.SOCKET_OCCUPIED,),
    "Load the right plug, the right way round": (MotionCause.WRONG_PLUG,),
    "Set this unit aside, load another": (
        MotionCause.RIM_MISSED,
        MotionCause.SEARCH_FAILED,
        MotionCause.JAMMED,
        MotionCause.INSERTION_FORCE,
        MotionCause.NOT_SEATED,
        MotionCause.PART_MISPLACED,
    ),
    "Lay the parts out in view, apart from each other": (
        MotionCause.PART_NOT_FOUND,
        MotionCause.NO_FREE_GRASP,
        MotionCause.GRIP_FAILED,
    ),
    "Check the machine that the job waits for": (JobCause.INPUT_TIMEOUT,),
    "Correct the serial number or the lot": (WorkspaceCause.UNIT_UNUSABLE,),
    "Check the cell": (DeviceCause.STOP_REQUESTED,),
}
_OF_A_CABLE = (
    DeviceCause.NO_ANSWER,
    DeviceCause.LINK_LOST,
    DeviceCause.ARM_SILENT,
    DeviceCause.CAMERA_ABSENT,
    DeviceCause.CAMERA_FAILED,
)


def remedy_for(number: int, then_press: str) -> str:
    """An operator can reload the cell and see to a cable, but not change what was taught."""
    return next((f"{deed}, and press {then_press}." for deed, causes in _OF_A_CYCLE.items() if number in causes), CALL)


def remedy_in_a_real_cell(number: int) -> str:
    """For what Reset alone cannot mend, and else nothing."""
    if number == DeviceCause.SAFETY_STOP:
        return "Close the guard, release the emergency stop, and press Reset."
    return "Check the cables and the power, and press Connect." if number in _OF_A_CABLE else ""
