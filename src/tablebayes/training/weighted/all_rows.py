"""Grouping every column, with counts from all the rows and not only from the sample.

Numbers are cut on the sample. Categories can be many, or rare, so they are grouped after all rows are counted.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import class_shares
from tablebayes.training.counting import Counts, FeatureCounts
from tablebayes.training.dates import in_periods
from tablebayes.training.observations import in_observations
from tablebayes.training.prebinning import Prebins, placed_in
from tablebayes.training.sample import Sample
from tablebayes.training.splits import log_likelihood
from tablebayes.training.tables import TrainingData
from tablebayes.training.weighted.codes import are_codes, possible_codes
from tablebayes.training.weighted.columns import GroupedColumn, group_categories, group_numbers, smoothed
from tablebayes.training.weighted.grouping import Grouping, summed
from tablebayes.training.weighted.rows import Rows

ENOUGH_ROWS = 200  # in the sample, of the groups in which a column tells the class
TELLING_MARGIN = 8.0  # log-likelihood, beyond what the luckiest of the groups would gain


class AllRows(NamedTuple):
    columns: list[GroupedColumn]
    tables: list[FeatureCounts]  # of each column, by the weights as they were given
    rows: Rows
    counts: Counts
    sample: Sample  # that `rows` are from


def on_all_rows(
    data: TrainingData, sample: Sample, prebins: Sequence[Prebins], texts: Sequence[Input], date: Input | None
) -> AllRows:
    """`date` says when each row happened, if that is known."""
    by_name = {column.groups.name: column for column in prebins}
    codes = {name: found for name, column in by_name.items() if (found := possible_codes(column, sample))}
    rows = Rows.of(in_periods(sample, date), [*prebins, *codes.values()], texts)
    ordered = [column for column in prebins if isinstance(column.groups, Intervals)]
    numbers = {c.name: c for c in sample.in_chunks(partial(group_numbers, rows=rows), ordered, data.n_jobs)}
    for name, column in codes.items():
        if are_codes(column, numbers[name], rows):
            by_name[name] = column
            del numbers[name]
    counts = _counts(data, sample, [numbers[name].grouping if name in numbers else c for name, c in by_name.items()])
    counted = {cells.groups[0].name: cells.in_order() for cells in counts.features}
    if not sample.is_whole:
        tables = {name: cells.counts / sample.row_weights for name, cells in counted.items()}
        boosts = {counted[n].groups[0]: boost for n in tables if (boost := _boost(tables[n], sample.share)) is not None}
        if boosts:
            again = data.sample_again(sample, sample.unit, boosts=boosts)
            sample = replace(
                in_observations(again, sample.unit) if sample.unit else again, row_weights=sample.row_weights
            )
        for name, column in by_name.items():
            if name not in numbers:
                by_name[name] = placed_in(sample, column, counted[name].groups[0])._replace(counts=tables[name])
            elif boosts:
                by_name[name] = placed_in(sample, column, column.groups)
        rows = Rows.of(in_periods(sample, date), list(by_name.values()), texts) if boosts else rows
        recounted = [replace(c.grouping, prebins=by_name[name]).recounted(tables[name]) for name, c in numbers.items()]
        numbers = {c.name: c for c in sample.in_chunks(partial(smoothed, rows=rows), recounted, data.n_jobs)}
    columns = [numbers.get(name) or group_categories(column, rows) for name, column in by_name.items()]
    return AllRows(columns, [_table(column, counted[column.name]) for column in columns], rows, counts, sample)


def _counts(data: TrainingData, sample: Sample, columns: Sequence[Grouping | Prebins]) -> Counts:
    """Count all the rows in these groups, unless they are just the sample's rows, which are counted already."""
    if not sample.is_whole or sample.unit or data.rows.labelling.weight:
        return data.count([(column.groups,) for column in columns], grow=True)
    features = [FeatureCounts((c.groups,), c.slot_counts if isinstance(c, Grouping) else c.counts) for c in columns]
    read = (source.name for column in columns for source in column.groups.input.columns)
    unreadable = Counter({name: sample.batch.unreadable.get(name, 0) for name in read})
    by_class = np.bincount(sample.labels, minlength=sample.classes).astype(np.float64)
    return Counts(data.class_counts.classes, by_class, features, +unreadable)


def _table(column: GroupedColumn, counted: FeatureCounts) -> FeatureCounts:
    groups, slots = column.grouping.groups, column.grouping.slots
    counts = counted.counts if isinstance(groups, Intervals) else summed(counted.counts, slots, groups.slots)
    return FeatureCounts((groups,), counts)


def _boost(counts: Floats, share: float) -> Floats | None:
    """Say by slot how much more often to draw rows, if the column tells the class only in rare groups."""
    gain = log_likelihood(counts) - counts @ np.log(class_shares(counts)[0])
    is_telling = gain > counts.shape[1] - 1 + math.log(len(counts)) + TELLING_MARGIN
    drawn = share * counts[is_telling].sum()
    return np.where(is_telling, ENOUGH_ROWS / drawn, 1.0) if 0 < drawn < ENOUGH_ROWS / 2 else None
