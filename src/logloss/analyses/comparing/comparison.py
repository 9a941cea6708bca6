"""A comparison in two steps: the reads of the source, and the result that follows from their sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logloss.analyses.command import result_of
from logloss.analyses.comparing.design import Design, Pairs, Plan, taken
from logloss.analyses.comparing.findings import comparison_findings
from logloss.analyses.comparing.lineup import Lineup, find_lineup
from logloss.analyses.comparing.model_names import find_model
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.comparing.results import CompareResult, WholeWeeks
from logloss.analyses.comparing.separate import plan_arms
from logloss.analyses.comparing.shared import SharedEvents, plan_pairs, whole_weeks
from logloss.analyses.comparing.tournament import plan_tournament
from logloss.analyses.comparing.verdicts import pairs_table
from logloss.analyses.scoring.fields import Scores
from logloss.queries.aggregate import Term
from logloss.queries.query import indicator
from logloss.scan.questions import Totals
from logloss.scan.rows import RowScan, foreseen_together
from logloss.stats.histogram import Mask
from logloss.sums import Sums
from logloss.table import Table


@dataclass(frozen=True)
class Comparison:
    design: Design
    clipped: Design | None  # the same at the reference clip, if a loss is infinite

    def narrowed(self, keep: Callable[[Sums], Mask]) -> "Comparison":
        """From the sums that a mask on their keys keeps. Only for shared events without clusters."""
        assert isinstance(self.design, SharedEvents)
        design = self.design.narrowed(keep)
        if not isinstance(self.clipped, SharedEvents):
            return Comparison(design, None)
        clipped = self.clipped.narrowed(keep)
        return Comparison(design, replace(clipped, options=replace(clipped.options, reference=design.reference)))

    def result(self, by: Sequence[str] | None = None) -> CompareResult:
        """With groups by these keys, or else by all of the scan's."""
        design, source = self.design, self.design.lineup.scan
        keys = list(source.rows.keys if by is None else by)
        overall = design.scores()
        groups, hidden = self._groups(keys) if keys else (taken(overall, np.arange(0)), 0)
        parts = [Pairs.of(scores, design.reference) for scores in ([overall, groups] if keys else [overall])]
        pairs, family = pairs_table(design, self.clipped, parts)
        weeks = design.whole_weeks if isinstance(design, SharedEvents) else None
        fields = {
            "reference": design.reference,
            "models": Table(overall.fields),
            "pairs": pairs,
            "comparisons": family,
            "groups": Table(groups.fields, source.titled(groups.sums.keys)),
            "hidden_groups": hidden,
            "whole_weeks": WholeWeeks(since=weeks[0], until=weeks[1]) if weeks else None,
        }
        findings = comparison_findings(design, overall, pairs)
        return result_of(CompareResult, source, design.counts, fields, "pairs", findings, self._settings())

    def _groups(self, keys: Sequence[str]) -> tuple[Scores, int]:
        """The models' scores in groups where they reach --min-n, and how many groups have none that does."""
        scores = self.design.scores(keys)
        shown = taken(scores, np.flatnonzero(scores.fields["n"] >= max(self.design.scan.spec.min_n, 1)))
        return shown, self.design.count_groups(keys) - len(shown.sums.grouping(keys)[0])

    def _settings(self) -> dict[str, Any]:
        options, lineup = self.design.options, self.design.lineup
        return ({"model": None} if lineup.is_wide else {}) | {
            "models": lineup.names if options.models else None,
            "reference": options.reference,
            "metric": options.metric,
            "events": options.events,
            "interval": None if options.sequential else options.interval or "student",
            "seed": (options.seed or 0) if options.interval == "bootstrap" else None,
            "sequential": options.sequential,
        }


def fetch_comparison(
    scan: RowScan, options: CompareOptions, also_by: Sequence[str] = (), row_counts: Sums | None = None
) -> Comparison:
    """With shared events, the sums can be keyed by further columns of the clean rows, to be `narrowed` by.

    A caller who holds sums by group, model and those keys, and knows the clusters, can spare the first read.
    """
    options.check(scan.spec)
    lineup = find_lineup(scan, options, also_by, row_counts)
    if options.reference is not None:
        options = replace(options, reference=find_model(lineup.names, "--reference", options.reference))
    lineup, has_misses = _surveyed(lineup, options)
    weeks = whole_weeks(lineup) if options.sequential else None

    def plan(options: CompareOptions, *, clipped: bool) -> Plan:
        own = lineup.clipped() if clipped else lineup
        if options.events == "shared":
            return plan_pairs(own, options, also_by, weeks, is_spare=clipped)
        return (plan_tournament if options.events == "any" else plan_arms)(own, options)

    may_be_infinite = options.metric == "log-loss" and not scan.spec.clip
    plans = [plan(options, clipped=False)]
    if may_be_infinite and has_misses and scan.engine.shares_rows:
        plans.append(plan(options, clipped=True))
    design, *ahead = _fetch(plans)
    if not may_be_infinite or not design.fine["certain_misses"].any():
        return Comparison(design, None)
    options = replace(options, reference=design.reference)
    if ahead and _have_one_rival(design, ahead[0]):
        return Comparison(design, replace(ahead[0], options=options))
    return Comparison(design, *_fetch([plan(options, clipped=True)]))


def _surveyed(lineup: Lineup, options: CompareOptions) -> tuple[Lineup, bool]:
    """With whether a certain miss is known of before the models meet.

    Where each has a column, a first read is made only if the ids or the weeks need one.
    """
    if lineup.row_counts is not None:
        return lineup, "certain_misses" in lineup.row_counts and bool(lineup.row_counts["certain_misses"].any())
    scan = lineup.scan.without_probe()
    by = ["day"] if options.sequential and scan.roles.needs_time else []
    if not scan.clusters_are_open and not by:
        return lineup, False
    missed = indicator(" OR ".join(forecast.certain_miss for forecast in scan.rows.forecasts))
    survey = Totals([Term("any_misses", missed, 0)], by)
    scan = scan.foreseeing(survey)
    sums = scan.sums(survey.terms, survey.by, may_be_empty=True)
    return replace(lineup, scan=scan), bool(sums["any_misses"].any())


def _fetch(plans: Sequence[Plan]) -> list[Design]:
    scans = foreseen_together([plan.reading for plan in plans])
    return [plan.finish(scan) for plan, scan in zip(plans, scans, strict=True)]


def _have_one_rival(one: Design, other: Design) -> bool:
    """Between models that all but tie, the engine may have chosen differently."""
    return not (isinstance(one, SharedEvents) and isinstance(other, SharedEvents)) or one.rival == other.rival
