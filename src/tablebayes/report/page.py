"""Putting the page together. Jinja escapes all that it is given, except what is marked as Markup here or in charts."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import counted
from tablebayes.base.formatting import count_text, escaped, percent
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.model.state import ModelState
from tablebayes.model.summary import by_hand, idle_features, leak_warning, summarise
from tablebayes.report import formatting
from tablebayes.report.features import feature_cards
from tablebayes.report.notes import shareable
from tablebayes.report.scores import scores_view
from tablebayes.report.what_if import what_if


def write_report(model: ModelState, path: PathLike, notes: Sequence[str], evaluation: EvaluationResult | None) -> None:
    """`notes` say what was guessed or skipped in reading the training data."""
    summary = summarise(model)
    used = [feature for feature in summary.features if feature.weight]
    script = _asset("terms.js") + _asset("what_if.js")
    template = _environment().get_template("page.html")
    page = template.render(
        summary=summary,
        used=used,
        cards=feature_cards(summary, used),
        weighed={column.name for feature in used for column in feature.columns},
        idle=idle_features(summary),
        types={feature.name: feature.type for feature in summary.features},
        evaluation=evaluation,
        scores=scores_view(evaluation) if evaluation and evaluation.classes else None,
        notes=shareable([*notes, *(evaluation.notes if evaluation else ())], model),
        what_if=what_if(model),
        by_hand=by_hand(summary),
        styles=[_asset(name) for name in ("page.css", "charts.css", "what_if.css")],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode())


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "assets" / name).read_text(encoding="utf-8"))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else escaped(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(colour=formatting.colour, leak_warning=leak_warning)
    environment.filters.update(
        counted=counted,
        rows=count_text,
        probability=formatting.probability,
        percent=percent,
        fixed=formatting.fixed,
        group=formatting.group_text,
    )
    return environment
