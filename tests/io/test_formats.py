"""Formats other than CSV, and several files at once."""

import json
import multiprocessing
import sqlite3
import warnings
import zipfile
from contextlib import closing
from datetime import date, datetime, time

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
    "json": lambda path: path.write_text(json.dumps(FRAME.to_dicts(), default=str, indent=2)),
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
    monkeypatch.setattr("tablebayes.io.streamed.StreamedSource.least_rows", 0)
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


@pytest.mark.parametrize("format_", WRITERS)
def test_a_zip_of_one_table(tmp_path, format_):
    WRITERS[format_](tmp_path / "data")
    with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "data", "folder/data")
        archive.writestr("__MACOSX/._data", "x")
        archive.writestr("README.txt", "x")
    assert values(tmp_path / "data.zip", ["y"])[0] == TABLE
    with zipfile.ZipFile(tmp_path / "data.zip", "a") as archive:
        archive.writestr("more.csv", "x")
    with pytest.raises(TableBayesError, match=r'holds "folder/data", "more\.csv"'):
        values(tmp_path / "data.zip")


def test_a_json_array_of_many_blocks(saved, small_blocks):
    rows = [{"n": n, "text": "], {" * (n % 3)} for n in range(2_000)]
    assert cells(saved(json.dumps(rows))) == {key: [row[key] for row in rows] for key in rows[0]}
    with pytest.raises(TableBayesError, match="from record 2,000 on"):
        cells(saved(json.dumps(rows)[:-5]))


def test_a_folder_of_parts(tmp_path):
    folders = {
        "region=north/year=2023": 1,
        "region=s%2Fw/year=2024": 2,
        "region=__HIVE_DEFAULT_PARTITION__/year=2024": 3,
    }
    for folder, x in folders.items():
        (tmp_path / "t" / folder).mkdir(parents=True)
        pl.DataFrame({"x": [x]}).write_parquet(tmp_path / "t" / folder / "part-0.parquet")
        (tmp_path / "t" / folder / ".part-0.parquet.crc").write_text("x")
    (tmp_path / "t" / "_SUCCESS").touch()
    expected = {"x": [3, 1, 2], "region": [None, "north", "s/w"], "year": [2024, 2023, 2024]}
    assert values(tmp_path / "t")[0] == values(str(tmp_path / "t/**/*.parquet"))[0] == expected
    assert cells(tmp_path / "t/region=north/year=2023") == {"x": [1]}
    (tmp_path / "t" / "notes.txt").write_text("x")
    with pytest.raises(TableBayesError, match="name those of one table"):
        values(tmp_path / "t")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS\0\0", "SPSS"),
        (bytes(12) + b"\xc2\xea\x81\x60\xb3\x14", "SAS"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD", "SAS"),
        ("1 3:0.5 7:1\n-1 2:1\n", "LIBSVM"),
    ],
)
def test_other_formats_are_named(saved, content, name):
    with pytest.raises(TableBayesError, match=f"{name}.*to_csv"):
        cells(saved(content))


@pytest.mark.parametrize("version", [114, 118])
def test_stata_is_named(tmp_path, version):
    pd.DataFrame({"x": [1]}).to_stata(tmp_path / "data", version=version)
    with pytest.raises(TableBayesError, match="read_stata"):
        cells(tmp_path / "data")


def test_arff_by_its_specification(saved):
    head = '@relation r\n@attribute n numeric\n@attribute d date "MM.dd.yyyy"\n@attribute t DATE "yy-MM-dd\'T\'HH:mm"\n'
    rows = ["01,01.02.2024,24-01-02T10:30,a,{30}", "2 ? ? 'b c'", "3\t?,\t?\ta % why", "{0 4, 3 'b c'}, {0.5}"]
    path = saved(head + "@attribute y {a, 'b c'}\n@data\n" + "\n".join(rows))
    assert values(path)[0] == {
        "n": [1, 2, 3, 4],
        "d": [date(2024, 1, 2), None, None, None],
        "t": [datetime(2024, 1, 2, 10, 30), None, None, None],
        "y": ["a", "b c", "a", "b c"],
        "instance_weight": [30, 1, 1, 0.5],
    }
    assert tb.fit(path, "y", method="classic").class_table()["count"].to_list() == [31, 1.5]


