"""A file as people save it reads as the clean one does."""

import bz2
import gzip
import io
import lzma

import pytest
from support.reading import cells, values

from tablebayes import TableBayesError
from tablebayes.io.files import delimited
from tablebayes.io.files import input as file_input

CLEAN = "town,size,y\nOslo,1.5,a\nSão Tomé,20,b\nOslo,3,a\nZürich,4.25,b\n"
TABLE = {"town": ["Oslo", "São Tomé", "Oslo", "Zürich"], "size": [1.5, 20, 3, 4.25], "y": list("abab")}
HEADER, *ROWS = CLEAN.splitlines()


def lines(*texts):
    return "\n".join(texts) + "\n"


def quoted(mark, between=","):
    return lines(*(between.join(mark + cell + mark for cell in line.split(",")) for line in CLEAN.splitlines()))


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": quoted('"'),
    "padded quotes": quoted('"', " , "),
    "apostrophes": quoted("'"),
    "spaces": quoted('"', "   "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": lines("", HEADER, "", ROWS[0], ",,", "  ", *ROWS[1:], ",,", ""),
    "title": lines("Sales by town, all years", "", HEADER, *ROWS),
    "padded title": lines("Sales,,", ",,", HEADER, *ROWS),
    "target as title": lines("y", HEADER, *ROWS),
    "facts above": lines("Author,Kim,", "Target,y,", HEADER, *ROWS),
    "comments": lines("# made by a script", "# a, b", HEADER, *ROWS),
    "header above the header": lines("X1,X2,Label", HEADER, *ROWS),
    "units": lines(HEADER, ",km,", *ROWS),
    "totals": lines(HEADER, *ROWS, "Total,28.75,"),
    "totals in every column": lines(HEADER, *ROWS, "Total,28.75,4"),
    "totals with decimal commas": lines(HEADER, *ROWS, "Summe,28.75,").replace(",", ";").replace(".", ","),
    "footer": lines(HEADER, *ROWS, ",,", "Source: ledger,,"),
    "footer without separators": lines(HEADER, *ROWS, "", "Source: ledger, page 4", "* all rounded"),
    "footer below totals": lines(HEADER, *ROWS, "Total,28.75,", ",,", "Source: ledger,,", ",,"),
    "closing comment": lines(HEADER, *ROWS, "# exported,"),
    "count of rows": lines(HEADER, *ROWS, "(4 rows)"),
    "types": lines(HEADER, "string,float64,category", *ROWS),
    "types and roles": lines(HEADER, "d,c,a b", ",,class", *ROWS).replace(",", "\t"),
    "row names": lines(HEADER, *(f"r{n},{row}" for n, row in enumerate(ROWS))).replace(",", "\t"),
    "quoted row names": lines('"town","size","y"', *(f'"{n}",{row}' for n, row in enumerate(ROWS))),
    "aligned by spaces": lines(*("{:12}{:>6}  {}".format(*row.split(",")) for row in CLEAN.splitlines())),
    "aligned by tabs": CLEAN.replace(",", "\t").replace("Oslo", "Oslo\t").replace("town", "town\t"),
    "spaces and then a tab": lines(*('"{}"   {}\t"{}"'.format(*row.split(",")) for row in CLEAN.splitlines())),
    "markdown": lines(*(f"| {row.replace(',', ' | ')} |" for row in (HEADER, ":--,--:,---", *ROWS))),
    "joined files": lines(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": lines(HEADER, *(row + "," for row in ROWS)),
    "trailing separator in header": lines(HEADER + ",", *ROWS),
    "empty first column": lines(*("," + line for line in CLEAN.splitlines())),
    "pandas index": lines("," + HEADER, *(f"{n},{row}" for n, row in zip([7, 2, 9, 4], ROWS, strict=True))),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    **{packer.__name__: packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("form", FORMS)
def test_form(saved, form):
    assert values(saved(FORMS[form]), ["y"])[0] == TABLE


def test_a_clean_file_needs_no_guess(saved):
    assert values(saved(CLEAN), ["y"]) == (TABLE, "")


def test_each_guess_names_its_override(saved):
    notes = values(saved(("Title\n" + FORMS["decimal commas"]).encode("utf-16")), ["y"])[1]
    assert all(option in notes for option in ("--encoding", "--separator", "--header", "--decimal"))


@pytest.mark.parametrize("text", ["色泽,好瓜\n青绿,是\n乌黑,否\n浅白,否\n", "x,类别\n1,a\n2,b\n"])
def test_gbk(saved, text):
    target = text.split()[0].split(",")[1]
    assert cells(saved(text.encode("gbk")), [target]) == cells(saved(text, "clean.csv"))


def test_first_accent_late_in_the_file(saved):
    text = "town,y\n" + "Oslo,a\n" * 30_000 + "Besançon,b\nOrléans,b\n"
    assert cells(saved(text.encode("cp1252")))["town"][-2:] == ["Besançon", "Orléans"]


@pytest.mark.parametrize("towns", [["Málaga", "Córdoba", "León"], ["Zürich", "Köln", "Genève"], ["£5", "£6", "£7"]])
def test_a_few_accents_among_many_numbers(saved, towns):
    text = "town,size,code\n" + "".join(f"{towns[n % 3]},{n / 7},K{n}\n" for n in range(3000))
    assert cells(saved(text.encode("cp1252")))["town"][:3] == towns


def test_characters_that_end_in_an_ascii_byte(saved):
    grades = ["第一級會員", "一般客戶", "尚未開通帳戶"]
    assert cells(saved(lines("等級,y", *(f"{grade},a" for grade in grades)).encode("big5")))["等級"] == grades


def test_units_over_the_target_too(saved):
    assert values(saved("a,b,y\nkm,kg,yes/no\n1,2,yes\n3,4,no\n5,6,no\n"), ["y"])[0]["y"] == ["yes", "no", "no"]
    assert len(cells(saved("a,b,y\n<1,<2,rare\n1,2,yes\n3,4,no\n5,6,no\n"), ["y"])["y"]) == 4


def test_a_record_called_total_is_kept(saved):
    assert cells(saved("firm,size,y\nShell,9,1\nEni,2,0\nTotal,10,1\n"), ["y"])["firm"][-1] == "Total"


def test_a_first_record_with_odd_numbers_is_kept(saved):
    assert len(cells(saved("id,a,b\nP0,<5,<1\nP1,6,2\nP2,7,3\nP3,8,4\n"), ["a", "b"])["id"]) == 4


def test_cells_of_several_lines_are_not_taken_for_rows(saved):
    assert len(cells(saved('a,b,c,y\n1,2,"Billed $1,200,000\nPaid $1,000",3\n4,5,6,7\n'), ["y"])["y"]) == 2
    assert len(cells(saved('a,b,y\n1,"Hill, 5\nOslo, N, x, y\nEU",2\n3,q,4\n'), ["y"])["y"]) == 2
    assert len(cells(saved('a,b,y\n1,"p,2\n3,q,4\n5,r",6\n7,s,8\n'), ["y"], quote='"')["y"]) == 2


def test_two_rows_that_stray_quotes_may_have_joined_are_pointed_out(saved):
    assert "quoted lines from line 3" in values(saved('a,b,y\n1,p,2\n3,"q,4\n5,r",6\n7,s,8\n'), ["y"])[1]


def test_a_lone_column_may_hold_its_own_name(saved):
    rows = ["ham", "ham", "spam", "ham", "ham", "ham"]
    assert cells(saved(lines("spam", *rows)), ["spam"]) == {"spam": rows}


def test_open_files():
    assert values(io.StringIO(CLEAN))[0] == values(io.BytesIO(gzip.compress(CLEAN.encode())))[0] == TABLE


@pytest.mark.parametrize(
    ("text", "expected", "first"),
    [
        (lines(*ROWS), [], ["Oslo", "1.5", "a"]),
        (lines("|junk", *ROWS), ["column_3"], ["Oslo", "1.5", "a"]),
        (lines("u,v,w", "x,y,z"), ["column_3"], ["u", "v", "w"]),
        (lines("0,1,2", "3,4,5"), ["column_3"], ["0", "1", "2"]),
        (lines("0,1,1", "3,4,5", "1,2,2"), ["5"], ["0", "1", "1"]),
        (lines("1,,", "2,3,4", "5,6,7"), ["column_3"], ["1", None, None]),
        (lines("1,2,ham", "3,4,spam", "5,6,spam"), ["spam"], ["1", "2", "ham"]),
    ],
)
def test_no_header(saved, text, expected, first):
    found = cells(saved(text), expected)
    assert list(found) == ["column_1", "column_2", "column_3"]
    assert [column[0] for column in found.values()] == first


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("0,1,2\n5,6,1\n7,8,0\n", "2"),
        ("2023,2024,region\n1,2,n\n3,4,s\n", "region"),
        ("a,b,spam\nu,v,spam\nu,w,ham\n", "spam"),
    ],
)
def test_headers_that_look_like_data(saved, text, target):
    assert list(cells(saved(text), [target])) == text.split()[0].split(",")


def test_overrides(saved):
    path = saved("a~b\n1~2\n3~4\n".encode("cp500"))
    options = {"separator": "~", "encoding": "cp500"}
    assert cells(path, header=2, **options) == {"1": ["3"], "2": ["4"]}
    assert cells(path, header=False, **options)["column_1"] == ["a", "1", "3"]
    assert cells(saved('a\tb\n"x\t1\ny\t2\n'), quote="none")["a"] == ['"x', "y"]


def test_one_column(saved):
    assert cells(saved("x\n1,5\n\n2,5\n"), ["x"]) == {"x": ["1,5", None, "2,5"]}
    assert cells(saved("home town\nNew York\nSan Jose\n"), ["home town"]) == {"home town": ["New York", "San Jose"]}


def test_an_empty_row_is_a_record_where_the_file_has_only_the_models_columns(saved):
    assert cells(saved("a,b\n1,2\n,\n\n3,4\n"), ["a", "b"])["a"] == ["1", None, "3"]


def test_quotes(saved):
    path = saved('"two\nlines",y\n"a,""b""\r\nc",1\n5" pipe,2\n')
    assert cells(path) == {"two\nlines": ['a,"b"\nc', '5" pipe'], "y": ["1", "2"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,y\n", "no rows"),
        ("a,a,y\n1,2,3\n", 'more than one column .* "a"'),
        ('a,y\n1,2\n"3,4\n5,6\n', "line 3 .* not closed"),
        ('a,y\n"p,1\n"q",2\n"r",3\n', "line 2 .* not closed"),
        ('a,b,y\n1,"p,2\n3,q,4\n5,r",6\n7,s,8\n', "line 2 .* takes in the rows up to line 4"),
        ('a,b,y\n1,"p,2\n3,q,4\n\n3, q,4\n5,r",6\n7,s,8\n', "takes in the rows up to line 6"),
        ('"a,y\n1,2\n', "line 1 .* not closed"),
        ('a,y\n"1\n1",2\n3\n5,6\n', "line 4 .* 1 field where the table has 2"),
        ("a,y\n1,2\n3,4\n5,6,7\n", "line 4 .* 3 fields"),
        ("a,y\n1,2,3\n4,5,6\n7,8,9\n", "line 2 .* 3 fields"),
        ("a,y,\n" + "1,2,\n" * 300 + "1,5,2\n", "line 302 .* field 3"),
        ("a,b,y\n1,2\n4,5\n7,8\n", "line 2 .* 2 fields"),
        ("a,b,c,y\n1,2\n4,5\n7,8\n", "line 2 .* 2 fields"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "neither text nor"),
        (",".join(map(str, range(20_010))), "limit is 20,000"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals(saved, content, message):
    with pytest.raises(TableBayesError, match=message):
        values(saved(content), ["y"])


def test_a_late_ragged_row_is_refused_or_counted(saved, small_blocks):
    path = saved("a,b,y\n" + '"p\nq",2,3\n' * 2_000 + "1,2\n" + "1,2,\n" * 10)
    with pytest.raises(TableBayesError, match="line 4,002 "):
        cells(path)
    found, notes = values(path, skip_bad_rows=True)
    assert len(found["a"]) == 2_010
    assert "Skipped 1 bad row" in notes


@pytest.mark.parametrize(
    ("tail", "message"),
    [("x" * 60_000, "limit"), ('"1,2\n' + "3,4\n" * 20_000, "line 3 .* not closed")],
    ids=["line", "quote"],
)
def test_longest_line(saved, small_blocks, monkeypatch, tail, message):
    for module in (file_input, delimited):
        monkeypatch.setattr(module, "LONGEST_LINE", 20_000)
    with pytest.raises(TableBayesError, match=message):
        cells(saved("a,y\n1,2\n" + tail))


def test_a_small_file_cannot_stand_for_a_huge_table(saved):
    header = ",".join(f"c{n}" for n in range(5_000)) + "\n"
    with pytest.raises(TableBayesError, match="lack most of the header's 5,000 fields"):
        cells(saved(header + "1\n" * 500_000), header=1, separator=",")
    with pytest.raises(TableBayesError, match="share almost no keys"):
        cells(saved("".join(f'{{"key {n}": 1}}\n' for n in range(15_000))))


def test_a_long_run_of_dashes_is_a_word(saved):
    """A pattern that backtracks would take minutes."""
    assert values(saved("x,y\n" + "-" * 200_000 + "x,a\n1,b\n"), ["y"])[0]["y"] == ["a", "b"]
