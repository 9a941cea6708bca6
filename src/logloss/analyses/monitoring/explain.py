"""Why the loss changed between two windows."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Any, Unpack

import numpy as np

from logloss.analyses.command import command, result_of
from logloss.analyses.monitoring.banding import banded_for_explain
from logloss.analyses.monitoring.results import ExplainResult
from logloss.analyses.monitoring.spans import Span, parse_span, spelled
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import Scores, fields_of, scan_for_scores, score_totals
from logloss.analyses.scoring.findings import certain_misses, findings_of, several_models
from logloss.analyses.scoring.maturity import (
    between,
    describe_waiting,
    pending_finding,
    rarer_rate,
    waiting_days,
)
from logloss.analyses.scoring.misreadings import looks_inverted
from logloss.errors import InputError
from logloss.opening.open import open_scan
from logloss.result import Finding
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.settings.options import Option, Options
from logloss.settings.roles import Needs
from logloss.settings.spec import Spec
from logloss.settings.window import period_start
from logloss.stats.change import carriers, split_change
from logloss.stats.distributions import student_quantile
from logloss.stats.intervals import has_enough_events, quiet, row_spread
from logloss.stats.scores import mean_loss, whole
from logloss.sums import Floats, Sums
from logloss.table import Table

_DAY = timedelta(1)


@command
def explain(
    source: Any = None,
    *,
    before: Annotated[str | None, Option("A..B", "the earlier window, as in 2026-03-02..2026-03-08")] = None,
    after: Annotated[str | None, Option("C..D", "the later window (default: the last two whole weeks)")] = None,
    **options: Unpack[Options],
) -> ExplainResult:
    """Split a change in log loss between two windows, exactly, and name the segments that carry it.

    Mix is the part that comes from rows moving between easy and hard segments. Within is the part that comes from
    the segments' own losses. Given one window, the other is as long and lies next to it. Given none, they are the
    last two whole weeks that have their outcomes. A number with many values, such as an amount, is cut into ranges.

    Examples:
      logloss explain predictions.parquet --by country
      logloss explain daily.parquet --by country --after 2026-05-18..2026-06-14
      logloss explain predictions.parquet --by channel --every month

    In Python:
      >>> import logloss
      >>> log = {"date": ["2026-03-02"] * 2 + ["2026-03-03"] * 2, "country": ["DE", "BR"] * 2}
      >>> log |= {"p": [0.9, 0.9, 0.9, 0.5], "y": [1, 1, 1, 1]}
      >>> worst = logloss.explain(log, by="country", before="2026-03-02").groups[0]
      >>> worst["key"], round(worst["within"], 4)
      ({'country': 'BR'}, 0.2939)
    """
    with open_scan(source, options, Needs(time=True)) as scan:
        if before or after:
            scan.spec.refuse("every", because="--before and --after set the windows")
        return explain_scan(banded_for_explain(scan) if isinstance(scan, RowScan) else scan, before, after)


def explain_scan(scan: Scan, before: str | None = None, after: str | None = None) -> ExplainResult:
    """For a scan that has days."""
    given = _given_windows(before, after)
    scan = scan.foreseeing(score_totals(scan, ["day"]))
    daily = scan_for_scores(scan, ["day"])
    days = waiting_days(scan.spec, daily, rarer_rate(daily))
    windows = dict(zip(("before", "after"), given or _last_whole_periods(scan.spec, daily, days), strict=True))
    sides = [_inside(daily, name, window) for name, window in windows.items()]
    both = daily.take(_in_windows(daily, windows))

    overall, groups, hidden = _split(scan, both.regroup(scan.rows.segments), sides)
    findings, total = pending_finding(scan.spec, days.take(_in_windows(days, windows))), both.regroup()
    if not given and not findings and len(later := days.take(between(days, windows["after"][1], None))):
        advice = "so the windows end before them: to look at those days anyway, give --after"
        findings = [Finding("outcomes_pending", f"{describe_waiting(later)}, {advice}.")]
    scores = Scores(total, None, fields_of(scan, both, total, None))
    findings += findings_of(Evidence(scan, both, scores), [looks_inverted, certain_misses, several_models])
    fields = {"overall": overall, "groups": groups, "hidden_groups": hidden}
    spans = {name: spelled(span) for name, span in windows.items()}
    main = "groups" if scan.roles.segments else "overall"
    return result_of(ExplainResult, scan, Counts.of(both), fields, main, findings, spans | {"every": None})


@quiet
def _split(scan: Scan, segments: Sums, sides: list[Sums]) -> tuple[dict[str, Any], Table, int]:
    clipped = scan.spec.clip is not None
    old, new = (side.regroup(list(segments.keys)).aligned(segments) for side in sides)
    shares = old["weight"] / old["weight"].sum(), new["weight"] / new["weight"].sum()
    losses = mean_loss(old, clipped), mean_loss(new, clipped)
    before, after = (float(mean_loss(side.regroup(), clipped)[0]) for side in sides)
    reach = float(_reach(scan, sides[0].regroup(), sides[1].regroup())[0])
    infinite = np.isinf(losses[0]) | np.isinf(losses[1])
    if infinite.any():  # nothing can be split, but the segments at fault can be named
        mix = within = np.full(len(segments), np.nan)
        change = np.where(np.isinf(losses[1]), np.inf, 0.0) - np.where(np.isinf(losses[0]), np.inf, 0.0)
        change, carries = np.where(infinite, change, np.nan), infinite
    else:
        mix, within = split_change(shares, losses)
        change = mix + within
        carries = np.isin(np.arange(len(segments)), carriers(change))
        if abs(after - before) <= reach:  # chance has no carriers, but a segment may have moved all the same
            carries = np.abs(losses[1] - losses[0]) > _reach(scan, old, new)

    columns = {"change": change, "mix": mix, "within": within, "carries": carries}
    for name, sums, share, loss in zip(("before", "after"), (old, new), shares, losses, strict=True):
        columns |= {name: loss, f"share_{name}": share, f"n_{name}": whole(sums["n"])}
    order = np.argsort(-np.where(infinite, np.inf, np.abs(change)), kind="stable") if segments.keys else np.arange(0)
    shown = order[whole(segments["n"])[order] >= scan.spec.min_n]
    groups = Table({name: column[shown] for name, column in columns.items()}, scan.titled(segments.take(shown).keys))
    overall = {"before": before, "after": after, "change": after - before, "mix": mix.sum(), "within": within.sum()}
    overall |= {"ci_lower": after - before - reach, "ci_upper": after - before + reach}
    counts = {"n_before": round(old["n"].sum()), "n_after": round(new["n"].sum())}
    return _defined(overall) | counts, groups, len(order) - len(shown)


def _reach(scan: Scan, before: Sums, after: Sums) -> Floats:
    """How far chance could move each of these losses, allowing for their number. NaN if that is unknown.

    The windows are taken as independent samples, which they are not if a cluster can lie in both.
    """
    old, new = row_spread(before, "loss"), row_spread(after, "loss")
    trusted = has_enough_events(before, old.units) * has_enough_events(after, new.units)
    tail = (1 - scan.spec.confidence) / 2 / len(before)
    reach = trusted * student_quantile(1 - tail, np.minimum(old.units, new.units) - 1) * np.hypot(old.error, new.error)
    infinite = (before["certain_misses"] + after["certain_misses"] > 0) & (scan.spec.clip is None)
    return np.where(infinite | bool(scan.clusters), np.nan, reach)


def _defined(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}


def _in_windows(sums: Sums, windows: dict[str, Span]) -> Any:
    return between(sums, *windows["before"]) | between(sums, *windows["after"])


def _inside(daily: Sums, name: str, window: Span) -> Sums:
    sums = daily.take(between(daily, *window))
    if not sums["weight"].any():
        days, pending = daily.take(daily["weight"] > 0).keys["day"], round(sums["pending"].sum())
        waiting = f" ({pending:,} pending)" if pending else ""
        raise InputError(
            f"The window {name}, {window[0]}..{window[1]}, has no scored rows{waiting}. "
            f"Those run from {min(days)} to {max(days)}: choose windows there with --before and --after."
        )
    return sums


def _given_windows(before: str | None, after: str | None) -> tuple[Span, Span] | None:
    old, new = parse_span("before", before), parse_span("after", after)
    if old and new:
        if old[1] >= new[0]:
            fault = "overlap" if old[0] <= new[1] else "are in the wrong order"
            raise InputError(f"--before {before} and --after {after} {fault}. End --before before --after begins.")
        return old, new
    try:
        if old:
            return old, (old[1] + _DAY, old[1] + _DAY + (old[1] - old[0]))
        return ((new[0] - _DAY - (new[1] - new[0]), new[0] - _DAY), new) if new else None
    except OverflowError:
        raise InputError("That window is too long to have another beside it. Give --before and --after.") from None


def _last_whole_periods(spec: Spec, daily: Sums, waiting: Sums) -> tuple[Span, Span]:
    """A period is whole if scored rows reach its ends, and it is over. Today is not over, unless it is --as-of.

    One that is still waiting for outcomes is passed over, if two earlier ones will do.
    """
    unit, days = spec.every or "week", daily.take(daily["weight"] > 0).keys["day"]
    first, last = min(days), min(max(days), spec.as_of if "as_of" in spec.named else spec.as_of - _DAY)

    def pairs(end: date) -> Iterator[tuple[Span, Span]]:
        while end > first and (after := period_start(end - _DAY, unit)) > first:
            if (before := period_start(after - _DAY, unit)) >= first:
                yield (before, after - _DAY), (after, end - _DAY)
            end = after

    end = period_start(last + _DAY, unit)
    if not (latest := next(pairs(end), None)):
        raise InputError(
            f"The scored rows, from {first} to {max(days)}, hold no two whole {unit}s up to {spec.as_of}. "
            "Name the windows with --before A..B and --after C..D."
        )
    return next((pair for pair in pairs(end) if not between(waiting, *pair[1]).any()), latest)
