import csv
import zipfile
from datetime import date

import polars as pl
import pytest
from support.reading import cells, values

from tablebayes import TableBayesError
from tablebayes.io import write
from tablebayes.io.write import write_table

RUN = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =cmd", "\t=1"]
SAFE = ["-1.5", "-1e-05", "+1 (555) 010-9999", "+", "-", "'quoted", "a=b", "<r>&</r>"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_round_trip(tmp_path, name):
    texts = [*RUN, *SAFE, "'=1", "''=1", "'-1"]
    frame = pl.DataFrame({"=text": texts, "n": range(len(texts)), "day": date(2024, 1, 2), "id": 2**60 + 1})
    write_table([frame[:3], frame[3:]], tmp_path / name)
    assert cells(tmp_path / name, ["n"])["=text"] == texts
    found, _ = values(tmp_path / name, ["n"])
    assert (found["n"], found["day"][0], found["id"][0]) == (list(frame["n"]), date(2024, 1, 2), str(2**60 + 1))
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("repeats", [1, 100])
def test_only_what_would_run_gets_an_apostrophe(tmp_path, repeats):
    write_table([pl.DataFrame({"=x": (RUN + SAFE) * repeats})], tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=x", *["'" + text for text in RUN] + SAFE] + (
            ["'" + text for text in RUN] + SAFE
        ) * (repeats - 1)


def test_a_workbook_has_no_formula_or_link(tmp_path):
    write_table([pl.DataFrame({"=x": [*RUN, "{=1}", "https://example.org"]})], tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert sheet.count('t="inlineStr"') == len(RUN) + 3
    assert "<f" not in sheet
    assert "hyperlink" not in sheet


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_an_interruption_leaves_the_old_file(saved, tmp_path, name):
    def frames():
        yield pl.DataFrame({"x": [1]})
        raise KeyboardInterrupt

    path = saved("old", name)
    with pytest.raises(KeyboardInterrupt):
        write_table(frames(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_refusals(tmp_path, monkeypatch):
    monkeypatch.setattr(write, "SHEET_ROWS", 3)
    for name, message in [("t.xlsx", "at most 2 rows"), ("t.xls", "end the name in")]:
        with pytest.raises(TableBayesError, match=message):
            write_table([pl.DataFrame({"x": [1, 2, 3]})], tmp_path / name)
    assert not list(tmp_path.iterdir())
