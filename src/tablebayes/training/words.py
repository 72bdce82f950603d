"""A feature for the words that recur in a column of numbers, such as trace and refused."""

from collections.abc import Collection, Sequence

from tablebayes.model.inputs import Input
from tablebayes.model.transforms import Word
from tablebayes.training.inputs import InputSpec


def with_word_features(specs: Sequence[InputSpec], taken: Collection[str]) -> list[InputSpec]:
    """Add one for each such column, unless its name is `taken`. To the column's own feature, words are missing."""
    inputs = (spec.input for spec in specs if not spec.input.transform)
    derived = (Input(input_.columns, Word()) for input_ in inputs if input_.columns[0].rules.words)
    return [*specs, *(InputSpec(input_, is_categorical=True) for input_ in derived if input_.name not in taken)]
