"""Types are inferred once, into plain data, and conversion only applies it."""

import pickle
from datetime import date

import polars as pl
import pytest

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.io import source as sources
from tablebayes.io.convert import convert
from tablebayes.io.open import Request, open_source

TEXT = "size;day;word\n1.234;01/02/2024;YES\n" + "0,5;13/02/2024;Yes\n" * 9


def test_the_schema_alone_converts_cells(saved):
    source = open_source(saved(TEXT))
    schema = pickle.loads(pickle.dumps(source.with_schema(dict.fromkeys(source.names), is_training=True).schema))
    for name, cell, value in [("size", "2.500", 2500), ("day", "03/04/2024", date(2024, 4, 3)), ("word", "YES", "Yes")]:
        assert convert(pl.Series(name, [cell]), schema.of(name).kind, schema).series.to_list() == [value]


def test_inference_leaves_the_source_as_it_was(saved):
    source = open_source(saved(TEXT))
    notes = source.notes
    assert source.with_schema({"size": None}, is_training=True).kinds(["size"]) == {"size": Kind.NUMBER}
    assert (source.kinds(["size"]), source.notes) == ({"size": Kind.TEXT}, notes)


@pytest.mark.parametrize(("cell", "passes"), [("2024-02-13", 1), ("13/02/2024", 1), ("01/02/2024", 2)])
def test_only_ambiguous_data_is_read_twice_to_score_it(saved, small_blocks, cell, passes):
    model = tb.fit({"day": [date(2024, 1, 1), date(2024, 3, 1)], "y": ["a", "b"]}, "y", method="classic")
    finished = []

    def watch(blocks, purpose):
        yield from blocks
        finished.append(purpose)

    path = saved("day\n" + f"{cell}\n" * 3_000 + "14/02/2024\n")
    assert len(model.predict(Request(path, watch=watch))) == 3_001
    assert len(finished) == passes


def test_late_cells_that_contradict_the_first_are_refused(saved, monkeypatch):
    monkeypatch.setattr(sources, "HEAD_ROWS", 1)
    model = tb.fit({"day": [date(2024, 1, 1), date(2024, 3, 1)], "y": ["a", "b"]}, "y", method="classic")
    with pytest.raises(tb.TableBayesError, match="--date-format"):
        model.predict(saved("day\n13/02/2024\n01/02/2024\n02/14/2024\n"))