def test_a_workbook_as_it_is_seen(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        hidden, sheet = book.add_worksheet("old"), book.add_worksheet("new")
        hidden.write_row(0, 0, ["region", "y"])
        hidden.write_row(1, 0, ["gone", "a"])
        sheet.activate()
        hidden.hide()
        sheet.write_row(1, 2, ["region", "at", "took", "y"])
        sheet.merge_range(2, 2, 4, 2, "north")
        for row, (hour, days) in enumerate([(0, 0.25), (13, 1.5), (23, 70), (1, 0)], 2):
            sheet.write_datetime(row, 3, time(hour, 5), book.add_format({"num_format": "hh:mm"}))
            sheet.write_number(row, 4, days, book.add_format({"num_format": "[h]:mm:ss"}))
            sheet.write(row, 5, "ab"[row % 2])
    assert values(tmp_path / "book.xlsx", ["y"])[0] == {
        "region": ["north", "north", "north", None],
        "at": [300, 47_100, 83_100, 3_900],
        "took": [21_600, 129_600, 6_048_000, 0],
        "y": list("abab"),
    }


@pytest.mark.parametrize("stray", ["XFD5000", "XFD1048576", "F1048576"])
def test_a_stray_cell_far_from_the_table_is_refused_at_once(tmp_path, stray):
    for value in (None, "x"):
        with xlsxwriter.Workbook(tmp_path / f"{value}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["y", "a", "b"])
            sheet.write(stray, value, book.add_format({"bold": True}))
    assert cells(tmp_path / "None.xlsx", ["y"]) == {"y": ["a", "b"]}
    with pytest.raises(TableBayesError, match="stray cells"):
        cells(tmp_path / "x.xlsx", ["y"])


@pytest.mark.parametrize("format_", ["csv", "parquet", "jsonl", "xlsx", "frame", "pandas"])
def test_a_name_like_a_pattern(tmp_path, cli, format_):
    frame = pl.DataFrame({"^x$": ["u", "v", None, "'=w"] * 9, "^n$": [1.5, 2, 3, None] * 9, "^y$": list("abab") * 9})
    data = {"frame": frame, "pandas": pd.DataFrame(frame.to_dict(as_series=False))}.get(format_, tmp_path / "data")
    writers = {"csv": frame.write_csv, "parquet": frame.write_parquet, "jsonl": frame.write_ndjson}
    writers["xlsx"] = lambda path: workbook(path, data=[frame.columns, *frame.rows()])
    writers.get(format_, frame.write_csv)(tmp_path / "data")
    with warnings.catch_warnings(action="ignore"):  # of a leak
        model = tb.fit(data, "^y$", method="classic")
    assert model.predict(data).tolist() == list("abab") * 9
    assert model.predict_row({"^x$": "v", "^n$": "2"})["b"] > 0.9
    assert model.explain(data).height
    model.save("model.json")
    assert cli("predict", "model.json", "data", "--keep", "^x$").out.startswith("^x$,prediction,p_a,p_b\nu,a,")


def test_partitions_survive_the_shell_and_a_pattern_of_folders(tmp_path):
    for number, region in enumerate(["north", "south"]):
        (tmp_path / f"region={region}").mkdir()
        pl.DataFrame({"x": [number]}).write_parquet(tmp_path / f"region={region}" / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    for data in (sorted(tmp_path.glob("*/*.parquet")), sorted(tmp_path.glob("*")), tmp_path / "*"):
        assert values(data)[0] == {"x": [0, 1], "region": ["north", "south"]}


@pytest.mark.parametrize("is_1904", [False, True])
def test_durations_in_either_calendar_of_a_workbook(tmp_path, is_1904):
    days = [0.125, 300 if is_1904 else 400]
    with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"date_1904": is_1904}) as book:
        book.add_worksheet().write_column(0, 0, ["wait", *days], book.add_format({"num_format": "[h]:mm:ss"}))
    assert values(tmp_path / "data.xlsx")[0]["wait"] == [86_400 * day for day in days]


@pytest.mark.parametrize(("given", "meant"), [(["1.234,5", "2.125"], [1234.5, 2125]), (["1,5", 2.125], [1.5, 2.125])])
def test_a_point_in_a_workbook_is_for_thousands_only_on_proof(tmp_path, given, meant):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x", *given])
    assert values(tmp_path / "data.xlsx")[0]["x"] == meant
