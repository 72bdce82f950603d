"""Starts the command line. Most of a small job is start-up, and in a process of its own that can be cut."""

import gc
import sys
from typing import NoReturn


def main() -> NoReturn:
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    from tablebayes.cli.app import run_process

    status = run_process()
    gc.freeze()  # nor is any worth finding on the way out
    sys.exit(status)


if __name__ == "__main__":
    main()
