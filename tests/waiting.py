"""Tests wait for a condition, never for a time. Only a hang should ever use up their patience."""

from time import monotonic, sleep

import psutil

PATIENCE = 300  # seconds; the first test on a busy PC also waits for the compiler


def until(condition, meanwhile=lambda: sleep(0.001)):
    """Gives what the condition gave."""
    due = monotonic() + PATIENCE
    while not (value := condition()):
        assert monotonic() < due, "it never happened"
        meanwhile()
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
