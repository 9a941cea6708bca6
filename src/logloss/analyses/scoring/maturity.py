"""Late outcomes: the one rule by which every command tells that rows are still waiting for them."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from logloss.errors import plural
from logloss.result import Finding
from logloss.scan.base import Scan
from logloss.scan.counts import COUNTS, Counts
from logloss.scan.questions import Totals
from logloss.settings.spec import Spec
from logloss.stats.maturity import Mask, still_waiting
from logloss.sums import Floats, Sums

#: In a shorter history, a steady pending share may as well be a queue of outcomes to come.
SETTLING_DAYS = 13
_MAY_BE_LOST = "later days have theirs, so find out whether those outcomes were lost"


def rows_of(sums: Sums) -> Floats:
    """How many rows have been read, whatever became of them."""
    return np.asarray(sum(sums[name] for name in COUNTS))


def between(sums: Sums, first: date | None, last: date | None, key: str = "day") -> Mask:
    first, last = first or date.min, last or date.max
    return np.array([day is not None and first <= day <= last for day in sums.keys[key]], bool)


def rarer_rate(fine: Sums) -> float:
    """The share of the rarest outcome among the scored rows of `scan_for_scores`."""
    if "positives" in fine:
        weights = np.array([fine["positives"].sum(), fine["negatives"].sum()])
    else:
        weights = fine.take(fine["weight"] > 0).regroup(["y"])["weight"]
    return float(weights.min() / weights.sum()) if weights.any() else 0.0


def waiting(spec: Spec, dates: Sequence[date], pending: Floats, rows: Floats, rate: float) -> Mask:
    """For one series of days or periods, in order."""
    settled = bool(spec.mature_until) or (len(dates) > 1 and (dates[-1] - dates[0]).days >= SETTLING_DAYS)
    return still_waiting(pending, rows, rate, settled=settled)


def waiting_days(spec: Spec, daily: Sums, rate: float) -> Sums:
    """The days still waiting, among those that --maturity has not set aside, each with the complete rows around it."""
    days = daily.regroup(["day"])
    days = days.take(between(days, None, spec.mature_until) & (rows_of(days) > 0))
    waits = waiting(spec, days.keys["day"], days["pending"], rows_of(days), rate)
    complete = np.where(waits, 0, rows_of(days))
    before = np.cumsum(complete)
    around = {"complete_rows_before": before, "complete_rows_after": complete.sum() - before}
    return Sums(days.keys, {**days.values, **around}).take(waits)


def pending_questions(scan: Scan) -> list[Totals]:
    """What `outcomes_pending` may ask, if that can be foreseen."""
    return [Totals([], [key])] if (key := scan.rows.day_key) else []


def outcomes_pending(scan: Scan, fine: Sums, counts: Counts | None = None) -> list[Finding]:
    """Reads again only if rows are pending, `fine` has no days, and `pending_questions` were not foreseen."""
    daily = fine if "day" in fine.keys else None
    if daily is None and (counts or Counts.of(fine)).pending:
        daily = scan.daily_counts()
    return [] if daily is None else pending_finding(scan.spec, waiting_days(scan.spec, daily, rarer_rate(fine)))


def pending_finding(spec: Spec, days: Sums) -> list[Finding]:
    if not len(days):
        return []
    if days["scored"].any():
        effect = f"and late outcomes can bias the loss: {remedy(spec, days)}"
    elif days["complete_rows_after"][0] > rows_of(days).sum():
        effect = f"so the figures leave them out: {_MAY_BE_LOST}"
    else:
        effect = "so the figures leave them out: run again once they are in"
    return [Finding("outcomes_pending", f"{describe_waiting(days)}, {effect}.")]


def describe_waiting(days: Sums) -> str:
    first, last, pending = days.keys["day"][0], days.keys["day"][-1], days["pending"].sum()
    when = f"on {first}" if first == last else f"on {len(days):,} days from {first} to {last}"
    verb, whose = "is" if pending == 1 else "are", "that day's" if first == last else "those days'"
    share = f"{pending / rows_of(days).sum():.1%} of {whose} rows"
    return f"{plural(pending, 'outcome')} {verb} still pending {when} ({share})"


def remedy(spec: Spec, days: Sums) -> str:
    """Cutting the data short is advised only where it drops mostly waiting rows, and keeps most complete ones."""
    before, after = days["complete_rows_before"], days["complete_rows_after"]
    waiting_rows_from = np.cumsum(rows_of(days)[::-1])[::-1]
    worth_cutting = np.flatnonzero((after <= waiting_rows_from / 2) & (after < before / 10))
    if not len(worth_cutting) and after.any():
        return _MAY_BE_LOST
    if not len(worth_cutting):
        return "no day has all of its outcomes yet, so run again once they are in"
    first = days.keys["day"][int(worth_cutting[0])]
    which = "those days" if first == days.keys["day"][0] else f"the days from {first}"
    if 0 < (age := (spec.as_of - first).days + 1) <= 90:
        return f"set {which} aside with --maturity {age}d"
    return f"leave {which} out with --until {first - timedelta(1)}"
