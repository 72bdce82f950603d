"""Formats other than CSV, and several files at once."""

import multiprocessing
import sqlite3
from contextlib import closing
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from support.engines import require
from support.reading import cells, values

import tablebayes as tb
from tablebayes import TableBayesError
from tablebayes.io import pool
from tablebayes.io.open import open_source

TABLE = {
    "code": ["007", "7", None, "x"],
    "size": [1e-12, 2.0, 1 / 3, None],
    "day": [date(2024, 1, 2), None, date(2024, 3, 4), date(2024, 5, 6)],
    "flag": [True, False, True, None],
    "y": [0, 1, 0, 1],
}
FRAME = pl.DataFrame(TABLE)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def sqlite(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE t (code, size, day, flag, y)")
        rows = FRAME.with_columns(pl.col("day", "flag").cast(pl.String)).rows()
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)


WRITERS = {
    "csv": FRAME.write_csv,
    "parquet": FRAME.write_parquet,
    "arrow": FRAME.write_ipc,
    "jsonl": FRAME.write_ndjson,
    "xlsx": lambda path: workbook(path, data=[FRAME.columns, *FRAME.rows()]),
    "sqlite": sqlite,
}


@pytest.mark.parametrize("format_", WRITERS)
def test_a_format_is_known_by_its_content(tmp_path, format_):
    WRITERS[format_](tmp_path / "data")
    found, _ = values(tmp_path / "data", ["y"])
    assert found == TABLE
    assert type(found["y"][0]) is int


@pytest.mark.parametrize("format_", ["parquet", "arrow", "xlsx", "sqlite"])
def test_a_file_cut_short(tmp_path, format_):
    WRITERS[format_](path := tmp_path / f"data.{format_}")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(TableBayesError, match=r"damaged|malformed"):
        values(path)


def test_streams():
    table = FRAME.to_arrow()
    assert values(FRAME.lazy())[0] == TABLE
    assert values(pa.RecordBatchReader.from_batches(table.schema, table.to_batches(2)))[0] == TABLE
    assert cells(FRAME.lazy().head(0)) == {name: [] for name in TABLE}


def test_the_index_of_pandas_is_no_column(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": list("aba")}, index=[5, 3, 8])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv")
    assert open_source(tmp_path / "a.parquet").names == open_source(tmp_path / "a.csv").names == ["x", "y"]


def test_the_first_sheet_that_holds_the_target(tmp_path):
    path = workbook(
        tmp_path / "book.xlsx",
        empty=[],
        about=[["column", "meaning"], ["x", "size"], ["y", "the class"], ["z", "gone"]],
        train=[[], ["Title"], ["x", " Y", None, "Notes"], [1, "a", None, "see above"], [], [2, "b"], ["3,5", "a"]],
        test=[["x", "y"], [9, "b"]],
    )
    found, notes = values(path, ["y"])
    assert found == {"x": [1, 2, 3.5], "Y": list("aba")}
    assert 'sheet "train"' in notes
    assert cells(path, sheet="Test") == cells(path, sheet=4) == {"x": ["9"], "y": ["b"]}
    assert cells(path, sheet="train", header=3)["x"] == ["1", "2", "3,5"]
    with pytest.raises(TableBayesError, match='did you mean "train"'):
        cells(path, sheet="trian")


def test_a_decimal_comma_is_for_text_and_leaves_real_numbers_alone(saved, tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["x", "y"], [1.234, "a"], ["1.234", "b"], ["2,5", "a"], [0.5, "b"]])
    assert values(path, decimal=",")[0]["x"] == [1.234, 1234, 2.5, 0.5]
    pl.DataFrame({"x": [1.234], "y": ["a"]}).write_parquet(tmp_path / "a.parquet")
    assert values([saved("x;y\n2,5;b\n"), tmp_path / "a.parquet"], decimal=",")[0]["x"] == [2.5, 1.234]


def test_xls(tmp_path):
    try:
        import xlwt
    except ImportError:
        require(False, "xlwt")
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, pair in enumerate([("x", "y"), (1.5, "a"), (2, "b")]):
        for at, cell in enumerate(pair):
            sheet.write(row, at, cell)
    book.save(tmp_path / "old.xls")
    assert values(tmp_path / "old.xls")[0] == {"x": [1.5, 2], "y": ["a", "b"]}


def test_json_lines_may_change_as_they_go(saved, monkeypatch):
    monkeypatch.setattr("tablebayes.io.table.BLOCK_CELLS", 1)
    text = '{"a": 1, "b": 1}\n' * 300 + '\n{"a": 1.5, "b": "many", "c": {"d": true}}\n'
    found, _ = values(saved(text, "data.jsonl"))
    assert [(column[0], column[-1]) for column in found.values()] == [(1, 1.5), ("1", "many"), (None, True)]
    assert list(found) == ["a", "b", "c.d"]
    with pytest.raises(TableBayesError, match="line 303 "):
        values(saved(text + '{"a": ', "data.jsonl"))


ARFF = r"""% A comment
@RELATION demo
@attribute 'the size' NUMERIC
@attribute grade {1, 2, 3}
@attribute note string
@attribute y{NA,'it\'s'}

@data
1.5, 2, "a, b", NA % why
% another
?,3,'x\ty','it\'s'
{0 4, 2 z}
"""


def test_arff(saved):
    path = saved(ARFF, "data.txt")
    expected = {
        "the size": [1.5, None, 4],
        "grade": [2, 3, 1],
        "note": ["a, b", "x\ty", "z"],
        "y": ["NA", "it's", "NA"],
    }
    assert values(path)[0] == expected
    assert set(tb.fit(path, "y", method="classic").feature_table("grade")["group"]) == {"1", "2", "3"}
    for line in ("1,2", "1,2,'open,NA", "{9 1}", "{0 1"):
        with pytest.raises(TableBayesError, match="line 13 "):
            values(saved(ARFF + line))


def test_several_files(saved, tmp_path):
    first, second = saved("x,y\n1.5,a\n", "part1.csv"), saved("Y;X\nb;2,5\n".encode("utf-16"), "part2.csv")
    pl.DataFrame({"x": [3], "y": ["a"]}).write_parquet(third := tmp_path / "part3.parquet")
    expected = {"x": [1.5, 2.5, 3], "y": list("aba")}
    assert values([first, second, third])[0] == values(str(tmp_path / "part*"))[0] == expected
    with pytest.raises(TableBayesError, match=r'other\.csv" has the column "z"'):
        values([first, saved("x,y,z\n1,a,2\n", "other.csv")])


def test_a_file_that_changes_between_passes(saved):
    source = open_source(saved("x,y\n1,a\n"))
    saved("x,y\n1,a\n2,b\n")
    with pytest.raises(TableBayesError, match="changed while"):
        list(source.read(["x"]))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")
def test_nothing_hangs_after_a_fork(saved, monkeypatch):
    monkeypatch.setattr(pool, "PATIENCE", 0.3)
    path = saved("x,y\n1,a\n")
    frame = pl.DataFrame({"x": [f"{n}.5" if n else " " for n in range(2_000)], "d": "2024-01-02", "n": 1, "w": "u"})
    in_parent = values(frame), values(path)

    def child():
        assert values(frame) == in_parent[0]
        try:
            outcome = values(path)
        except TableBayesError as error:
            outcome = "spawn" in str(error)
        assert outcome in (True, in_parent[1])

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(20)
    process.kill()
    assert process.exitcode == 0
