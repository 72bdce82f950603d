import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb


@pytest.fixture
def data(cli):
    frame = customers(600).with_row_index("id")
    frame.write_csv("data.csv")
    return frame


def test_fit_says_what_it_read_and_show_gives_the_tables(cli, data):
    status, out, err = cli("fit", "data.csv", "--target", "y")
    assert status == 0
    assert "Read 600 rows and 9 columns" in err
    assert 'Left out (identifier): "id"' in out
    out = cli("show", "model.json").out
    lines = [line.split() for line in out.splitlines()]
    assert ["joined", "date"] in [line[:2] for line in lines]
    assert 'Left out (identifier): "id"' in out
    assert "--method classic --smoothing 0" in out
    assert_same_tables(tb.load("model.json"), tb.fit(data, "y"))


def test_fit_s_options_are_the_library_s(cli, data):
    options = "--method classic --smoothing 0.5 --bins age=30,50 --bins joined=2024-06-30 --priors A=0.9,B=0.1"
    assert cli("fit", "data.csv", "-t", "y", "-o", "m.json", "--exclude", "noise,town", *options.split()).status == 0
    bins = {"age": [30, 50], "joined": ["2024-06-30"]}
    assert_same_tables(
        tb.load("m.json"), classic(data, smoothing=0.5, bins=bins, priors=[0.9, 0.1], exclude=["noise", "town"])
    )
    assert cli("fit", "data.csv", "-t", "y", "--bins", 4, "--pairs", "age,plan", "--categorical", "age").status == 0
    assert_same_tables(tb.load("model.json"), tb.fit(data, "y", bins=4, pairs=[("age", "plan")], categorical="age"))


def test_show(cli, colours):
    classic(colours).save("model.json")
    assert ["red", "0.6000", "0.8000", "0.2500"] in map(str.split, cli("show", "model.json").out.splitlines())
    assert "(count + 1) / (rows of the class + 1 × groups)" in cli("show", "model.json", "--feature", "colour").out
    assert json.loads(cli("show", "model.json", "--json").out)["features"][0]["counts"] == [[0, 2], [3, 0]]


def test_predict_writes_data_to_stdout_and_messages_to_stderr(cli, colours):
    classic(colours).save("model.json")
    Path("new.csv").write_text("id,colour\n007,red\n008,green\n")
    _, out, err = cli("predict", "model.json", "new.csv", "--keep", "id", "--discriminant")
    written = pl.read_csv(io.StringIO(out), schema_overrides={"id": pl.String})
    assert written.columns == ["id", "prediction", "p_A", "p_B", "g_A", "g_B", "ln_g_A", "ln_g_B"]
    assert written.select("id", "prediction").rows() == [("007", "A"), ("008", "A")]
    np.testing.assert_allclose(written.select("p_A", "g_A", "g_B"), [[24 / 29, 0.48, 0.1], [0.6, 0.6, 0.4]])
    assert '"colour": 1 unseen value' in err
    for rule in (["--threshold", "B=0.3"], ["--cost", "B:A=2"]):
        assert [line[0] for line in cli("predict", "model.json", "new.csv", *rule).out.splitlines()[1:]] == ["A", "B"]


def test_update_and_merge(cli, data):
    data[:300].write_csv("a.csv")
    data[300:].write_csv("b.csv")
    cli("fit", "a.csv", "-t", "y", "--method", "classic", "-o", "a.json")
    cli("fit", "b.csv", "-t", "y", "--method", "classic", "-o", "b.json", "--bins", "a.json")
    assert "600 rows in all" in cli("merge", "a.json", "b.json", "-o", "merged.json").err
    assert "Added 300 rows" in cli("update", "a.json", "b.csv").err
    for path in ("merged.json", "a.json"):
        assert_same_tables(tb.load(path), classic(data, bins=tb.load("b.json")))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit data.csv", "--target"),
        ("fit data.csv -t yy", 'did you mean "y"'),
        ("fit nothing.csv -t y", "nothing.csv"),
        ("fit data.csv -t y --method best", "best"),
        ("fit data.csv -t y --priors A=x,B=1", "not a number"),
        ("fit data.csv -t y -o no/such/folder.json", "cannot write"),
        ("fit data.csv -t y -o data.csv", "both the data and the output"),
        ("show data.csv", "not a model file"),
        ("predict nothing.json data.csv", "cannot read the model"),
        ("evaluate data.csv", "MODEL DATA"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_a_mistake_gives_one_line_and_a_failing_status(cli, data, arguments, cause):
    status, out, err = cli(*arguments.split())
    assert status in (1, 2)
    assert out == ""
    assert len(err.splitlines()) == 1
    assert cause in err


def test_one_csv_table_given_as_the_model_is_not_called_damaged(cli, colours):
    classic(colours).save("model.json")
    cli("export", "model.json", "-o", "tables.csv")
    assert "the folder of two exported CSV tables" in cli("show", "tables-features.csv").err
