"""A comparison: each model against the reference, and what the models are ranked by."""

from collections.abc import Sequence

from logloss.render import words
from logloss.render.charts.entries import Entry, intervals, off_scale_note
from logloss.render.charts.palette import BLUE, NEUTRAL
from logloss.render.charts.panel import (
    MOST_ROWS,
    Panel,
    Record,
    cut_note,
    key_text,
    label,
    narrowing,
    signed,
    with_interval,
)
from logloss.render.shown import Shown

_METRICS = {"log-loss": "log loss", "brier": "Brier score", "auc": "AUC"}


def of_compare(result: Shown) -> list[Panel]:
    return [*_ranking(result), *differences(result)]


def differences(result: Shown) -> list[Panel]:
    overall, grouped = ([pair for pair in result.pairs if bool(pair["key"]) is keyed] for keyed in (False, True))
    reference = label(result.reference, 40)
    if len(overall) == 1:  # one panel holds all rows and each group
        named = [(key_text(pair["key"]) or "all rows", pair) for pair in (*overall, *grouped)]
        return [_panel(f"{label(overall[0]['model'], 40)} minus {reference}", named, result)]
    title = f"Each model minus {reference}"
    panels = [_panel(title, [(pair["model"], pair) for pair in overall], result)]
    if grouped:
        named = [(f"{key_text(pair['key'])}: {pair['model']}", pair) for pair in grouped]
        panels.append(_panel(f"{title}, by group", named, result))
    return panels


def _panel(title: str, named: Sequence[tuple[str, Record]], result: Shown) -> Panel:
    metric, reference = result.settings["metric"], label(result.reference, 40)
    entries = [_difference(name, pair) for name, pair in named[:MOST_ROWS]]
    side = "Right" if metric == "auc" else "Left"
    note = f"{side} of zero is better than {reference}. Lines are {_level(result)} intervals." + off_scale_note(entries)
    if any(pair.get("base_rates_differ") for _, pair in named):
        note += " The arms' base rates differ, so a gap says nothing about the models."
    if any(words.is_undecided_off_zero(pair) for _, pair in named):
        note += " A verdict is stricter than a line, as it allows for all the comparisons."
    axis = f"difference in {_METRICS[metric]} from {label(reference, 20)}"
    return Panel(title, note + cut_note("first", len(entries), len(named)), intervals(entries, axis))


def _difference(name: str, pair: Record) -> Entry:
    difference, lower, upper = pair["difference"], pair["ci_lower"], pair["ci_upper"]
    detail = f"{pair['model']} minus {pair['reference']}: {with_interval(difference, lower, upper, signed)}"
    if pair.get("clipped_difference") is not None:
        clipped = with_interval(pair["clipped_difference"], pair["clipped_ci_lower"], pair["clipped_ci_upper"], signed)
        detail += f"; {clipped} if clipped"
    colour = NEUTRAL if pair["verdict"] == "undecided" else BLUE
    return Entry(
        name, difference, pair["verdict"], lower, upper, colour=colour, detail=detail, narrow=narrowing(pair["key"])
    )


def _ranking(result: Shown) -> list[Panel]:
    """Where the order rests on something other than each model's plain loss."""
    metric = result.settings["metric"]
    if result.settings.get("events") == "any":
        figure, ends = "adjusted_" + metric.replace("-", "_"), "adjusted"
        name, note = f"adjusted {_METRICS[metric]}", "Lower is better, allowing for each question's difficulty."
    elif metric == "auc":
        figure, ends, name, note = "roc_auc", "roc_auc", "AUC", "Higher is better."
    else:
        return []
    entries = [_standing(model, figure, ends) for model in result.models[:MOST_ROWS]]
    note += f" Lines are {_level(result)} intervals."
    if any(model.get("provisional") for model in result.models[:MOST_ROWS]):
        note += " Grey rests on too few answers."
    note += off_scale_note(entries) + cut_note("first", len(entries), len(result.models))
    return [Panel(f"Models by {name}", note, intervals(entries, name, mark_at=None))]


def _standing(model: Record, figure: str, ends: str) -> Entry:
    value, lower, upper = model[figure], model[f"{ends}_ci_lower"], model[f"{ends}_ci_upper"]
    detail = f"{with_interval(value, lower, upper)}, n = {words.count(model['n'])}"
    colour = NEUTRAL if model.get("provisional") else BLUE
    return Entry(model["model"], value, words.figure(value), lower, upper, colour=colour, detail=detail)


def _level(result: Shown) -> str:
    return words.level(result.settings["confidence"])
