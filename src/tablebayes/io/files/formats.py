"""Finding files, and telling their formats by what is in them."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from tablebayes.base.errors import TableBayesError, nearest, quoted
from tablebayes.io.databases.query import open_sqlite
from tablebayes.io.databases.urls import without_password
from tablebayes.io.files.arff import open_arff
from tablebayes.io.files.delimited import Delimited
from tablebayes.io.files.input import Input
from tablebayes.io.files.json import open_json
from tablebayes.io.files.workbook import Worksheet
from tablebayes.io.lazy import Scan
from tablebayes.io.options import ReadOptions
from tablebayes.io.table import Block, Expected, Table, Watch

STANDARD_INPUT = "-"
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"  # the folder for rows whose value is missing
ARFF = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
JSON_LINES, JSON_ARRAY = re.compile(rb'\s*+\{\s*+"[^"]*+"\s*+:'), re.compile(rb"\s*+\[\s*+\{")
# Each with its first bytes, and Python that makes a table of it.
OTHER_FORMATS = {
    "an SPSS file": (rb"\$FL[23]", "pandas.read_spss(path)"),
    "a SAS file": (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", 'pandas.read_sas(path, encoding="infer")'),
    "a Stata file": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "pandas.read_stata(path)"),
    "in the LIBSVM format": (
        rb"(?:#.*+\n)*+(?:[-+0-9.,]++\s*\n)*+[-+0-9.,]++(?: qid:[0-9]++)?(?![ \t]++[0-9]+:[0-5][0-9]\s*\n)"
        rb"(?:[ \t]++[0-9]++:[-+0-9.eE]++)++[ \t\r]*+(?:\n|#|$)",
        "X, y = sklearn.datasets.load_svmlight_file(path); pandas.DataFrame(X.toarray()).assign(y=y)",
    ),
}


def paths_in(place: str | os.PathLike[str]) -> list[Path]:
    """Return the file of this name, or the files in this folder or that match this pattern, in order of name."""
    path = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a long name)
        matches = [match for match in path.rglob("*") if not _is_hidden(match.relative_to(path))]
    elif os.path.exists(path):  # noqa: PTH110
        return [path]
    else:
        matches = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (Path's takes no absolute one)
    return sorted(match for match in matches if not match.is_dir() and not re.match(r"~\$|_SUCCESS$", match.name))


def _is_hidden(path: Path) -> bool:
    """Say whether a path is one of the files, such as _SUCCESS and .crc, that Spark keeps beside the data."""
    return any(part.startswith(("_", ".")) and "=" not in part for part in path.parts)


def inputs_in(data: Any) -> list[Input]:
    """Open a path, a folder, a pattern, standard input or an open file."""
    if hasattr(data, "read"):
        return [Input.copy_of(data, "the file")]
    if data == STANDARD_INPUT:
        return [Input.copy_of(getattr(sys.stdin, "buffer", sys.stdin), "standard input")]
    paths, place = paths_in(data), Path(os.path.expanduser(data))  # noqa: PTH111
    if os.path.isdir(place):  # noqa: PTH112
        _check_folder(place, paths)
    if not paths:
        near = nearest(place.name, [other.name for other in paths_in(place.parent / "*")], likeness=0.8)
        remedy = f'did you mean "{near}"?' if near else "check the path"
        raise TableBayesError(f'no file "{without_password(os.fspath(data))}"; {remedy}')
    named = len(list(takewhile(lambda part: not glob.has_magic(part), place.parts)))
    return [_input(path, () if path == place else path.parts[named:-1]) for path in paths]


def _check_folder(folder: Path, paths: Sequence[Path]) -> None:
    if (folder / "_delta_log").is_dir():
        raise TableBayesError(
            f'"{folder}" is a Delta table, whose folder also holds deleted rows; read it with polars.scan_delta'
        )
    if len(endings := sorted({path.suffix.lower() for path in paths})) != 1:
        held = f"files that end in {quoted(endings)}" if endings else "no files"
        raise TableBayesError(
            f'the folder "{folder}" holds {held}; name those of one table, as in "{folder / "*.csv"}"'
        )


def _input(path: Path, folders: Sequence[str]) -> Input:
    """Open a file. Of the `folders` below what the user named, one such as region=north holds a column's value."""
    if not path.is_file():
        with path.open("rb") as pipe:
            return Input.copy_of(pipe, f'"{path}"')
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    return Input(path, f'"{path}"', {name: None if value == NO_PARTITION else value for name, value in pairs})


def open_file(file: Input, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
    head = file.head()
    if not head:
        raise TableBayesError(f"{file.label} is empty; give data with a header and rows")
    if head.startswith(b"SQLite format 3\0"):
        file = file.unpacked()
        return open_sqlite(file.path, file.label, options, expected, watch)
    if options.table or options.query:
        raise TableBayesError(f"{file.label} is no database, so it has no tables; leave out --table and --query")
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) or file.suffix == ".xlsx":
        return Worksheet(file, options, expected)
    if options.sheet is not None:
        raise TableBayesError(f"{file.label} is no workbook, so it has no sheets; leave out --sheet")
    if head.startswith((b"PAR1\x15", b"ARROW1\0")) or file.suffix == ".parquet":
        return _ColumnarFile(file.unpacked(), is_arrow=head.startswith(b"ARROW1"))
    for format_, (start, way_in) in OTHER_FORMATS.items():
        if re.match(start, head) and not options.separator:
            raise TableBayesError(
                f"{file.label} is {format_}, which tablebayes does not read; "
                f'convert it in Python: {way_in}.to_csv("data.csv")'
            )
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # enough to see ASCII in any Unicode encoding
    if file.suffix == ".arff" or ARFF.match(head):
        return open_arff(file, options, expected, watch)
    if (is_array := bool(JSON_ARRAY.match(head))) or JSON_LINES.match(head) or file.suffix in (".jsonl", ".ndjson"):
        return open_json(file, options, expected, watch, is_array)
    return Delimited(file, options, expected)


class _ColumnarFile(Scan):
    def __init__(self, file: Input, is_arrow: bool) -> None:
        scan = pl.scan_ipc if is_arrow else pl.scan_parquet
        super().__init__(scan(file.path.absolute(), glob=False, hive_partitioning=False), file.label, is_file=True)
        self.file = file

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        yield from super().blocks(names)
        self.file.check_unchanged()
