"""Deciding from all its rows what a column holds, and how its doubtful cells are read."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind
from tablebayes.io.convert import kind_of_dtype
from tablebayes.io.inference.dates import has_points, seem_year_first
from tablebayes.io.inference.evidence import LONG_INTEGERS, MANY, Evidence, Sign
from tablebayes.io.inference.readings import FIRST, SECOND, Votes
from tablebayes.io.inference.slips import slips
from tablebayes.io.inference.spelling import Spelling

ODD_SHARE = 0.1  # of a column's cells that may be something else, as typing errors and remarks are
FEW_REMARKS = 5  # distinct words, such as "not measured", that may fill any share of a column of measurements


@dataclass(frozen=True, eq=False, kw_only=True)
class Judge(Spelling):
    """`survey` reads the whole table, so it is called only once, and only if a question needs it."""

    survey: Callable[[], Mapping[str, Evidence]]
    labels: Sequence[str] = ()  # columns that may be the target, where no value may be lost or change its type
    commas_are_thousands: bool = True  # what 1,234 is where nothing else tells
    _evidence: dict[str, Evidence] = field(default_factory=dict)
    _slips: dict[str, dict[str, str]] = field(default_factory=dict)
    _notes: dict[str, dict[str, None]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def notes(self) -> list[str]:
        """Sorted, since threads ask in any order."""
        return sorted(note.replace("\0", quoted(sorted(columns), 4)) for note, columns in self._notes.items())

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        with self._lock:
            if not self._evidence:
                self._evidence.update(self.survey())
        return self._evidence

    def kind(self, column: str, dtype: pl.DataType, is_declared: bool) -> Kind | None:
        """`is_declared` where the input itself says that the column holds categories."""
        is_label = is_declared or fold(column) in map(fold, self.labels)
        if not is_examined(dtype) or (is_label and not (self.is_untyped and dtype == pl.String)):
            return kind_of_dtype(dtype)
        found = self.evidence[column]
        if Sign.HUGE in found.signs and Sign.FRACTION not in found.signs:
            self._note("Took \0 as text, since such long whole numbers are codes.", column)
            return Kind.TEXT
        if dtype != pl.String:
            return Kind.NUMBER
        kind = _kind_of_label(found) if is_label else _kind(found, self.is_untyped)
        if kind is not Kind.TEXT:
            kind = self._settled(column, kind, found)
        elif not is_declared:
            self.mend_slips(column)
        self._note_missing(column, kind, found)
        return kind

    def way(self, column: str, kind: Kind, doubtful: str) -> int:
        """As the column's other cells say, or else as the other columns' do."""
        votes = {name: e.marks if kind is Kind.NUMBER else e.orders for name, e in self._of_kind(column, kind).items()}
        own = votes[column]
        if all(own.only):
            raise TableBayesError(
                f'"{column}" has both "{own.only[FIRST]}" and "{own.only[SECOND]}", so "{doubtful}" could mean '
                f"either; correct the column, or give {'--decimal' if kind is Kind.NUMBER else '--date-format'}"
            )
        if kind is not Kind.NUMBER and has_points(doubtful):
            return self._way_with_points(column, own)
        # Dates with points say nothing of the order in dates with slashes.
        alike = [v for v in votes.values() if kind is Kind.NUMBER or not has_points(v.only[FIRST] or "")]
        way = sum(alike, Votes()).way if own.way is None else own.way
        if way is None and kind is Kind.NUMBER and ("," not in doubtful or self.commas_are_thousands):
            way = FIRST
        if way is None:
            return super().way(column, kind, doubtful)
        if kind is not Kind.NUMBER:
            self._note(f"Read \0 with the {('day', 'month')[way]} first; --date-format overrides this.", column)
        else:
            self._note_mark(column, way)
        return way

    def check_years(self, column: str) -> None:
        if seem_year_first(dates := self.evidence[column].of("date")):
            raise TableBayesError(
                f'cannot tell the year from the day in "{column}", as in "{dates[0]}"; give a format such as '
                "--date-format %y/%m/%d or %d/%m/%y (in Python, date_format= of tablebayes.read)"
            )
        self._note("Read \0 with the year last; --date-format overrides this.", column)

    def is_na_a_value(self, column: str) -> bool:
        """Among codes such as EU and APAC, it is North America or Namibia."""
        found = self.evidence[column]
        is_value = found.signs == Sign.TWO_CAPITALS and not found.cells["number"]
        if is_value:
            self._note('Kept "NA" in \0 as a value like the other codes; --missing NA overrides this.', column)
        return is_value

    def slips_in(self, column: str) -> Mapping[str, str]:
        return self._slips.get(column, {})

    def mend_slips(self, column: str) -> None:
        """For rows that are learned from. In scoring, the model knows the spellings."""
        if not self.is_untyped or self.options.letter_case or column not in self.evidence:
            return
        self._slips[column] = slips(self.evidence[column].words or Counter())
        if odd := sorted(self._slips[column]):
            like = quoted(list(dict.fromkeys(self._slips[column][text] for text in odd)), 3)
            self._note(f"Read {quoted(odd, 3)} in \0 as {like}; --letter-case keep overrides this.", column)

    def _way_with_points(self, column: str, votes: Votes) -> int:
        """The month hardly ever comes first, so a cell that says it does may as well be a slip."""
        if odd := votes.only[SECOND]:
            raise TableBayesError(
                f'"{odd}" in "{column}" has the month first, unlike most dates with points; correct it, or give '
                "--date-format %m.%d.%Y or %d.%m.%Y (in Python, date_format= of tablebayes.read)"
            )
        return FIRST

    def _of_kind(self, column: str, kind: Kind) -> dict[str, Evidence]:
        sort = "number" if kind is Kind.NUMBER else "date"
        return {name: e for name, e in self.evidence.items() if name == column or e.cells[sort] > e.cells["word"]}

    def _settled(self, column: str, kind: Kind, found: Evidence) -> Kind:
        """Any doubt is settled or refused now, before the work starts."""
        votes = found.marks if kind is Kind.NUMBER else found.orders
        if votes.doubtful:
            self.way(column, kind, votes.doubtful)
        elif kind is Kind.NUMBER and votes.way == SECOND:
            self._note_mark(column, SECOND)
        if not self.is_untyped:
            self._note(f"Read the text in \0 as {kind}s.", column)
        sort = {Kind.NUMBER: "number", Kind.BOOLEAN: "truth"}.get(kind, "date")
        others = [other for other in ("word", "truth", "date", "number") if other != sort]
        if odd := sum(found.cells[other] for other in others):
            examples = quoted([example for other in others for example in found.of(other)][:3])
            self._note(f"Took {counted(odd, 'cell')} of \0 as missing, for not being {sort}s: {examples}.", column)
        return kind

    def _note_mark(self, column: str, way: int) -> None:
        self._note(f"Read \0 with a decimal {('point', 'comma')[way]}; --decimal overrides this.", column)

    def _note_missing(self, column: str, kind: Kind, found: Evidence) -> None:
        spellings = set(found.of("placeholder")) - set(self.options.missing or ())
        if kind is Kind.TEXT:
            spellings &= self.missing_words(column, has_na="NA" in spellings)
        if spellings:
            remedy = "; --missing overrides this" if kind is Kind.TEXT else ""
            self._note(f"Took {quoted(sorted(spellings))} as missing in \0{remedy}.", column)

    def _note(self, note: str, column: str) -> None:
        """The null character stands for the columns that the note is about."""
        self._notes.setdefault(note, {})[column] = None


def is_examined(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, *LONG_INTEGERS)


def _kind(found: Evidence, is_untyped: bool) -> Kind:
    cells = found.cells
    filled = cells.total() - cells["placeholder"]
    if cells["date"] and filled - cells["date"] <= ODD_SHARE * filled:
        return Kind.TIMESTAMP if Sign.TIME in found.signs else Kind.DATE
    if is_untyped and 0 < cells["truth"] == filled:
        return Kind.BOOLEAN
    has_fractions = Sign.FRACTION in found.signs
    if not cells["number"] or (Sign.ZERO_LED in found.signs and not has_fractions):
        return Kind.TEXT
    odd, values = filled - cells["number"], len(found.of("number"))
    is_many = values >= MANY or values >= max(5, 0.75 * cells["number"])
    # Someone chose to keep this column as text, so it takes two signs of a measurement to read it otherwise.
    if not is_untyped and has_fractions + is_many + bool(cells["placeholder"]) < 2:
        return Kind.TEXT
    # A few codes and a word, as in 1, 2, 3, more, lose nothing by being categories.
    are_remarks = values >= MANY and len(found.of("word")) <= FEW_REMARKS
    is_tolerable = are_remarks or odd <= (0.5 if has_fractions else ODD_SHARE) * filled
    return Kind.NUMBER if not odd or (is_many and is_tolerable) else Kind.TEXT


def _kind_of_label(found: Evidence) -> Kind:
    is_mixed = sum(bool(found.cells[sort]) for sort in ("number", "date", "truth", "word")) > 1
    has_class_none = any(str(text).lower() in ("none", "nil", "missing") for text in found.of("placeholder"))
    return Kind.TEXT if is_mixed or has_class_none else _kind(found, is_untyped=True)
