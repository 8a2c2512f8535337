"""Becomes the command. This is the `netparity` that the wheel puts on the PATH."""

import os
import signal
import sys

from netparity._command import BUNDLED, find_command
from netparity._errors import CommandNotFoundError


def main() -> None:
    try:
        # NETPARITY_COMMAND may name this very script.
        command = BUNDLED if BUNDLED.exists() else find_command()
    except CommandNotFoundError as error:
        print(f"netparity: {error}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
