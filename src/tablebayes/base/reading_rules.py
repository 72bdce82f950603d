"""What the user said about the meaning of a column's cells. A model keeps it, and reads new data by it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadingRules:
    """None is always the default behaviour. `tablebayes.read` says what each rule means."""

    missing: tuple[str, ...] | None = None  # spellings that were given, such as -999
    letter_case: str | None = None
    date_format: str | None = None  # only where it begins with a short year, which no cell can show
    decimal: str | None = None  # "," where training had decimal commas. It settles a later 2.500, but overrides no cell


NO_RULES = ReadingRules()
