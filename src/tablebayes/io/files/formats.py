"""Telling a file's format by what is in it."""

import re

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.io.databases.query import open_sqlite
from tablebayes.io.files.arff import open_arff
from tablebayes.io.files.delimited import Delimited
from tablebayes.io.files.input import InputFile
from tablebayes.io.files.json import open_json
from tablebayes.io.files.workbook import Worksheet
from tablebayes.io.lazy import Scan
from tablebayes.io.options import ReadOptions
from tablebayes.io.table import Expected, Table, Watch

# Repeated groups are atomic, as early releases of Python 3.11 mismatch possessive ones.
ARFF = re.compile(rb"(?>(?:\s*+%[^\r\n]*+)*)\s*@relation\s", re.IGNORECASE)
JSON_LINES, JSON_ARRAY = re.compile(rb'\s*+\{\s*+"[^"]*+"\s*+:'), re.compile(rb"\s*+\[\s*+\{")
# Each with its first bytes, and Python that makes a table of it.
OTHER_FORMATS = {
    "an SPSS file": (rb"\$FL[23]", "pandas.read_spss(path)"),
    "a SAS file": (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", 'pandas.read_sas(path, encoding="infer")'),
    "a Stata file": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "pandas.read_stata(path)"),
    "in the LIBSVM format": (
        rb"(?>(?:#.*+\n)*(?:[-+0-9.,]++\s*\n)*)[-+0-9.,]++(?: qid:[0-9]++)?(?![ \t]++[0-9]+:[0-5][0-9]\s*\n)"
        rb"(?>(?:[ \t]++[0-9]++:[-+0-9.eE]++)+)[ \t\r]*+(?:\n|#|$)",
        "X, y = sklearn.datasets.load_svmlight_file(path); pandas.DataFrame(X.toarray()).assign(y=y)",
    ),
}


def open_file(file: InputFile, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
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
        file, scan = file.unpacked(), pl.scan_ipc if head.startswith(b"ARROW1") else pl.scan_parquet
        return Scan(scan(file.path.absolute(), glob=False, hive_partitioning=False), file.label, file.check_unchanged)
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
