"""Why a job cannot run, or the station refuses to move the arm."""

from __future__ import annotations

from core.errors import Cause


class JobCause(Cause):
    JOB_EMPTY = 800, "The job has no steps"
    STEP_UNTAUGHT = 801, "A step has not been taught or trained"
    STEP_IMPOSSIBLE = 802, "A step cannot work where it stands in the job"
    PART_UNUSABLE = 803, "A part failed its verdict, or lacks a grasp or a seat"
    JOB_CHANGED = 804, "The job has changed meanwhile"
    WRONG_CELL = 805, "The job was taught in another cell"
    INVALID_SETTING = 806, "A job or one of its settings is past a limit"
    NO_FORCE_CONTROL = 807, "The work needs an arm that senses force and yields to it"
    MODEL_IN_USE = 808, "A job uses the landmark model"

    INPUT_TIMEOUT = 810, "An input did not switch in time"

    ARM_BUSY = 820, "The arm is busy"
    ARM_STOPPED = 821, "The arm is stopped, and must be reset"
    RUN_UNDER_WAY = 822, "A run is under way"
    NO_LAYOUT = 823, "Home, the table or the boxes have not been taught, or contradict each other"
    NOT_CALIBRATED = 824, "The lens or hand-eye is not calibrated"
    CALIBRATION_UNCHECKED = 825, "Hand-eye must pass the bump check first"
    CALIBRATION_UNFIT = 826, "A calibration is for another picture size or mount"
    RELOADING = 827, "The simulated cell is being reloaded"
    NOT_IN_CONTROL = 840, "The other side, the window or the line, is in control"

    CUT_OFF = 849, "The program ended in the middle of a cycle"
