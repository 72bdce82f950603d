"""The sheet that lists each category with its group, where the Score sheet looks values up."""

import math
from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import by_folded
from tablebayes.base.kinds import Kind, Value, text_of, to_number
from tablebayes.excel.addresses import FeatureRows
from tablebayes.excel.cells import VALUES, Area, Cell, Sheet, Style, width_for
from tablebayes.model.groups import Categories, Groups
from tablebayes.scoring.plan import Folded, Matcher, MissingWords

HEADER = ("feature", "column", "value", "group", "group number", "matched as")
SECOND_DECIMALS = 3  # a spreadsheet's times are days, and hold no more than milliseconds
Words = tuple[str, ...] | None  # those of a rule, or None for the categories


class ValueLists:
    """Each grouping's categories, and then each list of other words that its rules know."""

    def __init__(self, blocks: Sequence[FeatureRows]) -> None:
        rows = [[Cell(name, Style.HEADING) for name in HEADER]]
        self._rows: dict[tuple[Groups, Words], range] = {}
        for block in (block for block in blocks if not block.feature.terms):
            for groups in (reader.groups for side in block.feature.groups for reader in Matcher(side).readers):
                if isinstance(groups, Categories) and (groups, None) not in self._rows:
                    for words, listed in _lists(block.feature.name, groups).items():
                        self._rows[groups, words] = range(len(rows), len(rows) + len(listed))
                        rows += listed
        widths = [width_for([str(row[at].value) for row in rows], 16) for at in range(len(HEADER))]
        starts = {own.start for (_, words), own in self._rows.items() if words is None} - {1}
        self.sheet = Sheet(VALUES, rows, widths, frozen=(1, 0), is_table=True, rules_above=starts)

    def reference(self, groups: Groups, column: str, words: Words = None) -> str:
        rows, at = self._rows[groups, words], HEADER.index(column)
        return f"{VALUES}!{Area(rows[0], at, rows[-1], at).fixed}"


def _lists(feature: str, groups: Categories) -> dict[Words, list[list[Cell]]]:
    matcher, labels, keys = Matcher(groups), groups.slot_labels, _keys(groups)

    def row(value: Value, slot: int, key: str | float | None) -> list[Cell]:
        texts = feature, groups.name, groups.input.label(value), labels[slot]
        return [*map(Cell, texts), Cell(slot + 1, Style.ASIDE), Cell(key, Style.ASIDE)]

    lists: dict[Words, list[list[Cell]]] = {None: [row(v, matcher.slot(v), keys.get(v)) for v in groups.slot_of]}
    for rule in matcher.rules:
        if isinstance(rule, MissingWords):
            lists[rule.words] = [row(word, groups.missing_slot, word) for word in rule.words if word]
        elif isinstance(rule, Folded) and (others := other_keys(groups, rule)):
            lists[others] = [row(key, rule.slots[key], key) for key in others]
    return lists


def other_keys(groups: Groups, rule: Folded) -> tuple[str, ...]:
    """Return the rule's keys that are no category in lower case, such as true for yes."""
    own = set(_keys(groups).values()) if isinstance(groups, Categories) else ()
    return tuple(key for key in rule.slots if key not in own)


def _keys(groups: Categories) -> dict[Value, str | float]:
    """What a typed value is compared with: a number, or text without its case and padding if that is unique."""
    if groups.kind is Kind.TEXT:
        return {text: text.strip().lower() for text in by_folded(groups.slot_of).values()}
    keys: dict[Value, str | float] = {}
    owners: dict[str, Value] = {}
    for value in groups.slot_of:
        number = to_number(value, groups.kind)
        number = round(number, SECOND_DECIMALS) if groups.kind is Kind.TIMESTAMP else number
        if (owner := owners.setdefault(f"{number:.15g}", value)) != value:
            raise TableBayesError(
                f'a spreadsheet cannot tell {text_of(owner)} from {text_of(value)} in "{groups.name}"; '
                "make that column text, or export the tables as CSV"
            )
        if math.isfinite(number):
            keys[value] = number
    return keys
