"""The former home of the small controls."""

from widgets.common import *  # noqa: F403
