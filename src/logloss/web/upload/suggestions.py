"""What the form shows at first. The user sees each choice beside the file's rows before anything is scored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from logloss.engines.base import Engine
from logloss.opening.proposing import proposed_options
from logloss.opening.proposing.binary import scales_of
from logloss.opening.proposing.fields import Field
from logloss.scales import PERCENT, PROBABILITY, SCALES
from logloss.schema import Column, Relation
from logloss.settings.roles import CONVENTIONAL_NAMES, conventional
from logloss.web.forms import FormFields
from logloss.web.upload.contents import Preview
from logloss.web.upload.options import SCORE_OUTCOMES

Fields = dict[str, str | list[str]]

_MARKET_TITLE = re.compile(r"(market|mkt|crowd|implied)[ _]?(price|prob|probability|odds)?", re.IGNORECASE)
_OTHER_DATE = re.compile(r"resol|settle|clos|arriv|birth|dob|sign|join|expir", re.IGNORECASE)
_BY_NAME = {role: CONVENTIONAL_NAMES[role] for role in ("prob", "label", "time", "model")} | {"keep": ("question",)}
_AS_PROPOSED = (
    *("prob", "scale", "predicted", "baseline", "baseline_scale", "class_column"),
    *("label", "positive", "void", "one_vs_rest", "trials", "model", "id", "cluster"),
)


def for_the_file(engine: Engine, relation: Relation, preview: Preview) -> Fields:
    found = {role: conventional(relation.columns, names) for role, names in _BY_NAME.items()}
    fields: Fields = {role: columns[0].name for role, columns in found.items() if len(columns) == 1}
    proposed = proposed_options(engine, relation)
    for name in proposed.keys() & _AS_PROPOSED:
        if not isinstance(value := proposed[name], Mapping):
            fields[name] = list(value) if isinstance(value, tuple | list) else str(value)
    fields |= _instead_of_sql(proposed, [column.name for column in relation.columns])
    dates = [column.name for column in preview.holding("date") if not _OTHER_DATE.search(column.title)]
    if len(dates) == 1:
        fields.setdefault("time", dates[0])
    if "prob" in proposed and (proposed.get("classes") or _holds_lists(preview, proposed["prob"][0])):
        return fields | {"classes": "listed", "class_order": ",".join(proposed.get("classes", ()))}
    if isinstance(proposed.get("classes"), Mapping):
        return fields | _classes(proposed, relation.columns) | _class_prices(engine, relation, proposed)
    return fields if "baseline" in fields else fields | _market(preview, proposed)


def for_the_outcomes(form: FormFields, outcomes: Sequence[str], columns: Sequence[Column]) -> FormFields:
    """With a row for each class among these outcomes, unless the rows that there are will do."""
    classes = [outcome for outcome in outcomes if outcome not in form.texts("void")]
    if not classes or set(classes) <= set(form.texts("class_name")):
        return form
    by_title = {column.title.casefold(): column.name for column in columns}
    forecasts = [by_title.get(name.casefold(), "") for name in classes]
    return form.overridden({"class_name": classes, "class_prob": forecasts, "class_baseline": [], "class_label": []})


def _instead_of_sql(proposed: Mapping[str, Any], names: Sequence[str]) -> Fields:
    """The controls for a proposed filter that is one true-or-false column, and for an outcome that is an amount."""
    fields: Fields = {}
    if (switch := proposed.get("where", "").strip('"')) in names:
        fields |= {"where": switch, "where_value": "true"}
    if (amount := proposed.get("label_sql", "").removesuffix(" > 0").strip('"')) in names:
        fields |= {"outcome_form": "amount", "label": amount, "threshold": "0"}
    return fields


def _holds_lists(preview: Preview, title: str) -> bool:
    places = [at for at, column in enumerate(preview.columns) if column.title == title]
    return any(row[at].startswith(("[", "{")) for at in places for row in preview.rows)


def _market(preview: Preview, proposed: Mapping[str, Any]) -> Fields:
    """A column of numbers that is called the market's, however badly it did, on the scale that its values suggest."""
    for column, cells in preview.holding("number").items():
        if _MARKET_TITLE.fullmatch(column.title.strip()) and column.title not in proposed.get("prob", ()):
            scale = _price_scale(cells)
            is_own = scale != proposed.get("scale", PROBABILITY.name)
            return {"baseline": column.name, "baseline_scale": scale if is_own else ""}
    return {}


def _price_scale(cells: Sequence[str]) -> str:
    """Empty if the values do not tell."""
    scales = scales_of(Field("price", None, cells))
    return next((scale.name for scale, is_telling in scales.items() if is_telling or scale is PERCENT), "")


def _classes(proposed: Mapping[str, Any], columns: Sequence[Column]) -> Fields:
    classes = proposed["classes"]
    fields: Fields = {"classes": "several", "class_name": list(classes), "class_prob": list(classes.values())}
    if isinstance(proposed.get("label"), Mapping):
        return fields | {"outcome_form": "one_hot", "class_label": [proposed["label"][name] for name in classes]}
    if outcome := proposed.get("label_sql"):
        # It names the home side's class first, then the away side's, and the draw last.
        home, draw, away = SCORE_OUTCOMES
        names = dict(zip(sorted(classes, key=lambda name: outcome.find(f"'{name}'")), (home, away, draw), strict=True))
        compared = [column.name for column in columns if f" {column.name} " in outcome.replace('"', "")]
        scores = dict(zip(("home_score", "away_score"), compared, strict=False))
        return fields | {"outcome_form": "scores", "class_name": [names[name] for name in classes], **scores}
    return fields


def _class_prices(engine: Engine, relation: Relation, proposed: Mapping[str, Any]) -> Fields:
    """Other columns that forecast the same classes are the market's, if they hold a bookmaker's margin."""
    classes = proposed["classes"]
    others = tuple(column for column in relation.columns if column.title not in classes.values())
    second = proposed_options(engine, replace(relation, columns=others)) if others else {}
    prices, scale = second.get("classes"), second.get("scale", PROBABILITY.name)
    if not isinstance(prices, Mapping) or prices.keys() != classes.keys() or not SCALES[scale].has_margin:
        return {}
    return {"class_baseline": [prices[name] for name in classes], "baseline_scale": scale}
