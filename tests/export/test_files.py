"""PMML and ONNX files, and the command that writes every format."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support.installed import installed
from support.random_models import feature_of, model_of

from tablebayes import Model, TableBayesError, fit, load
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Categories
from tablebayes.model.inputs import Input


@pytest.fixture
def saved(cli, colours):
    fit(colours, "y", method="classic").save("model.json")
    return "model.json"


def one_column(name="c", values="ab"):
    return Model(model_of([feature_of(Categories.each_alone(Input.of(name, Kind.TEXT), values), np.eye(2))]))


def p_of_a_given_red(*scripts):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE data AS SELECT 1 AS id, 'red' AS colour")
        for script in scripts[:-1]:
            connection.executescript(script)
        return connection.execute(scripts[-1]).fetchone()[-2]


def test_export_writes_a_query(cli, saved):
    result = cli("export", saved, "-o", "score.SQL", "--dialect", "sqlite")
    assert result == (0, "", 'Wrote "score.SQL", which scores the table "data" in sqlite.\n')
    assert p_of_a_given_red(Path("score.SQL").read_text()) == pytest.approx(24 / 29)


def test_export_writes_lookup_tables_and_a_view(cli, saved):
    result = cli("export", saved, "-o", "s.sql", "--dialect=sqlite", "--lookup=m", "--view=v", "--keep=id,colour")
    assert "s-tables.sql" in result.err
    scripts = Path("s-tables.sql").read_text(), Path("s.sql").read_text(), "SELECT * FROM v WHERE colour = 'red'"
    assert p_of_a_given_red(*scripts) == pytest.approx(24 / 29)


def test_export_writes_pmml(cli, saved):
    assert cli("export", saved, "-o", "m.pmml").status == 0
    root = ElementTree.parse("m.pmml").getroot()
    assert root.get("version") == "4.4"
    counts = [
        float(count.get("count")) for count in root.iterfind("{*}NaiveBayesModel/{*}BayesOutput//{*}TargetValueCount")
    ]
    assert counts[0] / sum(counts) == pytest.approx(0.6)


def test_export_writes_tables_to_edit(cli, saved):
    assert cli("export", saved, "-o", "t.csv").err == 'Wrote "t-classes.csv", "t-features.csv".\n'
    assert cli("export", saved, "-o", "t.xlsx").status == 0
    assert load("t.xlsx").predict_row({"colour": "red"})["A"] == pytest.approx(24 / 29)


@pytest.mark.engine
def test_export_writes_onnx(cli, saved):
    runtime = installed("onnxruntime")
    assert cli("export", saved, "-o", "m.onnx").status == 0
    session = runtime.InferenceSession("m.onnx")
    assert [(put.name, put.type) for put in session.get_inputs()] == [("colour", "tensor(string)")]
    assert [put.name for put in session.get_outputs()] == ["prediction", "probabilities"]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["A", "B"]
    for texts, expected in ((["red", " RED"], [24 / 29] * 2), (["", " "], [0.6] * 2), ([], [])):
        assert session.run(None, {"colour": np.array(texts, object)})[1][:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "model.json"], "is the model itself"),
        (["-o", "link.sql"], "is the model itself"),
        (["-o", "m.txt"], 'end it with one of ".sql"'),
        (["-o", "m.pmml", "--view", "v"], "--view is for SQL"),
        (["-o", "m.sql", "--dialect", "oracle"], 'no SQL dialect "oracle"'),
        (["-o", "m.sql", "--dialect", "mysql", "--lookup", "m"], "lookup tables are for"),
        (["-o", "nowhere/m.sql"], "cannot write"),
        (["-o", "m.onnx"], 'needs the package "onnx"; in your clone of tablebayes, run: pip install ".[onnx]"'),
    ],
)
def test_export_refuses_in_one_line_and_writes_nothing(cli, saved, monkeypatch, arguments, cause):
    monkeypatch.setitem(sys.modules, "onnx", None)
    Path("link.sql").symlink_to(saved)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli("export", saved, *arguments)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("model", "write", "cause"),
    [
        (one_column("p_A"), Model.to_pmml, 'same name; rename the column "p_A"'),
        (one_column(values=["a\x01", "b"]), Model.to_pmml, "control character"),
        pytest.param(one_column("probabilities"), Model.to_onnx, "same name", marks=pytest.mark.engine),
        pytest.param(one_column(""), Model.to_onnx, "without a name", marks=pytest.mark.engine),
    ],
)
def test_a_format_refuses_what_it_cannot_express(tmp_path, model, write, cause):
    with pytest.raises(TableBayesError, match=cause):
        write(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
