"""Failures that a technician can act on. Each message gives the cause, then the remedy."""


class PegwrightError(Exception):
    """Shown as it is, with no traceback."""


class BadInput(PegwrightError):
    """A file, photo or name that cannot be used."""


class DeviceError(PegwrightError):
    """A camera or an arm that does not do what was asked."""


class Cancelled(PegwrightError):
    """The technician stopped a task."""


class Unexpected(PegwrightError):
    """A fault of the program itself, whose traceback is in the log."""
