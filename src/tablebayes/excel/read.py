"""A workbook back into a model, with every edit applied or refused."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from tablebayes.base.atomic import PathLike
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.editing.escaping import list_cell
from tablebayes.editing.features import feature_from, label_refusal, weight_in
from tablebayes.editing.rows import TableRow
from tablebayes.editing.tables import class_numbers, method_of
from tablebayes.excel.addresses import CLASS_HEADER, PAIR_HEADER, FeatureRows, feature_rows_of
from tablebayes.excel.cells import CLASSES, FEATURES, Sheet
from tablebayes.excel.changes import edits_in, place
from tablebayes.excel.grids import Formula, Grid, cell_at, grids_in
from tablebayes.excel.original import ORIGINAL, original_in
from tablebayes.model import file, tables
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState

HEADERS = {CLASSES: CLASS_HEADER, FEATURES: PAIR_HEADER}

Edits = Mapping[int, Mapping[str, Any]]  # by the sheet's row, then the column's name


def read_workbook(path: PathLike) -> ModelState:
    content = file.content_of(path)
    try:
        return _model_in(content)
    except TableBayesError as error:
        raise TableBayesError(f'cannot load "{path}": {error}') from error


def holds_model(path: PathLike) -> bool:
    """As against data."""
    import fastexcel

    try:
        return ORIGINAL in fastexcel.read_excel(file.content_of(path)).sheet_names
    except fastexcel.FastExcelError:
        return False


def _model_in(content: bytes) -> ModelState:
    grids = grids_in(content)
    if ORIGINAL not in grids:
        raise TableBayesError(
            f'it has no hidden sheet "{ORIGINAL}", so it is not a model; give a workbook that `export` wrote, '
            "or give tables of your own to from_tables"
        )
    model, written = original_in(grids.pop(ORIGINAL))
    sheets = {sheet.name: sheet for sheet in written}
    _check_sheets(sheets, grids)
    results = cache(partial(grids_in, content, results=True))
    edits: dict[str, dict[int, dict[str, Any]]] = {name: defaultdict(dict) for name in HEADERS}
    # The tables come first, as a fault there shows on the other sheets too.
    for name in dict.fromkeys([*HEADERS, *sheets]):
        for (row, column), found in edits_in(sheets[name], grids[name]).items():
            value = cell_at(results()[name], row, column) if isinstance(found, Formula) else found
            if value is None and found is not None:
                raise TableBayesError(
                    f"{place(name, row, column)}: its formula has no saved result; "
                    "type the number, or open and save the workbook in a spreadsheet"
                )
            edits[name][row][HEADERS[name][column]] = value
    return _edited(model, edits[CLASSES], edits[FEATURES])


def _check_sheets(sheets: Mapping[str, Sheet], grids: Mapping[str, Grid]) -> None:
    added = [name for name in grids if name not in sheets]
    for name in sheets:
        if name not in grids:
            remedy = f"if it is now {quoted(added)}, name it back" if added else "undo that, or export the model again"
            raise TableBayesError(f'the sheet "{name}" was renamed or deleted; {remedy}')
    for name in added:
        for table in HEADERS:
            if grids[name][:1] == grids[table][:1]:
                raise TableBayesError(
                    f'{place(name, 0, 0)}: this sheet is a copy of "{table}", and edits in it would not count; '
                    f'make them on "{table}", and delete the copy'
                )


def _edited(model: ModelState, class_edits: Edits, feature_edits: Edits) -> ModelState:
    learned = _factors(model)
    if class_edits:
        rows = _rows(CLASSES, 1, tables.class_table(model).to_dicts(), class_edits)
        probability, adjustment = class_numbers(rows)
        is_prior = any("probability" in row.edited for row in rows)
        model = replace(model, priors=probability if is_prior else model.priors, adjustment=adjustment)
    edited = {
        block.feature: _edited_feature(model, block, feature_edits)
        for block in feature_rows_of(model)
        if any(row in feature_edits for row in range(block.top, block.top + block.height))
    }
    features = tuple(edited.get(feature, feature) for feature in model.features)
    method = method_of(features, model.adjustment) if model.method == "classic" else model.method
    model = replace(model, features=features, method=method)
    return model if _factors(model) == learned else replace(model, recipe=replace(model.recipe, is_overruled=True))


def _factors(model: ModelState) -> list[float]:
    return [*model.adjustment, *(feature.weight for feature in model.features)]


def _edited_feature(model: ModelState, block: FeatureRows, edits: Edits) -> Feature:
    before = block.feature
    records = tables.long_table(model, [before]).to_dicts()
    for record in records:
        record.update({name: list_cell(record[name]) for name in (FIRST.values, SECOND.values) if record[name]})
    rows = _rows(FEATURES, block.top, records, edits)
    for row in rows:
        _check_fits_formulas(row)
    if all(set(row.edited) <= {"weight"} for row in rows):
        return replace(before, weight=weight_in(rows))
    after, groups, _ = feature_from(rows, model.classes, model.class_probability)
    if after.groups == before.groups:
        after = replace(after, groups=before.groups)
    else:  # the rows were counted under other cuts
        by_class = model.class_probability if model.class_counts is None else model.class_counts
        after = replace(after, counts=None, share=after.probability @ (by_class / by_class.sum()))
    for at, (row, group) in enumerate(zip(rows, groups, strict=True)):
        if group != at % block.groups:
            raise row.refusal("group", "the groups have changed places; keep them in their order")
        if row.text("group") != after.labels[group]:
            raise label_refusal(row, after.labels[group])
    return after


def _check_fits_formulas(row: TableRow) -> None:
    """Tables may leave out a weight, or give a cut as a date, but the Score sheet would then disagree."""
    row.required("weight")
    for end in (FIRST.low, FIRST.high, SECOND.low, SECOND.high):
        if not isinstance(row[end], int | float | None):
            raise row.refusal(end, "give a plain number: days since 1970 for a date, and seconds for a timestamp")


def _rows(sheet: str, top: int, records: Sequence[dict[str, Any]], edits: Edits) -> list[TableRow]:
    """The exact numbers of the model, with the edits over them."""

    def place_of(row: int, column: str) -> str:
        return place(sheet, row, HEADERS[sheet].index(column))

    return [
        TableRow({**record, **edits.get(row, {})}, partial(place_of, row), edits.get(row, {}).keys())
        for row, record in enumerate(records, top)
    ]
