"""Inferring a schema from the profiles of a table's columns."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.base.folding import FULL_WIDTH, fold
from tablebayes.base.kinds import Kind
from tablebayes.base.missing import WORDS_FOR_NOTHING
from tablebayes.io.convert import ambiguous_cell
from tablebayes.io.dates import has_points, may_begin_with_year
from tablebayes.io.profile import CELL_TYPES, MANY, ColumnProfile, Trait
from tablebayes.io.readings import Votes
from tablebayes.io.schema import ColumnSchema, Schema

ODD_SHARE = 0.1  # of a column's cells that may be something else, as typing errors and remarks are
ODD_SHARE_AMONG_FRACTIONS = 0.5  # fractions are hardly ever codes
FEW_REMARKS = 5  # distinct words, such as "not measured", that may fill any share of a column of measurements
RECURRING_CELLS = 5  # that a word among numbers must fill to be kept in a model
FEW_NUMBERS, DISTINCT_SHARE = 5, 0.75  # in a short table, so many numbers are measurements if this share differ
TYPO_SHARE = 0.2  # of the cells of words that have several spellings; with more, the spellings may be meant
SHORTEST_WORD = 3  # letters. In a shorter code, such as mW or the genotype Aa, case has a meaning
CODE = re.compile(r"[A-Za-z]{1,3}-?[0-9][0-9.]{0,12}|[0-9][0-9.]{0,12}-?[A-Z]")
PLAIN_WORDS = re.compile(r"[^\W\d_][^\d@:<>]{0,29}")  # short, and no address or telephone number
COLUMNS = "\0"  # in a note, stands for the columns that it is about

Note = Callable[[str], None]


def infer_schema(
    given: Schema,
    profiles: Mapping[str, ColumnProfile],
    unknown: Collection[str],
    witnesses: Collection[ColumnProfile] = (),
) -> Schema:
    """Complete a schema from the cells, or refuse what they leave ambiguous.

    Args:
        given: What the format, the user and any model say about the columns that will be read.
        profiles: Of those among them whose dtype leaves something open.
        unknown: The columns whose kind is to be inferred.
        witnesses: Profiles of other columns, which may show how the table writes its numbers and dates.
    """
    columns = dict(given.columns)
    notes: dict[str, list[str]] = defaultdict(list)
    decimal_votes, order_votes = _table_votes([*profiles.values(), *witnesses])
    for name, profile in profiles.items():
        column = columns[name]
        said: list[str] = []
        if name in unknown:
            column = replace(column, kind=_kind(column, profile, said.append))
        if column.kind is Kind.TEXT:
            column = _with_spellings(column, profile, said.append)
        elif column.kind is Kind.NUMBER:
            column = _with_decimal_mark(name, column, profile, decimal_votes, said.append)
            if name in unknown and profile.cells.total():
                column = column.with_rules(notation=_notation(profile), words=_recurring_words(profile))
        elif column.kind is not Kind.BOOLEAN:
            column = _with_date_order(name, column, profile, order_votes, said.append)
        if name in unknown:
            said += _notes_on_odd_cells(column, profile)
        columns[name] = column
        for note in said:
            notes[note].append(name)
    sentences = (note.replace(COLUMNS, quoted(sorted(names), 4)) for note, names in notes.items())
    return Schema(columns, given.default, tuple(sorted(sentences)))


def _kind(column: ColumnSchema, profile: ColumnProfile, note: Note) -> Kind | None:
    if Trait.HUGE in profile.traits and Trait.FRACTION not in profile.traits:
        note(f"Took {COLUMNS} as text, since such long whole numbers are codes.")
        return Kind.TEXT
    if column.kind is not Kind.TEXT:
        return column.kind
    if column.is_label and _would_lose_labels(profile):
        return Kind.TEXT
    kind = _kind_of_text(profile, column.style.is_untyped)
    if kind is not Kind.TEXT and not column.style.is_untyped:
        note(f"Read the text in {COLUMNS} as {'time' if _notation(profile) == 'time' else kind}s.")
    return kind


def _would_lose_labels(profile: ColumnProfile) -> bool:
    """Say whether any kind but text would drop a value, or change how it is spelled."""
    types = {type_ for type_ in CELL_TYPES if profile.cells[type_]}
    has_none = any(str(text).lower() in WORDS_FOR_NOTHING for text in profile.examples_of("placeholder"))
    return len(types) > 1 or "time" in types or has_none or Trait.FORMATTED in profile.traits


def _has_codes(profile: ColumnProfile) -> bool:
    """Say whether codes such as V58.6 recur among numbers that recur too, which are then codes themselves."""
    codes = [word for word, cells in (profile.words or {}).items() if cells > 1 and CODE.fullmatch(word)]
    return len(codes) > 1 and profile.singles <= ODD_SHARE * profile.cells["number"]


def _kind_of_text(profile: ColumnProfile, is_untyped: bool) -> Kind:
    cells = profile.cells
    filled = cells.total() - cells["placeholder"]
    if cells["date"] and filled - cells["date"] <= ODD_SHARE * filled:
        return Kind.TIMESTAMP if Trait.TIME in profile.traits else Kind.DATE
    if cells["time"] and filled - cells["time"] <= ODD_SHARE * filled:
        return Kind.NUMBER
    if is_untyped and 0 < cells["boolean"] == filled:
        return Kind.BOOLEAN
    has_fractions = Trait.FRACTION in profile.traits
    if not cells["number"] or (Trait.LEADING_ZERO in profile.traits and not has_fractions) or _has_codes(profile):
        return Kind.TEXT
    odd, values = filled - cells["number"], len(profile.examples_of("number"))
    is_many = values >= MANY or values >= max(FEW_NUMBERS, DISTINCT_SHARE * cells["number"])
    # Someone chose to keep this column as text, so it takes two signs of a measurement to read it otherwise.
    if not is_untyped and has_fractions + is_many + bool(cells["placeholder"]) < 2:
        return Kind.TEXT
    # A few codes and a word, as in 1, 2, 3, more, lose nothing by being categories.
    are_remarks = values >= MANY and len(profile.examples_of("word")) <= FEW_REMARKS
    most_odd = cells["bound"] + (ODD_SHARE_AMONG_FRACTIONS if has_fractions else ODD_SHARE) * filled
    return Kind.NUMBER if not odd or (is_many and (are_remarks or odd <= most_odd)) else Kind.TEXT


def _notation(profile: ColumnProfile) -> str | None:
    return "time" if profile.cells["time"] > profile.cells["number"] else "bounds" if profile.cells["bound"] else None


def _recurring_words(profile: ColumnProfile) -> tuple[str, ...] | None:
    """Return the commonest words or codes among numbers, if other cells would be missing along with them."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, cells in sorted((profile.words or {}).items()):
        if PLAIN_WORDS.fullmatch(text) or CODE.fullmatch(text):
            spellings[text.lower()][text] = cells
    common = sorted(spellings.values(), key=Counter.total, reverse=True)[:FEW_REMARKS]
    common = [own for own in common if own.total() >= RECURRING_CELLS]
    not_numbers = profile.blanks + profile.cells["placeholder"] + profile.cells["word"]
    if not common or not_numbers - common[0].total() < RECURRING_CELLS:
        return None
    return tuple(sorted(own.most_common(1)[0][0] for own in common))


