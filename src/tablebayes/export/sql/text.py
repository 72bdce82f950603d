"""SQL laid out for a reader.

Text is kept as a list of lines and never split again, since a quoted name may hold a line break of its own.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Lines = list[str]
Tables = list[tuple[str, str, Lines]]  # for a WITH clause: name, comment and query

WIDTH = 100
RUN = 100  # terms in one flat sum or call. Parsers recurse on sums, and SQLite takes 127 arguments


class Step(NamedTuple):
    """Named values that are worked out once for each row, from the row and from earlier steps."""

    name: str
    comment: str
    columns: Mapping[str, Lines]  # by quoted name, where one needs quoting
    texts: frozenset[str] = frozenset()  # the columns that are not numbers
    passes: Sequence[str] = ()  # columns of earlier steps that later steps read


class QueryFrame(NamedTuple):
    """What goes round the list of columns in the SELECT."""

    after: Lines
    before: Sequence[str] = ()
    everything: str = "*"  # the columns of the user's table


def indented(lines: Iterable[str]) -> Lines:
    return ["  " + line for line in lines]


def around(before: str, lines: Lines, after: str = "") -> Lines:
    """Add to the start of the first line and the end of the last."""
    lines = [before + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + after]


def listed(items: Sequence[Lines]) -> Lines:
    """List the items one under another, with commas."""
    return [line for item in items[:-1] for line in around("", item, ",")] + items[-1]


def selected(columns: Mapping[str, Lines]) -> list[Lines]:
    return [lines if lines == [name] else around("", lines, f" AS {name}") for name, lines in columns.items()]


def select(items: Sequence[Lines]) -> Lines:
    return ["SELECT", *indented(listed(items))]


def block(opening: str, lines: Lines, closing: str) -> Lines:
    return [opening, *indented(lines), closing]


def filled(opening: str, words: Sequence[str], closing: str, joint: str = ",") -> Lines:
    """Join the words on as few lines as they need."""
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < WIDTH:
            lines[-1] += f"{joint} {word}"
        else:
            lines[-1:] = [lines[-1] + joint, word]
    if len(lines) == 1 or not opening:
        return around(opening, lines, closing)
    return block(opening.rstrip(), lines, closing.lstrip())


def runs(items: Sequence[T], size: int = RUN) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def summed(terms: Sequence[str]) -> Lines:
    parts = [[term] for term in terms] if len(terms) <= RUN else [block("(", summed(run), ")") for run in runs(terms)]
    return parts[0] + [line for part in parts[1:] for line in indented(around("+ ", part))]


def with_tables(tables: Tables, materialized: bool = False) -> Lines:
    """A WITH clause, from each table's name, comment and query. A `materialized` table is worked out only once."""
    opening = "AS MATERIALIZED (" if materialized else "AS ("
    return ["WITH", *listed([[f"-- {note}", *block(f"{name} {opening}", query, ")")] for name, note, query in tables])]
