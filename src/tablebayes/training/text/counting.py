"""Counting the terms of a batch, and adding up counts whose words differ."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.limits import MOST_COUNTS
from tablebayes.io.batch import Batch
from tablebayes.model.groups import Terms
from tablebayes.scoring.splitting import split
from tablebayes.scoring.terms import LONGEST_TERM, HeldTerms, TermMatcher, Vocabulary, texts_of

Counted = tuple[Terms, Floats]  # the counts are slots × classes
TermCounter = Callable[[Batch, Codes, int, Floats | None], Counted]  # given the labels, classes and weights

MOST_WORDS = 500_000  # that the classic method counts in one column. This bounds the memory


class TooManyWordsError(TableBayesError):
    """A column brings ever new words. The arguments are its name and the limit."""

    @property
    def column(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return (
            f'"{self.column}" has more than {self.args[1]:,} distinct words, the limit; '
            "fit again on all the rows, which keeps the common ones"
        )


def counter(groups: Terms, grow: bool) -> TermCounter:
    """With `grow`, an open feature counts the words of each batch in place of its own."""
    return partial(_count_words, groups) if grow and groups.is_open else partial(_count_known, TermMatcher(groups))


def _count_known(matcher: TermMatcher, batch: Batch, labels: Codes, classes: int, weights: Floats | None) -> Counted:
    return matcher.groups, matcher.count(batch, labels, classes, weights)


def _count_words(groups: Terms, batch: Batch, labels: Codes, classes: int, weights: Floats | None) -> Counted:
    vocabulary, words, counts, first = Vocabulary(), list[str](), np.zeros((0, classes)), 0
    for spans in split(texts_of(batch.raw(groups.column)), groups.rule):
        numbers = vocabulary.find(spans, grow=True)
        _check_size(groups, vocabulary.size, classes)
        new = np.flatnonzero(numbers >= len(words))
        words += spans.spelled(new[np.unique(numbers[new], return_index=True)[1]])
        if len(words) > len(counts):
            counts = np.pad(counts, ((0, len(words)), (0, 0)))
        rows = slice(first, first := first + len(spans.ends))
        held = HeldTerms(np.append(0, spans.ends), numbers)
        held.add_counts(labels[rows], None if weights is None else weights[rows], counts)
    kept = [slot for slot, word in enumerate(words) if len(word) <= LONGEST_TERM]
    return replace(groups, terms=tuple(words[slot] for slot in kept)), np.pad(counts[kept], ((0, 2), (0, 0)))


def union(a: Terms, b: Terms, classes: int) -> Terms:
    if a.terms == b.terms:
        return a
    terms = tuple(dict.fromkeys(a.terms + b.terms))
    _check_size(a, len(terms), classes)
    return replace(a, terms=terms, is_open=a.is_open and b.is_open)


def slots_among(old: Terms, new: Terms) -> Positions:
    """Return the slot in `new` of each of the terms of `old`."""
    if new.terms[: len(old)] == old.terms:
        return np.arange(len(old))
    slots = dict(zip(new.terms, range(len(new)), strict=True))
    return np.fromiter(map(slots.__getitem__, old.terms), np.intp, len(old))


def _check_size(groups: Terms, words: int, classes: int) -> None:
    if words > (most := min(MOST_WORDS, MOST_COUNTS // classes)):
        raise TooManyWordsError(groups.name, most)