def _notes_on_odd_cells(column: ColumnSchema, profile: ColumnProfile) -> Iterator[str]:
    spellings = set(profile.examples_of("placeholder")) - set(column.rules.missing or ())
    if column.kind is Kind.TEXT:
        if spellings := spellings & column.missing_words:
            yield f"Took {quoted(sorted(spellings))} as missing in {COLUMNS}; --missing overrides this."
        return
    if spellings:
        yield f"Took {quoted(sorted(spellings))} as missing in {COLUMNS}."
    own = "time" if column.rules.notation == "time" else "date" if column.kind is Kind.TIMESTAMP else str(column.kind)
    read = {own, "number", "bound"} if column.kind is Kind.NUMBER else {own}
    examples = [str(example) for type_ in CELL_TYPES if type_ not in read for example in profile.examples_of(type_)]
    odd = sum(profile.cells[type_] for type_ in CELL_TYPES if type_ not in read)
    if column.rules.notation == "bounds":
        yield f"Read cells that begin with < or > in {COLUMNS} as just past their limit."
    if words := {word.lower() for word in column.rules.words or ()}:
        yield f"Kept {quoted(column.rules.words or ())} in {COLUMNS} apart from missing; --missing overrides this."
        examples = [text for text in examples if text.lower() not in words]
        odd -= sum(cells for text, cells in (profile.words or {}).items() if text.lower() in words)
    if odd:
        shown = f": {quoted(examples[:3])}" if examples else ""
        yield f"Took {counted(odd, 'cell')} of {COLUMNS} as missing, for not being {own}s{shown}."


def _table_votes(profiles: Collection[ColumnProfile]) -> tuple[Votes, Votes]:
    """Add the votes of all columns on the decimal mark, and on the order of day and month."""
    marks = (p.decimal_votes for p in profiles if p.cells["number"] > p.cells["word"])
    orders = (p.order_votes for p in profiles if p.cells["date"] > p.cells["word"])
    # Dates with points say nothing of the order in dates with slashes.
    return sum(marks, Votes()), sum((votes for votes in orders if not has_points(votes.for_first or "")), Votes())


def _proves_second(name: str, own: Votes, table: Votes, option: str) -> bool | None:
    """Say whether the column's cells, or else the table's, prove the second reading."""
    if own.ambiguous and own.for_first and own.for_second:
        raise TableBayesError(
            f'"{name}" has both "{own.for_first}" and "{own.for_second}", so "{own.ambiguous}" could mean '
            f"either; correct the column, or give {option}"
        )
    return table.is_second if own.is_second is None else own.is_second


