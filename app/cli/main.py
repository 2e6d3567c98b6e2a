"""The command `pegwright`, and the status that it ends with."""

import atexit
import sys

from app.cli import cli
from app.cli.common import say
from app.runtime.memory import collect_seldom, skip_last_collection
from app.services.causes import AccessCause
from core.errors import PegwrightError, Unexpected

BAD_INPUT, PROGRAM_FAULT = 2, 3


def main() -> None:
    collect_seldom()
    atexit.register(skip_last_collection)
    try:
        cli(prog_name="pegwright")
    except PegwrightError as error:
        say(error.numbered)
        if error.cause is AccessCause.ROLE_NEEDED:
            say("To log in, put --user NAME before the command.")
        sys.exit(PROGRAM_FAULT if isinstance(error, Unexpected) else BAD_INPUT)
