"""Matching the columns of new data to those of a model."""

from collections.abc import Collection

from tablebayes.base.errors import TableBayesError, counted, nearest, quoted
from tablebayes.io.derived import Renamed
from tablebayes.io.source import Source
from tablebayes.model.state import ModelState


def matched(model: ModelState, source: Source, columns: Collection[str]) -> Source:
    """The source, checked to have these of the model's columns. Only columns with no names are matched by position."""
    if not source.has_names and not model.column_order:
        if not set(columns) <= set(source.names):
            raise TableBayesError(
                "the data's columns have no names, and a model built from tables does not know their order; "
                f"name them: {quoted(columns)}"
            )
    elif not source.has_names:
        if tuple(source.names) == model.column_order:
            return source
        if len(source.names) == len(model.column_order):
            return Renamed(source, model.column_order)
        # Unnamed columns are numbered, so they still match if the target is among them, as it was in training.
        if model.target not in source.names or not set(model.column_order) <= set(source.names):
            raise TableBayesError(
                f"the data has {counted(len(source.names), 'column')} without names, and the model was fitted on "
                f"{len(model.column_order)}: {quoted(model.column_order)}; "
                "give those in that order, or name the columns"
            )
    for column in columns:
        if not source.has(column):
            raise absent_column(column, [name for name in source.names if name not in model.columns])
    return source


def absent_column(column: str, others: list[str]) -> TableBayesError:
    near = nearest(column, others)
    remedy = f'is it "{near}"? If so, rename that' if near else "add it, empty if its values are unknown"
    return TableBayesError(f'the data has no column "{column}", which the model needs; {remedy}')
