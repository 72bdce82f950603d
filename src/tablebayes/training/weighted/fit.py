"""The weighted method from start to end: group and count the columns, weigh them, combine them, drop what is idle."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.threads import one_blas_thread
from tablebayes.model.groups import Categories, Groups
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Recipe
from tablebayes.training.counting import FeatureCounts
from tablebayes.training.prepare import Prepared
from tablebayes.training.tables import HeldOutScores, LearnedTables, Table, TrainingData
from tablebayes.training.text.fit import learn_texts, text_tables, with_telling_texts
from tablebayes.training.weighted.all_rows import on_all_rows
from tablebayes.training.weighted.columns import GroupedColumn, smoothed_with_peers
from tablebayes.training.weighted.combining import Combiner
from tablebayes.training.weighted.held_out import PAIR_SMOOTHING, column_points
from tablebayes.training.weighted.pairs import with_named_pairs
from tablebayes.training.weighted.pruning import without_idle
from tablebayes.training.weighted.screening import screen
from tablebayes.training.weighted.weights import Fit, moderated, weights_on_top

PAIRED_COLUMNS = 24  # pairs, ratios and segments are sought among this many of the most useful columns
LEAST_USEFUL = 0.05  # added to a weight, so that a column that others stand in for may still be paired
DERIVED_GAIN = 5.0  # held-out log-likelihood that a feature must gain if the user did not bring it
LEVEL_GAIN = 3.0  # and that the levels of passing dates must add
LEAST_WEIGHT = 0.001
THREAD_SCORES = 40_000  # rows × classes; with fewer, threads mostly wait for each other


class Derived(NamedTuple):
    """A feature of several columns, whose rows are counted once it is known to stay."""

    groups: tuple[Groups, ...]
    smoothing: Smoothing
    expected: Floats | None = None


@one_blas_thread()
def fit_weighted(data: TrainingData, prepared: Prepared, recipe: Recipe) -> LearnedTables:
    sample, prebins, passing, *_ = prepared
    date = Input((recipe.time,)) if recipe.time else next(iter(passing), None)
    columns, counted, rows, counts, sample = on_all_rows(data, sample, prebins, prepared.texts, date)
    n_jobs = data.n_jobs if len(rows) * rows.classes >= THREAD_SCORES else 1
    columns = smoothed_with_peers([_as_given(column, recipe) for column in columns])
    lasting = [column for column in columns if column.input not in passing and _earns_its_place(column)]
    fit, strong, weak, belief = screen(lasting, rows, n_jobs, is_gentle=recipe.monotone == "auto")
    texts = learn_texts(data, sample, rows, prepared.texts, recipe.smoothing)
    if (with_texts := with_telling_texts(fit, texts, rows)) is not fit:
        fit, belief = with_texts, 1.0
    derived: list[Derived] = []
    if recipe.pairs:
        fit = with_named_pairs(fit, _named(columns, recipe.pairs), rows, n_jobs)
    elif recipe.pairs is None:
        best, taken = _worth_pairing(lasting, strong, fit, recipe), {*data.rows.inputs, *recipe.not_derived}
        fit, ratios, segments = Combiner(best, len(lasting), sample, rows, taken, n_jobs).combined(fit)
        derived += [Derived((c.grouping.groups,), _as_given(c, recipe).smoothing) for c in ratios]
        derived += [Derived((groups,), PAIR_SMOOTHING, expected) for groups, expected in segments]
    named = [feature.groups for feature in fit.features if recipe.pairs and feature.is_pair]
    fit = without_idle(fit, keep_pairs=bool(named))
    if strong or weak:  # else only pairs are left, which pass a stricter test
        fit = moderated(fit, belief, picked=(len(strong) + len(weak)) / len(lasting))
    # The other weights must be right once a date's level is no evidence, so it comes last and leaves them as they are.
    levels = [column for column in columns if column.input in passing and column.gain > 0]
    fits = [fit]
    if levels:
        on_top = weights_on_top(fit, [points for _, points in column_points(levels, rows, fit.rows)])
        fits += [on_top] * (fit.loss - on_top.loss > LEVEL_GAIN)

    weights = {f.groups: _rounded(w) for each in fits for f, w in zip(each.features, each.weights, strict=True)}
    pairs = named or [groups for groups, weight in weights.items() if len(groups) == 2 and weight]
    derived = [*(Derived(pair, PAIR_SMOOTHING) for pair in pairs), *(d for d in derived if weights.get(d.groups))]
    paired = {input_ for each in derived for side in each.groups for input_ in side.inputs}
    together = {column.name: column for column in weak}
    tables = []
    for column, cells in zip(columns, counted, strict=True):
        (groups,) = cells.groups
        weight = weights.get(() if column.name in together else cells.groups, 0.0)
        if not weight and groups.input.transform:
            continue
        if not weight and groups.input not in paired and column.has_many_values:
            tables.append(Table(_without_values(cells), Smoothing(1.0), 0.0))
        else:
            tables.append(Table(cells, together.get(column.name, column).smoothing, weight))
    tables += text_tables(prepared.texts, texts, weights, rows.classes)
    if derived:
        for each, cells in zip(derived, data.count([each.groups for each in derived], False).features, strict=True):
            tables.append(Table(cells, each.smoothing, weights.get(each.groups, 0.0), expected=each.expected))
    boosts = sample.boost(sample.batch)[fit.rows.positions] if sample.boost else 1.0
    held_out = HeldOutScores(fit.scores, fit.rows.labels, fit.rows.weights / boosts)
    return LearnedTables(tables, fit.adjustment - fit.adjustment.mean(), counts, sample.row_weights, held_out)


def _as_given(column: GroupedColumn, recipe: Recipe) -> GroupedColumn:
    return column if recipe.smoothing is None else replace(column, smoothing=Smoothing(recipe.smoothing))


def _earns_its_place(column: GroupedColumn) -> bool:
    return not column.input.transform or column.gain > DERIVED_GAIN


def _without_values(cells: FeatureCounts) -> FeatureCounts:
    """Put every value in the group of any other value."""
    (groups,) = cells.groups
    counts = np.vstack([cells.counts[: groups.missing_slot].sum(axis=0), cells.counts[groups.missing_slot :]])
    return FeatureCounts((Categories(groups.input, ((),), missing=groups.missing),), counts)


def _worth_pairing(
    columns: Sequence[GroupedColumn], strong: Sequence[GroupedColumn], fit: Fit, recipe: Recipe
) -> list[GroupedColumn]:
    """The most useful columns. Others fill any room, as two columns may tell together what neither tells alone."""
    usefulness = {
        column: column.gain * (weight + LEAST_USEFUL) for column, weight in zip(strong, fit.weights, strict=False)
    }
    varied = [c for c in columns if c.gains and not (c.grouping.prebins.is_constrained or recipe.trend_of(c.input))]
    best = sorted(varied, key=lambda column: (-usefulness.get(column, 0), -column.gain))[:PAIRED_COLUMNS]
    return [column for column in varied if column in best]


def _named(
    columns: Sequence[GroupedColumn], pairs: Sequence[tuple[str, str]]
) -> list[tuple[GroupedColumn, GroupedColumn]]:
    usable = {column.name: column for column in columns if column.gains}
    for name in (name for pair in pairs for name in pair):
        if name not in usable:
            raise TableBayesError(f'"{name}" is constant or left out, so it cannot be in a pair; take it out of pairs')
    return [(usable[first], usable[second]) for first, second in {frozenset(pair): pair for pair in pairs}.values()]


def _rounded(weight: float) -> float:
    """Round a weight so that a person can copy it."""
    return float(f"{weight:.3g}") if weight >= LEAST_WEIGHT else 0.0