def _with_decimal_mark(
    name: str, column: ColumnSchema, profile: ColumnProfile, table: Votes, note: Note
) -> ColumnSchema:
    own = profile.decimal_votes
    is_comma = _proves_second(name, own, table, "--decimal")
    if is_comma is None and column.rules.decimal != ",":
        # Semicolons go with decimal commas, and 500 beside 2.990 is not how a program writes fractions.
        is_point = column.style.separator != ";" and Trait.BARE_INTEGER not in profile.traits
        is_comma = False if own.ambiguous and "," not in own.ambiguous and is_point else None
    is_comma = column.decimal_comma if is_comma is None else is_comma
    if is_comma is None and own.ambiguous:
        raise ambiguous_cell(name, Kind.NUMBER, own.ambiguous)
    if own.ambiguous or own.is_second:
        note(f"Read {COLUMNS} with a decimal {'comma' if is_comma else 'point'}; --decimal overrides this.")
    column = replace(column, decimal_comma=is_comma)
    if Trait.THOUSANDS_POINT in profile.traits:
        return column.with_decimal_commas(even_among_real_numbers=True)
    # Plain points stay so unless the column's own cells have commas: another column's prove too little.
    has_commas = own.is_second or column.only_decimal == "," or (is_comma and not column.style.points_are_plain)
    return column.with_decimal_commas() if has_commas else column


def _with_date_order(name: str, column: ColumnSchema, profile: ColumnProfile, table: Votes, note: Note) -> ColumnSchema:
    own = profile.order_votes
    month_first = _proves_second(name, own, table, "--date-format")
    if own.ambiguous and has_points(own.ambiguous):
        if own.for_second:  # so rare that the cell may as well be a typing error
            raise TableBayesError(
                f'"{own.for_second}" in "{name}" has the month first, unlike most dates with points; correct it, or '
                "give --date-format %m.%d.%Y or %d.%m.%Y (in Python, date_format= of tablebayes.read)"
            )
        month_first = False
    elif own.ambiguous:
        if month_first is None:
            raise ambiguous_cell(name, Kind.DATE, own.ambiguous)
        note(f"Read {COLUMNS} with the {'month' if month_first else 'day'} first; --date-format overrides this.")
    if not column.rules.date_format and profile.short_dates:
        if may_begin_with_year(profile.short_dates):
            raise TableBayesError(
                f'cannot tell the year from the day in "{name}", as in "{min(profile.short_dates)}"; give a format '
                "such as --date-format %y/%m/%d or %d/%m/%y (in Python, date_format= of tablebayes.read)"
            )
        note(f"Read {COLUMNS} with the year last; --date-format overrides this.")
    return replace(column, month_first=month_first)


def _with_spellings(column: ColumnSchema, profile: ColumnProfile, note: Note) -> ColumnSchema:
    """Settle whether NA is a value, and which spellings are typing errors."""
    if not column.style.is_untyped:
        return column
    has_na = column.rules.missing is None and "NA" in column.missing_words & {*profile.examples_of("placeholder")}
    if has_na and _are_short_codes(profile):  # then it is North America or Namibia
        note(f'Kept "NA" in {COLUMNS} as a value like the other codes; --missing NA overrides this.')
        column = replace(column, missing_words=column.missing_words - {"NA"})
    respellings = {} if column.rules.letter_case else _respellings(profile.words or Counter())
    if odd := sorted(text for text in respellings if text not in column.style.declared):
        usual = quoted(dict.fromkeys(respellings[text] for text in odd), 3)
        note(f"Read {quoted(odd, 3)} in {COLUMNS} as {usual}; --letter-case keep overrides this.")
    return replace(column, respellings={text: respellings[text] for text in odd})


def _are_short_codes(profile: ColumnProfile) -> bool:
    """Say whether the values are codes in capitals, some of two letters, as EU and APAC are."""
    words = list(profile.words or ())
    has_two_letters = any(len(word) == 2 and word not in ("NO", "OK", "KO") for word in words)
    return has_two_letters and not profile.cells["number"] and all(re.fullmatch("[A-Z]{2,5}", word) for word in words)


def _respellings(cells: Counter[str]) -> dict[str, str]:
    """Map each odd spelling, such as one YES among many Yes, to its word's commonest one."""
    by_case = _commonest(cells, lambda text: fold(text) if _is_word(text) else text)
    odd, usual = sum(cells[text] for text in by_case), sum(cells[text] for text in set(by_case.values()))
    by_accents = _commonest(cells, lambda text: unicodedata.normalize("NFC", text).translate(FULL_WIDTH))
    return by_accents | by_case if odd <= TYPO_SHARE * (odd + usual) else by_accents


def _is_word(text: str) -> bool:
    return sum(map(str.isalpha, text)) >= SHORTEST_WORD or text.lower() == "no"


def _commonest(cells: Counter[str], identity: Callable[[str], str]) -> dict[str, str]:
    spellings = defaultdict(list)
    for text in sorted(cells, key=lambda text: (-cells[text], text)):
        spellings[identity(text)].append(text)
    return {other: commonest for commonest, *others in spellings.values() for other in others}
