"""Windows' rules for files, imitated on Linux: /proc tells which files this process has open or mapped."""

import errno
import gc
import gzip
import io
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import tablebayes as tb
from tablebayes.io.databases.urls import without_password
from tablebayes.io.write import write_table

pytestmark = pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs Linux")


def is_open(path):
    held = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
    return (
        os.path.realpath(path) in held
        or f" {os.path.realpath(path)}\n".encode() in Path("/proc/self/maps").read_bytes()
    )


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    """Applies the rules, and gives the folder for temporary files."""
    real_open = io.open

    def unless_open(action):
        def checked(*paths, dir_fd=None):
            folder = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
            if any(is_open(folder / path) for path in paths):
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return action(*(folder / path for path in paths))

        return checked

    def windows_open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, *rest, **more):
        if "b" not in mode:
            encoding = "cp1252" if encoding in (None, "locale") else encoding
            newline = "\r\n" if newline is None and "r" not in mode else newline
        return real_open(file, mode, buffering, encoding, errors, newline, *rest, **more)

    for name in ("replace", "rename", "unlink", "remove"):
        monkeypatch.setattr(os, name, unless_open(getattr(os, name)))
    monkeypatch.setattr("io.open", windows_open)
    monkeypatch.setattr("builtins.open", windows_open)
    monkeypatch.setattr(tempfile, "NamedTemporaryFile", tempfile.TemporaryFile)  # its name cannot be opened
    monkeypatch.delattr(os, "sched_getaffinity")
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def rows(colours):
    return colours.rename({"colour": "颜色"})


def write_sqlite(rows, path):
    with closing(sqlite3.connect(path)) as connection:
        rows.to_pandas().to_sql("rows", connection, index=False)


WRITERS = {
    "csv": lambda rows, path: rows.write_csv(path, line_terminator="\r\n"),
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "sqlite": write_sqlite,
}


@pytest.mark.parametrize("format_", WRITERS)
def test_input_is_read_and_let_go_of(tmp_path, scratch, rows, format_):
    WRITERS[format_](rows, path := tmp_path / "50% #1 [a]?")
    (packed := tmp_path / "packed.gz").write_bytes(gzip.compress(path.read_bytes()))
    for data in (path, packed, io.BytesIO(path.read_bytes())):
        model = tb.fit(data, "y", method="classic")
        assert model.predict_row({"颜色": "red"})["A"] == pytest.approx(24 / 29)
    gc.collect()
    assert not is_open(path)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_table_replaces_a_file_and_a_failure_leaves_nothing(tmp_path, scratch, rows, name):
    def failing():
        yield rows.head(1)
        raise KeyboardInterrupt

    (path := tmp_path / name).write_bytes(b"old")
    write_table([rows, rows], path)
    with pytest.raises(KeyboardInterrupt):
        write_table(failing(), path)
    assert tb.fit(path, "y", method="classic").class_table()["count"].to_list() == [6, 4]
    assert set(tmp_path.rglob("*")) == {path, scratch}


@pytest.mark.parametrize("name", ["m.json", "m.xlsx", "m.csv", "m.sql", "m.pmml", "m.html"])
def test_a_model_s_files_are_the_same_as_elsewhere(cli, tmp_path, rows, name):
    tb.fit(rows, "y", method="classic").save("model.json")
    command = {"m.json": ["merge", "model.json"], "m.html": ["report"]}.get(name, ["export"])
    assert cli(*command, "model.json", "--output", name).status == 0
    content = next(tmp_path.glob(name.replace(".csv", "-features.csv"))).read_bytes()
    if name == "m.xlsx":
        assert list(tb.load(name).feature_table()["feature"].unique()) == ["颜色"]
    else:
        assert "颜色".encode() in content
        assert b"\r\n" not in content


def test_a_file_that_is_open_stays_as_it_is(tmp_path, scratch, rows):
    (path := tmp_path / "model.json").write_bytes(b"old")
    with path.open("rb"), pytest.raises(tb.TableBayesError, match="used by another process"):
        tb.fit(rows, "y", method="classic").save(path)
    assert path.read_bytes() == b"old"
    assert set(tmp_path.iterdir()) == {path, scratch}


def test_a_drive_is_not_taken_for_a_user_with_a_password():
    assert without_password(r"C:\data\me@work.csv") == r"C:\data\me@work.csv"
