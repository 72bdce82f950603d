"""A text's terms and their weights, from its rows of the feature table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.editing.labels import Side
from tablebayes.editing.rows import TableRow, common_value
from tablebayes.model.conventions import LARGEST_FACTOR
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Terms
from tablebayes.model.inputs import Input
from tablebayes.scoring.splitting import is_term


def side_from_terms(input_: Input, rows: Sequence[TableRow]) -> Side:
    """Each row's group is a term. One that no text could hold is refused, since it would never count."""
    assert input_.terms
    slots: dict[str, int] = {}
    for row in rows:
        if (term := row.text("group") or row.required("group")) not in slots:
            if not input_.terms.is_sparse and not is_term(term, input_.terms):
                raise row.refusal(
                    "group", f'no text has the term "{term}"; write it as the other terms are, in lower case'
                )
            slots[term] = len(slots)
    return Side(Terms(input_, tuple(slots)), [slots[row.text("group") or ""] for row in rows])


def with_term_weights(feature: Feature, rows: Sequence[TableRow], lines: Sequence[int]) -> Feature:
    """Give each term the weight that its rows state. `lines` is each row's position in the feature's lines."""
    by_line: list[list[TableRow]] = [[] for _ in range(feature.share.size + 1)]
    for row, line in zip(rows, lines, strict=True):
        by_line[line].append(row)
    stated = (common_value(own, "weight", lambda row, name: row.number(name, most=LARGEST_FACTOR)) for own in by_line)
    *weights, of_no_evidence = (1.0 if weight is None else weight for weight in stated)
    return replace(
        feature,
        weight=float(any(weights)),
        term_weights=None if set(weights) == {1.0} else np.array(weights),
        no_evidence=feature.no_evidence if of_no_evidence else None,
    )
