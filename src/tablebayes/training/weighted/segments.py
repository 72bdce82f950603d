"""Segments: the leaves of a small tree as the groups of a table, added where they clearly save log-loss."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, cycle, islice

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions, Singles
from tablebayes.base.threads import in_threads
from tablebayes.model.conditions import Condition
from tablebayes.model.groups import Categories, Groups, Intervals, Segments, without_collisions
from tablebayes.model.inputs import SEGMENTS_NAME
from tablebayes.training.weighted.categories import CategoryTree
from tablebayes.training.weighted.columns import ROWS_TO_PLACE_IN_A_PAIR, GroupedColumn
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.held_out import PAIR_SMOOTHING, HeldOutPoints
from tablebayes.training.weighted.intervals import even_intervals
from tablebayes.training.weighted.residuals import WORTH_DERIVING, Bytes, Residuals, if_clearly_better, share_of_loss
from tablebayes.training.weighted.rows import FOLDS, Rows
from tablebayes.training.weighted.trees import Grower, Split, Tree
from tablebayes.training.weighted.weights import Fit

MOST_TABLES, MOST_MISSES = 6, 2  # after a tree that fails its test, other roots are tried
STEPS = 16  # the most groups of one column that a split chooses among
ROOTS = 8  # the first split gains nothing by itself, so several are tried
SPLIT_PRICE = 0.7  # of what the luckiest split would gain by chance; held-out rows then judge the whole tree
WORTH_TESTED = 0.5  # of the usual saving, since ten different trees score the held-out rows less well than one will
CHANCE_MARGIN = 3.0  # log-likelihood, as the root was chosen on all the rows
NAMED_INPUTS = 3
LEAST_EXPECTED = 1e-6  # of a row


def with_segments(
    fit: Fit, columns: Sequence[GroupedColumn], counted: Rows, taken: Collection[str], n_jobs: int | None
) -> tuple[Fit, dict[Segments, Floats]]:
    """Return the fit, and for each table that was added, the P(group | class) that the tables before it expect."""
    if any(name.startswith(SEGMENTS_NAME.format("")) for name in taken):  # or it would come back by another name
        return fit, {}
    steps = [grouping for column in columns if (grouping := _steps(column, counted))]
    if len(steps) < 2:
        return fit, {}
    rows, last = fit.rows, max(step.groups.missing_slot for step in steps)
    slots = np.array([np.where((own := s.placed(rows)) < s.groups.missing_slot, own, last) for s in steps], np.uint8)
    grower = Grower(slots, last + 1, np.array([isinstance(step.groups, Categories) for step in steps]))
    guess = replace(fit, features=[], parameters=np.zeros(rows.classes))
    telling = grower.first_splits(Residuals.of(guess))
    in_turn = cycle(telling)
    added: dict[Segments, Floats] = {}
    misses = 0
    while telling and len(added) < MOST_TABLES and misses < MOST_MISSES:
        residuals = Residuals.of(fit)
        price = SPLIT_PRICE * math.log(len(steps) * last) * residuals.dispersion**2
        roots = [*grower.first_splits(residuals)[:1], *islice(in_turn, min(ROOTS, len(telling)))]
        tree = max(in_threads(partial(grower.grow, residuals, price=price), roots, n_jobs), key=lambda t: t.gain)
        enough = WORTH_TESTED * share_of_loss(fit, WORTH_DERIVING)
        if tree.gain < enough:
            break
        title = without_collisions([*(segments.name for segments in added), _title(tree, steps)])[-1]
        rules = [_rule(path, steps, slots[:, tree.leaves == leaf]) for leaf, path in enumerate(tree.paths)]
        segments = Segments.of(title, rules)
        test = partial(_points_without, fit, grower, residuals, tree.paths[0][0], price)
        points = HeldOutPoints((segments,), reduce(np.add, in_threads(test, range(FOLDS), n_jobs)))
        enough += CHANCE_MARGIN * residuals.dispersion**2
        if better := if_clearly_better(fit, points, fit.gain_from(points), enough):
            expected = _expected_rows(fit, tree.leaves, len(segments)) + LEAST_EXPECTED
            fit, added[segments] = better, expected / expected.sum(axis=0)
        else:
            misses += 1
    return fit, added


def _steps(column: GroupedColumn, rows: Rows) -> Grouping | None:
    """Group a column finely enough to split on. A column's own cuts are kept, as the reader has met them."""
    prebins = column.grouping.prebins
    if isinstance(prebins.groups, Intervals):
        own = np.flatnonzero(np.diff(column.grouping.slots[: prebins.groups.missing_slot]))
        return even_intervals(prebins, STEPS, own[:: math.ceil(len(own) / (2 * STEPS)) or 1])
    assert isinstance(prebins.groups, Categories)
    tree = CategoryTree(prebins, rows, ROWS_TO_PLACE_IN_A_PAIR)
    return tree.at_most(STEPS) if not prebins.groups.has_others and tree.can_merge else None


def _points_without(fit: Fit, grower: Grower, residuals: Residuals, root: Split, price: float, fold: int) -> Singles:
    """Return the points of one fold's rows, by a tree that saw none of them. Other rows get 0."""
    rows = fit.rows
    is_seen = rows.folds != fold
    tree = grower.grow(residuals._replace(by_row=residuals.by_row * is_seen[:, None]), root, price)
    cells, size = np.where(is_seen, tree.leaves, len(tree.paths)), len(tree.paths) + 1
    counted, expected = rows.count_by_fold(cells.astype(np.int32), size).sum(axis=0), _expected_rows(fit, cells, size)
    points = np.log((counted + PAIR_SMOOTHING.apart) / (expected + PAIR_SMOOTHING.apart)).astype(np.float32).T
    return np.asarray((points[1:] - points[0]).take(tree.leaves, axis=1) * ~is_seen)


def _expected_rows(fit: Fit, cells: Positions, size: int) -> Floats:
    return np.array([np.bincount(cells, own * fit.rows.weights, size) for own in fit.probabilities], np.float64).T


def _rule(path: Sequence[Split], steps: Sequence[Grouping], slots: Bytes) -> list[Condition]:
    """`slots` are those of the leaf's own rows. A missing value belongs to it only if some of those have one."""
    allowed: dict[int, Flags] = {}
    for column, left in path:
        allowed[column] = left & allowed.get(column, True)
    return [
        _condition(steps[column].groups, own, has_missing=bool(np.any(slots[column] == len(own) - 1)))
        for column, own in allowed.items()
    ]


def _condition(groups: Groups, allowed: Flags, has_missing: bool) -> Condition:
    inside = [groups.definitions[slot] for slot in np.flatnonzero(allowed[: groups.missing_slot])]
    missing = has_missing and groups.missing
    if isinstance(groups, Intervals) and inside:
        return Condition(groups.input, inside[0].low, inside[-1].high, missing=missing)
    values = tuple(sorted(chain.from_iterable(group.values or () for group in inside)))
    return Condition(groups.input, values=values, others=any(not group.values for group in inside), missing=missing)


def _title(tree: Tree, steps: Sequence[Grouping]) -> str:
    """Name the inputs that are nearest the root."""
    splits = sorted((depth, split.column) for path in tree.paths for depth, split in enumerate(path))
    names = list(dict.fromkeys(steps[column].groups.name for _, column in splits))
    shown = (
        names if len(names) <= NAMED_INPUTS else [*names[: NAMED_INPUTS - 1], f"{len(names) - NAMED_INPUTS + 1} more"]
    )
    return SEGMENTS_NAME.format(" and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]])))
