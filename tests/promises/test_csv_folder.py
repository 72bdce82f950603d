"""The exported CSV tables, as one model in a folder."""

import os

import pytest
from support.tables import classic

import tablebayes as tb


@pytest.fixture
def folder(cli, colours, tmp_path):
    classic(colours).save("model.json")
    (tmp_path / "tables").mkdir()
    assert cli("export", "model.json", "-o", "tables/colours.csv").status == 0
    return tmp_path / "tables"


@pytest.mark.parametrize("failing", [1, 2])
def test_a_failed_export_leaves_both_old_files(cli, colours, folder, monkeypatch, failing):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    classic(colours, smoothing=0, priors=[0.1, 0.9]).save("other.json")
    calls = []

    def fill_disk(_):
        calls.append(None)
        if len(calls) == failing:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_disk)
    assert "no space left" in cli("export", "other.json", "-o", "tables/colours.csv").err
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_the_folder_is_a_model(cli, colours, folder):
    colours.write_csv(folder / "rows.csv")
    assert tb.load(folder).predict_row({"colour": "red"})["A"] == pytest.approx(0.6 * 0.8 / (0.6 * 0.8 + 0.4 * 0.25))
    assert cli("predict", "tables", "tables/rows.csv").out == cli("predict", "model.json", "tables/rows.csv").out
    assert "colour" in cli("show", "tables").out
    assert "on the 5 rows" in cli("evaluate", "tables", "tables/rows.csv", "-t", "y").out


def test_a_folder_with_two_models_or_half_of_one_is_refused(cli, folder):
    cli("export", "model.json", "-o", "tables/other.csv")
    with pytest.raises(tb.TableBayesError, match=r'several models .*"colours-classes.csv", "other-classes.csv"'):
        tb.load(folder)
    for path in folder.glob("*-features.csv"):
        path.unlink()
    with pytest.raises(tb.TableBayesError, match="holds no model"):
        tb.load(folder)
