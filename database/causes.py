"""The numbers of the workspace's and the archives' errors."""

from core.errors import Cause


class WorkspaceCause(Cause):
    NO_WORKSPACE = 901, "There is no workspace in that folder"
    IN_USE = 902, "Another Pegwright has the workspace open"
    NEWER_FORMAT = 903, "The workspace or archive was saved by a newer Pegwright"
    DISK_FULL = 904, "The workspace's disk is full"
    READ_ONLY = 905, "The workspace is read-only"
    DISK_FAULT = 906, "The workspace's folder or disk cannot be used"
    CYCLE_CUT_OFF = 907, "The program ended before the cycle was saved"
    CATALOG_DAMAGED = 910, "The catalog is missing or damaged"
    PHOTO_DAMAGED = 911, "A stored photo is missing or damaged"
    MODEL_DAMAGED = 912, "A stored model is missing or damaged"
    NOT_IN_CATALOG = 920, "The catalog has no such entry"
    NAME_TAKEN = 921, "That name is taken"
    NAME_UNUSABLE = 922, "That name cannot be used"
    STILL_NEEDED = 923, "A job, or work under way, still needs it"
    UNIT_UNUSABLE = 924, "That serial number, lot or operator cannot be kept"
    NOT_AN_ARCHIVE = 930, "The file is not a whole archive"
    ARCHIVE_DAMAGED = 931, "The archive is damaged"
    NOT_A_BACKUP = 932, "The archive is an export, and cannot be restored"
    ARCHIVE_KEPT = 933, "An existing archive was not replaced"
    NOTHING_TO_UNDO = 934, "No restore has set work aside"
    AUDIT_BROKEN = 940, "A row of the audit trail has been changed, moved or removed"
