"""The weighted method from start to end: judge the columns, weigh them, add pairs, drop what is idle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.base.errors import TableBayesError
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Groups
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Recipe
from tablebayes.training.prebinning import Prebins
from tablebayes.training.sample import Sample
from tablebayes.training.spec import FeatureSpec, ModelSpec
from tablebayes.training.weighted.columns import GroupedColumn, beyond_chance, group_column
from tablebayes.training.weighted.held_out import column_points
from tablebayes.training.weighted.pairs import MOST_PAIRS, with_named_pairs, with_pairs
from tablebayes.training.weighted.rows import distinct_rows
from tablebayes.training.weighted.weights import Fit, Prior, fit_weights, with_learned_prior, without_idle

PAIRED_COLUMNS = 24  # pairs are sought among this many of the most useful columns
EVIDENCE_CELLS = 30_000_000  # rows × features × classes: this bounds the time and memory of weighing


def choose_weighted(sample: Sample, prebins: Sequence[Prebins], recipe: Recipe, n_jobs: int | None) -> ModelSpec:
    columns = [group_column(column, recipe.smoothing) for column in prebins]
    telling = beyond_chance(columns, sample.rows)
    # Two columns may tell together what neither tells alone.
    spare = [column for column in columns if column not in telling and len(column.grouping.groups) > 1]
    spare = sorted(spare, key=lambda column: -column.gain)[: max(0, PAIRED_COLUMNS - len(telling))]
    named = _named(columns, recipe.pairs or ())
    involved = dict.fromkeys([*telling, *spare, *(column for pair in named for column in pair)])
    most = EVIDENCE_CELLS // ((len(telling) + MOST_PAIRS) * (sample.classes - 1))
    rows = distinct_rows(sample, [column.grouping.prebins.groups for column in involved], most)

    evidence = list(in_threads(lambda column: column_points(column, rows), telling, n_jobs))
    start = np.append(np.full(len(telling), min(0.5, 3 / (len(telling) or 1))), np.zeros(sample.classes))
    fit = fit_weights(rows, evidence, Prior(), start)
    if telling:
        fit = with_learned_prior(fit)
    if named:
        fit = with_named_pairs(fit, named, n_jobs)
    elif recipe.pairs is None and len(involved) > 1:
        usefulness = np.array([column.gain for column in telling]) * (fit.weights + 0.05)
        useful = [telling[at] for at in np.argsort(-usefulness, kind="stable")[:PAIRED_COLUMNS]]
        fit = with_pairs(fit, sorted([*useful, *spare], key=columns.index), n_jobs)
    asked_for = [feature for feature in fit.features if named and feature.is_pair]
    fit = without_idle(fit, keep_pairs=bool(named))

    weights = dict(zip((feature.groups for feature in fit.features), _rounded(fit), strict=True))
    pairs = asked_for or [feature for feature in fit.features if feature.is_pair and weights[feature.groups]]
    features: list[tuple[tuple[Groups, ...], Smoothing]]
    features = [((c.grouping.groups,), _for_all_rows(c.smoothing, sample)) for c in columns]
    features += [(pair.groups, pair.smoothing) for pair in pairs]
    chosen = [
        FeatureSpec(groups, smoothing, weights.get(groups, 0.0), pools_rare=True) for groups, smoothing in features
    ]
    adjustment = fit.adjustment - fit.adjustment.mean() if any(weights.values()) else np.zeros(sample.classes)
    return ModelSpec(chosen, np.round(adjustment, 3) + 0.0)


def _named(
    columns: Sequence[GroupedColumn], pairs: Sequence[tuple[str, str]]
) -> list[tuple[GroupedColumn, GroupedColumn]]:
    usable = {column.name: column for column in columns if len(column.grouping.groups) > 1}
    for name in (name for pair in pairs for name in pair):
        if name not in usable:
            raise TableBayesError(f'"{name}" is constant or left out, so it cannot be in a pair; take it out of pairs')
    return [(usable[first], usable[second]) for first, second in {frozenset(pair): pair for pair in pairs}.values()]


def _rounded(fit: Fit) -> list[float]:
    """Weights that a person can copy."""
    return [float(f"{weight:.3g}") if weight >= 0.001 else 0.0 for weight in fit.weights]


def _for_all_rows(smoothing: Smoothing, sample: Sample) -> Smoothing:
    """The weights suit tables as smooth as the sample's, so the smoothing grows with the counts."""
    scale = sample.population / sample.batch.height
    shares, neighbours = (float(f"{rows * scale:.3g}") for rows in (smoothing.shares, smoothing.neighbours))
    return smoothing if scale == 1 else replace(smoothing, shares=shares, neighbours=neighbours)
