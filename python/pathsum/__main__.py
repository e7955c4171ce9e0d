"""The `pathsum` command."""

import signal
import sys
from pathlib import Path

from pathsum import _native


def main() -> int:
    # The command cleans up after Ctrl-C itself, and then dies of it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(Path(_native.__file__), sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
