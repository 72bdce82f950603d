"""What the user said, or training showed, about the meaning of a column's cells. A model reads new data by it."""

from dataclasses import dataclass

WORD_CODE = 1e100  # far above any measurement, and within what a spreadsheet holds
BOUND_NUDGE = 0.001  # how far past its limit, as a share of it, a cell such as <0.4 lies


@dataclass(frozen=True)
class ReadingRules:
    """None is always the default behaviour. `tablebayes.read` says what the first three mean."""

    missing: tuple[str, ...] | None = None  # spellings that were given, such as -999
    letter_case: str | None = None
    date_format: str | None = None  # only where it begins with a short year, which no cell can show
    decimal: str | None = None  # "," where training had decimal commas. It settles a later 2.500, but overrides no cell
    notation: str | None = None  # of numbers: "time" for 07:30, which is seconds, or "bounds" where some were like <0.4
    words: tuple[str, ...] | None = None  # that recurred among numbers, such as trace

    @property
    def missing_words(self) -> tuple[str, ...]:
        """The spellings of missing that were given, but for the blank, which is always missing."""
        return tuple(filter(None, self.missing or ()))

    @property
    def word_codes(self) -> dict[str, float]:
        """The number that each word is read as. It is missing to every input but the column's `Word`."""
        return {word: WORD_CODE * number for number, word in enumerate(self.words or (), 1)}


NO_RULES = ReadingRules()
