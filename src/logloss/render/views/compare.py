import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from logloss.render import words
from logloss.render.blocks import Block, Facts, Grid
from logloss.render.shown import Shown
from logloss.render.views.common import Record, account, baseline_name, findings, grid, hidden_note
from logloss.render.views.compare_headline import better_side, metric_name, p_value, signed
from logloss.render.views.compare_headline import headline as headline
from logloss.table import Table

Columns = dict[str, Callable[[Record], str]]

_TITLES = {
    "shared": "On the shared events, best first",
    "any": "Allowing for each question's difficulty, best first",
    "separate": "Each on its own events, best first",
}
_METHODS = {
    "shared": "paired by event",
    "any": "a fit of forecasters and questions",
    "separate": "independent arms, taken to be split at random",
}


def view(result: Shown, most_rows: int | None) -> Iterator[Block]:
    table, others = result.fields["pairs"], len(result.fields["models"]) - 1
    yield headline(result)
    yield _leaderboard(result, most_rows)
    if others > 1:
        yield _pairs(result, Table(_rows(table.columns, slice(others))), most_rows, f"Against {result.reference}")
    if table.keys:
        groups = Table(_rows(table.columns, slice(others, None)), _rows(table.keys, slice(others, None)))
        title = f"{table.columns['model'][0]} against" if others == 1 else "Against"
        yield _pairs(result, groups, most_rows, f"{title} {result.reference}, by {' and '.join(table.keys)}")
    yield Facts([*_method(result), *account(result).items])
    yield from findings(result)


def _leaderboard(result: Shown, most_rows: int | None) -> Grid:
    table, settings = result.fields["models"], result.settings
    columns: Columns = {"model": lambda model: model["model"] + (" *" if model.get("provisional") else "")}
    columns |= _tournament_figures(result) if settings["events"] == "any" else _figures(result)
    columns["n"] = lambda model: words.count(model["n"])
    if settings["cluster"] != "none" and settings["events"] != "any":
        columns["clusters"] = lambda model: words.count(model["clusters"])
    if any(table.columns["unmatched"]):
        columns["unmatched"] = lambda model: words.count(model["unmatched"])
    notes = []
    if any(table.columns.get("provisional", ())):
        notes.append("* Provisional, and listed last: too few questions in common, or joined late.")
    return grid(table, columns, most_rows, labels=1, title=_TITLES[settings["events"]], notes=notes)


def _figures(result: Shown) -> Columns:
    columns: Columns = {}
    if result.settings["metric"] == "auc":
        columns["AUC"] = lambda model: words.figure(model["roc_auc"])
        columns[_level(result)] = lambda model: words.span(model["roc_auc_ci_lower"], model["roc_auc_ci_upper"])
    columns["log loss"] = lambda model: words.figure(model["log_loss"])
    if result.settings["metric"] != "auc":
        if any(model["log_loss"] == math.inf for model in result.models):
            columns["clipped"] = lambda model: words.figure(model["clipped_log_loss"])
        columns["Brier"] = lambda model: words.figure(model["brier"])
        columns["skill"] = lambda model: words.percent(model["skill"])
    if result.settings["events"] == "separate" and result.models[0]["base_rate"] is not None:
        columns["base rate"] = lambda model: words.percent(model["base_rate"])
    return columns


def _tournament_figures(result: Shown) -> Columns:
    title, name = ("Brier", "brier") if result.settings["metric"] == "brier" else ("log loss", "log_loss")
    return {
        "adjusted": lambda model: words.figure(model[f"adjusted_{name}"]),
        _level(result): lambda model: words.span(model["adjusted_ci_lower"], model["adjusted_ci_upper"]),
        title: lambda model: words.figure(model[name]),
        "coverage": lambda model: words.percent(model["coverage"]),
    }


def _pairs(result: Shown, table: Table, most_rows: int | None, title: str) -> Grid:
    several, shown = len(result.fields["models"]) > 2, table.records(most_rows)
    columns: Columns = {"model": lambda pair: pair["model"]} if several else {}
    columns["verdict"] = lambda pair: pair["verdict"]
    labels = len(columns)
    if table.keys and (most_rows is None or labels + len(table.keys) < 3):
        columns["n"] = lambda pair: words.count(pair["n"])
    columns["difference"] = lambda pair: signed(pair["difference"])
    notes = [
        f"A difference is {metric_name(result)} minus that of {result.reference}, so {better_side(result)} is better."
    ]
    if any(pair["clipped_difference"] is not None for pair in shown):
        columns["clipped"] = lambda pair: signed(pair["clipped_difference"])
        notes.append("Where a loss is infinite, the interval is that of the difference clipped at 1e-15.")
    columns[_level(result)] = lambda pair: words.span(*_ends(pair), signed)
    columns["p"] = lambda pair: p_value(pair["p_value"])
    if (not table.keys or most_rows is None) and any(pair["win_rate"] is not None for pair in shown):
        columns["won"] = lambda pair: words.percent(pair["win_rate"])
    if any(map(words.is_undecided_off_zero, shown)):
        notes.append("An interval is for its own row; p and the verdict allow for all comparisons.")
    if any(_ends(pair)[0] is None and not pair.get("base_rates_differ") for pair in shown):
        late = ", or after a late start," if any(result.fields["models"].columns.get("joined_late", ())) else ""
        notes.append(f"With too few events{late} there is no interval.")
    if any(pair.get("base_rates_differ") for pair in shown):
        notes.append("Arms whose base rates clearly differ get no interval and no verdict.")
    found = grid(table, columns, most_rows, labels=labels, title=title, notes=notes)
    return replace(found, notes=[*notes, *hidden_note(result)]) if table.keys else found


def _method(result: Shown) -> Iterator[tuple[str, str]]:
    settings, weeks = result.settings, result.whole_weeks
    parts = ["valid however many weeks you look" if settings["sequential"] else _METHODS[settings["events"]]]
    if weeks:
        parts.append(f"whole weeks only, {weeks['since']} to {weeks['until']}")
    if settings["seed"] is not None:
        parts.append(f"bootstrap with seed {settings['seed']}")
    if settings["metric"] == "auc":
        parts.append("DeLong's test")
    if result.comparisons > 1:
        parts.append(f"p adjusted for {result.comparisons:,} comparisons (Holm)")
    yield "Method", "; ".join(parts)
    if settings["pick"] == "time" and settings["events"] == "shared" and settings["model"]:
        yield "Time", "each is scored from their own first forecast; --events any allows for joining late"
    if settings["model"]:
        others = "; other models' rows are set aside" if settings["models"] else ""
        yield "Models", f"from {settings['model']}{others}"
    elif settings["events"] != "shared":
        yield "Models", "a column each, so a row is counted below once for each model"
    if settings["events"] == "any":
        yield "Adjusted", "the score to expect from answering every question, all the time"
    elif settings["metric"] != "auc":
        yield "Skill", f"share of loss avoided against {baseline_name(settings)}"


def _ends(pair: Record) -> tuple[float | None, float | None]:
    prefix = "" if pair["clipped_difference"] is None else "clipped_"
    return pair[f"{prefix}ci_lower"], pair[f"{prefix}ci_upper"]


def _level(result: Shown) -> str:
    return f"{words.level(result.settings['confidence'])} interval"


def _rows(columns: Record, rows: slice) -> Record:
    return {name: column[rows] for name, column in columns.items()}
