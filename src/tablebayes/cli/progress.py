"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from typing import Any

from tablebayes.base.errors import counted
from tablebayes.io.table import Block

DELAY = 0.5  # seconds of work before a bar appears


class ProgressBar:
    """It shows each pass over the data on a terminal, and leaves nothing behind."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._shown: Any = None

    def watch(self, blocks: Iterator[Block], purpose: str) -> Iterator[Block]:
        rows = 0
        try:
            for block in blocks:
                rows += block.frame.height
                if sys.stderr.isatty() and time.monotonic() - self._since > DELAY and block.share != 1:
                    self._show(f"{purpose}: {counted(rows, 'row')}", block.share)
                yield block
        finally:
            self.clear()

    def clear(self) -> None:
        if self._shown:
            self._shown.stop()
            self._shown = None

    def _show(self, text: str, share: float | None) -> None:
        if not self._shown:
            from rich.console import Console
            from rich.progress import Progress

            self._shown = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._shown.add_task(text, total=None if share is None else 1)
            self._shown.start()
        self._shown.update(self._shown.task_ids[0], description=text, completed=share)
