"""The command `rudac` that a wheel installs, and `python -m ruda`."""

import os
import sys

from .prefix import RUDAC


def main() -> None:
    os.execv(RUDAC, [str(RUDAC), *sys.argv[1:]])


if __name__ == "__main__":
    main()
