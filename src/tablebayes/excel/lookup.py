"""The scoring plan's rules as formulas that find a typed value's slot. Slots count from 1 here.

MATCH, COUNTIF and = are of no use for text: they ignore letter case, and the first two take * for a wildcard.
"""

import math
from collections.abc import Callable, Mapping
from functools import reduce

from tablebayes.base.kinds import Kind
from tablebayes.base.reading_rules import BOUND_NUDGE, ReadingRules
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.excel.addresses import FeatureRows
from tablebayes.excel.cells import FEATURES
from tablebayes.excel.values_sheet import SECOND_DECIMALS, ValueLists, other_keys
from tablebayes.io.convert import TRUTHS
from tablebayes.model.formula import Arithmetic
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Folded, Matcher, MissingWords

CutsBelow = Callable[[str], str]  # writes a formula that counts the cuts below a value

EPOCH = "DATE(1970,1,1)"
BEYOND_ALL = "1E+99"  # in place of infinity
ARITHMETIC = Arithmetic(
    "a workbook",
    number=lambda number: f"{number:.15G}" if math.isfinite(number) else '""',
    operations={
        "add": "({}+{})".format,
        "subtract": "({}-{})".format,
        "multiply": "({}*{})".format,
        "divide": "({}/{})".format,
        "floor": "INT({})".format,
        "missing_if": "IF({0}={1},NA(),{0})".format,
    },
)


def reading(entry: str, kind: Kind, rules: ReadingRules) -> str:
    """The entry as text, or as a number on the scale of the cuts. It is "" if missing or unreadable."""
    if kind is Kind.TEXT:
        return f'IF(TRIM({entry})="","",{entry}&"")'
    if kind is Kind.BOOLEAN:
        true, false = (
            ",".join(f'LOWER(TRIM({entry}))="{word}"' for word in sorted(TRUTHS) if TRUTHS[word] is truth)
            for truth in (True, False)
        )
        return f'IF(ISLOGICAL({entry}),IF({entry},1,0),IF(OR({true}),1,IF(OR({false}),0,"")))'
    number = f"IF(ISNUMBER({entry}),{entry},{_bound(entry) if rules.notation == 'bounds' else f'VALUE(TRIM({entry}))'})"
    if rules.notation == "time":  # which a spreadsheet holds in days
        number = f"ROUND({number}*86400,{SECOND_DECIMALS})"
    for word, code in rules.word_codes.items():
        spelt = "&".join(f"_xlfn.UNICHAR({ord(letter)})" for letter in word.lower())  # no user's text in a formula
        number = f"IF(EXACT(LOWER(TRIM({entry})),{spelt}),{ARITHMETIC.number(code)},{number})"
    scaled = {
        Kind.NUMBER: number,
        Kind.DATE: f"INT({number})-{EPOCH}",
        Kind.TIMESTAMP: f"ROUND(({number}-{EPOCH})*86400,{SECOND_DECIMALS})",
    }
    return f'IF(TRIM({entry})="","",IFERROR({scaled[kind]},""))'


def _bound(entry: str) -> str:
    """Read a text such as <0.4, >=90 or <LOD."""
    digits = reduce(lambda text, sign: f'SUBSTITUTE({text},"{sign}","")', "<>=≤≥+", entry)
    limit, first = f"VALUE(TRIM({digits}))", f"LEFT(TRIM({entry}),1)"
    side = f'(({first}=">")-({first}="<"))'
    nudge = f'{side}*ISERROR(FIND("=",{entry}))*{BOUND_NUDGE}*IF({limit}=0,1,ABS({limit}))'
    return f'IFERROR({limit}+{nudge},IF(RIGHT(TRIM({entry}),1)=">",NA(),{BEYOND_ALL}/{side}))'


def slot_number(reads: Mapping[str, str], matcher: Matcher, cuts_below: CutsBelow, lists: ValueLists) -> str:
    """Give the slot of an input. `reads` has the cell that holds each column as read."""
    value = matcher.input.compute(ARITHMETIC, lambda column: reads[column.name])
    found = str(matcher.default_slot + 1)
    for rule in reversed(matcher.rules):
        if isinstance(rule, Cuts):
            # The last interval may end at a limit, also by an edit.
            slot = f"1+{cuts_below(value)}"
            found = f"IF({slot}>{matcher.missing_slot},{matcher.unseen_slot + 1},{slot})"
        elif not isinstance(rule, Conditions):
            matched = _listed(value, rule, matcher, lists)
            found = f"IF({matched}>0,{matched},{found})"
    is_missing = ",".join(f'{reads[column.name]}=""' for column in matcher.input.columns)
    if matcher.input.is_computed:
        is_missing += f",ISERROR({value})"
    return f"IF(OR({is_missing}),{matcher.missing_slot + 1},{found})"


def listed_cuts_below(block: FeatureRows, side: int, value: str) -> str:
    """Count on the Features sheet. In a pair, each cut is listed once per group of the other input."""
    highs = f"{FEATURES}!{block.of_class((FIRST, SECOND)[side].high)}"
    repeats = block.groups // len(block.feature.groups[side])
    return f"SUMPRODUCT(ISNUMBER({highs})*({highs}<{value}))" + (f"/{repeats}" if repeats > 1 else "")


def fixed_cuts_below(matcher: Matcher, value: str) -> str:
    """Count the cuts of a segment's input, which no cell lists."""
    cuts = matcher.first.cuts if isinstance(matcher.first, Cuts) else ()
    return "+".join(f"({value}>{ARITHMETIC.number(cut)})" for cut in cuts) or "0"


def segment_number(conditions: Conditions, slots: Mapping[Matcher, str]) -> str:
    """Give the first segment that fits, from the cells that hold the slots of their inputs."""
    number = str(conditions.missing_slot + 1)
    for at, tests in reversed(conditions.tests.items()):
        holds = (f"OR({','.join(f'{slots[matcher]}={slot + 1}' for slot in own)})" for matcher, own in tests)
        number = f"IF(AND({','.join(holds)}),{at + 1},{number})"
    return number


def _listed(value: str, rule: Exact | Folded | MissingWords, matcher: Matcher, lists: ValueLists) -> str:
    """Give the number of the slot that the rule's rows on the Values sheet lead to, or 0 if none matches."""
    words = rule.words if isinstance(rule, MissingWords) else None
    values, numbers, keys = (lists.reference(matcher.groups, c, words) for c in ("value", "group number", "matched as"))
    if words:
        return f"SUMPRODUCT(EXACT({keys},TRIM({value}))*{numbers})"
    if matcher.input.kind is not Kind.TEXT:
        return f"SUMPRODUCT(ISNUMBER({keys})*({keys}={value})*{numbers})"
    if isinstance(rule, Exact):
        return f"SUMPRODUCT(EXACT({values},{value})*{numbers})"
    # The key lies within the entry, and the rest is spaces. TRIM would also squeeze the spaces between words.
    same_letters = f'LEN(SUBSTITUTE({keys}," ",""))=LEN(SUBSTITUTE(LOWER({value})," ",""))'
    found = f"SUMPRODUCT(ISNUMBER(FIND({keys},LOWER({value})))*({same_letters})*{numbers})"
    if isinstance(rule, Folded) and (others := other_keys(matcher.groups, rule)):
        numbers, keys = (lists.reference(matcher.groups, column, others) for column in ("group number", "matched as"))
        return f"MAX({found},SUMPRODUCT(EXACT({keys},LOWER(TRIM({value})))*{numbers}))"
    return found
