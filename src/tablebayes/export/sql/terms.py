"""The terms of a text in SQL, by the rule in model/terms.py."""

from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.text import Lines, Tables, block, filled, listed
from tablebayes.model import terms
from tablebayes.model.inputs import Input


def term_tables(input_: Input, name: str, dialect: Dialect) -> Tables:
    """Return tables that end in `name`, which has a `term` for each that one row holds."""
    text = "folded"
    for pattern, mark, _ in terms.MASKS:
        text = f"REGEXP_REPLACE({text}, {dialect.text(pattern)}, {dialect.text(mark)}, 'g')"
    words = dialect.matches.format(text, dialect.text(terms.WORD))
    folded = block("SELECT CASE", _folding(f"COALESCE({dialect.value(input_)}, '')", dialect), "END AS folded")
    tables = [
        (f"{name}_folded", "A text in lower case", folded),
        (f"{name}_words", "Its words", [f"SELECT {words} AS words FROM {name}_folded OFFSET 0"]),
    ]
    if input_.terms is terms.TermRule.WORDS:
        each = [f"SELECT UNNEST(words) AS word FROM {name}_words"]
        query = block(f"SELECT {_named('word', dialect)} AS term FROM (", each, ") AS listed")
        return [*tables, (name, "Each word, as often as it occurs", query)]
    start, end = map(dialect.text, (terms.START, terms.END))
    neighbours = [
        f"SELECT UNNEST(ARRAY_PREPEND({start}, words)) AS previous, UNNEST(ARRAY_APPEND(words, {end})) AS word,",
        f"  COALESCE(ARRAY_LENGTH(words, 1), 0) AS size FROM {name}_words",
    ]
    query = block("SELECT DISTINCT UNNEST(ARRAY[", listed(_phrases(end, dialect)), f"]) AS term FROM {name}_pairs")
    return [
        *tables,
        (f"{name}_pairs", "Each word with the one before", neighbours),
        (name, "Its terms, once each", query),
    ]


def _folding(text: str, dialect: Dialect) -> Lines:
    """TRANSLATE is slow with a long list, so most texts are given only that of ASCII."""

    def translated(letters: list[str]) -> str:
        to = (terms.FOLDED[letter] for letter in letters)
        return f"TRANSLATE({text}, {dialect.text(''.join(letters))}, {dialect.text(''.join(to))})"

    beyond_ascii = dialect.text(f"[{''.join(letter for letter in terms.FOLDED if not letter.isascii())}]")
    return [
        f"WHEN {dialect.has_match.format(text, beyond_ascii)}",
        f"THEN {translated([*terms.FOLDED])}",
        f"ELSE {translated([*filter(str.isascii, terms.FOLDED)])}",
    ]


def _named(word: str, dialect: Dialect) -> str:
    names = " ".join(f"WHEN {dialect.text(mark)} THEN {dialect.text(name)}" for _, mark, name in terms.MASKS)
    return f"CASE {word} {names} ELSE {word} END"


def _phrases(end: str, dialect: Dialect) -> list[Lines]:
    """Give a word, its pair and its beginning. The last, which is only the end, gives its pair and the length."""
    previous, word = _named("previous", dialect), _named("word", dialect)
    is_unspaced = dialect.has_match.format("(previous || word)", dialect.text(f"^[{terms.UNSPACED}]{{2}}$"))
    lengths = [f"WHEN size >= {least} THEN {dialect.text(name)}" for least, name in reversed(terms.LENGTHS.items())]
    beginning = f"LEFT(word, {terms.BEGINNING}) || {dialect.text(terms.AND_SO_ON)}"
    return [
        filled(f"CASE WHEN word <> {end} THEN {word} ", lengths, " END", ""),
        [f"CASE WHEN {is_unspaced} THEN previous || word", f"  WHEN size > 0 THEN {previous} || ' ' || {word} END"],
        [f"CASE WHEN word <> {end} AND LENGTH(word) >= {terms.BEGINNING} THEN {beginning} END"],
    ]
