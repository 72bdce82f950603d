"""What a column holds, and what its cells mean."""

import warnings
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
from support.reading import values

import tablebayes as tb
from tablebayes import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.io.open import open_source


@pytest.fixture(params=[1, 400], ids=["few", "many"])
def column(saved, request):
    """Reads texts as the column x. Many cells are read by other code than a few are, and must agree."""

    def read(texts, separator=",", kind=None, expected=(), **options):
        # Padding makes the repeats distinct, so that they are not read just once.
        padded = [" " * (n % 20) + text + " " * (n // 20) for n in range(request.param) for text in texts]
        path = saved(f"x{separator}z\n" + "".join(f'"{text}"{separator}z{n % 2}\n' for n, text in enumerate(padded)))
        found, read.notes = values(path, expected or ["z"], kind and {"x": kind}, **options)
        assert found["x"] == found["x"][: len(texts)] * request.param
        return found["x"][: len(texts)]

    return read


@pytest.mark.parametrize(
    ("texts", "separator", "numbers"),
    [
        (["1", "+2", "1e3", ".5", "-inf"], ",", [1, 2, 1000, 0.5, float("-inf")]),
        (["1,234", "12,345,678", "1,23,456", "7"], ",", [1234, 12345678, 123456, 7]),
        (["1.234", "2,5", "1.234.567,89"], ";", [1234, 2.5, 1234567.89]),
        (["1.234", "2,5"], ",", [1234, 2.5]),
        (["1,234", "0,125"], ";", [1.234, 0.125]),
        (["1.234", "2.345"], "\t", [1.234, 2.345]),
        (["1 234,5", "1\u00a0234", "1'234.5"], ";", [1234.5, 1234, 1234.5]),
        (["$1,200.50", "-$3", "($4.00)", "5 €", "−6", "7-", "\uff18"], ",", [1200.5, -3, -4, 5, -6, -7, 8]),
        (["7%", "1.1 %"], ",", [0.07, 0.011]),
        (["1", "", "?", "NA", "null", "None", "-", "#DIV/0!", "NaN"], ",", [1, *[None] * 8]),
    ],
)
def test_numbers(column, texts, separator, numbers):
    assert column(texts, separator) == column(texts, separator, Kind.NUMBER) == numbers


def test_a_ambiguous_comma_is_asked_about(column):
    with pytest.raises(TableBayesError, match=r'"1,234" in "x" .* --decimal'):
        column(["1,234", "5"], ";")
    assert column(["1,234", "5"], ";", decimal=",") == [1.234, 5]
    assert column(["1,234", "5"], ";", decimal=".") == [1234, 5]
    assert column(["1.234", "5"], ",", decimal=",") == [1234, 5]


def test_other_columns_settle_a_doubt(saved):
    found, _ = values(saved("a;b;c;d\n1.234;0,5;01/02/2024;13/02/2024\n2.500;1;03/04/2024;01/01/2024\n"))
    assert (found["a"], found["c"]) == ([1234, 2500], [date(2024, 2, 1), date(2024, 4, 3)])


@pytest.mark.parametrize(
    "texts",
    [
        ["007", "7"],
        ["9007199254740993", "9007199254740992"],
        ["1" * 30, "2" * 30],
        ["1", "2", "3", "more"],
        ["1.2.10", "1.3.11"],
        ["yes", "no"],
    ],
)
def test_codes_stay_text(column, texts):
    assert column(texts) == texts


def test_truths(column):
    assert column(["True", "FALSE", "NA"]) == [True, False, None]
    assert column(["TRUE", "1", "0.0", "no"], kind=Kind.BOOLEAN) == [True, True, False, False]
    assert column(["TRUE", "1.0", "0"], kind=Kind.NUMBER) == [1, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.1.2024",
        "31-Jan-24",
        "31 January 2024",
        "Wed, Jan 31st, 2024",
        "2024年1月31日",
        "31JAN2024",
        "2024-01-31 00:00:00",
    ],
)
def test_dates(column, text):
    assert column([text, "NA"]) == [date(2024, 1, 31), None]


@pytest.mark.parametrize(
    "text", ["2024-01-31 13:05:00", "2024-01-31T13:05Z", "2024-01-31T15:35:00.000+02:30", "1/31/2024 1:05 PM"]
)
def test_timestamps(column, text):
    assert column([text]) == [datetime(2024, 1, 31, 13, 5)]


def test_numbers_are_dates_to_a_model_that_learned_dates(column):
    assert column(["20240131", "45322"], kind=Kind.DATE) == [date(2024, 1, 31)] * 2


@pytest.mark.parametrize("kind", [None, Kind.DATE], ids=["fit", "score"])
def test_day_and_month_are_never_guessed(column, kind):
    assert column(["01/02/2024", "01/13/2024"], kind=kind)[0] == date(2024, 1, 2)
    assert "month first" in column.notes
    for texts in (["01/02/2024"], ["01/02/2024", "13/01/2024", "01/13/2024"], ["24-01-15"]):
        with pytest.raises(TableBayesError, match="--date-format"):
            column(texts, kind=kind)
    assert column(["01/02/2024", "1/2/24"], kind=kind, date_format="%d/%m/%Y") == [date(2024, 2, 1)] * 2
    assert column(["24-01-15"], kind=kind, date_format="%y-%m-%d") == [date(2024, 1, 15)]


@pytest.mark.parametrize("kind", [None, Kind.DATE], ids=["fit", "score"])
def test_dates_with_points_have_the_day_first(column, saved, kind):
    assert column(["01.02.2024"], kind=kind) == [date(2024, 2, 1)]
    assert column(["01.02.2024"], kind=kind, date_format="%Y-%m-%d") == [date(2024, 2, 1)]
    with pytest.raises(TableBayesError, match="has the month first"):
        column(["01.02.2024", "01.13.2024"], kind=kind)
    assert column(["01.02.2024", "01.13.2024"], kind=kind, date_format="%m.%d.%Y")[0] == date(2024, 1, 2)
    assert values(saved("a,b\n01.02.2024,01/13/2024\n"))[0]["a"] == [date(2024, 2, 1)]


@pytest.mark.parametrize("kind", [None, Kind.DATE], ids=["fit", "score"])
def test_a_short_year_is_not_taken_for_the_day(column, kind):
    days = range(14, 29)
    assert column([f"{day}/01/23" for day in days], kind=kind) == [date(2023, 1, day) for day in days]
    assert "year last" in column.notes
    with pytest.raises(TableBayesError, match="year from the day"):
        column([f"23/01/{day}" for day in days], kind=kind)
    assert column([f"23/01/{day}" for day in days], kind=kind, date_format="%y/%m/%d")[0] == date(2023, 1, 14)
    for year_end in ("12/31", "31/12"):
        assert column([f"{year_end}/{year}" for year in days], kind=kind)[0] == date(2014, 12, 31)
    with pytest.raises(TableBayesError, match="%y-%m-%d"):
        column(["23-01-02"], kind=kind)


def test_missing_words(column):
    assert column(["None", "low", "NA", "?", "null", "", "Na"]) == ["None", "low", None, None, None, None, "Na"]
    assert column(["EU", "NA", "APAC"]) == ["EU", "NA", "APAC"]
    assert column(["YES", "NA", "NO"]) == ["YES", None, "NO"]
    assert column(["low", "NA", "unknown"], missing=["unknown"]) == ["low", "NA", None]
    assert column(["1", "-999", "-999.0"], missing="-999") == [1, None, None]


def test_no_class_is_lost(column):
    assert column(["1", "2", "None", "NA"], expected=["x"]) == ["1", "2", "None", None]
    labels = [*map(str, range(30)), "other"]
    assert column(labels, expected=["x"]) == labels


def test_a_category_of_the_model_is_not_missing(saved):
    (batch,) = open_source(saved("x\nNA\n?\n"), ["x"]).with_schema({"x": Kind.TEXT}).read(["x"])
    assert batch.coded("x", Kind.TEXT, known={"NA"}).values == ["NA", None]


@pytest.mark.parametrize(
    ("usual", "last", "first_read", "last_read"),
    [
        (lambda n: n, "1.5", 0.0, 1.5),
        (lambda n: n, "007", "0", "007"),
        (lambda n: n % 3, "many", "0", "many"),
        (lambda n: n / 8, "broken", 0.0, None),
        (lambda n: n, "<1000", 0.0, 999.0),
        (lambda n: n, "<LOD", 0.0, float("-inf")),
        (lambda n: "", "5", None, 5),
        (lambda n: f"{n % 9 + 1}.250", "0,5", 1250.0, 0.5),
        (lambda n: "01/02/2024", "13/02/2024", date(2024, 2, 1), date(2024, 2, 13)),
    ],
)
def test_the_last_row_counts_too(saved, small_blocks, usual, last, first_read, last_read):
    path = saved("x;y\n" + "".join(f"{usual(n)};a\n" for n in range(5_000)) + f"{last};b\n")
    found, notes = values(path, ["y"])
    assert (found["x"][0], found["x"][-1]) == (first_read, last_read)
    assert ('1 cell of "x" as missing' in notes and '"broken"' in notes) == (last == "broken")


def test_text_in_a_frame_is_read_only_if_it_plainly_is_something_else():
    rows = range(40)
    codes = {"zip": [str(90_000 + n) for n in rows], "version": ["1.1", "1.10"] * 20, "word": ["NA", " ?"] * 20}
    frame = pd.DataFrame(
        codes
        | {"charge": [" ", *(f"{n}.5" for n in rows[1:])], "day": [f"2024-01-{n % 28 + 1:02}" for n in rows]}
        | {"long": [2**53 + n % 2 for n in rows], "y": ["2024-01-01", "2024-01-02"] * 20}
    )
    found, _ = values(frame, ["y"])
    assert {name: found[name] for name in codes} == codes
    assert found["charge"][:2] == [None, 1.5]
    assert found["day"][0] == date(2024, 1, 1)
    assert found["long"][:2] == ["9007199254740992", "9007199254740993"]
    assert found["y"][0] == "2024-01-01"


def test_ambiguous_dates_in_a_frame_are_asked_about():
    frame = pl.DataFrame({"x": ["01/02/2024", "03/04/2024"], "y": ["a", "b"]})
    with pytest.raises(TableBayesError, match="date_format"):
        tb.fit(frame, "y", method="classic")
    assert values(frame, date_format="%m/%d/%Y")[0]["x"] == [date(2024, 1, 2), date(2024, 3, 4)]


@pytest.mark.parametrize(
    ("usual", "slip"), [("Yes", "YES"), ("No", "no"), ("New York", "new york"), ("Café", "Cafe\u0301")]
)
def test_a_typing_error_is_mended(column, usual, slip):
    assert column([slip, *[usual] * 4, "other"]) == [*[usual] * 5, "other"]
    assert f'as "{usual}"; --letter-case keep' in column.notes
    assert column([slip, *[usual] * 4], letter_case="keep") == [slip, *[usual] * 4]


@pytest.mark.parametrize("texts", [["Red", "red", "red"], ["Aa", *["AA"] * 9], ["a", *["A"] * 9]])
def test_case_that_may_be_meant_is_kept(column, texts):
    assert column(texts) == texts
    assert column(texts, letter_case="lower") == [text.lower() for text in texts]


def test_typing_errors_in_any_block_leave_the_model_of_the_clean_file(saved, small_blocks):
    rows = [f"{('north', 'south', 'east')[n % 3]},{('Yes', 'No')[n % 6 < 2]}\n" for n in range(6000)]
    clean = tb.fit(saved("side,y\n" + "".join(rows)), "y")
    path = saved("side,y\n" + "".join(rows[:5000]) + "".join(rows[5000:]).upper())
    model = tb.fit(path, "y")
    assert model.classes == ["No", "Yes"]
    assert model.feature_table().equals(clean.feature_table())
    assert model.evaluate(path).basis == clean.evaluate(saved("side,y\n" + "".join(rows), "clean.csv")).basis


def test_spellings_that_are_kept_apart_are_named():
    data = pl.DataFrame({"x": ["red", "Red ", "blue", "blue"], "y": ["yes", "Yes", "no", "no"]})
    first, second = tb.fit(data, "y", method="classic").notes
    assert first.startswith('Kept "Yes", "yes" apart in the target')
    assert second.startswith('Kept "Red ", "red" apart in "x"')
    model = tb.fit(tb.read(data, letter_case="lower"), "y", method="classic")
    assert model.feature_table("x", wide=True)["group"].to_list() == ["blue", "red"]
    assert (model.classes, model.notes) == (["no", "yes"], ())
    assert model.update(data).notes == ()
    assert model.update(tb.read(data, letter_case="keep")).notes[-2:] == (first, second)


def test_typing_errors_are_mended_in_rows_that_join_a_model(saved):
    rows = "north,Yes\nsouth,No\n" * 10
    model = tb.fit(saved("side,y\n" + rows), "y", method="classic")
    more = saved("side,y\nNORTH,YES\n" + rows)
    for joined in (model.update(more), tb.fit(more, "y", method="classic", bins=model)):
        assert joined.classes == ["No", "Yes"]
        assert joined.feature_table("side", wide=True)["group"].to_list() == ["north", "south"]


@pytest.mark.parametrize("kind", [None, Kind.NUMBER], ids=["fit", "score"])
@pytest.mark.parametrize(
    ("texts", "separator"), [(["500", "2.990"], ";"), (["1.500", "2.990"], ";"), (["500", "2.990"], "\t")]
)
def test_a_point_that_may_part_thousands_is_asked_about(column, kind, texts, separator):
    with pytest.raises(TableBayesError, match="--decimal"):
        column(texts, separator, kind)
    assert column(texts, separator, kind, decimal=",")[1] == 2990


def test_bounds_lie_on_their_own_side(column):
    measured = [f"{n / 10}" for n in range(4, 41)]
    below, above, at_most, unmeasured, *numbers = column(["<0.4", "> 4", "≤0.4", "<LOD", *measured])
    assert unmeasured < 0.3 < below < at_most == min(numbers) < max(numbers) < above < 4.1
    assert "as missing" not in column.notes
    assert column(["<0,4", "65+", "0,5"], ";", Kind.NUMBER) == [pytest.approx(0.3996), 65, 0.5]


@pytest.mark.parametrize("texts", [["<30", ">30", "NO"], ["1", "2", "3", ">3"] * 2, ["<=50K", ">50K"]])
def test_bounds_among_categories_are_categories(column, texts):
    assert column(texts) == texts


def test_codes_that_recur_among_numbers_are_categories(saved):
    codes = [*(f"{400 + n}.{n % 10}" for n in range(40)), "V58.6", "V30.0"] * 5
    assert values(saved("x\n" + "\n".join(codes)))[0]["x"] == codes
    measured = [*(f"{n}.5" for n in range(200)), *["E1", "E2"] * 3]
    assert values(saved("x\n" + "\n".join(measured)))[0]["x"][0] == 0.5


def test_times_of_day_are_seconds(column):
    texts = ["00:00", "9:05", "23:59:59.5", "12:30 AM", "1:00 pm", "36:00:00", "NA"]
    assert column(texts) == [0, 32_700, 86_399.5, 1_800, 46_800, 129_600, None]


def test_a_time_among_other_numbers_is_an_odd_cell(column):
    assert column(["12:30", *map(str, range(30))])[:2] == [None, 0]
    assert column(["12:30"], kind=Kind.NUMBER) == [None]  # however few rows are scored


def test_labels_and_categories_keep_their_spelling(saved):
    path = saved("v,share,y\n" + "3.1,0.25,1.1\n3.10,0.50,1.10\n3.9,0.50,1.2\n" * 9)
    model = tb.fit(path, "y", method="classic", categorical=["v", "share"])
    assert model.classes == ["1.1", "1.10", "1.2"]
    assert set(model.feature_table("v")["group"]) == {"3.1", "3.10", "3.9"}
    assert set(model.feature_table("share")["group"]) == {"0.25", "0.50"}
    assert model.predict(path)[:3].tolist() == model.classes


def test_full_width_letters_are_the_same_word(column):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "basic")
    assert column([wide, "basic", "basic", "gold"]) == ["basic", "basic", "basic", "gold"]


