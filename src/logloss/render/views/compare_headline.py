"""A comparison's answer, in a line and a few sentences."""

import math
from collections.abc import Iterator

from logloss.errors import plural
from logloss.render import words
from logloss.render.blocks import Headline
from logloss.render.shown import Shown
from logloss.render.views.common import Record

_METRIC_NAMES = {"log-loss": "log loss", "brier": "Brier score", "auc": "AUC"}


def headline(result: Shown) -> Headline:
    pairs = result.fields["pairs"].records(len(result.fields["models"]) - 1)
    if len(pairs) == 1:
        details = [*_evidence(pairs[0], result), *_contrary_groups(pairs[0], result)]
        return _of_miss(pairs[0], result) or Headline(_verdict(pairs[0], result), details)
    standings = _of_field(pairs, result)
    # A certain miss comes first if it alone turns a verdict.
    turned = (pair for pair in pairs if (pair["clipped_difference"] or 0) * (pair["difference"] or 0) < 0)
    if miss := next((found for pair in turned if (found := _of_miss(pair, result))), None):
        return Headline(miss.text, [*miss.details, f"{standings.text}."])
    return standings


def metric_name(result: Shown) -> str:
    name = _METRIC_NAMES[result.settings["metric"]]
    return f"adjusted {name}" if result.settings["events"] == "any" else name


def better_side(result: Shown) -> str:
    return "above zero" if result.settings["metric"] == "auc" else "below zero"


def signed(value: float | None) -> str:
    return words.figure(value, signed=True)


def p_value(p: float | None) -> str:
    return words.UNDEFINED if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _of_field(pairs: list[Record], result: Shown) -> Headline:
    reference, others = result.reference, "others"
    provisional = {model["model"] for model in result.models if model.get("provisional")}
    ranked = [pair for pair in pairs if pair["model"] not in provisional]
    if result.settings["reference"] is None and 1 < len(ranked) < len(pairs):
        pairs, others = ranked, "ranked others"
    better, worse, undecided = (
        [pair for pair in pairs if pair["verdict"] == verdict] for verdict in ("better", "worse", "undecided")
    )
    if result.settings["reference"] is not None or any(pair.get("base_rates_differ") for pair in pairs):
        text = f"Against {reference}: {len(better):,} better, {len(worse):,} worse, {len(undecided):,} undecided"
    elif result.models[0].get("provisional"):
        text = f"{reference} leads, on too few questions to tell"
    elif undecided:
        some = f"{len(undecided):,}" if worse else "any"
        text = f"{reference} leads, but is not clearly better than {some} of the {len(pairs):,} {others}"
    else:
        everyone = "both" if len(pairs) == 2 else f"all {len(pairs):,}"
        text = f"{reference} is better than {everyone} {others if provisional else 'other models'}"
    text += _on_metric(result)
    if not better and not undecided:
        return Headline(text)
    telling = (better or undecided)[0]
    return Headline(text, [f"{_verdict(telling, result)}.", *_settling(telling)])


def _of_miss(pair: Record, result: Shown) -> Headline | None:
    """If a loss is infinite, says so before any verdict, and sets the clipped comparison beside the exact one."""
    if pair["clipped_difference"] is None or pair.get("base_rates_differ"):
        return None
    model, reference = pair["model"], pair["reference"]
    missed = [each for each in result.models if each["model"] in (model, reference) and each["certain_misses"]]
    misses = plural(sum(each["certain_misses"] for each in missed), "certain miss", "certain misses")
    if len(missed) > 1:
        text = f"Both {reference} and {model} have an infinite loss, from {misses}"
    else:
        text = f"{missed[0]['model']} has an infinite loss, from {misses} in {plural(missed[0]['n'], 'event')}"

    difference, lower, upper = (pair[f"clipped_{name}"] for name in ("difference", "ci_lower", "ci_upper"))
    clipped = f"Clipped at 1e-15, {metric_name(result)} of {model} minus {reference} is {signed(difference)}"
    if lower is None:
        clipped += ", with too little data for an interval."
    else:
        side = f"favours {model}" if upper < 0 else f"favours {reference}" if lower > 0 else "could be chance"
        clipped += f" ({_interval(lower, upper, result)}), which {side}."
    exact = _verdict(pair, result) if pair["verdict"] != "undecided" else "there is no verdict"
    return Headline(text, [f"A certain miss gives no chance to what happened. By the exact loss, {exact}.", clipped])


def _verdict(pair: Record, result: Shown) -> str:
    model, reference = pair["model"], pair["reference"]
    if pair.get("base_rates_differ"):
        return f"No verdict: {reference} and {model} met different populations"
    if pair["verdict"] == "undecided":
        return f"Undecided between {reference} and {model}{_on_metric(result)}"
    if result.settings["reference"] is None and pair["verdict"] == "worse":
        return f"{reference} is better than {model}{_on_metric(result)}"
    return f"{model} is {pair['verdict']} than {reference}{_on_metric(result)}"


def _on_metric(result: Shown) -> str:
    metric = result.settings["metric"]
    return "" if metric == "log-loss" else f" on {_METRIC_NAMES[metric]}"


def _evidence(pair: Record, result: Shown) -> Iterator[str]:
    difference, model, name = pair["difference"], pair["model"], metric_name(result)
    if pair.get("base_rates_differ"):
        yield f"Their base rates clearly differ, so the gap in {name} cannot be put down to the models."
        return
    if difference is None or math.isinf(difference):
        yield f"These rows give no difference in {name}."
        return
    if not difference and pair["wins"] == pair["losses"] == 0:
        yield "The two have the same loss on every event."
        return
    gap = f"{name[0].upper()}{name[1:]} of {model} minus {pair['reference']}: {signed(difference)}"
    yield f"{gap} ({better_side(result)} favours {model})."
    if late := [each["model"] for each in result.models if each.get("joined_late")]:
        yield f"As {late[0]} joined late, when more was known, there is no interval."
    elif pair["ci_lower"] is None:
        yield "There is too little data for an interval."
    else:
        p = p_value(pair["p_value"])
        yield f"{_interval(pair['ci_lower'], pair['ci_upper'], result)}, p {p if p[0] == '<' else f'= {p}'}."
    yield from _settling(pair)
    if pair["win_rate"] is not None:
        won = f"{words.percent(pair['win_rate'])} of {plural(pair['n'], 'event')}"
        yield f"{model} won {won}, which describes and does not decide."


def _contrary_groups(pair: Record, result: Shown) -> Iterator[str]:
    in_groups = list(result.fields["pairs"].columns["verdict"][1:])
    for verdict in ("worse", "better"):
        if verdict != pair["verdict"] and (count := in_groups.count(verdict)):
            yield f"Yet {pair['model']} is {verdict} in {count:,} of the {plural(len(in_groups), 'group')} below."


def _interval(lower: float, upper: float, result: Shown) -> str:
    return f"{words.level(result.settings['confidence'])} interval {words.span(lower, upper, signed)}"


def _settling(pair: Record) -> Iterator[str]:
    if words.is_undecided_off_zero(pair):
        yield "The gap could be chance, given how many comparisons were made."
    if pair["events_needed"]:
        yield f"About {plural(pair['events_needed'], 'more event')} would settle a gap of this size."
