"""Reading a workbook back into a model, with every edit applied or refused."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from tablebayes.base.atomic import PathLike
from tablebayes.base.errors import TableBayesError
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.editing.escaping import list_cell
from tablebayes.editing.features import feature_from_rows, label_refusal, with_weights
from tablebayes.editing.rows import TableRow
from tablebayes.editing.tables import method_of, read_class_numbers
from tablebayes.excel.changes import cell_name, find_edits
from tablebayes.excel.grids import CellFormula, read_grids
from tablebayes.excel.hidden_sheet import HIDDEN, read_hidden_sheet
from tablebayes.excel.snapshot import Snapshot, TableArea
from tablebayes.excel.version_1 import version_1_snapshot
from tablebayes.model import file, tables
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState

Edits = Mapping[tuple[str, int], Mapping[int, Any]]  # new values by sheet and row, then by column


def read_workbook(path: PathLike) -> ModelState:
    content = file.content_of(path)
    try:
        return _read_model(content)
    except TableBayesError as error:
        raise TableBayesError(f'cannot load "{path}": {error}') from error


def holds_model(path: PathLike) -> bool:
    """Return whether the workbook is an exported model, and not a table of data."""
    import fastexcel

    try:
        return HIDDEN in fastexcel.read_excel(file.content_of(path)).sheet_names
    except fastexcel.FastExcelError:
        return False


def _read_model(content: bytes) -> ModelState:
    grids = read_grids(content)
    if HIDDEN not in grids:
        raise TableBayesError(
            f'it has no hidden sheet "{HIDDEN}", so it is not a model; give a workbook that `export` wrote, '
            "or give tables of your own to from_tables"
        )
    model, snapshot = read_hidden_sheet(grids.pop(HIDDEN))
    snapshot = snapshot or version_1_snapshot(model, grids)
    results = cache(partial(read_grids, content, results=True))
    edits: dict[tuple[str, int], dict[int, Any]] = {}
    for sheet, changed in find_edits(snapshot, grids).items():
        for (row, column), value in changed.items():
            if isinstance(value, CellFormula) and (value := results()[sheet].get((row, column))) is None:
                raise TableBayesError(
                    f"{cell_name(sheet, row, column)}: its formula has no saved result; "
                    "type the number, or open and save the workbook in a spreadsheet"
                )
            edits.setdefault((sheet, row), {})[column] = value
    return _apply_edits(model, snapshot, edits)


def _apply_edits(model: ModelState, snapshot: Snapshot, edits: Edits) -> ModelState:
    learned = _learned_numbers(model)
    if _is_edited(snapshot.classes, edits):
        rows = _table_rows(snapshot.classes, tables.class_table(model).to_dicts(), edits)
        probability, adjustment = read_class_numbers(rows)
        is_prior = any("probability" in row.edited for row in rows)
        model = replace(model, priors=probability if is_prior else model.priors, adjustment=adjustment)
    areas = {name: area for name, area in snapshot.features.items() if _is_edited(area, edits)}
    features = tuple(_edit_feature(model, f, areas[f.name], edits) if f.name in areas else f for f in model.features)
    method = method_of(features, model.adjustment) if model.method == "classic" else model.method
    model = replace(model, features=features, method=method)
    if _learned_numbers(model) == learned:
        return model
    return replace(model, recipe=replace(model.recipe, is_overruled=True))


def _is_edited(area: TableArea, edits: Edits) -> bool:
    return any((area.sheet, row) in edits for row in area.rows)


def _learned_numbers(model: ModelState) -> list[float]:
    no_evidence = [points for f in model.features if f.no_evidence is not None for points in f.no_evidence]
    return [*model.adjustment, *(weight for f in model.features for weight in f.weights.flat), *no_evidence]


def _edit_feature(model: ModelState, before: Feature, area: TableArea, edits: Edits) -> Feature:
    records = tables.long_table(model, [before]).to_dicts()
    lists = FIRST.values, SECOND.values
    for record in records:
        record.update({name: list_cell(record[name]) for name in lists if record[name] is not None})
    rows = _table_rows(area, records, edits)
    for row in rows:
        _check_fits_formulas(row)
    if all(set(row.edited) <= {"weight", "points"} for row in rows):
        return with_weights(before, rows, [*range(len(before.lines))] * len(model.classes), model.classes)
    after, groups, _ = feature_from_rows(rows, model.classes, model.class_probability)
    if after.groups == before.groups:
        after = replace(after, groups=before.groups)
    else:  # the rows were counted under other cuts
        by_class = model.class_probability if model.class_counts is None else model.class_counts
        after = replace(after, counts=None, share=after.probability @ (by_class / by_class.sum()))
    for at, (row, group) in enumerate(zip(rows, groups, strict=True)):
        if group != at % len(before.lines):
            raise row.refusal("group", "the groups have changed places; keep them in their order")
        if group < len(after.labels) and row.text("group") != after.labels[group]:
            raise label_refusal(row, after.labels[group])
    return after


def _check_fits_formulas(row: TableRow) -> None:
    """Refuse an empty weight and a cut given as a date: `from_tables` takes them, but the formulas do not."""
    row.required("weight")
    for end in (FIRST.low, FIRST.high, SECOND.low, SECOND.high):
        if not isinstance(row[end], int | float | None):
            raise row.refusal(end, "give a plain number: days since 1970 for a date, and seconds for a timestamp")


def _table_rows(area: TableArea, records: Sequence[dict[str, Any]], edits: Edits) -> list[TableRow]:
    """Lay the edits over the model's own records, whose numbers are exact where the sheet's are rounded."""

    def place(row: int, column: str) -> str:
        return cell_name(area.sheet, row, area.columns.index(column))

    rows = []
    for row, record in zip(area.rows, records, strict=True):
        changed = {area.columns[column]: value for column, value in edits.get((area.sheet, row), {}).items()}
        rows.append(TableRow(record | changed, partial(place, row), changed.keys()))
    return rows
