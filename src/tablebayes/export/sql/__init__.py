"""SQL that scores a table where it lives."""

from collections.abc import Sequence

from sqlglot import exp

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.export.fields import output_names, refuse_texts
from tablebayes.export.sql.decisions import decided
from tablebayes.export.sql.dialect import INPUT, Dialect
from tablebayes.export.sql.dialects import dialect_named
from tablebayes.export.sql.inline import steps_of, summing_steps
from tablebayes.export.sql.lookup import lookup_frame
from tablebayes.export.sql.reasons import reason_text, with_reasons
from tablebayes.export.sql.tables import loading_script
from tablebayes.export.sql.text import Lines, QueryFrame, Step, around, filled, select, selected
from tablebayes.model.conventions import winners
from tablebayes.model.state import ModelState
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.plan import ScoringPlan
from tablebayes.scoring.reasons import reason_class, reason_names
from tablebayes.scoring.scorecard import SCORE, Card


def to_sql(
    model: ModelState,
    table: str,
    dialect: str = "duckdb",
    *,
    keep: str | Sequence[str] | None = None,
    view: str | None = None,
    lookup: str | None = None,
    decide: Decision = winners,
    reasons: int = 0,
    reasons_for: int | None = None,
) -> str:
    """One SELECT over `table` that gives its columns, or those in `keep`, then prediction, p_<class>... and reasons.

    `view` names a view to create from it. `lookup` names the tables of `to_sql_tables`, to read the model from.
    `reasons_for` is the position of the class that the reasons are for, if not the predicted one.
    """
    engine = dialect_named(dialect) if lookup is None else _with_lookup(model, dialect)
    query = _Query(model, engine, table, keep, output_names(model), reasons)
    if lookup is None:
        frame = query.frame(steps_of(model, engine, query.outputs), decide if reasons_for is None else reasons_for)
    elif reasons:
        raise TableBayesError("a lookup query gives no reasons; leave out one of the two")
    else:
        frame = lookup_frame(model, query.source, lookup, engine, query.outputs)
    winner, *probabilities = map(query.result, query.outputs)
    number = around("CASE ", decided(decide, winner, probabilities, engine), " ")
    labels = [f"WHEN {at} THEN {engine.label(label)}" for at, label in enumerate(model.classes, 1)]
    prediction = [*number[:-1], *filled(number[-1], labels, " END", "")]
    return query.text(frame, [prediction, *([own] for own in probabilities)], view)


def scorecard_sql(
    card: Card,
    table: str,
    dialect: str = "duckdb",
    *,
    keep: str | Sequence[str] | None = None,
    view: str | None = None,
    reasons: int = 0,
) -> str:
    """As `to_sql`, with the column score, and reasons for the positive class."""
    engine = dialect_named(dialect)
    reason_class(card.model, reasons, None)
    query = _Query(card.model, engine, table, keep, [SCORE], reasons)
    steps, (total,) = summing_steps(card.summands, {"points": 0.0}, "The sum of the groups' points", engine)
    # PostgreSQL's query tests that the first result is positive, which a score need not be.
    result = Step("result", "The score", {"tablebayes_scored": ["1"], query.outputs[0]: [total]})
    score = engine.sql(exp.Cast(this=exp.Var(this=query.result(query.outputs[0])), to=exp.DataType.build("INT")))
    return query.text(query.frame([*steps, result], card.positive), [[score]], view)


class _Query:
    """What every scoring query has round its steps: the user's table and columns, the reasons, and perhaps a view."""

    def __init__(
        self,
        model: ModelState,
        engine: Dialect,
        table: str,
        keep: str | Sequence[str] | None,
        names: list[str],
        reasons: int,
    ) -> None:
        self.model, self.engine, self.table, self.reasons = model, engine, table, reasons
        self.keep = [keep] if isinstance(keep, str) else keep
        _check_names(model, engine, self.keep, [*names, *reason_names(reasons)])
        self.outputs, self.source = [engine.identifier(name) for name in names], engine.table(table)

    def frame(self, steps: Sequence[Step], reasons_for: int | Decision) -> QueryFrame:
        if self.reasons:
            steps = with_reasons(steps, ScoringPlan(self.model), self.reasons, reasons_for, self.engine)
        return QueryFrame([f"FROM {self.source} AS {INPUT}", *self.engine.joined(steps)])

    def result(self, name: str) -> str:
        """Beside all of the table's columns, a name is left bare: if the table has it too, the engine says so."""
        return self.engine.output(name if self.keep is None else f"result.{name}")

    def text(self, frame: QueryFrame, outputs: Sequence[Lines], view: str | None) -> str:
        engine, columns = self.engine, dict(zip(self.outputs, outputs, strict=True))
        names = [engine.identifier(name) for name in reason_names(self.reasons)]
        for reason, effect in zip(names[::2], names[1::2], strict=True):
            columns[reason] = reason_text(ScoringPlan(self.model), self.result(reason), engine)
            columns[effect] = [self.result(effect)]
        kept = [frame.everything] if self.keep is None else map(engine.identifier, dict.fromkeys(self.keep))
        query = [*frame.before, *select([*([f"{INPUT}.{name}"] for name in kept), *selected(columns)]), *frame.after]
        if view is not None:
            if engine.identity(engine.table(view)) == engine.identity(self.source):
                raise TableBayesError(
                    f'the view would take the place of "{self.table}", which it reads; give it another name'
                )
            query = engine.view(engine.table(view), query)
        return "\n".join(query)


def to_sql_tables(model: ModelState, name: str, dialect: str = "duckdb") -> str:
    """One transaction that creates or reloads <name>_classes, <name>_features and <name>_groups."""
    return "\n".join(loading_script(model, name, _with_lookup(model, dialect)))


def _with_lookup(model: ModelState, dialect: str) -> Dialect:
    engine = dialect_named(dialect)
    if not engine.matches or any(feature.terms and feature.terms.rule.is_sparse for feature in model.texts):
        refuse_texts(model, engine.title)
    if not engine.has_lookup:
        raise TableBayesError(
            f"lookup tables are for DuckDB, SQLite and PostgreSQL; for {engine.title}, export one SELECT or a view"
        )
    return engine


def _check_names(model: ModelState, engine: Dialect, keep: Sequence[str] | None, outputs: Sequence[str]) -> None:
    engine.refuse_same_names(model.scored_columns)
    engine.refuse_same_names(outputs)
    kept, taken = model.scored_columns if keep is None else keep, set(map(engine.identity, outputs))
    if clashes := [name for name in kept if engine.identity(name) in taken]:
        raise TableBayesError(f"the output has its own column {quoted(clashes)}; name the other columns to keep")
    if len(kept) + len(outputs) > engine.most_columns:
        raise TableBayesError(
            f"the output would have {len(kept) + len(outputs):,} columns, and {engine.title} allows "
            f"{engine.most_columns:,}; name the columns to keep"
        )
