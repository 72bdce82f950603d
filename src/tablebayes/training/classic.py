"""The classic method: cut each column of numbers where the class changes, and count."""

from dataclasses import replace

import numpy as np

from tablebayes.io.source import numbered_names
from tablebayes.model.groups import Groups, Intervals, Terms
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Recipe
from tablebayes.training.counting import Layout
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins
from tablebayes.training.prepare import Prepared
from tablebayes.training.splits import best_splits
from tablebayes.training.tables import LearnedTables, Table, TrainingData
from tablebayes.training.text.counting import TooManyWordsError
from tablebayes.training.text.vocabulary import common_terms

MOST_GROUPS = 10
LEAST_REPEATS = 2  # rows for each value on average; fewer are a small table's measurements, and not a textbook's levels


def fit_classic(data: TrainingData, prepared: Prepared, recipe: Recipe) -> LearnedTables:
    smoothing = Smoothing(recipe.textbook_smoothing)
    columns: Layout = [(classic_groups(column),) for column in prepared.prebins]
    texts = {input_.name: _every_term(input_) for input_ in prepared.texts}
    while True:
        try:
            counts = data.count([*columns, *((terms,) for terms in texts.values())], grow=True)
            break
        except TooManyWordsError as error:
            column = error.column
            texts[column] = common_terms(texts[column].input, prepared.sample)
            prepared.notes.append(f'"{column}" has too many distinct words to count them all; kept the common ones.')
    tables = [Table(cells.in_order().with_missing_seen(), smoothing) for cells in counts.features]
    return LearnedTables(tables, np.zeros(len(counts.classes)), counts)


def _every_term(input_: Input) -> Terms:
    """A matrix's columns are known at once, and a text's words are found in counting."""
    return Terms(input_, tuple(numbered_names(input_.width)), is_open=not input_.width)


def classic_groups(prebins: Prebins) -> Groups:
    """A few whole numbers that repeat are each a group, as in a textbook. Others are cut where the class changes."""
    groups = prebins.groups
    if prebins.is_final or not isinstance(groups, Intervals):
        return groups
    counts = prebins.counts[: groups.missing_slot]
    if prebins.may_be_codes and len(counts) <= min(MOST_GROUPS, counts.sum() / LEAST_REPEATS):
        return groups
    gaps = best_splits(counts, MOST_GROUPS - 1).worthwhile()
    if not len(gaps):
        # The middle favours no class, and gives later batches something to count into.
        gaps = nearest_gaps(counts.sum(axis=1), 2)
    return replace(groups, cuts=tuple(groups.cuts[gap] for gap in gaps.tolist()))
