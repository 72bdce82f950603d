"""Finding the columns that are worth reading as words: prose, short names and lists of tags, but no keys or codes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np
import polars as pl

from tablebayes.base.kinds import Kind
from tablebayes.io.distinct import distinct
from tablebayes.model import terms
from tablebayes.model.inputs import Input
from tablebayes.model.terms import TermRule
from tablebayes.scoring.terms import texts_of
from tablebayes.training.identifiers import MOSTLY
from tablebayes.training.inputs import InputSpec
from tablebayes.training.sample import Sample
from tablebayes.training.text.vocabulary import LEAST_TEXTS

PROBE, FEW_PROBED = 200, 5  # rows that rule most columns out; and the distinct values that a text shows among them
JUDGED, JUDGED_LENGTH = 1_000, 200  # distinct values that are looked at, and the characters of each
FEW_VALUES = 20  # so few serve as categories, unless each row has its own
PHRASES = 1 / 3  # of the distinct values must have several words
PROSE_WORDS = 5  # on average. People's names have fewer
RARE_ROWS, RARE_SHARE = 5, 0.1  # categories serve poorly once this share of the rows have values with fewer rows
# Of the words of short texts, the share that must recur in other values. The classic method keeps every word that it
# meets, useful or not, so it must not take a list of people.
RECURRING = {TermRule.PHRASES: 0.2, TermRule.WORDS: 0.8}
# A plain word stands apart and has no digit, unlike the parts of a key or an address. Two unspaced characters are one.
APART = r"\s,;|\u3001\uff0c\uff1b"
PLAIN = rf"[^{APART}\d@_{terms.UNSPACED}]"
PLAIN_WORD = re.compile(rf"[{terms.UNSPACED}]{{2}}|(?<![^{APART}])(?={PLAIN}*\w){PLAIN}+(?![^{APART}])")


class TextVerdict(Enum):
    CATEGORIES = auto()
    TERMS = auto()
    BOTH = auto()


def with_texts(
    specs: Sequence[InputSpec], sample: Sample, rule: TermRule, excluded: Sequence[str], key: str | None
) -> list[InputSpec]:
    """Read as terms each column that holds text, unless the user said how to read it.

    `excluded` names features not to add. The whole values of the column `key` are not to be learned.
    """
    taken, found = {spec.input.name for spec in specs}, []
    for spec in specs:
        name = spec.input.name
        is_open = spec.input.kind is Kind.TEXT and not (spec.is_named or spec.input.transform or spec.input.terms)
        reading = _reading(sample.batch.raw(name), rule) if is_open else TextVerdict.CATEGORIES
        if reading is TextVerdict.BOTH and name == key and rule is TermRule.PHRASES:
            reading = TextVerdict.TERMS
        found.append(replace(spec, input=Input.terms_of(name, rule)) if reading is TextVerdict.TERMS else spec)
        # The classic method would count the same evidence twice.
        if reading is TextVerdict.BOTH and rule is TermRule.PHRASES:
            beside = replace(spec.input, terms=rule, is_beside_values=True)
            found += [replace(spec, input=beside)] * (beside.name not in {*taken, *excluded})
    return found


def _reading(column: pl.Series, rule: TermRule) -> TextVerdict:
    present = column.drop_nulls() if column.null_count() else column
    probe = set(texts_of(present.gather_every(max(1, len(present) // PROBE))))
    if len(probe) < min(FEW_PROBED, len(present) / 2) or not any(len(_words(text)) > 1 for text in probe):
        return TextVerdict.CATEGORIES
    codes, values = distinct(present)
    rows = np.bincount(codes)
    some = texts_of(values.gather(np.argsort(values.hash().to_numpy())[:JUDGED]))
    lengths = np.array([len(_words(text)) for text in some[:PROBE]])
    if np.mean(lengths > 1) < PHRASES:
        return TextVerdict.CATEGORIES
    are_distinct = len(rows) >= MOSTLY * rows.sum()
    are_rare = are_distinct or (len(rows) >= FEW_VALUES and rows[rows < RARE_ROWS].sum() >= RARE_SHARE * rows.sum())
    if lengths.mean() >= PROSE_WORDS and (are_rare or len(rows) > JUDGED):
        return TextVerdict.TERMS
    holders = np.array([*Counter(word for text in some for word in set(_words(text))).values()])
    recurring = holders[holders >= LEAST_TEXTS]
    if len(rows) < FEW_VALUES or len(recurring) < LEAST_TEXTS or recurring.sum() < RECURRING[rule] * holders.sum():
        return TextVerdict.CATEGORIES
    if are_distinct:
        return TextVerdict.TERMS
    return TextVerdict.BOTH if are_rare or len(rows) > len(holders) else TextVerdict.CATEGORIES


def _words(text: str) -> list[str]:
    return PLAIN_WORD.findall(text[:JUDGED_LENGTH].lower())
