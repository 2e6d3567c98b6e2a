"""The command `pegwright`."""

import atexit
import gc
import sys

from app.cli import cli
from app.process import collect_seldom
from core.errors import PegwrightError, Unexpected

BAD_INPUT, PROGRAM_FAULT = 2, 3


def main() -> None:
    collect_seldom()
    atexit.register(gc.freeze)  # spares Python a last walk over every object of every library
    try:
        cli(prog_name="pegwright")
    except PegwrightError as error:
        print(error, file=sys.stderr)
        sys.exit(PROGRAM_FAULT if isinstance(error, Unexpected) else BAD_INPUT)


if __name__ == "__main__":
    main()
