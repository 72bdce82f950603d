"""Data goes to standard output, and messages to standard error."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from rich.console import Console, RenderableType

from tablebayes.terminal.style import plain

PIPED_WIDTH = 120


def show(view: RenderableType) -> None:
    Console(width=None if sys.stdout.isatty() else PIPED_WIDTH).print(view)


def show_json(summary: Any) -> None:
    print(json.dumps(asdict(summary), ensure_ascii=not sys.stdout.encoding.lower().startswith("utf"), indent=1))


def say(message: object, style: str = "") -> None:
    Console(stderr=True, soft_wrap=True).print(plain(message, style))


def say_all(messages: Iterable[str]) -> None:
    for message in messages:
        say(message)
