"""One observation is not always one row.

The rows of one customer, the copies of one row, and a row with a large sampling weight are each one observation.
They are held out together, and evidence is measured in them. But where few columns can take few values, rows repeat
by chance, and each repeat is an observation of its own.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.base.arrays import MIXER, Codes, Floats, Hashes, Positions
from tablebayes.io.batch import Batch
from tablebayes.io.distinct import number_hashes
from tablebayes.training.entity import find_unnamed_entity, key_codes
from tablebayes.training.sample import EACH_ROW, Sample, Unit, row_hashes

MOSTLY = 0.8  # rows are taken for copies only if a fifth of them are
FEW_COLUMNS = 3  # may all describe one thing that really recurs, such as a shop
ROWS_A_CLASS = 10  # distinct ones, among fewer than which chance cannot be judged
FEW_REPEATED, UNUSUAL = 10, 10  # distinct rows that must repeat; and times the usual repeats, past which none count
FEW_SINGLES = 0.15  # drawing rows at random would leave more than this share of them seen once
SPARSE = 0.02  # of the combinations that the columns allow
FEW_COPIES, BEYOND_CHANCE = 12, 4.0  # the second is in standard deviations


def find_unit(sample: Sample, columns: Sequence[str], entity: str | bool | None) -> Unit | None:
    """Say what one observation is, or return None if each row is as many observations as its weight."""
    if entity is False:
        return sample.unit
    are_copies = _are_copies(sample, columns)
    key = (entity,) if isinstance(entity, str) else find_unnamed_entity(sample, columns)
    if key and not (are_copies and _count(row_hashes(sample.batch, columns)) <= key_codes(sample.batch, key).max() + 1):
        return Unit(key, is_entity=True)
    if are_copies:
        return Unit(tuple(columns))
    if sample.unit is not None or sample.weights is None:
        return sample.unit
    # A table of counts lists each combination once, and a log of repeated rows has many that count once.
    is_listed_once = _count(row_hashes(sample.batch, columns, sample.labels)) > MOSTLY * sample.batch.height
    singles = np.bincount(sample.labels, sample.weights == 1) / np.bincount(sample.labels).clip(min=1)
    return None if is_listed_once or singles.min() > FEW_SINGLES else EACH_ROW


def observations_in(batch: Batch, unit: Unit) -> Codes:
    if unit.is_entity:
        return key_codes(batch, unit.columns)
    return (
        number_hashes(row_hashes(batch, unit.columns))[0] if unit.columns else np.arange(batch.height, dtype=np.int32)
    )


def in_observations(sample: Sample, unit: Unit) -> Sample:
    """Return the sample with its observations marked, and its weights in observations' worth of evidence."""
    weights, labels, batch = sample.given_weights, sample.labels, sample.batch
    if unit.columns and not unit.is_entity:  # copies become one row, just as a weight would have them
        copies, firsts = number_hashes(row_hashes(batch, unit.columns, labels))
        weights, labels, batch = (
            np.bincount(copies, weights).astype(np.float64),
            labels[firsts],
            batch.take(firsts.astype(np.intp)),
        )
    observations = observations_in(batch, unit)
    # Weights that differ by class only say how common the classes are, and nothing of any feature.
    by_class = np.bincount(labels, weights, sample.classes) / np.bincount(labels, minlength=sample.classes).clip(min=1)
    by_class[by_class == 0] = 1
    weights = weights / by_class[labels]
    if observations.max() + 1 == len(labels) and np.allclose(weights, 1, rtol=1e-9):
        return replace(
            sample, batch=batch, labels=labels, weights=None, row_weights=by_class, unit=unit, observations=None
        )
    effect = _design_effect(observations, labels, weights)
    return replace(
        sample,
        batch=batch,
        labels=labels,
        weights=weights / effect,
        row_weights=by_class * effect,
        unit=unit,
        observations=observations,
    )


def _design_effect(observations: Codes, labels: Codes, weights: Floats) -> float:
    """Return how many times more the class shares vary than they would among so many independent rows."""
    shares = np.bincount(labels, weights) / weights.sum()
    cells, _ = number_hashes((observations.astype(np.uint64) * np.uint64(len(shares)) + labels.view(np.uint32)) * MIXER)
    totals, expected = np.bincount(observations, weights), np.bincount(observations, weights * shares[labels])
    squares = np.sum(np.bincount(cells, weights) ** 2) - 2 * totals @ expected + totals @ totals * (shares @ shares)
    independent = weights.sum() * (1 - shares @ shares)
    return float(max(squares / max(independent, 1e-300), weights @ weights / weights.sum()))


def _are_copies(sample: Sample, columns: Sequence[str]) -> bool:
    """Say whether many rows repeat, or have whole weights, in a way that chance would not bring about."""
    weights = sample.given_weights if sample.unit is None else np.ones(sample.batch.height)
    rows = float(weights.sum())
    # A sample of a large table holds both of two copies only now and then.
    most = rows * (1 - (1 - MOSTLY) * sample.share)
    halves: list[Hashes] = [np.zeros(sample.batch.height, np.uint64)] * 2
    for at, column in enumerate(columns, 1):
        halves[at % 2] = halves[at % 2] * MIXER + row_hashes(sample.batch, [column])
        if at & (at - 1) == 0 and _count(halves[0] * MIXER + halves[1]) > most:  # most tables end at a column or two
            return False
    copies, firsts = number_hashes(row_hashes(sample.batch, columns, sample.labels))
    sizes, cells = (
        np.bincount(copies, weights).astype(np.intp),
        number_hashes(row_hashes(sample.batch, columns))[0][firsts],
    )
    # Rows that agree by chance often differ in class, and a few of them, such as all zeros, may be very common.
    is_pure, distinct = np.bincount(cells)[cells] == 1, len(firsts)
    repeated = sizes[is_pure & (sizes > 1)]
    if len(repeated) < min(FEW_REPEATED, distinct / 3) or cells.max() + 1 < MOSTLY * distinct:
        return False
    if rows - np.sum(repeated.clip(max=UNUSUAL * np.median(repeated)) - 1) > most:
        return False
    # Where half of the columns tell the rows apart, chance does not make two agree in all of them.
    if len(columns) > FEW_COLUMNS and all(_count(half) > MOSTLY * distinct for half in halves):
        return True
    if distinct < ROWS_A_CLASS * sample.classes or (not sample.is_whole and sample.weights is None):
        return False
    values = [_count(row_hashes(sample.batch, [column])) for column in columns]
    is_measured = any(
        sample.batch.dtype(c).is_float() and n > MOSTLY * distinct for c, n in zip(columns, values, strict=True)
    )
    is_sparse = np.log(distinct / SPARSE) < np.log(values).sum()
    return _is_too_even(sizes) or bool(np.mean(sizes == 1) < FEW_SINGLES and (is_sparse or is_measured))


def _is_too_even(sizes: Positions) -> bool:
    """Say whether a few repeats are more alike in number than rows drawn at random could make them."""
    mean = rate = float(sizes.mean())
    for _ in range(30):  # the rate of a Poisson count that has this mean once its zeros are left out
        rate = mean * -np.expm1(-rate)
    least = mean * (1 + rate - mean) * (1 - BEYOND_CHANCE / np.sqrt(len(sizes) / 2))
    return bool(mean <= FEW_COPIES and sizes.var() < least)


def _count(hashes: Hashes) -> int:
    return len(number_hashes(hashes * MIXER)[1])
