"""SQL that scores a table where it lives."""

from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.export.fields import output_names, refuse_texts
from tablebayes.export.sql.dialect import INPUT, Dialect
from tablebayes.export.sql.dialects import dialect_named
from tablebayes.export.sql.inline import steps_of
from tablebayes.export.sql.lookup import lookup_frame
from tablebayes.export.sql.tables import loading_script
from tablebayes.export.sql.text import QueryFrame, filled, select, selected
from tablebayes.model.state import ModelState


def to_sql(
    model: ModelState,
    table: str,
    dialect: str = "duckdb",
    *,
    keep: str | Sequence[str] | None = None,
    view: str | None = None,
    lookup: str | None = None,
) -> str:
    """One SELECT over `table` that gives its columns, or those in `keep`, then prediction and p_<class>...

    `view` names a view to create from it. `lookup` names the tables of `to_sql_tables`, to read the model from.
    """
    engine = dialect_named(dialect) if lookup is None else _with_lookup(model, dialect)
    keep = [keep] if isinstance(keep, str) else keep
    _check_names(model, engine, keep)
    outputs = [engine.identifier(name) for name in output_names(model)]
    source = engine.table(table)
    if lookup is None:
        frame = QueryFrame([f"FROM {source} AS {INPUT}", *engine.joined(steps_of(model, engine, outputs))])
    else:
        frame = lookup_frame(model, source, lookup, engine, outputs)

    # Beside all of the table's columns, a name is left bare: if the table has it too, the engine stops and says so.
    columns = {name: [engine.output(name if keep is None else f"result.{name}")] for name in outputs}
    labels = [f"WHEN {number} THEN {engine.label(label)}" for number, label in enumerate(model.classes, 1)]
    columns[outputs[0]] = filled(f"CASE {columns[outputs[0]][0]} ", labels, " END", "")
    kept = [frame.everything] if keep is None else map(engine.identifier, dict.fromkeys(keep))
    query = [*frame.before, *select([*([f"{INPUT}.{name}"] for name in kept), *selected(columns)]), *frame.after]
    if view is not None:
        if engine.identity(engine.table(view)) == engine.identity(source):
            raise TableBayesError(f'the view would take the place of "{table}", which it reads; give it another name')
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


def _check_names(model: ModelState, engine: Dialect, keep: Sequence[str] | None) -> None:
    outputs = output_names(model)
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
