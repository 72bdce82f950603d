"""The two tables as CSV files, from which `from_tables` rebuilds a model that scores the same."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.kinds import Kind, Value, text_of
from tablebayes.editing.escaping import list_cell, quote_if_needed
from tablebayes.editing.tables import model_from_tables
from tablebayes.io.write import write_table
from tablebayes.model import tables
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.state import ModelState

TEXTS = ("feature", "group", "column", "column_2")
LISTS = ("values", "values_2")


def write_csv_tables(model: ModelState, path: PathLike) -> list[Path]:
    """For tables.csv, write tables-classes.csv and tables-features.csv."""
    classes = tables.class_table(model).with_columns(type=pl.lit(model.class_kind.value))
    features = tables.long_table(model, model.shown or [_placeholder_feature(len(model.classes))])
    if not any(feature.is_pair for feature in model.shown):
        features = features.drop(tables.SECOND_DEFINITION.names(), strict=False)
    given = Path(path)
    paths = [given.with_stem(f"{given.stem}-{name}") for name in ("classes", "features")]
    with replacing(paths[0]) as draft:  # the old class table stays until the feature table is written too
        for table, own in ((classes, draft), (features, paths[1])):
            write_table([pl.DataFrame([_escaped_column(column) for column in table])], own)
    return paths


def find_csv_tables(folder: Path) -> list[tuple[Path, Path]]:
    """Return each class table in the folder with its feature table, going by the names that export gives them."""
    pairs = [
        (path, path.with_stem(path.stem.removesuffix("classes") + "features"))
        for path in sorted(folder.glob("*classes.[cC][sS][vV]"))
    ]
    return [(classes, features) for classes, features in pairs if features.is_file()]


def read_csv_tables(folder: Path) -> ModelState:
    """Load the one model whose tables are in the folder."""
    pairs = find_csv_tables(folder)
    if not pairs:
        raise TableBayesError(
            f'the folder "{folder}" holds no model; it needs both NAME-classes.csv and NAME-features.csv, '
            "as `export` writes them"
        )
    if len(pairs) > 1:
        names = quoted(classes.name for classes, _ in pairs)
        raise TableBayesError(f'the folder "{folder}" holds several models ({names}); give each a folder of its own')
    return model_from_tables(*pairs[0])


def _placeholder_feature(classes: int) -> Feature:
    """Return a feature that moves no score, for a model with none: a CSV file without rows cannot be read."""
    return Feature("(none)", (Intervals(Input.of("(none)", Kind.NUMBER), ()),), np.ones((1, classes)), np.ones(1))


def _escaped_column(column: pl.Series) -> pl.Series:
    escapers: dict[str, Callable[[Any], str]] = {"class": _class_cell}
    escape = (escapers | dict.fromkeys(TEXTS, quote_if_needed) | dict.fromkeys(LISTS, list_cell)).get(column.name)
    if escape is None:
        return column
    return pl.Series(column.name, [None if cell is None else escape(cell) for cell in column.to_list()], pl.String)


def _class_cell(label: Value) -> str:
    """Write a class as text. 2.0 keeps its point, so that it does not come back as the integer 2."""
    return quote_if_needed(repr(label) if isinstance(label, float) else text_of(label))