@pytest.mark.parametrize("days", [[1] * 12, [15] * 12, [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]])
def test_monthly_dates_that_may_begin_with_the_year_are_refused(saved, days):
    path = saved("x\n" + "".join(f"{y}/{m:02}/{day:02}\n" for y in (22, 23) for m, day in enumerate(days, 1)))
    with pytest.raises(TableBayesError, match="year from the day"):
        values(path)
    assert values(path, date_format="%y/%m/%d")[0]["x"][0] == date(2022, 1, days[0])


def test_a_year_of_days_with_the_year_last_is_read(saved):
    days = pl.date_range(date(2023, 1, 1), date(2023, 12, 31), eager=True)
    assert values(saved("x\n" + "\n".join(days.dt.strftime("%d/%m/%y"))))[0]["x"] == days.to_list()


def test_long_decimal_keys_are_exact(tmp_path):
    keys = [10**19 + n for n in range(6)]
    frame = pl.DataFrame({"key": pl.Series(keys, dtype=pl.Int128).cast(pl.Decimal(20, 0))})
    frame.write_parquet(tmp_path / "keys.parquet")
    for data in (tmp_path / "keys.parquet", {"key": frame["key"].to_list()}):
        assert values(data)[0]["key"] == list(map(str, keys))


@pytest.mark.parametrize("labels", [["2.10", "2.11"], ["10%", "20%"], ["$10", "$5"], ["1000", "1e3"]])
def test_labels_that_a_number_would_respell_stay_text(saved, labels):
    path = saved("x,y\n" + "".join(f"{n % 3},{labels[n % 2]}\n" for n in range(30)))
    assert tb.fit(path, "y", method="classic").classes == labels


