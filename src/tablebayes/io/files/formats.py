"""Finding files, and telling their formats by what is in them."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError, nearest
from tablebayes.io.databases.query import open_sqlite
from tablebayes.io.databases.urls import without_password
from tablebayes.io.files.arff import Arff
from tablebayes.io.files.delimited import Delimited
from tablebayes.io.files.input import Input
from tablebayes.io.files.json_lines import open_json_lines
from tablebayes.io.files.workbook import Worksheet
from tablebayes.io.lazy import Scan
from tablebayes.io.options import ReadOptions
from tablebayes.io.table import Block, Table, Watch

STANDARD_INPUT = "-"
ARFF = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
JSON_LINES, JSON_ARRAY = re.compile(rb'\s*\{\s*"[^"]*"\s*:'), re.compile(rb"\s*\[\s*\{")


def paths_in(pattern: str | os.PathLike[str]) -> list[Path]:
    """The file of this name, or else those that match it, in order of name."""
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.exists(path):  # noqa: PTH110 (Path's own raises for a long name)
        return [path]
    matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 (Path's own takes no absolute pattern)
    return sorted(match for match in matches if not match.is_dir() and not match.name.startswith("~$"))


def inputs_in(data: Any) -> list[Input]:
    """For a path, a pattern, standard input or an open file."""
    if hasattr(data, "read"):
        return [Input.copy_of(data, "the file")]
    if data == STANDARD_INPUT:
        return [Input.copy_of(getattr(sys.stdin, "buffer", sys.stdin), "standard input")]
    if not (paths := paths_in(data)):
        near = nearest(Path(data).name, [other.name for other in paths_in(Path(data).parent / "*")], likeness=0.8)
        remedy = f'did you mean "{near}"?' if near else "check the path"
        raise TableBayesError(f'no file "{without_password(os.fspath(data))}"; {remedy}')
    return list(map(_input, paths))


def _input(path: Path) -> Input:
    if path.is_dir():
        raise TableBayesError(f'"{path}" is a folder; name its files, as in "{path / "*.csv"}"')
    if path.is_file():
        return Input(path, f'"{path}"')
    with path.open("rb") as pipe:
        return Input.copy_of(pipe, f'"{path}"')


def open_file(file: Input, options: ReadOptions, expected: Sequence[str], watch: Watch) -> Table:
    head = file.head()
    if not head:
        raise TableBayesError(f"{file.label} is empty; give data with a header and rows")
    if head.startswith(b"SQLite format 3\0"):
        return open_sqlite(file.path, file.label, options, expected, watch)
    if options.table or options.query:
        raise TableBayesError(f"{file.label} is no database, so it has no tables; leave out --table and --query")
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) or file.suffix == ".xlsx":
        return Worksheet(file, options, expected)
    if options.sheet is not None:
        raise TableBayesError(f"{file.label} is no workbook, so it has no sheets; leave out --sheet")
    if head.startswith((b"PAR1\x15", b"ARROW1\0")) or file.suffix == ".parquet":
        scan = pl.scan_ipc if head.startswith(b"ARROW1") else pl.scan_parquet
        return _ColumnarFile(file, scan(file.path.absolute(), glob=False, hive_partitioning=False))
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # enough to see ASCII in any Unicode encoding
    if file.suffix == ".arff" or ARFF.match(head):
        return Arff(file, options)
    if JSON_ARRAY.match(head):
        raise TableBayesError(f"{file.label} is one JSON array; save it as JSON Lines, with an object to a line")
    if file.suffix in (".jsonl", ".ndjson") or JSON_LINES.match(head):
        return open_json_lines(file, options, watch)
    return Delimited(file, options, expected)


class _ColumnarFile(Scan):
    def __init__(self, file: Input, plan: pl.LazyFrame) -> None:
        super().__init__(plan, file.label, is_file=True)
        self.file = file

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        yield from super().blocks(names)
        self.file.check_unchanged()
