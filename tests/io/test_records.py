"""No record loses its prediction or its place."""

import sys

import numpy as np
import pytest
from support.reading import cells

import tablebayes as tb
from tablebayes import TableBayesError, TableBayesWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*likely leak")


@pytest.fixture
def model(tmp_path):
    rows = {"a": [1, 2, 8, 9], "b": [1, 2, 8, 9], "y": ["low", "low", "high", "high"]}
    model = tb.fit(rows, "y", method="classic", bins={"a": [5], "b": [5]})
    model.save(tmp_path / "model.json")
    return model


@pytest.mark.parametrize(
    "text",
    [
        "a,b,id\n<LOD,<LOD,\n9,9,p\n1,1,q\n",
        "a,b\n<LOD,<LOD\n9,9\n1,1\n",
        "<LOD,<LOD\n9,9\n1,1\n",
        "firm,a,b\nShell,1,1\nEni,9,9\nTotal,2,\n",
        "id,a,b\n# 1,1,1\n# 2,9,9\n# 3,2,\n",
        "firm,a,b\nShell,1,1\n\nEni,9,9\n\nTotal SA,1,\n",
    ],
)
def test_odd_records_are_scored(model, saved, text):
    assert model.predict(saved(text)).tolist() == ["low", "high", "low"]


def test_a_first_record_of_words_is_scored(model, saved):
    with pytest.warns(TableBayesWarning, match="unreadable"):
        assert len(model.predict(saved("id,a,b\n,trace,ND\np,9,9\nq,1,1\n"))) == 3


def test_a_last_record_with_only_an_id_is_scored(model, saved):
    assert len(model.predict(saved("id,a,b\nP 1,1,1\nP 2,9,9\n\nP 3,,\n"))) == 3


@pytest.mark.parametrize("rows", ['1,",1\n9,",9', '",1,1\n",9,9', '1,1,"\n9,9,"'])
def test_ditto_marks_are_refused(model, saved, rows):
    with pytest.raises(TableBayesError, match="--quote none"):
        model.predict(saved(f"a,b,c\n1,2,3\n{rows}\n"))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("id,a,b\n,kg,mg/L\np,2,1\nq,9,9\n", "1 extra header row .* line 2"),
        ('id,a,b\n"p\np",2,1\nq,9,9\nTotal,11,10\n', "1 row of totals .* line 5"),
        ("id,a,b\np,2,1\n,,\n,,\nq,9,9\n", "2 empty rows .* lines 3, 4"),
        ("id,a,b\np,2,1\nid,a,b\nq,9,9\n", "1 repeated header .* line 3"),
        ("id,a,b\np,2,1\nq,9,9\n\nSource: ledger\n", "1 footer row .* line 5"),
        ("junk\n2,1\n9,9\n", "1 leading row .* line 1"),
    ],
)
def test_rows_that_are_left_out_are_named(model, saved, cli, text, note):
    with pytest.warns(TableBayesWarning, match=note) as caught:
        assert model.predict(saved(text)).tolist() == ["low", "high"]
    assert str(caught[0].message) in cli("predict", "model.json", saved(text)).err


def test_totals_are_checked_against_every_block(saved, small_blocks):
    rows = "id,a\n" + "p,2\n" * 5_000
    assert len(cells(saved(rows + "Total,10000\n"))["a"]) == 5_000
    assert len(cells(saved(rows + "Total,9000\n"))["a"]) == 5_001


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,1\n1,2,3\n9,9\n",
        '{"a": 1, "b": 1}\n{"a"\n{"a": 9, "b": 9}\n',
        "@relation r\n@attribute a real\n@attribute b real\n@data\n1,1\n1\n9,9\n",
    ],
)
def test_a_bad_row_keeps_its_place(model, saved, cli, text):
    data = tb.read([saved(text), saved(text, "again")], skip_bad_rows=True)
    with pytest.warns(TableBayesWarning, match="no prediction for 1 bad row"):
        labels, shares, explanation = model.predict(data), model.predict_proba(data), model.explain(data)
    assert labels.tolist() == ["low", None, "high"] * 2
    assert np.isnan(shares[:, 0]).tolist() == [False, True, False] * 2
    assert set(explanation["row"]) == {0, 2, 3, 5}
    lines = cli("predict", "model.json", saved(text), "--skip-bad-rows").out.splitlines()
    assert [lines[1][:3], lines[2], lines[3][:4]] == ["low", ",,", "high"]


def test_text_without_a_header_is_scored_as_it_was_fitted(saved):
    path = saved("".join(f"{'ham' if n % 3 else 'spam'}\tsome words {chr(65 + n % 9)}\n" for n in range(90)))
    model = tb.fit(path, "column_1", method="classic")
    assert len(model.predict(path)) == 90
    assert len(model.predict(saved("ham\tone text\nspam\tanother\n"))) == 2


def test_spare_columns_without_names_may_hold_late_values(saved):
    assert len(cells(saved("y,text,,,\n" + "a,b,,,\n" * 300 + "a,b,c,d,\n"), ["y"])["y"]) == 301


def test_escape_codes_reach_a_terminal_as_text(saved, cli, monkeypatch):
    cli("fit", saved("x,y\nu,\x1b[2Ja\nv,b\n"), "--target", "y", "--method", "classic")
    assert "\x1b" in cli("predict", "model.json", "data.csv").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("predict", "model.json", "data.csv").out
    assert "\x1b" not in out
    assert out.count("\\x1b[2Ja") == 2


@pytest.mark.parametrize("body", ["x,-,-\nx,1,2\nx,8,9\n", "-,-,-\nx,1,2\nx,8,9\n", "x,1,2\nx,8,9\n# 1 Oil,5,6\n"])
def test_dashes_and_a_whole_row_that_begins_with_a_hash_are_records(model, saved, body):
    assert len(model.predict(saved("firm,a,b\n" + body))) == 3


def test_units_may_follow_types_and_a_comment_needs_no_space(saved):
    path = saved("y,a\nstr,float\n,kg\nlow,1\nhigh,9\n#exported,\n")
    assert tb.fit(path, "y", method="classic", bins={"a": [5]}).state.columns == {"a": "number"}
    assert tb.fit(path, "y", method="classic", bins={"a": [5]}).classes == ["high", "low"]
