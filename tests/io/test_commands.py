"""Reading and writing as the command line does it."""

import gzip
import io
import os
import subprocess
import sys

import polars as pl
import pytest
from rich.cells import cell_len

import tablebayes as tb
from tablebayes.cli import progress

pytestmark = pytest.mark.filterwarnings("ignore:.*likely leak")

COLOURS = "id,colour,y\n01,red,A\n02,red,A\n03,red,A\n04,blue,B\n05,blue,B\n"
CLASSIC = ("--target", "y", "--method", "classic")
COMMAND = [sys.executable, "-m", "tablebayes"]


@pytest.fixture
def fitted(cli, saved):
    assert cli("fit", saved(COLOURS), *CLASSIC, "--exclude", "id").status == 0


def table(result):
    assert result.status == 0, result.err
    return pl.read_csv(result.out.encode(), schema_overrides={"id": pl.String})


def test_scoring_a_file_that_looks_different(cli, saved, fitted):
    result = cli("predict", "model.json", saved("ID; Colour \n007; RED\n 8;green\n9.0;\n", "new.csv"), "--keep", "id")
    assert result.out.splitlines()[0] == "ID,prediction,p_A,p_B"
    assert [line.split(",")[0] for line in result.out.splitlines()[1:]] == ["007", " 8", "9.0"]
    assert pl.read_csv(result.out.encode())["p_A"].to_list() == pytest.approx([24 / 29, 0.6, 0.6])
    assert '"colour": 1 unseen value' in result.err


def test_columns_are_matched_by_name_or_else_by_position(cli, saved):
    cli("fit", saved("a,b,y\n1,u,A\n2,u,A\n8,v,B\n9,v,B\n"), *CLASSIC)
    expected = table(cli("predict", "model.json", saved("a,b\n1,u\n9,v\n")))
    assert table(cli("predict", "model.json", saved("b,id,a\nu,7,1.0\nv,8,9\n"))).equals(expected)
    assert table(cli("predict", "model.json", saved("1,u\n9,v\n"))).equals(expected)
    assert 'no column "b"' in cli("predict", "model.json", saved("a,id\n1,7\n")).err
    result = cli("predict", "model.json", saved("a,b\nsmall,u\nNA,v\n"))
    assert table(result).height == 2
    assert '"a": 1 unreadable value' in result.err


def test_leading_zeros_are_two_categories(saved):
    model = tb.fit(saved("code,y\n" + "007,A\n7,B\n" * 50), "y", method="classic")
    assert model.feature_table("code", wide=True)["group"].to_list() == ["007", "7"]


@pytest.mark.parametrize(
    ("texts", "labels"),
    [("2.0 10.0", [2.0, 10.0]), ("0 1", [0, 1]), ("FALSE TRUE", [False, True]), ("01 02", ["01", "02"])],
)
def test_label_types(saved, texts, labels):
    classes = tb.fit(
        saved("x,y\n" + "".join(f"{x}, {text}\n" for x in "uv" for text in texts.split())), "y", method="classic"
    ).classes
    assert [(label, type(label)) for label in classes] == [(label, type(label)) for label in labels]


def test_a_file_of_many_blocks_gives_the_frames_model(tmp_path, small_blocks):
    n = pl.int_range(3_000)
    frame = pl.select(
        x=pl.when(n % 500 > 0).then(n * 7 % 100 / 4), c=(n % 7).cast(pl.String) + "c", w=n % 3 + 1, y=n * 7 % 100 > 40
    )
    frame.write_csv(tmp_path / "data.csv", null_value="NA")
    for options in ({}, {"sample_weight": "w"}, {"categorical": "x"}):
        file, memory = (tb.fit(data, "y", method="classic", **options) for data in (tmp_path / "data.csv", frame))
        assert file.feature_table().equals(memory.feature_table())


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress((COLOURS + "06,red,\n").encode()))))
    result = cli("fit", "-", *CLASSIC)
    assert "Read 5 rows" in result.err
    assert "Skipped 1 row without a target" in result.err


def test_options_reach_the_reader(cli, saved):
    path = saved("red~A\nred~A\nblue~B\nbad\nblue~void\n")
    options = ["--separator", "~", "--no-header", "--skip-bad-rows", "--missing", "void", "--method", "classic"]
    assert "Read 3 rows" in cli("fit", path, "--target", "column_2", *options).err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (COLOURS.replace(",y", ",yy"), [], 'did you mean "yy"?'),
        ("1,2\n3,4\n", [], "no header; choose column_1 to column_2"),
        (COLOURS.replace("B", "A"), [], "only one class"),
        ("x,y\n" + "".join(f"{n},{n}.5\n" for n in range(50)), [], "continuous"),
        (COLOURS, ["--encoding", "klingon"], "no encoding"),
        (COLOURS, ["--separator", ";;"], "one character"),
        (COLOURS, ["--date-format", "dmy"], "%d/%m/%Y"),
        (COLOURS, ["--header", "0"], "--no-header"),
        (COLOURS, ["--sheet", "1"], "no workbook"),
        (COLOURS, ["-o", "./data.csv"], "both the data and the output"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input_is_one_line_and_loses_nothing(cli, saved, text, options, message):
    model, data = saved("old", "model.json"), saved(text)
    result = cli("fit", "*.csv", *CLASSIC, *options)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert (model.read_text(), data.read_text()) == ("old", text)


def test_chinese_lines_up(cli, saved):
    cli("fit", saved("色泽,y\n青绿,是\n乌黑色的,否\nab,否\n".encode("gbk")), *CLASSIC, "--encoding", "gbk")
    out = cli("show", "model.json").out
    rows = [line.rstrip() for line in out.splitlines() if line.strip().startswith(("青绿", "乌黑色的", "ab"))]
    assert len(rows) == 3
    assert len(set(map(cell_len, rows))) == 1


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(cli, saved, small_blocks, monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    result = cli("fit", saved("x,y\n" + "1,a\n2,b\n" * 5_000), *CLASSIC)
    assert ("Finding types" in result.err) == is_terminal


def test_a_closed_pipe_is_quiet(saved, fitted):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "predict", "model.json", saved("colour\n" + "red\n" * 5_000)]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode != 0
    assert done.stderr == b""


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_full_disk_leaves_the_old_output(cli, saved, fitted, tmp_path, name):
    resource = pytest.importorskip("resource")
    data, output = saved("id,colour\n" + "".join(f"{n**3},red\n" for n in range(5_000))), saved("old", name)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        result = cli("predict", "model.json", data, "--keep", "id", "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.status, result.err.count("\n"), output.read_text()) == (1, 1, "old")
    assert "cannot write" in result.err
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "model.json", name}
