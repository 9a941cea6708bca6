"""The checks of a loss or a skill against a limit: over the window, and in its latest mature week."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, partial

import numpy as np

from logloss.analyses.monitoring.history import History
from logloss.analyses.monitoring.one_check import FAIL, PASS, Check, Record, bounded
from logloss.analyses.monitoring.pooling import has_several_models, titled_keys
from logloss.analyses.monitoring.rules import Rules
from logloss.analyses.scoring.maturity import rarer_rate, waiting_days
from logloss.errors import plural
from logloss.render import words
from logloss.render.status import LEAST_SEGMENT_SKILL
from logloss.scan.base import Scan
from logloss.settings.window import period_end, period_start
from logloss.sums import Sums
from logloss.table import Table


def limit_levels(scan: Scan, rules: Rules) -> list[list[str]]:
    """The keys of every grouping that the limits may hold for."""
    has_limits = rules.max_loss is not None or rules.min_skill is not None
    levels = [[], scan.rows.segments] if has_limits and scan.roles.segments else [[]]
    if not scan.roles.model:
        return levels
    return [*levels, *(["model", *keys] for keys in levels)]


class Groups:
    """What the limits hold for: all rows and each segment, and the same for each model. Or just the candidate's."""

    def __init__(self, history: History, rules: Rules, candidate: Record) -> None:
        self.history, self._candidate = history, candidate
        scan, levels = history.scan, limit_levels(history.scan, rules)
        if candidate:
            levels = [keys for keys in levels if "model" in keys]
        elif not has_several_models(history.inside.take(history.inside["scored"] > 0)):
            levels = [keys for keys in levels if "model" not in keys]
        elif scan.roles.model in scan.roles.segments and scan.rows.segments in levels:
            levels = [keys for keys in levels if "model" not in keys]  # the segments tell them apart already
        self._levels = levels
        every = [record for keys in levels for record in self._records(keys, history.inside)]
        self.whole = [record for record in every if self._is_shown(record)]
        self.hidden = len(every) - len(self.whole)

    @cached_property
    def latest(self) -> list[Record]:
        """The same groups in the latest mature periods, each with its `period`."""
        inside, periods = self.history.inside, _latest_periods(self.history)
        if not periods:
            return []
        rows = inside.take(np.array([period in periods for period in inside.keys["period"]]))
        held = {tuple(record["key"].items()) for record in self.whole}
        records = (record for keys in self._levels for record in self._records(keys, rows, by_period=True))
        return [record for record in records if record["n"] and tuple(record["key"].items()) in held]

    def _records(self, keys: Sequence[str], rows: Sums, *, by_period: bool = False) -> list[Record]:
        scores = self.history.scores([*keys, "period"] if by_period else keys, rows)
        own_keys = Sums({key: scores.sums.keys[key] for key in keys}, scores.sums.values)
        periods = {"period": scores.sums.keys["period"]} if by_period else {}
        records = Table(scores.fields | periods, titled_keys(self.history.scan, own_keys)).records()
        return [record for record in records if self._candidate.items() <= record["key"].items()]

    def _is_shown(self, record: Record) -> bool:
        return bool(record["n"] >= self.history.scan.spec.min_n or record["key"] == self._candidate)


def limits(groups: Groups, rules: Rules) -> Iterator[Check]:
    if rules.max_loss is not None:
        yield from _held(groups, partial(_max_loss, limit=rules.max_loss))
    if rules.min_skill is not None:
        yield from _held(groups, partial(_min_skill, limit=rules.min_skill))
    if rules.is_health_check:
        yield from _better_than_baseline(groups)
        if groups.latest and all(group["log_loss"] != math.inf for group in groups.latest):
            return  # a certain miss that is past must not fail every night to come
    if (group := groups.whole[0])["log_loss"] == math.inf:
        misses = plural(group["certain_misses"], "forecast")
        message = f"The loss is infinite, as {misses} gave no chance to what happened. logloss rows --worst lists them."
        yield Check("finite_loss", FAIL, message, group["key"], math.inf, n=group["n"])


def _max_loss(group: Record, limit: float) -> Check:
    figures = group["log_loss"], group["ci_lower"], group["ci_upper"]
    return bounded("max_loss", "Log loss", group, figures, limit, words.figure)


def _min_skill(group: Record, limit: float, bound: str | None = None) -> Check:
    figures = group["skill"], group["skill_ci_lower"], group["skill_ci_upper"]
    return bounded("min_skill", "Skill", group, figures, limit, words.percent, bound=bound, at_most=False)


def _held(groups: Groups, rule: Callable[[Record], Check]) -> Iterator[Check]:
    """Many good weeks must not carry the latest one, so that decides wherever it clearly fails."""
    lately = {tuple(check.key.items()): check for check in _lately(groups, rule) if check.status == FAIL}
    for check in map(rule, groups.whole):
        yield check if check.status == FAIL else lately.get(tuple(check.key.items()), check)


def _better_than_baseline(groups: Groups) -> Iterator[Check]:
    """The health check asks how the model is now, so the window decides only where the latest week cannot."""
    rule = partial(_min_skill, limit=0.0, bound="the baseline's 0%")
    lately = _lately(groups, rule)
    newest = lately or map(rule, groups.whole)  # rows without dates have no latest week
    if failed := {tuple(check.key.items()): check for check in newest if _is_worse_than_baseline(check)}:
        yield from failed.values()
        return
    whole = rule(groups.whole[0])
    passed = (check for check in lately if not check.key and check.status == PASS)
    yield whole if whole.status == PASS else next(passed, whole)


def _is_worse_than_baseline(check: Check) -> bool:
    is_slight = check.key and check.ci_upper is not None and check.ci_upper > LEAST_SEGMENT_SKILL
    return check.status == FAIL and not is_slight


def _lately(groups: Groups, rule: Callable[[Record], Check]) -> list[Check]:
    unit, checks = groups.history.unit, []
    for group in groups.latest:
        check, start = rule(group), group["period"]
        message = f"In the {unit} of {start}, {check.message[0].lower()}{check.message[1:]}"
        checks.append(replace(check, message=message, since=start, until=period_end(start, unit)))
    return checks


def _latest_periods(history: History) -> list[date]:
    """The latest one that has its outcomes, and also the one before if the latest is not whole."""
    inside, spec, unit = history.inside, history.scan.spec, history.unit
    if "day" not in inside.keys:
        return []
    waiting = {period_start(day, unit) for day in waiting_days(spec, inside, rarer_rate(inside)).keys["day"]}
    periods = inside.regroup(["period"])
    sizes = {
        start: size
        for start, size in zip(periods.keys["period"], periods["scored"], strict=True)
        if size and start and start <= spec.as_of + timedelta(1) and start not in waiting
    }
    if not sizes:
        return []
    *earlier, last = sizes
    is_over = period_end(last, unit) <= min(history.last_day, spec.mature_until or date.max)
    if earlier and (not is_over or sizes[last] < sizes[earlier[-1]] / 2):
        return [earlier[-1], last]
    return [last]
