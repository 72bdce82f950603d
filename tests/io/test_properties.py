"""Random tables in random forms, and random text for the parsers."""

import csv
import io
from contextlib import suppress
from datetime import date
from unittest.mock import patch

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reading import cells, values

from tablebayes import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.io import pool
from tablebayes.io.convert import convert
from tablebayes.io.files import arff
from tablebayes.io.files import input as file_input
from tablebayes.io.formulas import defused, restored
from tablebayes.io.streamed import StreamedSource

words = st.text("ab é好,;\t|\"'\n", max_size=6).map(lambda text: f"w{text}w")
rows = st.tuples(
    st.none() | words,
    st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    st.none() | st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["yes", "no", "None"]),
)


@settings(max_examples=100)
@given(
    table=st.lists(rows, min_size=1, max_size=25),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from(["_.", ",.", ".,", " ,", "_,"]),
    date_format=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%b %d, %Y"]),
    missing=st.sampled_from(["", "?", "NA", "null"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["A title"]], [["Report", "", "", ""], []]]),
    padding=st.sampled_from(["", " "]),
    block=st.sampled_from([120, 1 << 20]),
)
def test_any_form_gives_the_table(
    table, separator, marks, date_format, missing, quoting, line_end, encoding, title, padding, block
):
    table = [*table, ("ww", 0.5, date(2024, 1, 31), "yes")]  # a row that settles the order of day and month
    spell = str.maketrans({",": marks[0].strip("_"), ".": marks[1]})
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([*title, ["word", "amount", "day", "y"]])
    for word, amount, day, y in table:
        row = [
            word,
            None if amount is None else f"{amount:,.2f}".translate(spell),
            day and day.strftime(date_format),
            y,
        ]
        writer.writerow([padding + (cell or missing) for cell in row])
    with patch.object(file_input, "BLOCK", block), patch.object(StreamedSource, "least_rows", block // 100):
        found, _ = values(io.BytesIO(text.getvalue().replace("\n", line_end).encode(encoding)), ["y"])
    assert list(zip(*found.values(), strict=True)) == table


@settings(max_examples=400)
@given(
    st.lists(
        st.lists(st.text('a,"\n', max_size=3) | st.sampled_from(['"a"', '""', '"a,\n"']), min_size=2, max_size=2),
        max_size=6,
    ),
    st.sampled_from([8, 1_000]),
)
def test_unescaped_text_is_refused_or_read_as_python_reads_it(table, block):
    text = "x,y\nq,q\n" + "".join(",".join(row) + "\n" for row in table)
    records = [row for row in csv.reader(io.StringIO(text)) if row and row != [""]][1:]
    try:
        with patch.object(file_input, "BLOCK", block):
            found = cells(io.StringIO(text), ["x", "y"], separator=",", header=1)
    except TableBayesError:
        with suppress(csv.Error):
            assert any(len(row) not in (0, 2) for row in csv.reader(io.StringIO(text), strict=True))
        return
    assert all(len(row) >= 2 and not "".join(row[2:]).strip() for row in records)
    assert list(zip(*found.values(), strict=True)) == [(row[0] or None, row[1] or None) for row in records]


PIECES = [
    "y",
    "1",
    "0.5",
    "01/02/24",
    ",",
    ",",
    ";",
    "\t",
    " ",
    '"',
    "'",
    "\n",
    "\n",
    "\r",
    "\0",
    "é",
    "%",
    "{",
    "}",
    "?",
]
STARTS = ["", "x,y\n", "sep=;\n", "@relation r\n", "@relation r\n@attribute y {a,b}\n@data\n", '{"y": ']


@settings(max_examples=600)
@given(
    st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from([[], ["y"], ["column_1"]])
)
def test_any_text_is_read_or_refused(start, pieces, expected):
    with suppress(TableBayesError):
        found, _ = values(io.StringIO(start + "".join(pieces)), expected)
        assert len({len(column) for column in found.values()}) == 1


CELL_PIECES = [*"0123456789,.-+/: %$()eT", "12", "2024", "000", "Jan", "pm", "2024-01-31", "10:30", "\u00a0"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(CELL_PIECES), max_size=7).map("".join), max_size=20), st.sampled_from(Kind))
def test_python_and_polars_read_cells_alike(texts, kind):
    def outcome(few):
        try:
            with patch.object(pool, "FEW_TEXTS", few):
                series, unreadable = convert(pl.Series("x", texts, pl.String), kind)
        except TableBayesError as error:
            return str(error)
        return series.to_list(), unreadable.tolist()

    assert outcome(0) == outcome(100)


@given(st.lists(st.text("a,%'\"\\ ?\n", max_size=5), min_size=1, max_size=5), st.sampled_from("'\""))
def test_arff_fields(texts, quote):
    escapes = str.maketrans({"\\": "\\\\", quote: "\\" + quote, "\n": "\\n"})
    assert arff.fields(" , ".join(quote + text.translate(escapes) + quote for text in texts)) == texts


@given(st.lists(st.text("'=+-@ 1a", max_size=5)))
def test_defusing_is_undone(texts):
    assert restored(defused(pl.Series(texts, dtype=pl.String))).to_list() == texts
