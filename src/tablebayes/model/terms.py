"""The one rule that makes a text's terms, as data that the kernels, SQL and the report's form all translate.

It lists its characters itself, since engines disagree on what a letter is and on lower case.
"""

import re
from enum import StrEnum
from itertools import pairwise


class TermRule(StrEnum):
    """What a row's terms are."""

    WORDS = "words"  # each word, as often as the text holds it
    PHRASES = "phrases"  # once each: words, adjacent pairs, word beginnings, and the text's length
    COUNTS = "counts"  # the columns of a sparse matrix, as often as it says
    PRESENCE = "presence"  # once each, the columns of a sparse matrix that are not 0

    @property
    def is_sparse(self) -> bool:
        return self in (TermRule.COUNTS, TermRule.PRESENCE)


def _between(*ends: int) -> str:
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in zip(ends[::2], ends[1::2], strict=True))


def _shifted(first: int, last: int, to: str) -> dict[str, str]:
    return {chr(code): chr(ord(to) + code - first).lower() for code in range(first, last + 1)}


_CASED = map(chr, (*range(0x590), *range(0x1E00, 0x2000)))  # Latin, Greek, Cyrillic and Armenian
FOLDED = (
    {letter: letter.lower()[0] for letter in _CASED if letter.lower() != letter}
    | _shifted(0xFF01, 0xFF5E, "!")  # East Asian forms of ASCII
    | {digit: to for zero in (0x660, 0x6F0, 0x966) for digit, to in _shifted(zero, zero + 9, "0").items()}
    | dict.fromkeys("\xa0\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)

# These are the insides of a regular expression's [...].
LETTERS = "0-9a-z" + _between(
    *(0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x37D, 0x388, 0x588, 0x591, 0x5F2),  # Latin to Hebrew, less punctuation
    *(0x620, 0x669, 0x66E, 0x6D3, 0x6D5, 0x963, 0x966, 0xDFF),  # Arabic, and the scripts of South Asia
    *(0x10A0, 0x135F, 0x1369, 0x167F, 0x1810, 0x1FFF, 0x2C00, 0x2DFF, 0xA500, 0xABFF, 0xFB00, 0xFDFF, 0xFE70, 0xFEFC),
    *(0x10000, 0x1CFFF, 0x1D400, 0x1D7FF, 0x1E000, 0x1EFFF),
)
# Each of these is a word, so that pairs do the work of a dictionary.
UNSPACED = _between(
    *(0xE01, 0x109F, 0x1780, 0x17FF),  # Thai, Lao, Tibetan, Burmese and Khmer
    *(0x3005, 0x3007, 0x3041, 0x30FA, 0x30FC, 0xA4CF, 0xF900, 0xFAFF, 0xFF66, 0xFF9F, 0x20000, 0x3FFFF),
    *(0xAC00, 0xD7A3),  # Korean, whose endings are written onto the word
)
SIGNS = "!?$%£¥" + _between(0x20A0, 0x20BF, 0x2600, 0x27BF, 0x1F300, 0x1FAFF)  # currencies and emoji too

MAILBOX, DOMAIN, DIALLING = f"{LETTERS}._+-", f"{LETTERS}.-", " ./()-"
PHONE_DIGITS, PHONE_GAP = 7, 3  # the fewest digits of a phone number, and the most characters between two of them
EMAIL_MARK, NUMBER_MARK = "\x01", "\x02"
# In this order, each pattern gives way to a mark, which is a word with a name.
MASKS = (
    (f"[{MAILBOX}]+@[{DOMAIN}]+", EMAIL_MARK, "(e-mail)"),
    (f"[0-9](?:[{DIALLING}]{{0,{PHONE_GAP}}}[0-9]){{{PHONE_DIGITS - 1},}}", NUMBER_MARK, "(number)"),
)
WORD = f"[{LETTERS}]+|[{UNSPACED}{SIGNS}{EMAIL_MARK}{NUMBER_MARK}]"

START, END = "(start)", "(end)"  # paired with the first word and the last
BEGINNING, AND_SO_ON = 4, "*"  # so many letters stand in for a stem: deli* is in delivery and delivered
_LEAST_WORDS = (0, 1, 2, 3, 5, 7, 11, 15, 22, 31, 45, 63, 90, 127, 181, 255, 362, 511, 724, 1023)  # steps of √2
LENGTHS = {  # by the fewest words that each takes
    least: f"({least} to {beyond - 1} words)" if beyond > least + 1 else f"({least} word{'s' * (least != 1)})"
    for least, beyond in pairwise(_LEAST_WORDS)
} | {_LEAST_WORDS[-1]: f"({_LEAST_WORDS[-1]} words or more)"}


def is_unspaced(text: str) -> bool:
    return not text.isascii() and re.fullmatch(f"[{UNSPACED}]+", text) is not None
