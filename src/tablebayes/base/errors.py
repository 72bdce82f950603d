"""Errors and warnings that users cause, and the words they are made of."""

import difflib
import inspect
import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path


class TableBayesError(ValueError):
    """Something is wrong with the input. The message names the cause and the remedy."""


class TableBayesWarning(UserWarning):
    """The work was done, but something about the input deserves a look."""


def warn(message: str) -> None:
    """Warn at the line of the user's own code, however deep the call is."""
    package = str(Path(__file__).parent.parent)
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TableBayesWarning, stacklevel=level)


def quoted(values: Iterable[object], most: int = 8) -> str:
    """`"a", "b" and 3 more`."""
    return listed((f'"{value}"' for value in values), most)


def listed(items: Iterable[str], most: int = 8) -> str:
    texts = list(items)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def nearest(name: object, known: Iterable[object], likeness: float = 0.6) -> object | None:
    spellings = {str(other).casefold(): other for other in known}
    if any(unicodedata.east_asian_width(letter) == "W" for letter in str(name)):
        likeness = min(likeness, 0.5)  # a Chinese name may have only two characters
    near = difflib.get_close_matches(str(name).casefold(), spellings, n=1, cutoff=likeness)
    return spellings[near[0]] if near else None


def not_found(what: str, name: object, known: Iterable[object]) -> TableBayesError:
    """The error for an unknown name, which suggests the nearest known one."""
    known = [other for other in known if not str(other).startswith("\0")]
    near = nearest(name, known)
    remedy = f"choose from {quoted(known)}" if near is None else f'did you mean "{near}"?'
    return TableBayesError(f'no {what} "{name}"; {remedy}')
