"""Random models and a fitted one, out through each form and back."""

from pathlib import Path

import pytest
from support.random_models import AWKWARD_NAMES, random_model, with_fallbacks

import tablebayes as tb
from tablebayes.editing.csv import write_csv_tables
from tablebayes.model.file import to_json

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


# Some other seeds make categories a microsecond apart, which a workbook refuses.
@pytest.mark.parametrize("seed", [0, 1, 2, 5, 6])
@pytest.mark.parametrize("change", [lambda state: state, with_fallbacks], ids=["plain", "fallbacks"])
def test_random_models(seed, change, tmp_path):
    state = random_model(seed, list(AWKWARD_NAMES[seed : seed + 14]), pairs=seed % 4 * 2, smoothing=float(seed % 2))
    model = tb.Model(state := change(state))
    assert tb.from_tables(model.class_table(), model.feature_table()).feature_table().equals(model.feature_table())
    assert tb.from_tables(*write_csv_tables(state, tmp_path / "t.csv")).feature_table().equals(model.feature_table())
    model.to_excel(tmp_path / "model.xlsx")
    assert to_json(tb.load(tmp_path / "model.xlsx").state) == to_json(state)


def test_a_default_fit(tmp_path):
    model = tb.fit(PENGUINS, "species", pairs=[("island", "sex")])
    model.to_excel(tmp_path / "model.xlsx")
    for again in (tb.load(tmp_path / "model.xlsx"), tb.from_tables(*write_csv_tables(model.state, tmp_path / "t.csv"))):
        assert (again.predict_proba(PENGUINS) == model.predict_proba(PENGUINS)).all()
