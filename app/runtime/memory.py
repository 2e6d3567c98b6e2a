"""How the process itself uses memory."""

import ctypes
import gc
import sys

YOUNG_OBJECTS = 20_000  # between collections; at Python's 700, a third of the time of importing goes on collecting
M_ARENA_MAX = -8  # glibc's number for that setting


def collect_seldom() -> None:
    gc.set_threshold(YOUNG_OBJECTS)


def collect_if_due() -> None:
    """What Python would have collected by now, for a caller that has taken the timing over."""
    due = [count > threshold for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else int(due[1]))


def skip_last_collection() -> None:
    """It walks every object of every library. But Ruckig would print a list of its objects that were left."""
    if "ruckig" not in sys.modules:
        gc.freeze()


def share_one_heap() -> None:
    """With a heap for each thread, what one stage of a build frees is of no use to the next."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def give_back_memory() -> None:
    """glibc would keep what a build has freed, for good."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
