"""The sums that drift and check work from, and the one read of the source that gets them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from logloss.analyses.monitoring.pooling import is_clustered, may_be_clustered, model_keys, needs_model_series
from logloss.analyses.monitoring.reference import Reference
from logloss.analyses.monitoring.spans import Span
from logloss.analyses.scoring.fields import Scores, fields_of, scan_for_scores, score_clusters, score_totals, scores_by
from logloss.analyses.scoring.maturity import between, rows_of
from logloss.opening.open import open_scan
from logloss.queries.aggregate import Term
from logloss.queries.drift_terms import arrival_terms, coverage_terms, drift_terms, drift_values
from logloss.queries.query import case, indicator
from logloss.queries.terms import skill_values
from logloss.rollups.scanning import RollupScan
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.questions import ClusterTotals, Question, Totals
from logloss.scan.rows import RowScan
from logloss.settings.roles import Needs
from logloss.settings.spec import Spec
from logloss.settings.window import Window, period_start
from logloss.sums import Sums

Opener = Callable[[Any, Mapping[str, Any], Needs | None], AbstractContextManager[Scan]]
_DAY = timedelta(1)
_IN_WINDOW = "in_window"


@dataclass(frozen=True)
class History:
    """Everything that was read. `shown` is the window that the user asked about, if that is narrower."""

    scan: Scan
    fine: Sums  # by segment, period, model and class, and by day if that was asked for
    reference: Reference
    shown: Window | None

    @classmethod
    def read(
        cls,
        scan: Scan,
        reference: Reference,
        shown: Window | None,
        by: Sequence[str],
        extra: Sequence[Term],
        *,
        may_be_empty: bool = False,
    ) -> "History":
        fine = scan_for_scores(scan, by, extra, may_be_empty=may_be_empty)
        if "day" in fine.keys and "period" not in fine.keys:
            weeks = {day: day and period_start(day, "week") for day in set(fine.keys["day"])}
            fine = Sums({**fine.keys, "period": [weeks[day] for day in fine.keys["day"]]}, fine.values)
        return cls(scan, fine, reference, shown)

    @property
    def unit(self) -> str:
        return self.scan.spec.every or "week"

    @property
    def window(self) -> Window:
        return self.scan.spec.window if self.shown is None else self.shown

    @property
    def last_day(self) -> date:
        """The last day that can have been lived through."""
        return min(self.scan.spec.as_of, self.window.until or date.max)

    @cached_property
    def inside(self) -> Sums:
        """The sums of the window, with the rows that have no date."""
        if self.shown is None:
            return self.fine
        undated = ~between(self.fine, None, None)
        return self.fine.take(between(self.fine, self.shown.since, self.shown.until) | undated)

    @cached_property
    def dated(self) -> Sums:
        return self.fine.take(between(self.fine, None, None, "period") & (rows_of(self.fine) > 0))

    @cached_property
    def pinned(self) -> set[date] | None:
        """The periods whose every row lies in the reference window."""
        if not (days := self.reference.days):
            return None
        named = between(self.dated, *days)
        return set(self.dated.take(named).keys["period"]) - set(self.dated.take(~named).keys["period"])

    def scores(self, keys: Sequence[str] = (), rows: Sums | None = None) -> Scores:
        """Of the window, or of some of its periods."""
        rows = self.inside if rows is None else rows
        if not self.scan.clusters:
            return scores_by(self.scan, rows, keys)
        sums, clustered = rows.regroup(keys), None
        if is_clustered(self.scan, keys):
            clustered = self._window_clusters(keys).aligned(sums)
        return Scores(sums, clustered, fields_of(self.scan, rows, sums, clustered))

    def account(self) -> dict[str, Any]:
        """The rows that were read for the reference alone, as a field."""
        if self.shown is None or not self.reference.days:
            return {}
        outside = between(self.fine, *self.reference.days) & ~between(self.fine, self.shown.since, self.shown.until)
        return {"reference_counts": Counts.of(self.fine.take(outside)).shown()}

    def settings(self) -> dict[str, Any]:
        return {"since": self.window.since, "until": self.window.until}

    def explain_emptiness(self) -> str:
        mature_until, inside = self.scan.spec.mature_until, self.inside
        if mature_until and "day" in inside.keys and len(inside) and between(inside, mature_until + _DAY, None).all():
            return (
                f"Nothing to score: every row is dated after {mature_until}, the last mature day. Read older days too."
            )
        return self._window_scan.explain_emptiness(Counts.of(self.inside))

    def _window_clusters(self, keys: Sequence[str]) -> Sums:
        question = window_clusters(self.scan, keys)
        if _IN_WINDOW not in question.by:
            return self._window_scan.cluster_sums(question.values, keys, question.means)
        sums = self.scan.cluster_sums(question.values, question.by, question.means)
        return sums.take(np.array(sums.keys[_IN_WINDOW]) == 1).regroup(keys)

    @cached_property
    def _window_scan(self) -> Scan:
        if self.shown is None:
            return self.scan
        return self.scan.with_rows(self.scan.rows.with_spec(window=self.shown))


@contextmanager
def open_history(
    source: Any,
    options: Mapping[str, Any],
    reference: Reference,
    needs: Needs | None = None,
    opener: Opener = open_scan,
) -> Iterator[tuple[Scan, Window | None]]:
    """A scan of the window and of a pinned reference, and the window alone if the reference reaches outside it."""
    spec = Spec.of(options)
    wider = _with_span(spec.window, reference.days) if reference.days else spec.window
    if (wider.since, wider.until) == (spec.window.since, spec.window.until):
        with opener(source, options, needs) as scan:
            yield scan, None
        return
    days = {"since": wider.since, "until": wider.until, "as_of": spec.as_of}
    options = {name: value for name, value in options.items() if name != "last"}
    options |= {name: str(day) for name, day in days.items() if day}
    with opener(source, options, needs) as scan:
        yield scan.with_rows(scan.rows.with_spec(window=wider)), spec.window


def with_history_keys(scan: Scan, shown: Window | None) -> Scan:
    """The same rows, with the keys that let one read answer every question in few sums."""
    if not isinstance(scan, RowScan):
        return scan
    keys, literal = {}, scan.rows.dialect.date
    if shown is not None and scan.may_have_clusters:  # they do not add up over days, so the window's need their own
        ends = {"<": shown.since, ">": shown.until}
        outside = " OR ".join(f"day {side} {literal(day)}" for side, day in ends.items() if day)
        keys[_IN_WINDOW] = f"1 - {indicator(outside or '1 = 0')}"
    if scan.spec.mature_until and scan.spec.arrived_at and scan.roles.time and not why_no_arrivals(scan):
        first, last = learning_days(scan.spec.mature_until)
        keys["arrived_day"] = case((f"y = 1 AND day BETWEEN {literal(first)} AND {literal(last)}", "arrived_day"))
    return scan.continued(scan.query.derive("history_keys", keys)) if keys else scan


def learning_days(last_mature: date) -> Span:
    """Those whose positives show how long outcomes take."""
    return last_mature - timedelta(weeks=8) + _DAY, last_mature


def window_clusters(scan: Scan, keys: Sequence[str] = ()) -> ClusterTotals:
    has_key = isinstance(scan, RowScan) and _IN_WINDOW in scan.query.columns
    return score_clusters(scan, [*keys, _IN_WINDOW] if has_key else keys)


def totals_of(scan: Scan) -> list[Question]:
    """All that `drift_scan` and `health_scan` ask of a scan with periods."""
    return [score_totals(scan, ["day"], gate_terms(scan, drift=True)), score_clusters(scan), *period_questions(scan)]


def gate_terms(scan: Scan, *, drift: bool) -> list[Term]:
    return [*coverage_terms(scan.rows), *(drift_terms(scan.rows) if drift else ())]


def period_questions(scan: Scan) -> list[Question]:
    """What drift asks beyond the plain sums."""
    places = [key for key in scan.rows.segments if key not in model_keys(scan)]
    levels: list[list[str]] = [[], places, scan.rows.segments]
    if needs_model_series(scan):
        levels.append(["model"])
    questions: list[Question] = [period_clusters(scan, keys) for keys in levels if may_be_clustered(scan, keys)]
    return [*questions, arrival_totals(scan)] if scan.spec.arrived_at and not why_no_arrivals(scan) else questions


def period_clusters(scan: Scan, keys: Sequence[str]) -> ClusterTotals:
    return ClusterTotals(skill_values(scan.rows) | drift_values(scan.rows), [*keys, "period"], ["loss"])


def arrival_totals(scan: Scan) -> Totals:
    models = ["model"] if scan.roles.model else []
    return Totals(arrival_terms(scan.rows), [*scan.rows.keys, *models, "day", "arrived_day"])


def why_no_arrivals(scan: Scan) -> str | None:
    """What keeps --arrived-at from giving early warnings."""
    if isinstance(scan, RollupScan):
        return "a rollup does not keep when outcomes arrived: run this on the raw rows"
    if not scan.spec.binary:
        return "that needs two outcomes: take the class that matters with --positive and --one-vs-rest"
    if scan.spec.pick != "all":
        return "--pick cannot choose among forecasts that have no outcome yet: choose them with --query"
    return None


def _with_span(window: Window, span: Span) -> Window:
    """The days of both, without those between them."""
    gap = None
    if window.since and span[1] + _DAY < window.since:
        gap = span[1] + _DAY, window.since - _DAY
    elif window.until and window.until + _DAY < span[0]:
        gap = window.until + _DAY, span[0] - _DAY
    since, until = window.since and min(window.since, span[0]), window.until and max(window.until, span[1])
    return replace(window, since=since, until=until, last=None, gap=gap)
