"""Writing a model's workbook with XlsxWriter."""

from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError
from tablebayes.excel.cells import EDITABLE, EMPTY, ENTRIES, Cell, Sheet, Style
from tablebayes.excel.hidden_sheet import HIDDEN, hidden_sheet
from tablebayes.excel.layout import layout, take_snapshot
from tablebayes.model.state import ModelState

LONGEST_TEXT = 32_767  # Excel's limit
INK, GREY, RULE, BLUE, YELLOW, RED = "#1F3A5F", "#6B7280", "#C5CBD3", "#8DB8E8", "#FFF6D5", "#B42318"
PLAIN = {"valign": "vcenter", "align": "left", "indent": 1}
RIGHT = {"align": "right", "indent": 2}  # room for a filter's button
DECIMALS = RIGHT | {"num_format": "0.0000"}
HEADING = {"bold": True, "font_color": "white", "bg_color": INK}
ENTRY = {"bg_color": YELLOW, "border": 1, "border_color": RULE}
CELL_FORMATS: dict[Style, dict[str, Any]] = {
    Style.TEXT: {},
    Style.DECIMAL: DECIMALS,
    Style.COUNT: RIGHT | {"num_format": "#,##0"},
    Style.TITLE: {"bold": True, "font_size": 16, "font_color": INK},
    Style.STRONG: {"bold": True},
    Style.HEADING: HEADING,
    Style.NUMBER_HEADING: HEADING | RIGHT,
    Style.ASIDE: {"font_color": GREY},
    Style.ALARM: {"bold": True, "font_color": RED},
    Style.ANSWER: {"bold": True, "font_size": 14, "font_color": INK},
    Style.PERCENT: RIGHT | {"bold": True, "num_format": "0.0%"},
    Style.TOTAL: DECIMALS | {"font_color": GREY},
    Style.INPUT: DECIMALS | {"bg_color": YELLOW},
    Style.LABEL: {"num_format": "@"},
    Style.CUT: {"font_color": GREY},
    Style.TEXT_ENTRY: ENTRY | {"num_format": "@"},  # so that 007 and =1+1 stay as typed
    Style.NUMBER_ENTRY: ENTRY,
    Style.DATE_ENTRY: ENTRY | {"num_format": "yyyy-mm-dd"},
    Style.TIMESTAMP_ENTRY: ENTRY | {"num_format": "yyyy-mm-dd hh:mm:ss"},
}
# There is no password. The lock stops slips, above all a sort, which would part the formulas from their rows.
ALLOWED_WHILE_LOCKED = dict.fromkeys(("autofilter", "format_cells", "format_columns", "format_rows", "objects"), True)

Formats = Callable[[Style, bool], Any]


def write_workbook(model: ModelState, path: PathLike) -> None:
    sheets = layout(model)
    content = BytesIO()
    book = Workbook(content, {"in_memory": True})

    @cache
    def format_of(style: Style, has_rule: bool) -> Any:
        rule = {"top": 1, "top_color": GREY} if has_rule else {}
        return book.add_format(PLAIN | CELL_FORMATS[style] | rule | {"locked": style not in EDITABLE | ENTRIES})

    red = book.add_format({"font_color": "white", "bg_color": RED})
    for sheet in [*sheets, hidden_sheet(model, take_snapshot(model, sheets))]:
        page = book.add_worksheet(sheet.name)
        _write_cells(page, sheet, format_of)
        _set_up_page(page, sheet)
        _add_rules(page, sheet, red)
    book.get_worksheet_by_name(HIDDEN).very_hidden()
    book.close()
    with replacing(path) as draft:
        draft.write_bytes(content.getbuffer())


def _write_cells(page: Any, sheet: Sheet, format_of: Formats) -> None:
    for row, cells in enumerate(sheet.rows):
        has_rule = row in sheet.rules_above
        for column, cell in enumerate(cells):
            if cell is not EMPTY or has_rule:
                _write_cell(page, row, column, cell, format_of(cell.style, has_rule))


def _write_cell(page: Any, row: int, column: int, cell: Cell, format_: Any) -> None:
    value = cell.value
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        raise TableBayesError(
            f'the text "{value[:30]}..." has {len(value):,} characters, and a cell holds {LONGEST_TEXT:,}; '
            "shorten it, or export the tables as CSV"
        )
    if cell.formula is not None:
        page.write_formula(row, column, cell.formula, format_, value)
    elif value is None:
        page.write_blank(row, column, None, format_)
    elif isinstance(value, str):
        page.write_string(row, column, value, format_)
    else:
        page.write_number(row, column, value, format_)


def _set_up_page(page: Any, sheet: Sheet) -> None:
    for column, width in enumerate(sheet.widths):
        page.set_column(column, column, width or None, options={"hidden": not width})
    if any(sheet.frozen):
        page.freeze_panes(*sheet.frozen)
    if sheet.is_table:
        page.autofilter(0, 0, len(sheet.rows) - 1, len(sheet.rows[0]) - 1)
        page.repeat_rows(0)
    else:
        page.hide_gridlines(2)
    page.set_default_row(18)
    page.set_row(0, 22 if sheet.is_table else 32)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    page.protect(options=ALLOWED_WHILE_LOCKED)


def _add_rules(page: Any, sheet: Sheet, red: Any) -> None:
    scale = {"type": "2_color_scale", "min_type": "num", "min_value": 0, "min_color": "white", "max_color": BLUE}
    for area in sheet.shaded:
        page.conditional_format(*area, scale)
    for area, formula in sheet.alarms:
        page.conditional_format(*area, {"type": "formula", "criteria": f"={formula}", "format": red})
    for area, source in sheet.choices:  # a value that is not on the list may still be typed
        page.data_validation(*area, {"validate": "list", "source": f"={source}", "show_error": False})
    for area, least, most in sheet.limits:
        limits = {"validate": "decimal", "criteria": "between", "minimum": least, "maximum": most}
        page.data_validation(*area, limits | {"error_message": f"Give a number from {least:,.0f} to {most:,.0f}."})
