"""The look that all terminal output shares. Users' text passes through `plain`, so it stays text."""

import io
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table
from rich.text import Text

from tablebayes.base.formatting import escaped

Numbers = tuple[str, Sequence[str]]  # a column: its heading, and its cells


def plain(text: object, style: str = "") -> Text:
    return Text(escaped(text), style)


def heading(text: str) -> Text:
    return Text("\n") + plain(text, "bold")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> Table:
    """The first `labels` columns are text, which may wrap. The rest are numbers, which are never cut."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1), header_style="")
    for at, column in enumerate(columns):
        drawn.add_column(plain(column), justify="left" if at < labels else "right", overflow="fold")
    widths = [0] * len(columns)
    for row in rows:
        drawn.add_row(*map(plain, row))
        widths = [max(width, len(str(cell))) for width, cell in zip(widths, row, strict=False)] + widths[len(row) :]
    for numbers, width in zip(drawn.columns[labels:], widths[labels:], strict=True):
        numbers.min_width = width
    return drawn


@dataclass(frozen=True)
class WideTable:
    """Labelled rows of numbers. Columns that do not fit go on in a block below, a section at a time if they can."""

    corner: str
    labels: Sequence[str]
    sections: Sequence[Sequence[Numbers]]

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        room = options.max_width - min(_width([self.corner, *self.labels]), options.max_width // 3)
        blocks: list[list[Numbers]] = [[]]
        for section in self.sections:
            for part in [section] if _span(section) <= room else [[column] for column in section]:
                if blocks[-1] and _span([*blocks[-1], *part]) > room:
                    blocks.append([])
                blocks[-1] += part
        for number, block in enumerate(blocks):
            names, columns = zip(*block, strict=True)
            if number:
                yield plain("")
            yield table([self.corner, *names], zip(self.labels, *columns, strict=True))


def _span(columns: Sequence[Numbers]) -> int:
    return sum(2 + max(_width([name]), *map(len, cells)) for name, cells in columns)


def _width(texts: Iterable[str]) -> int:
    return max(plain(text).cell_len for text in texts)


def probability_text(probability: float) -> str:
    if 0.99995 <= probability < 1:
        return ">0.9999"
    return f"{probability:.2e}" if 0 < probability < 0.001 else f"{probability:.4f}"


def as_text(view: RenderableType) -> str:
    width = shutil.get_terminal_size((100, 24)).columns
    console = Console(file=io.StringIO(), record=True, width=width, force_jupyter=False)
    console.print(view)
    return console.export_text().rstrip()
