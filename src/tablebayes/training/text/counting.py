"""Counting the terms of a batch, and adding up counts whose words differ."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.limits import MOST_COUNTS
from tablebayes.io.batch import Batch
from tablebayes.io.distinct import distinct
from tablebayes.io.pool import sorting_order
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
    are_short = [np.empty(0, bool)]
    for spans in split(texts_of(batch.raw(groups.column)), groups.rule):
        numbers = vocabulary.find(spans, grow=True)
        _check_size(groups, vocabulary.size, classes)
        new = np.flatnonzero(numbers >= len(words))
        # Words are numbered as they are met, so each first stands where the highest number rises.
        new = new[np.diff(np.maximum.accumulate(numbers[new]), prepend=-1) > 0]
        words += spans.spelled(new)
        are_short.append(spans.bounds[new, 1] - spans.bounds[new, 0] <= LONGEST_TERM)
        if len(words) > len(counts):
            counts = np.pad(counts, ((0, len(words)), (0, 0)))
        rows = slice(first, first := first + len(spans.ends))
        held = HeldTerms(np.append(0, spans.ends), numbers)
        held.add_counts(labels[rows], None if weights is None else weights[rows], counts)
    is_kept = np.concatenate(are_short)
    terms = tuple(words if is_kept.all() else compress(words, is_kept))
    return replace(groups, terms=terms), np.pad(counts.compress(is_kept, axis=0), ((0, 2), (0, 0)))


def added(a: Counted, b: Counted) -> Counted:
    """The words that only `b` has come last."""
    (first, ours), (second, theirs) = a, b
    if first.terms == second.terms:
        return first, ours + theirs
    slots, words = distinct(pl.Series(first.terms + second.terms, dtype=pl.String))
    _check_size(first, len(words), ours.shape[1])
    counts = np.pad(ours, ((0, len(words) - len(first)), (0, 0)))
    counts[slots[len(first) :]] += theirs[: len(second)]
    terms = (*first.terms, *words[len(first) :].to_list())
    return replace(first, terms=terms, is_open=first.is_open and second.is_open), counts


def in_order(groups: Terms, counts: Floats) -> Counted:
    """Sort the words, which are added in the order that batches bring them."""
    if groups.rule.is_sparse:
        return groups, counts
    words = pl.Series(groups.terms, dtype=pl.String)
    order = sorting_order(words)
    return replace(groups, terms=tuple(words.gather(order).to_list())), counts.take(np.append(order, [-2, -1]), axis=0)


def _check_size(groups: Terms, words: int, classes: int) -> None:
    if words > (most := min(MOST_WORDS, MOST_COUNTS // classes)):
        raise TooManyWordsError(groups.name, most)
