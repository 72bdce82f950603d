"""Formulas that find a typed value's group, by the library's rules. Groups count from 1, and 0 is no evidence.

MATCH, COUNTIF and = are of no use for text: they ignore letter case, and the first two take * for a wildcard.
"""

from tablebayes.base.kinds import Kind
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.excel.addresses import FeatureRows
from tablebayes.excel.cells import FEATURES
from tablebayes.excel.values_sheet import SECOND_DECIMALS, ValueLists
from tablebayes.io.convert import TRUTHS
from tablebayes.model.groups import Categories, Intervals

EPOCH = "DATE(1970,1,1)"


def reading(entry: str, kind: Kind) -> str:
    """The entry as text, or as a number on the scale of the cuts. It is "" if missing or unreadable."""
    if kind is Kind.TEXT:
        return f'IF(TRIM({entry})="","",{entry}&"")'
    if kind is Kind.BOOLEAN:
        true, false = (
            ",".join(f'LOWER(TRIM({entry}))="{word}"' for word in sorted(TRUTHS) if TRUTHS[word] is truth)
            for truth in (True, False)
        )
        return f'IF(ISLOGICAL({entry}),IF({entry},1,0),IF(OR({true}),1,IF(OR({false}),0,"")))'
    number = f"IF(ISNUMBER({entry}),{entry},VALUE(TRIM({entry})))"
    scaled = {
        Kind.NUMBER: number,
        Kind.DATE: f"INT({number})-{EPOCH}",
        Kind.TIMESTAMP: f"ROUND(({number}-{EPOCH})*86400,{SECOND_DECIMALS})",
    }
    return f'IF(TRIM({entry})="","",IFERROR({scaled[kind]},""))'


def group_number(read: str, block: FeatureRows, side: int, lists: ValueLists) -> str:
    """The group of one of the feature's columns, for the value in the cell `read`."""
    groups = block.feature.groups[side]
    found = _interval(read, block, side) if isinstance(groups, Intervals) else _category(read, groups, lists)
    return f'IF({read}="",{len(groups) if groups.missing else 0},{found})'


def _interval(read: str, block: FeatureRows, side: int) -> str:
    """One more than the cuts below the value. In a pair, each cut is listed once per group of the other column."""
    highs = f"{FEATURES}!{block.of_class((FIRST, SECOND)[side].high)}"
    repeats = block.groups // len(block.feature.groups[side])
    return f"1+SUMPRODUCT(ISNUMBER({highs})*({highs}<{read}))" + (f"/{repeats}" if repeats > 1 else "")


def _category(read: str, groups: Categories, lists: ValueLists) -> str:
    if not groups.members:
        return "0"
    values, numbers, keys = (lists.reference(groups, column) for column in ("value", "group number", "matched as"))
    if groups.kind is not Kind.TEXT:
        return f"SUMPRODUCT(ISNUMBER({keys})*({keys}={read})*{numbers})"
    exact = f"SUMPRODUCT(EXACT({values},{read})*{numbers})"
    # The key lies within the entry, and the rest is spaces. TRIM would also squeeze the spaces between words.
    same_letters = f'LEN(SUBSTITUTE({keys}," ",""))=LEN(SUBSTITUTE(LOWER({read})," ",""))'
    return f"IF({exact}>0,{exact},SUMPRODUCT(ISNUMBER(FIND({keys},LOWER({read})))*({same_letters})*{numbers}))"
