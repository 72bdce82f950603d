"""Choosing, on the sample, the terms that a model may have."""

from itertools import compress

import numpy as np
import polars as pl

from tablebayes.base.arrays import Positions
from tablebayes.io.distinct import distinct
from tablebayes.io.source import numbered_names
from tablebayes.io.sparse import unpacked
from tablebayes.model.groups import Terms
from tablebayes.model.inputs import Input
from tablebayes.scoring.splitting import split
from tablebayes.scoring.terms import LONGEST_TERM, Vocabulary, known_terms, texts_of

LEAST_TEXTS = 3  # different ones must hold a term. A rarer term tells little, and may give a person away
MOST_MET = 2_000_000  # distinct terms, after which no more texts are read. This bounds the memory
MOST_TERMS, MOST_POINTS = 100_000, 2_000_000  # of one text; and of its terms × classes


def common_terms(input_: Input, column: pl.Series, classes: int) -> Terms:
    """Return the terms that enough different texts hold. If there are too many, the commonest."""
    _, values = distinct(column)
    values = values.gather(np.argsort(values.hash().to_numpy()))  # so that the order of the rows makes no difference
    assert input_.terms
    terms, texts = _of_counts(values, input_) if input_.terms.is_sparse else _of_texts(values, input_)
    commonest = np.argsort(-texts, kind="stable")[: min(MOST_TERMS, MOST_POINTS // classes)]
    return Terms(input_, tuple(sorted(terms[at] for at in commonest.tolist() if len(terms[at]) <= LONGEST_TERM)))


def _of_counts(values: pl.Series, input_: Input) -> tuple[list[str], Positions]:
    texts = np.bincount(unpacked(values).columns, minlength=input_.width)
    return list(compress(numbered_names(input_.width), texts >= LEAST_TEXTS)), texts[texts >= LEAST_TEXTS]


def _of_texts(values: pl.Series, input_: Input) -> tuple[list[str], Positions]:
    """Return the common terms, and how many texts hold each. Only they are ever spelled out."""
    assert input_.terms
    vocabulary, rows, found = Vocabulary(), 0, dict[str, int]()
    texts, last_rows = np.zeros(MOST_MET, np.int32), np.zeros(MOST_MET, np.int32)
    is_found = np.zeros(MOST_MET, bool)
    for spans in split(texts_of(values), input_.terms):
        numbers = vocabulary.find(spans, grow=True)
        numbers[numbers >= MOST_MET - 1] = -1  # the last number is kept for a text without terms
        np.add.at(texts, known_terms(numbers, spans.ends, MOST_MET - 1, last_rows, rows).slots, np.int32(1))
        rows += len(spans.ends)
        new = np.flatnonzero((texts.take(numbers) >= LEAST_TEXTS) & ~is_found.take(numbers) & (numbers >= 0))
        is_found[numbers[new]] = True
        firsts = new[np.unique(numbers[new], return_index=True)[1]]
        found.update(zip(spans.spelled(firsts), numbers[firsts].tolist(), strict=True))
        if vocabulary.size >= MOST_MET:
            break
    return list(found), texts[list(found.values())].astype(np.intp)
