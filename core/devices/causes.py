"""Why a device fails, or the guard stops the arm."""

from __future__ import annotations

from core.errors import Cause


class DeviceCause(Cause):
    LIBRARY_MISSING = 600, "A device's library is missing or does not load"
    DRIVER_MISSING = 601, "A chosen device's driver is not installed"
    SETTINGS_INVALID = 602, "The chosen devices or their settings do not fit together"
    NOT_CONNECTED = 603, "A device that is needed is not connected"
    DRIVER_FAILED = 604, "A driver met an error of its own"
    NO_ANSWER = 605, "A device does not answer on connecting"
    LINK_LOST = 606, "The link to a device is lost"
    LOGIN_REFUSED = 607, "A controller refused the user, or someone else has control"
    VERSION_MISMATCH = 608, "A controller's version does not match its library's"

    CAMERA_ABSENT = 610, "The camera is not plugged in, or cannot be opened"
    CAMERA_FAILED = 611, "The camera sends no pictures, or damaged ones"
    CAMERA_LATE = 612, "The camera's pictures are late or repeated"
    CAMERA_UNSUITABLE = 613, "The camera cannot give the chosen pictures"

    ARM_NOT_READY = 620, "The arm is not powered up, or its brakes are closed"
    PROTECTIVE_STOP = 621, "The arm made a protective stop"
    SAFETY_STOP = 622, "An emergency stop or a safeguard holds the arm"
    COMMAND_REFUSED = 623, "The arm's controller refused a command"
    OUT_OF_REACH = 624, "The arm cannot reach a pose"
    NOT_REAL_TIME = 625, "This computer cannot serve the arm in real time"
    NO_FORCE_READING = 626, "There is no force reading"

    GRIPPER_NOT_READY = 630, "The gripper is not ready"
    NO_SUCH_SIGNAL = 640, "A digital line does not exist, or is reserved"

    STOP_REQUESTED = 660, "Someone stopped the arm"
    FORCE_LIMIT = 661, "The force passed the guard's limit"
    SPEED_LIMIT = 662, "A move was faster than the guard's limit"
    WORKSPACE_LIMIT = 663, "A move would have left the workspace, or entered a keep-out box"
    FOLLOWING_ERROR = 664, "The arm fell behind its commands"
    COMMAND_LATE = 665, "A command came too late"
    COMMAND_INVALID = 666, "A command was not a number, or beyond the arm's abilities"
    ARM_SILENT = 667, "The arm's readings are late or invalid"
    TORQUE_LIMIT = 668, "The torque passed the guard's limit"
    JOINT_LIMIT = 669, "A joint came near the end of its range"
