"""Polars' thread pool, which a fork leaves without threads: work sent to it would wait for ever."""

import os
import re
import sys
import threading
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base import FIRST_PROCESS
from tablebayes.base.arrays import Flags, Positions
from tablebayes.base.errors import TableBayesError

PATIENCE = 2.0  # seconds, for a query that takes a millisecond
FEW_TEXTS, FEW_BYTES = 500, 50_000  # Python is done with these before a query has started


def pool_works() -> bool:
    processes = sys.modules.get("multiprocessing")
    may_be_forked = os.getpid() != FIRST_PROCESS or (processes and processes.parent_process())
    return not may_be_forked or _answers(os.getpid())


def need_pool() -> None:
    if not pool_works():
        raise TableBayesError(
            "Polars cannot read or write files in a process that was forked after it was used; "
            'pass the data as a frame, or start processes with multiprocessing.get_context("spawn")'
        )


def taken(series: pl.Series, rows: NDArray[np.integer[Any]]) -> pl.Series:
    """Return these rows. `Series.gather` would run a query, which costs more than taking a thousand."""
    return series[pl.Series(rows.astype(np.uint32, copy=False))]


def is_worth_pool(texts: pl.Series) -> bool:
    return (len(texts) > FEW_TEXTS or texts.estimated_size() > FEW_BYTES) and pool_works()


def matching(texts: pl.Series, pattern: str) -> Flags:
    """Flag the texts that hold `pattern`. It must mean the same to Python and to Polars."""
    if is_worth_pool(texts):
        return texts.str.contains(pattern).fill_null(False).to_numpy()
    search = re.compile(pattern).search
    return np.array([text is not None and search(text) is not None for text in texts.to_list()], bool)


def replaced(texts: pl.Series, pattern: str, new: str) -> pl.Series:
    if is_worth_pool(texts):
        return texts.str.replace_all(pattern, new)
    replace = re.compile(pattern).sub
    return pl.Series(texts.name, [text and replace(new, text) for text in texts.to_list()], pl.String)


def trimmed(texts: pl.Series) -> pl.Series:
    if is_worth_pool(texts):
        return texts.str.strip_chars()
    return pl.Series(texts.name, [text and text.strip() for text in texts.to_list()], pl.String)


def sorting_order(texts: pl.Series) -> Positions:
    """Return the positions of the texts in the order of their code points."""
    if is_worth_pool(texts):
        return texts.arg_sort().to_numpy().astype(np.intp)
    return np.argsort(np.array(texts.to_list(), object))


@cache
def _answers(_process: int) -> bool:
    """Say whether the pool runs a small query in time. It does if the parent process never started it."""

    def query() -> None:
        pl.read_csv(b"a\nb\n").to_series().str.strip_chars()

    probe = threading.Thread(target=query, daemon=True)
    probe.start()
    probe.join(PATIENCE)
    return not probe.is_alive()
