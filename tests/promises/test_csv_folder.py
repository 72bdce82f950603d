"""The exported CSV tables, as one model in a folder."""

import os

import pytest
from support.tables import classic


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
