"""What fastexcel does not tell of an xlsx sheet: its merged cells, and whether it is too sparse to load."""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from tablebayes.base.errors import TableBayesError

PART = 4 << 20  # bytes of XML that are searched at a time
# A sheet is loaded as a full rectangle. It may span this many cells, and so many more for each that holds a value.
FREE_CELLS, CELLS_PER_VALUE = 3_000_000, 50
FAR_CELL = re.compile(rb' r="[A-Z](?:[A-Z]|[0-9]{6})')  # without one, a sheet is within FREE_CELLS
FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]+)"[^>/]*+>(?!</)')
MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]+):[A-Z]{1,3}([0-9]+)"')


class Merged(NamedTuple):
    column: int  # of its first cell, counting from 0
    first_row: int  # counting from 1
    last_row: int


def scan_sheet(book: bytes, sheet: str, label: str) -> list[Merged]:
    """Return a sheet's merged cells, or refuse it if stray cells would make it huge. Other formats have none."""
    merged, is_large = [], False
    for xml in _parts(book, sheet):
        merged += [Merged(_position(column), int(first), int(last)) for column, first, last in MERGED.findall(xml)]
        is_large = is_large or bool(FAR_CELL.search(xml))
    if is_large:
        _check_extent(book, sheet, label)
    return merged


def _check_extent(book: bytes, sheet: str, label: str) -> None:
    values, last_row, last_column = 0, 0, b"A"
    for xml in _parts(book, sheet):
        if cells := FILLED_CELL.findall(xml):
            columns, rows = zip(*cells, strict=True)
            values, last_row = values + len(cells), max(last_row, *map(int, set(rows)))
            last_column = max(last_column, *set(columns), key=_position)
    if last_row * (_position(last_column) + 1) > FREE_CELLS + CELLS_PER_VALUE * values:
        raise TableBayesError(
            f"{label} has only {values:,} values, but reaches to column {last_column.decode()} and row {last_row:,}; "
            "delete the stray cells far from the table"
        )


def _position(column: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, column, 0) - 1


def _parts(book: bytes, sheet: str) -> Iterator[bytes]:
    """Yield a sheet's XML, cut between tags."""
    if not book.startswith(b"PK") or not is_zipfile(io.BytesIO(book)):
        return
    with ZipFile(io.BytesIO(book)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        ids = [
            id_ for entry in sheets if entry.get("name") == sheet for key, id_ in entry.items() if key.endswith("}id")
        ]
        for target in (link.attrib["Target"] for link in links if link.get("Id") in ids):
            with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as file:
                rest = b""
                while part := file.read(PART):
                    xml, end, rest = (rest + part).rpartition(b"><")
                    yield xml + end + rest[:1]
                    rest = end[1:] + rest
                yield rest
