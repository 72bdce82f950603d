"""`fold` in Spark's functions, which can neither normalise a text nor fold its case.

A folded text is only compared with a few keys, so it is enough to replace the characters that could lead to one.
"""

import unicodedata
from collections.abc import Collection, Mapping
from functools import cache

from tablebayes.base.folding import FULL_WIDTH, fold
from tablebayes.export.spark.dialect import NeedsPython, OnFrame

CHARACTERS = 0x30000  # none beyond has a case or a decomposition
MOST_REPLACEMENTS = 100  # each is a call nested in the last, and Spark's parser recurses


def folded(text: str, keys: Collection[str], dialect: OnFrame) -> str:
    """Return SQL that equals one of `keys` just where `fold` of `text` does, or raise NeedsPython."""
    joined = "\n".join(keys)
    letters = set(joined)
    if any(unicodedata.combining(letter) or len(_decomposed(letter)) > 2 for letter in letters):
        raise NeedsPython("several marks on a letter may come in any order")
    folds = {old: new for old, new in _folds().items() if new[0] in letters and new in joined}
    wanted = {*letters, *folds}
    compositions = {_decomposed(c): c for c in sorted(wanted) if len(_decomposed(c)) > 1 and _composed(c) == c}
    parts = set("".join(compositions))
    twins = {old: new for old in _folds() if (new := _composed(old)) != old and new in parts}  # such as the Kelvin sign
    if len(compositions) > MOST_REPLACEMENTS:
        raise NeedsPython("too many accented letters")
    text = dialect.trim.format(text)
    for changes in (twins, compositions, folds):
        text = _replaced(text, changes, dialect)
    return rf"REGEXP_REPLACE({text}, r'^(-?\p{{Nd}}+)[.]0+$', '$1')"


@cache
def _folds() -> dict[str, str]:
    """Return every character that folding changes inside a text, with what it becomes."""
    candidates = (c for c in map(chr, range(CHARACTERS)) if unicodedata.decomposition(c) or c.casefold() != c)
    return {c: new for c in [*candidates, *map(chr, FULL_WIDTH)] if (new := fold(f"_{c}_")[1:-1]) != c}


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _replaced(text: str, changes: Mapping[str, str], dialect: OnFrame) -> str:
    singles = {old: new for old, new in changes.items() if len(old) == len(new) == 1}
    for old, new in changes.items():
        if old not in singles:
            text = f"REPLACE({text}, {dialect.text(old)}, {dialect.text(new)})"
    olds, news = (dialect.text("".join(side)) for side in (singles, singles.values()))
    return f"TRANSLATE({text}, {olds}, {news})" if singles else text
