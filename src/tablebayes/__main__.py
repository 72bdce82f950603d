"""Starts the command line. Most of a small job is start-up, and in a process of its own that can be cut."""

import gc
import sys
from typing import NoReturn

LARGE_BLOCK = 30 << 20  # bytes, which are never touched; see M_MMAP_THRESHOLD in mallopt(3)


def main() -> NoReturn:
    gc.set_threshold(1_000_000)  # imports make many objects and no garbage
    # glibc gives large blocks back to the system, and pays for each page again, until it has freed a larger one.
    bytes(LARGE_BLOCK)
    from tablebayes.cli.app import run_process

    status = run_process()
    gc.freeze()  # nor is any worth finding on the way out
    sys.exit(status)


if __name__ == "__main__":
    main()
