"""Every scorer on the same messy CSV file, with its columns typed as each engine would type them."""

import numpy as np
import polars as pl
import pytest
from support.agreement import engines
from support.databases import fresh_name

import tablebayes as tb
from tablebayes.export.sql import to_sql, to_sql_tables

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")

DATABASES = engines(
    *("duckdb", "sqlite", "postgres", "mysql", "mariadb", "spark"),
    *("duckdb-lookup", "sqlite-lookup", "postgres-lookup"),
)
BLANKS = [None, "NA", "n/a", "?", "unknown", " unknown "]
# For each column: its cells in training, and the other cells that scoring meets.
CELLS = {
    "member": (["yes", "no"], [None, "Yes", "NO"]),
    "active": (["true", "false", None], ["TRUE", *BLANKS]),
    "code": (["007", "010", "123", "0456"], [None, "999"]),
    "version": (["01.50", "2.25", "3.0"], [None, "4.5"]),
    "size": (["-999", *(f"{n / 10}" for n in range(-30, 30))], ["1e2", "-999.0", "-", "#DIV/0!", "ask Jo", *BLANKS]),
    "day": ([f"2023-{m:02}-{d:02}" for m in range(1, 13) for d in (3, 17, 28)], ["2031-01-01", "0000-00-00", *BLANKS]),
    "seen": ([f"2023-05-{d:02} {h:02}:30:00" for d in range(1, 9) for h in (2, 11, 20)], BLANKS),
    "hour": ([f"{h:02}:{m:02}:00" for h in range(24) for m in (0, 45)], ["07:30", *BLANKS]),
    "town": (
        ["Zürich", "Москва", "São Paulo", "Straße", "back\\slash", "unknown"],
        ["ZÜRICH", "zu\u0308rich", "Москва".upper(), "москва", "sÃo paulo", "STRASSE", " Zürich ", "Oslo", *BLANKS],
    ),
}
PADDED = ["\u00a0Zürich\t", "Москва\u3000", "\tNA\u00a0"]


def write(path, rng, height, more=None):
    """Write a file in which every column tells a little about the class."""
    cells, odds = {"id": range(height)}, np.zeros(height)
    for name, (usual, _) in CELLS.items():
        choices = usual if more is None else [*usual[::3], *usual[1:2], *more[name]]
        picks = rng.permutation(height) % len(choices)
        cells[name], odds = [choices[at] for at in picks], odds + 2 * picks / len(choices) - 1
    labels = {"y": np.where(odds + rng.logistic(size=height) > 0, "good", "bad")} if more is None else {}
    pl.DataFrame(cells | labels).write_csv(path)
    return path


@pytest.fixture(scope="module", params=[("classic", 0), ("weighted", 1), ("weighted", 2)], ids=str)
def case(request, tmp_path_factory):
    """A fitted model, and a function that writes a file to score and gives it with the library's probabilities."""
    method, seed = request.param
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("messy")
    training = tb.read(write(folder / "training.csv", rng, 3_000), missing=["-999", "unknown", "NA", "n/a", "?"])
    model = tb.fit(training, "y", method=method, exclude="id")
    assert len(model.state.scored_columns) >= len(CELLS) - 2

    def to_score(towns=PADDED, clean=False):
        more = {name: [None] if clean else others + towns * (name == "town") for name, (_, others) in CELLS.items()}
        path = write(folder / f"{fresh_name()}.csv", rng, 60, more)
        return path, model.predict_proba(path)

    return model, to_score


def assert_close(found, expected):
    np.testing.assert_allclose(np.array(found, float), expected, rtol=0, atol=1e-9)


def test_frames_and_single_rows(case):
    model, to_score = case
    path, expected = to_score()
    texts = pl.read_csv(path, infer_schema=False)
    typed = pl.read_csv(path, infer_schema_length=None).with_columns(pl.col("member").str.to_lowercase() == "yes")
    assert typed.select("member", "code", "version").dtypes == [pl.Boolean, pl.Int64, pl.Float64]
    for frame in (texts, typed):
        assert_close(model.predict_proba(frame), expected)
        assert_close([list(model.predict_row(row).values()) for row in frame.to_dicts()], expected)


@pytest.mark.parametrize("name", DATABASES)
@pytest.mark.parametrize("clean", [False, True], ids=["messy", "clean"])
def test_sql(case, start, name, clean):
    model, to_score = case
    dialect, _, is_lookup = name.partition("-")
    engine, lookup, view = start(dialect), fresh_name() if is_lookup else None, fresh_name()
    path, expected = to_score(clean=clean)
    if lookup:
        engine.run(to_sql_tables(model.state, lookup, dialect))
    engine.run(to_sql(model.state, engine.load_csv(path), dialect, keep="id", lookup=lookup, view=view))
    _, rows = engine.fetch(f"SELECT * FROM {view}")
    assert_close([row[2:] for row in sorted(rows, key=lambda row: int(row[0]))], expected)


@pytest.mark.parametrize("name", engines("onnx", "jpmml", "pypmml"))
def test_pmml_and_onnx(case, start, name):
    """These declare their inputs' types, so the caller reads numbers and dates. Texts go in as they are."""
    model, to_score = case
    path, expected = to_score(towns=[] if name == "onnx" else PADDED)
    rows = pl.read_csv(path, infer_schema=False).with_columns(
        pl.col("size", "version").cast(pl.Float64, strict=False),
        pl.col("active").str.to_lowercase().replace_strict({"true": True, "false": False}, default=None),
        pl.col("hour").replace("07:30", "07:30:00").str.to_time("%T", strict=False).cast(pl.Int64) / 1e9,
        pl.col("day").str.to_date("%F", strict=False),
        pl.col("seen").str.to_datetime("%F %T", strict=False),
    )
    assert_close([probabilities for _, probabilities in start(name).score(model.state, rows)], expected)


@pytest.mark.parametrize("name", DATABASES[:5])
@pytest.mark.parametrize(("column", "cell"), [("size", "1,500"), ("size", "$2"), ("day", "31/01/2023")])
def test_sql_stops_at_a_value_that_only_the_library_can_read(case, start, name, column, cell):
    model, to_score = case
    engine, rows = start(name), pl.read_csv(to_score(clean=True)[0], infer_schema=False)
    query = to_sql(model.state, engine.load(rows.with_columns(pl.lit(cell).alias(column))), name)
    with pytest.raises(Exception, match=r"(?i)cannot read|out of range|conver|invalid input|cast_invalid"):
        engine.fetch(query)


@pytest.mark.engine
@pytest.mark.parametrize("is_lookup", [False, True])
def test_postgresql_with_backslashes_as_escapes(case, start, is_lookup):
    model, to_score = case
    engine, lookup = start("postgres"), fresh_name() if is_lookup else None
    path, expected = to_score()
    table = engine.load_csv(path)
    engine.run("SET standard_conforming_strings = off")
    try:
        if lookup:
            engine.run(to_sql_tables(model.state, lookup, "postgres"))
        _, rows = engine.fetch(to_sql(model.state, table, "postgres", keep="id", lookup=lookup))
    finally:
        engine.run("RESET standard_conforming_strings")
    assert_close([row[2:] for row in sorted(rows, key=lambda row: int(row[0]))], expected)
