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
from tablebayes.model.terms import AND_SO_ON, BEGINNING
from tablebayes.scoring.splitting import split
from tablebayes.scoring.terms import LONGEST_TERM, Vocabulary, known_terms, texts_of
from tablebayes.training.sample import Sample

LEAST_TEXTS = 3  # different ones must hold a term. A rarer term tells little, and may give a person away
STOCK_PHRASE = 10  # a text that so many observations share is no one's own
MOST_MET = 2_000_000  # distinct terms, after which no more texts are read. This bounds the memory
MOST_TERMS, MOST_POINTS = 100_000, 2_000_000  # of one text; and of its terms × classes


def common_terms(input_: Input, sample: Sample) -> Terms:
    """Return the terms that enough different texts hold. If there are too many, the commonest."""
    values = _different_texts(sample.batch.raw(input_.columns[0].name), sample)
    assert input_.terms
    terms, texts = _of_counts(values, input_) if input_.terms.is_sparse else _of_texts(values, input_)
    commonest = np.argsort(-texts, kind="stable")[: min(MOST_TERMS, MOST_POINTS // sample.classes)]
    return Terms(input_, tuple(sorted(terms[at] for at in commonest.tolist() if len(terms[at]) <= LONGEST_TERM)))


def _different_texts(column: pl.Series, sample: Sample) -> pl.Series:
    """List each text once, and a stock phrase often enough to pass. The order of the rows makes no difference."""
    codes, values = distinct(column)
    if sample.observations is None:
        writers = np.bincount(codes)
    else:
        writers = np.bincount(np.unique(sample.observations.astype(np.int64) * len(values) + codes) % len(values))
    order = np.argsort(values.hash().to_numpy())
    return values.gather(np.repeat(order, np.where(writers[order] >= STOCK_PHRASE, LEAST_TEXTS, 1)))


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
    return _without_echoes(dict(zip(found, texts[list(found.values())].tolist(), strict=True)))


def _without_echoes(texts: dict[str, int]) -> tuple[list[str], Positions]:
    """Drop each beginning that stands for only one word, which is easier to read."""
    echoes = {
        beginning
        for term, held in texts.items()
        if " " not in term and term != (beginning := term[:BEGINNING] + AND_SO_ON) and held == texts.get(beginning)
    }
    kept = [term for term in texts if term not in echoes]
    return kept, np.array([texts[term] for term in kept], np.intp)
