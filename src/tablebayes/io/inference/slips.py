"""Telling a slip in typing a word, as in one YES among many Yes, from another word."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable

from tablebayes.base.folding import fold

SLIP_SHARE = 0.2  # of the cells of words that have several spellings; with more, the spellings may be meant


def slips(cells: Counter[str]) -> dict[str, str]:
    """Each odd spelling in a column, with its word's commonest one."""
    by_case = _commonest(cells, lambda text: fold(text) if _is_word(text) else text)
    odd, usual = sum(cells[text] for text in by_case), sum(cells[text] for text in set(by_case.values()))
    by_accents = _commonest(cells, lambda text: unicodedata.normalize("NFC", text))
    return by_accents | by_case if odd <= SLIP_SHARE * (odd + usual) else by_accents


def _is_word(text: str) -> bool:
    """In a short code, such as mW or the genotype Aa, case has a meaning."""
    return sum(map(str.isalpha, text)) >= 3 or text.lower() == "no"


def _commonest(cells: Counter[str], identity: Callable[[str], str]) -> dict[str, str]:
    spellings = defaultdict(list)
    for text in sorted(cells, key=lambda text: (-cells[text], text)):
        spellings[identity(text)].append(text)
    return {other: commonest for commonest, *others in spellings.values() for other in others}