@pytest.mark.parametrize("texts", [["50", "2.990"], ["500 €", "2.990 €"]])
def test_a_bare_integer_leaves_a_point_in_doubt(column, texts):
    with pytest.raises(TableBayesError, match="--decimal"):
        column(texts, "\t")


@pytest.mark.filterwarnings("ignore:.*likely leak")
@pytest.mark.parametrize("is_frame", [False, True])
def test_a_point_for_thousands_settles_the_other_points_of_its_column(saved, small_blocks, is_frame):
    texts = [*(f"{n % 900 + 1}.{n % 7}00" for n in range(3_000)), "1.200.000", "NA"]
    rows = pl.DataFrame({"x": texts, "y": [n % 900 > 450 for n in range(len(texts))]})
    model = tb.fit(rows if is_frame else saved(rows.write_csv()), "y", method="classic")
    assert model.predict({"x": [100_000, 800_000]}).tolist() == [False, True]


def test_another_column_with_decimal_commas_changes_no_plain_point_between_fit_and_score():
    plain = [f"{n}.125" for n in range(1, 61)]
    rows = pl.DataFrame(
        {"x": plain, "z": [f"{n},5" for n in range(60)], "y": [False] * 29 + [True, False] + [True] * 29}
    )
    with warnings.catch_warnings(action="ignore"):
        model = tb.fit(rows, "y", method="classic")
    typed = rows.with_columns(pl.col("x").cast(pl.Float64))
    assert (model.predict_proba(rows) == model.predict_proba(typed)).all()


def test_monthly_dates_with_points_that_may_begin_with_the_year_are_refused(column):
    with pytest.raises(TableBayesError, match="year from the day"):
        column([f"{year}.{month:02}.01" for year in (22, 23) for month in range(1, 13)])
