"""Dealing rows into folds. Learning and cross-validation both hold rows out by these folds."""

from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import MIXER, Codes, Floats, Hashes, Positions
from tablebayes.training.sample import SEED, Sample


class Dealt(NamedTuple):
    """Rows of a sample in a random order. A row that stands for several may be listed in several folds."""

    positions: Positions  # in the sample
    folds: Positions
    weights: Floats


def deal(sample: Sample, hashes: Hashes, folds: int) -> Dealt:
    """Give each observation a fold, with the classes spread evenly. `hashes` tell the rows' contents apart.

    The order that the rows came in makes no difference, and nor does writing three equal rows as one of weight 3.
    """
    random = np.random.default_rng(SEED)
    hashes = (hashes + sample.labels.view(np.uint32)) * MIXER
    weights = np.ones(len(hashes)) if sample.weights is None else sample.weights
    if (together := sample.observations if sample.periods is None else sample.periods) is not None:
        return _deal_observations(together, sample.labels, hashes, weights, folds, random)
    _, positions, distinct = np.unique(hashes, return_index=True, return_inverse=True)
    weights = np.bincount(distinct, weights).astype(np.float64)
    once, often = np.flatnonzero(weights == 1), np.flatnonzero(weights != 1)
    # Equal rows must part at random. Were they shared out evenly, every fold would be a copy of the others.
    parts = random.multinomial(weights[often].clip(max=2**62).astype(np.int64), np.full(folds, 1 / folds))
    repeated, their_folds = np.nonzero(parts)
    positions, weights = positions[np.append(once, often[repeated])], np.append(weights[once], parts[parts > 0])
    in_fold = np.append(_in_turn(sample.labels[positions[: len(once)]], folds, random), their_folds)
    order = random.permutation(len(positions))
    return Dealt(positions[order], in_fold[order], weights[order])


def _deal_observations(
    observations: Codes, labels: Codes, hashes: Hashes, weights: Floats, folds: int, random: np.random.Generator
) -> Dealt:
    count = observations.max() + 1
    contents, label = np.zeros(count, np.uint64), np.zeros(count, np.int32)
    np.add.at(contents, observations, hashes ^ (hashes >> np.uint64(29)))
    np.maximum.at(label, observations, labels)
    canonical = np.lexsort((np.bincount(observations, weights).astype(np.float32), contents))
    fold = np.empty(count, np.intp)
    fold[canonical] = _in_turn(label[canonical], folds, random)
    order = np.lexsort((fold[observations], weights, hashes))[random.permutation(len(hashes))]
    return Dealt(order, fold[observations[order]], weights[order])


def _in_turn(labels: Codes, folds: int, random: np.random.Generator) -> Positions:
    """Shuffle each class, and deal them round like cards."""
    shuffled = random.permutation(len(labels))
    turns = np.empty(len(labels), np.intp)
    turns[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels))
    return turns % folds
