"""A sheet as plain data. Rows and columns count from 0."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from xlsxwriter.utility import xl_range, xl_range_abs, xl_rowcol_to_cell

# Single words, which need no quotes in a formula.
GUIDE, SCORE, CLASSES, FEATURES, WIDE, VALUES = "Guide", "Score", "Classes", "Features", "Wide", "Values"


class Style(Enum):
    TEXT = auto()
    DECIMAL = auto()
    COUNT = auto()
    TITLE = auto()
    STRONG = auto()
    HEADING = auto()
    NUMBER_HEADING = auto()
    ASIDE = auto()
    ALARM = auto()
    ANSWER = auto()
    PERCENT = auto()
    TOTAL = auto()
    # Cells of the model that may be edited.
    INPUT = auto()
    LABEL = auto()
    CUT = auto()
    # Cells that are the reader's own, and no part of the model.
    TEXT_ENTRY = auto()
    NUMBER_ENTRY = auto()
    DATE_ENTRY = auto()
    TIMESTAMP_ENTRY = auto()


EDITABLE = frozenset({Style.INPUT, Style.LABEL, Style.CUT})
ENTRIES = frozenset({Style.TEXT_ENTRY, Style.NUMBER_ENTRY, Style.DATE_ENTRY, Style.TIMESTAMP_ENTRY})


class Cell(NamedTuple):
    value: str | float | None = None  # of a formula, its result, for programs that show without calculating
    style: Style = Style.TEXT
    formula: str | None = None  # never holds a user's text


EMPTY = Cell()


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return str(xl_range(*self))

    @property
    def fixed(self) -> str:
        """The area as an absolute reference, such as $A$1:$B$2."""
        return str(xl_range_abs(*self))


@dataclass
class Sheet:
    name: str
    rows: list[list[Cell]]
    widths: list[float]  # 0 hides a column
    frozen: tuple[int, int] = (0, 0)  # rows and columns that stay in view
    is_table: bool = False  # a header and then rows, which can be filtered
    rules_above: set[int] = field(default_factory=set)  # rows that start something new
    shaded: list[Area] = field(default_factory=list)  # probabilities, coloured by size
    alarms: list[tuple[Area, str]] = field(default_factory=list)  # red where the formula is true
    choices: list[tuple[Area, str]] = field(default_factory=list)  # with a drop-down list from that range
    limits: list[tuple[Area, float, float]] = field(default_factory=list)  # of the numbers that may be typed


def address(row: int, column: int) -> str:
    return str(xl_rowcol_to_cell(row, column))


def width_for(texts: list[str], least: float = 15, most: float = 40) -> float:
    """Return a column width that fits the texts. East Asian characters, from U+2E80 on, count twice."""
    widest = max((len(text) + sum(letter > "\u2e7f" for letter in text) for text in texts), default=0)
    return min(max(widest + 5, least), most)
