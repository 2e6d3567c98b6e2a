"""The command `pegwright`."""

import atexit
import gc
import os
import sys

from platformdirs import user_cache_path

from app.cli import cli
from core.errors import PegwrightError

BAD_INPUT = 2


def main() -> None:
    # Numba reads this once, as it is imported. Left alone, it would write beside the installed code.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("pegwright", appauthor=False) / "numba"))
    atexit.register(gc.freeze)  # spares Python a last walk over every object of every library
    try:
        cli(prog_name="pegwright")
    except PegwrightError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)


if __name__ == "__main__":
    main()
