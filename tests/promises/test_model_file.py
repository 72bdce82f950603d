import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb
from tablebayes.model.file import VERSION

SAVED = Path(__file__).parent / "saved"
RELEASED = [1, 2]  # format versions


@pytest.mark.parametrize("version", RELEASED)
@pytest.mark.parametrize("file", ["classic.json", "weighted.json", "weighted.xlsx"])
def test_a_model_of_every_format_version_opens_and_scores_as_it_did(version, file):
    """The files in saved/ were written by the release that brought in their version. Never rewrite them."""
    model = tb.load(SAVED / f"version_{version}_{file}")
    then = json.loads((SAVED / f"version_{version}_scores.json").read_text())
    np.testing.assert_allclose(model.predict_proba(then["rows"]), then[model.method], rtol=1e-12)
    assert model.update(then["rows"]).class_table()["count"].sum() > model.class_table()["count"].sum()


def test_the_csv_tables_of_version_2_score_as_they_did():
    """They hold a ratio, segments, a pair, a part of a date, a special code and a text."""
    then = json.loads((SAVED / "version_2_scores.json").read_text())
    model = tb.load(SAVED / "version_2_weighted_tables")
    np.testing.assert_allclose(model.predict_proba(then["rows"]), then["weighted"], rtol=1e-9)


def test_the_current_version_has_saved_models():
    assert VERSION in RELEASED


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_a_saved_model_comes_back_whole(method, tmp_path):
    weights = np.random.default_rng(0).random(2000)
    model = tb.fit(customers(), "y", method=method, priors=[0.3, 0.7], sample_weight=weights, bins={"spend": 4})
    model.save(tmp_path / "a.json")
    loaded = tb.load(tmp_path / "a.json")
    loaded.save(tmp_path / "b.json")
    assert_same_tables(loaded, model)
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_pickle_holds_the_document_and_names_no_inner_module():
    model = tb.fit(customers(), "y")
    pickled = pickle.dumps(model)
    assert b"tablebayes." not in pickled
    assert_same_tables(pickle.loads(pickled), model)


def test_a_pickle_holds_no_cell_that_a_note_quotes():
    model = tb.fit({"x": [*(f"{n}.5" for n in range(40)), "ask jo@example.com"], "y": [0, 1] * 20 + [1]}, "y")
    assert "jo@example.com" in " ".join(model.notes)
    assert b"example.com" not in pickle.dumps(model)


def test_a_newer_or_truncated_file_is_refused(colours, tmp_path):
    path = tmp_path / "model.json"
    classic(colours).save(path)
    text = path.read_text()
    path.write_text(text.replace(f'"version": {VERSION}', '"version": 999'))
    with pytest.raises(tb.TableBayesError, match=r"version 999.*upgrade"):
        tb.load(path)
    path.write_text(text[: len(text) // 2])
    with pytest.raises(tb.TableBayesError, match="damaged"):
        tb.load(path)


@given(st.data(), st.sampled_from([None, -1, 1e999, "x", [], {}, [[1]], True]))
def test_a_damaged_file_is_refused_or_still_scores(tmp_path_factory, data, junk):
    document = node = json.loads((SAVED / "version_1_weighted.json").read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 4))):
            break
        node = node[key]
    node[key] = junk
    path = tmp_path_factory.mktemp("damaged") / "model.json"
    path.write_text(json.dumps(document))
    try:
        probabilities = tb.load(path).predict_proba(customers(5))
    except tb.TableBayesError:
        return
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_failed_save_leaves_the_old_model(colours, tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    classic(colours).save(path)
    before = path.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(tb.TableBayesError, match="no space left"):
        classic(colours, smoothing=0).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
