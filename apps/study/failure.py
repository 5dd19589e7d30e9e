"""Ends a script with one line and the exit statuses of the keyfold command."""
import signal
import sys
from collections.abc import Callable
from typing import NoReturn


class Failure(Exception):
    status = 1


class WrongCall(Failure):
    status = 2


def run_script(name: str, main: Callable[[], None]) -> NoReturn:
    # Unwinding stops the program that is being timed, and removes gigabytes of temporary data.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        main()
    except (Failure, OSError) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        sys.exit(error.status if isinstance(error, Failure) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
