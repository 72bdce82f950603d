"""Weka's ARFF, dense or sparse. The Python libraries for it lack dates, sparse rows or weights, so it is read here."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from tablebayes.base.errors import TableBayesError, counted
from tablebayes.base.missing import is_placeholder
from tablebayes.io.files.input import InputFile
from tablebayes.io.files.lines import Record, lines_of, parsed
from tablebayes.io.files.tidy import RowLog
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Expected, Table, Watch

WEIGHT = "instance_weight"  # the column for the weights that rows may end in
QUOTED = r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\""""  # either quote will do, and a backslash escapes
BY_COMMAS = re.compile(rf"""\s*+({QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
BY_SPACES_TOO = re.compile(rf"""\s*+({QUOTED}|(?!['"])[^,%\s]*+)(\s*+%.*|\s*+$|\s*+,|\s)""")
ENTRY = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({QUOTED}|(?!['"])[^,}}]*+)\s*+,?""")
SPARSE_END = re.compile(r"\s*+\}[\s,]*+(\{[^{}]*+\})?\s*+(?:%.*)?$")
ATTRIBUTE = re.compile(rf"@attribute\s++({QUOTED}|[^\s{{]++)\s*+(\{{.*\}}|[a-z]+)\s*+({QUOTED}|[^\s%]*)", re.IGNORECASE)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Java's SimpleDateFormat, as strptime has it.
DATE_CODES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "M": "%m", "d": "%d", "D": "%j"}
DATE_CODES |= {"y": "%Y", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a"}
DATE_CODES |= {"Z": "%z", "X": "%z", "z": "%Z"}


class Attribute(NamedTuple):
    read: Callable[[str], Any] = str
    zero: Any = 0  # what a sparse row leaves out
    values: tuple[str | None, ...] = ()  # of a nominal one


def open_arff(file: InputFile, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
    encoding, guesses = file.encoding(options.encoding)
    lines = (record for record in lines_of(file, encoding) if not record[1].startswith("%"))
    attributes = _header(lines, file.label)
    log = RowLog(file.label, options.skip_bad_rows, expected.keeps_places)
    zeros = {name: attribute.zero for name, attribute in attributes.items()}
    blocks = parsed(lines, partial(_row, attributes, list(attributes)), log, zeros)
    table = Spooled(file.label, watch(blocks, "Reading"))
    table.dtypes = dict.fromkeys(attributes, pl.String()) | table.dtypes
    table.categorical = frozenset(name for name, attribute in attributes.items() if attribute.values)
    declared = frozenset(value for attribute in attributes.values() for value in attribute.values if value)
    table.style, table.guesses, table.skipped = TextStyle(is_untyped=True, declared=declared), guesses, log.notes
    if WEIGHT in table.dtypes.keys() - attributes.keys():
        table.weight = WEIGHT
        table.defaults = {WEIGHT: 1}
        guesses.append(f'Read the weights that rows of {file.label} end in as the column "{WEIGHT}".')
    return table


def _header(lines: Iterator[Record], label: str) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for number, line, _ in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith("@relation"):
            continue
        try:
            if not (found := ATTRIBUTE.match(line)) or found[2].lower() == "relational":
                raise ValueError("is no @attribute of numbers, dates, text or listed values")
            name, attribute = _value(found[1]) or "?", _attribute(found[2], _value(found[3]))
        except ValueError as error:
            raise TableBayesError(f"line {number:,} of {label} {error}; correct it") from None
        if name in attributes:
            raise TableBayesError(f'more than one column of {label} is named "{name}"; rename them')
        attributes[name] = attribute
    raise TableBayesError(f"{label} has no @attribute lines followed by @data; give a whole ARFF file")


def _attribute(type_: str, pattern: str | None) -> Attribute:
    if type_.startswith("{"):
        values = fields(type_[1:-1])
        values = values if len(values) > 1 else fields(type_[1:-1].strip(), BY_SPACES_TOO)
        return Attribute(str, values[0], tuple(values))
    if type_.lower() in ("numeric", "real", "integer"):
        return Attribute(_number)
    if type_.lower() == "date" and pattern and "y" in pattern:
        return Attribute(partial(_date, re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _date_code, pattern)), None)
    return Attribute(str, None if type_.lower() == "date" else "0")


def _date_code(found: re.Match[str]) -> str:
    if found[2]:
        return DATE_CODES.get(found[0]) or DATE_CODES.get(found[2], found[0])
    return (found[0] if found[1] is None else found[1] or "'").replace("%", "%%")


def _date(format_: str, text: str) -> date:
    moment = datetime.strptime(text, format_)
    if "%H" not in format_ and "%I" not in format_:
        return moment.date()
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _number(text: str) -> float | None:
    return None if is_placeholder(text) else int(text) if text.lstrip("-").isdecimal() else float(text)


def _row(attributes: dict[str, Attribute], names: list[str], line: str) -> dict[str, Any]:
    texts, weight = (_sparse_row if line.startswith("{") else _dense_row)(names, line)
    row = {}
    for name, text in texts.items():
        try:
            row[name] = None if text is None else attributes[name].read(text)
        except (ValueError, re.error):
            raise ValueError(f'has "{text}" in "{name}", which is not what its @attribute declares') from None
    if weight:
        try:
            row[WEIGHT] = float(weight[1:-1])
        except ValueError:
            raise ValueError(f"ends in the weight {weight}, which is no number") from None
    return row


def _dense_row(names: list[str], line: str) -> tuple[dict[str, str | None], str | None]:
    """Return the cells by column, and the weight in its braces. Where commas part all values, they may hold spaces."""
    for pattern in (BY_COMMAS, BY_SPACES_TOO):
        try:
            cells = fields(line, pattern)
        except ValueError:
            if pattern is BY_COMMAS:
                continue
            raise
        last = cells[-1] if len(cells) == len(names) + 1 else None
        is_whole = len(cells) == len(names) and not re.search(r"\s\{[^{}]*\}$", cells[-1] or "")
        if is_whole or (len(cells) == len(names) + 1 and (last is None or last[:1] + last[-1:] == "{}")):
            return dict(zip(names, cells, strict=False)), last
    raise ValueError(f"has {counted(len(cells), 'field')} where the table has {len(names):,}")


def _sparse_row(names: list[str], line: str) -> tuple[dict[str, str | None], str | None]:
    cells, at = {}, 1
    while not (end := SPARSE_END.match(line, at)):
        found = ENTRY.match(line, at)
        if not found or int(found[1]) >= len(names):
            raise ValueError("is not a list of positions and values")
        cells[names[int(found[1])]], at = _value(found[2]), found.end()
    return cells, end[1]


def fields(line: str, pattern: re.Pattern[str] = BY_COMMAS) -> list[str | None]:
    cells, at = [], 0
    while found := pattern.match(line, at):
        cells.append(_value(found[1]))
        at = found.end()
        if at == len(line) and (not found[2].endswith(",") or "%" in found[2]):
            return cells
    raise ValueError("has a quote that is not closed where its field ends")


def _value(text: str) -> str | None:
    if text.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), text[1:-1])
    return None if text.strip() in ("", "?") else text.strip()
