"""Candidate cuts for columns of numbers: round numbers, spread evenly over each column's rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import MIXER, Codes, Floats
from tablebayes.base.kernels import kernel
from tablebayes.model.inputs import Input
from tablebayes.scoring.values import InputValues
from tablebayes.training.cuts import in_order, shortest_between

ENOUGH_VALUES = 3_000  # distinct ones among those picked, to place the cuts well
TILE = 128  # rows that are read together
BUCKETS, BUCKET_SHIFT = 1_024, np.uint64(54)  # by the top bits of a hash; the first eighth of them is picked


class Candidates(NamedTuple):
    cuts: Floats
    edges: Floats  # values of the column, from least to greatest, with a cut between each two
    is_whole: bool  # it holds only whole numbers


def candidate_cuts(
    values: InputValues, inputs: Sequence[Input], weights: Floats | None, cells: int, labels: Codes | None
) -> dict[str, Candidates]:
    """Work on many inputs at once, since on a wide table NumPy's calls would cost more than their work.

    Given `labels`, there are also cuts where each class starts and ends.
    """
    found = dict(_edges_by_input(values, inputs, weights, cells))
    if labels is not None:
        for input_ in inputs:
            even, is_whole = found[input_.name]
            found[input_.name] = np.union1d(even, _class_ends(values.numbers(input_), labels)), is_whole
    result: dict[str, Candidates] = {}
    for kind in {input_.cut_kind for input_ in inputs}:
        names = [input_.name for input_ in inputs if input_.cut_kind is kind]
        edges = [found[name][0] for name in names]
        low, high = (np.concatenate([own[part] for own in edges]) for part in (slice(-1), slice(1, None)))
        cuts = np.split(shortest_between(low, high, kind), np.cumsum([len(own[1:]) for own in edges]))
        result |= {name: Candidates(own, *found[name]) for name, own in zip(names, cuts, strict=False)}
    return result


def _edges_by_input(
    values: InputValues, inputs: Sequence[Input], weights: Floats | None, cells: int
) -> Iterator[tuple[str, tuple[Floats, bool]]]:
    """Sorting is the slow step, so of a measurement's many values one in eight is enough.

    They are picked by their own bits, so that the order of the rows does not matter. A column in which
    that would miss a common value, such as 999, is sorted whole.
    """
    for block, positions in values.number_blocks(inputs):
        columns = np.array(list(positions.values()))
        shape = (len(columns), len(block) // 4 + TILE)  # a column that would overflow is full of ties, and sorted whole
        picked, rows, sizes = np.empty(shape), np.empty(shape, np.int32), np.zeros(len(columns), np.int64)
        buckets = np.zeros((len(columns), BUCKETS), np.int32)
        _pick(block, columns, picked, rows, sizes, buckets)
        has_common_value = buckets[:, BUCKETS // 8 :].max(axis=1) > len(block) * (1 / BUCKETS + 1 / cells)
        for at, (name, size) in enumerate(zip(positions, sizes.tolist(), strict=True)):
            picked_weights = None if weights is None else weights[rows[at, :size]]
            edges, distinct, is_whole = _edges(picked[at, :size], picked_weights, cells)
            if distinct < ENOUGH_VALUES or size + TILE > shape[1] or has_common_value[at]:
                edges, _, is_whole = _edges(block[:, columns[at]], weights, cells)
            yield name, (edges, is_whole)


def _class_ends(numbers: Floats, labels: Codes) -> Floats:
    ends = np.full((2, labels.max() + 1), np.nan)
    np.fmin.at(ends[0], labels, numbers)
    np.fmax.at(ends[1], labels, numbers)
    return ends[np.isfinite(ends)]


def _edges(numbers: Floats, weights: Floats | None, cells: int) -> tuple[Floats, int, bool]:
    values, rows = in_order(numbers, weights)
    edges, distinct, fractions = _keep_edges(values, rows, cells)
    return values[:edges].copy(), distinct, not fractions


@kernel("void(const float64[:, :], const int64[::1], float64[:, ::1], int32[:, ::1], int64[::1], int32[:, ::1])")
def _pick(
    block: Floats, columns: NDArray[np.int64], values: Floats, rows: Codes, sizes: NDArray[np.int64], buckets: Codes
) -> None:
    for first in range(0, len(block), TILE):
        for at in range(len(columns)):
            column, size = block[first : first + TILE, columns[at]], np.uint64(sizes[at])
            if sizes[at] + TILE > values.shape[1]:
                continue
            for i in range(len(column)):
                values[at, size], rows[at, size] = column[i], first + i
                bucket = np.float64(column[i]).view(np.uint64) * MIXER >> BUCKET_SHIFT
                size += np.uint64(bucket < BUCKETS // 8)
                buckets[at, bucket] += column[i] == column[i]
            sizes[at] = size


@kernel("UniTuple(int64, 3)(float64[::1], float64[::1], int64)")
def _keep_edges(values: Floats, rows: Floats, cells: int) -> tuple[int, int, int]:
    """Move the edges to the front of the sorted values. Returns how many edges, values and fractions there are."""
    distinct, fractions, total = 0, 0, 0.0
    for at in range(len(values)):
        total += rows[at]
        if distinct and values[at] == values[distinct - 1]:
            rows[distinct - 1] += rows[at]
        else:
            values[distinct], rows[distinct] = values[at], rows[at]
            fractions += values[at] != np.floor(values[at])
            distinct += 1
    if distinct <= cells + 1:
        return distinct, distinct, fractions
    # A frequent value, such as 0, gets a cell of its own but no more than one cell's share of the rest.
    cell, reach = total / cells, 0.0
    for at in range(distinct):
        reach += min(rows[at], cell)
    edges, window, below = 0, reach / cells, 0.0
    for at in range(distinct):
        before, below = below, below + min(rows[at], cell)
        is_end = at == 0 or at == distinct - 1
        if is_end or max(rows[at - 1], rows[at], rows[at + 1]) >= cell or int(before / window) < int(below / window):
            values[edges] = values[at]
            edges += 1
    return edges, distinct, fractions
