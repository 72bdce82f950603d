"""The sheet that lists each category with its group, where the Score sheet looks values up."""

import math
from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value, text_of, to_number
from tablebayes.excel.addresses import FeatureRows
from tablebayes.excel.cells import VALUES, Area, Cell, Sheet, Style, width_for
from tablebayes.model.groups import Categories

HEADER = ("feature", "column", "value", "group", "group number", "matched as")
SECOND_DECIMALS = 3  # a spreadsheet's times are days, and hold no more than milliseconds


class ValueLists:
    def __init__(self, blocks: Sequence[FeatureRows]) -> None:
        rows = [[Cell(name, Style.HEADING) for name in HEADER]]
        self._rows: dict[Categories, range] = {}
        for block in blocks:
            for groups in block.feature.groups:
                if isinstance(groups, Categories) and groups not in self._rows:
                    self._rows[groups] = range(len(rows), len(rows) + len(groups.slot_of))
                    rows += _listed(block.feature.name, groups)
        widths = [width_for([str(row[at].value) for row in rows], 16) for at in range(len(HEADER))]
        starts = {own.start for own in self._rows.values()} - {1}
        self.sheet = Sheet(VALUES, rows, widths, frozen=(1, 0), is_table=True, rules_above=starts)

    def reference(self, groups: Categories, column: str) -> str:
        rows, at = self._rows[groups], HEADER.index(column)
        return f"{VALUES}!{Area(rows[0], at, rows[-1], at).fixed}"


def _listed(feature: str, groups: Categories) -> list[list[Cell]]:
    keys = _keys(groups)
    labels = groups.labels
    return [
        [
            *map(Cell, (feature, groups.column, text_of(value), labels[slot])),
            Cell(slot + 1, Style.ASIDE),
            Cell(keys.get(value), Style.ASIDE),
        ]
        for value, slot in groups.slot_of.items()
    ]


def _keys(groups: Categories) -> dict[Value, str | float]:
    """What a typed value is compared with: a number, or text without its case and padding if that is unique."""
    if groups.kind is Kind.TEXT:
        return {value: str(value).strip().lower() for value in groups.by_folded.values()}
    keys: dict[Value, str | float] = {}
    owners: dict[str, Value] = {}
    for value in groups.slot_of:
        number = to_number(value, groups.kind)
        number = round(number, SECOND_DECIMALS) if groups.kind is Kind.TIMESTAMP else number
        if (owner := owners.setdefault(f"{number:.15g}", value)) != value:
            raise TableBayesError(
                f'a spreadsheet cannot tell {text_of(owner)} from {text_of(value)} in "{groups.column}"; '
                "make that column text, or export the tables as CSV"
            )
        if math.isfinite(number):
            keys[value] = number
    return keys
