"""Why a move, an insertion or the handling of a part fails."""

from __future__ import annotations

from core.errors import Cause


class MotionCause(Cause):
    OUT_OF_BOUNDS = 700, "A goal is outside the workspace box, or in a keep-out box"
    NO_PATH = 701, "There is no free path"
    GOAL_NOT_REACHED = 702, "The arm did not reach its goal, or did not come to rest"
    COLLISION = 703, "The tool met something in what should be free air"
    PLAN_OUTDATED = 704, "The arm or the cell has changed since a move was planned"
    IN_CONTACT = 705, "The tool may be touching something, and must withdraw first"
    WITHDRAWAL_FAILED = 706, "The tool could not withdraw"
    LAYOUT_INVALID = 707, "A taught position cannot be right"
    UNBALANCED = 708, "An arm that was released for guiding moved at once"

    NO_FRAME = 710, "No usable picture came in time"
    CAMERA_COVERED = 711, "The camera is covered, or the light is off"
    WRONG_MOUNT = 712, "The work needs a camera that is mounted otherwise"
    TARGET_NOT_SEEN = 713, "The board or the part of a calibration or check is not seen as it should be"

    GRIPPER_EMPTY = 720, "The gripper is empty"
    GRIPPER_OCCUPIED = 721, "The gripper already holds something"
    GRIP_FAILED = 722, "The gripper did not take hold"
    RELEASE_FAILED = 723, "The gripper did not let go"
    DROPPED = 724, "A part or plug was dropped"

    SOCKET_NOT_FOUND = 730, "The socket is missing or out of view"
    SOCKET_OCCUPIED = 731, "The socket is occupied"
    SOCKET_MISPLACED = 732, "The socket is too far from where it was demonstrated"
    SERVO_TIMEOUT = 733, "Visual servoing did not converge"
    WRONG_PLUG = 734, "The plug does not look as it was demonstrated"
    RIM_MISSED = 735, "The plug did not touch the socket's rim"
    SEARCH_FAILED = 736, "The spiral search did not find the opening"
    JAMMED = 737, "The plug stopped short of seated"
    INSERTION_FORCE = 738, "The plug met more force than the job allows"
    NOT_SEATED = 739, "The plug failed the seating check"
    DEMONSTRATION_FAILED = 740, "An insertion could not be learnt from its demonstration"
    MODEL_UNSUITABLE = 741, "A landmark model does not fit the demonstrated socket"
    SOCKET_AMBIGUOUS = 742, "The socket cannot be told from identical ones"
    PLUG_SLIPPED = 743, "The plug slipped in the fingers, or the socket gave way"
    OUTSIDE_ENVELOPE = 744, "The force against depth left the demonstrated envelope"
    NOT_LATCHED = 745, "The plug failed the pull test"

    PART_NOT_FOUND = 750, "A part was not found"
    NO_FREE_GRASP = 751, "No grasp is within reach and free"
    MEASUREMENT_FAILED = 752, "The held part could not be measured"
    PART_MISPLACED = 753, "A placed part is not seen in its place"
