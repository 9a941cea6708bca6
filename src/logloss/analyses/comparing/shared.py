"""--events shared: models meet on the events that all of them forecast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from logloss.analyses.comparing import paired_intervals
from logloss.analyses.comparing.auc import auc_fields, auc_spread
from logloss.analyses.comparing.auc_sql import outcome_terms, outcome_values, placement_of
from logloss.analyses.comparing.clashes import event_titles
from logloss.analyses.comparing.design import Design, Differences, Pairs, Plan
from logloss.analyses.comparing.lineup import Lineup, is_among
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.comparing.paired_scan import scan_pairs
from logloss.analyses.comparing.pairing_sql import Pairing
from logloss.analyses.scoring.fields import Scores, scan_for_scores, score_totals
from logloss.errors import InputError, listing
from logloss.queries.aggregate import Term
from logloss.queries.rows.forecasts import Forecast
from logloss.queries.rows.status import Status
from logloss.queries.terms import moment_terms
from logloss.scan.base import NothingToScore
from logloss.scan.counts import Counts
from logloss.scan.questions import ClusterTotals, Totals
from logloss.scan.rows import RowScan
from logloss.stats import delong, paired
from logloss.stats.histogram import Mask
from logloss.stats.intervals import quiet
from logloss.stats.scores import whole
from logloss.sums import Floats, Sums

OTHER_DESIGNS = (
    "If each chose its own events, as in a tournament, add --events any. If events were split among them at "
    "random, as in an A/B test, add --events separate."
)
_DAILY = Totals([], ["day", "model"])


class NoSharedEvents(InputError):
    """The models have scored forecasts, and no event has one from all of them."""


@dataclass(frozen=True)
class SharedEvents(Design):
    rival: str  # whom the gaps were taken from: the reference, unless there are just two models
    whole_weeks: tuple[date, date] | None

    @property
    def counts(self) -> Counts:
        if self.lineup.is_wide:  # every model has counted every row, and its own unmatched as set aside
            own = self.fine.take(is_among(self.fine, [self.rival]))
            counts, unmatched = Counts.of(own), round(own["unmatched"].sum())
            return replace(counts, missing=counts.missing + unmatched, set_aside=counts.set_aside - unmatched)
        counts, scored = super().counts, Counts.of(self.fine).scored
        return replace(counts, scored=scored, set_aside=counts.set_aside + counts.scored - scored)

    @cached_property
    def ranking(self) -> list[str]:
        """If the engine chose the best, its choice settles a tie."""
        ranking = super().ranking
        if "rival" not in self.fine.keys or self.options.reference is not None:
            return ranking
        return [self.rival, *(name for name in ranking if name != self.rival)]

    def narrowed(self, keep: Callable[[Sums], Mask]) -> "SharedEvents":
        """With only the sums that a mask keeps. Clusters' sums cannot be narrowed."""
        options = self.options if len(self.lineup.names) == 2 else replace(self.options, reference=self.reference)
        fine, row_counts = (sums.take(keep(sums)) for sums in (self.fine, self.row_counts))
        return _checked(replace(self, options=options, fine=fine, row_counts=row_counts))

    def differences(self, pairs: Pairs) -> Differences:
        is_turned = self.reference != self.rival
        summed = Pairs(pairs.reference, pairs.model) if is_turned else pairs
        found = self._from_rival(summed)
        if self.options.metric != "auc":
            net_losses, untied = (np.rint(summed.model.sums[name]) for name in ("net_losses", "untied"))
            losses = (untied - net_losses if is_turned else untied + net_losses) / 2
            found = replace(found, fields={**found.fields, **_record(untied - losses, losses, pairs)})
        return found.negated() if is_turned else found

    def _daily_counts(self) -> Sums | None:
        if not self.lineup.is_wide or not self.scan.rows.has_known_days:
            return super()._daily_counts()
        daily = self.fine if "day" in self.fine.keys else self.scan.sums(_DAILY.terms, _DAILY.by)
        return daily.take(is_among(daily, [self.rival]))

    @classmethod
    def cluster_question(cls, scan: RowScan, options: CompareOptions, keys: Sequence[str]) -> ClusterTotals:
        own = super().cluster_question(scan, options, keys)
        if options.metric == "auc":
            placement = placement_of(keys)
            return replace(
                own, values={**own.values, **outcome_values(placement), **outcome_values(f"{placement}_gap")}
            )
        return replace(own, values={**own.values, "difference": _gap(options)}, means=[*own.means, "difference"])

    def _own_fields(self, scores: Scores) -> dict[str, Any]:
        return auc_fields(scores, self.scan.spec.confidence) if self.options.metric == "auc" else {}

    def _from_rival(self, pairs: Pairs) -> Differences:
        options, spec = self.options, self.scan.spec
        if options.metric == "auc":
            spread = auc_spread(pairs.model, "_gap")
            return Differences.of(
                pairs.difference("roc_auc"), spread, delong.has_enough_of_each(spread), spec.confidence
            )
        student = paired_intervals.PairedMeans(pairs, options.measure, spec.confidence)
        if not (question := _finer_gaps(self.scan, options)):
            return student.by_formula()
        finer = self.scan.sums(question.terms, question.by)
        if options.sequential:
            return student.sequential(finer, has_whole_weeks=self.whole_weeks is not None)
        return student.by_bootstrap(finer, options.seed or 0)


class _AsIfUnclipped(Pairing):
    """For clipped rows, among which the engine must choose the rival that it chooses among the exact ones."""

    def cost(self, forecast: Forecast) -> str:
        return super().cost(replace(forecast, clip=None))


def plan_pairs(
    lineup: Lineup, options: CompareOptions, also_by: Sequence[str], weeks: tuple[date, date] | None, *, is_spare: bool
) -> Plan:
    """One read. Of two models either will do as the rival, and among more the engine finds the best as it reads.

    A spare comparison is the clipped one, which stands in for infinite losses.
    """
    source, rows = lineup.scan, lineup.scan.rows
    rival = options.reference or (lineup.names[0] if len(lineup.names) == 2 else None)
    kind = _AsIfUnclipped if is_spare else Pairing
    pairing = kind(rows, lineup.names, options.metric, rival, source.clusters, weeks, also_by)
    scan = scan_pairs(source.engine, pairing)

    by, terms = ["model", *also_by, *([] if rival else ["rival"])], _pair_terms(pairing, options)
    questions = [score_totals(scan, by, terms), *filter(None, [_finer_gaps(scan, options)])]
    if lineup.is_wide and rows.has_known_days and not is_spare:
        questions.append(_DAILY)

    def finish(scan: RowScan) -> SharedEvents:
        fine = scan_for_scores(scan, by, terms, may_be_empty=True)
        chosen = rival or next(filter(None, fine.keys["rival"]), lineup.names[0])
        row_counts = fine if lineup.row_counts is None else lineup.row_counts
        return _checked(SharedEvents(lineup, options, scan, fine, row_counts, chosen, weeks))

    return Plan((scan, [*questions, *SharedEvents.cluster_questions(scan, options)]), finish)


def _pair_terms(pairing: Pairing, options: CompareOptions) -> list[Term]:
    rows = pairing.rows
    unit = rows.unit if len(rows.forecasts) == 1 else "1"
    terms = [Term("unmatched", unit, 0, statuses=[Status.UNMATCHED], per_source_row=True)]
    if options.metric == "auc":
        return terms + [
            term for name in pairing.measured for each in (name, f"{name}_gap") for term in outcome_terms(each)
        ]
    terms += moment_terms("difference", _gap(options))
    terms.append(Term("net_losses", f"{rows.unit} * SIGN(standing)", 0))
    terms.append(Term("untied", f"{rows.unit} * ABS(SIGN(standing))", 0))
    if rows.spec.binary:
        terms.append(Term("positive_events", rows.unit, 0, "y"))
    return terms


def _gap(options: CompareOptions) -> str:
    return "brier_gap" if options.metric == "brier" else "loss_gap"


def _finer_gaps(scan: RowScan, options: CompareOptions) -> Totals | None:
    """What the bootstrap or --sequential needs besides."""
    if not options.sequential and options.interval != "bootstrap":
        return None
    by = [*scan.rows.keys, "model", "week" if options.sequential else "bucket"]
    return Totals([Term("difference", _gap(options)), Term("weight")], by)


def whole_weeks(lineup: Lineup) -> tuple[date, date] | None:
    """From the first Monday to the last Sunday of the days that every model spans, if there is a whole week."""
    if not lineup.scan.roles.needs_time:
        raise InputError("--sequential needs the date of each forecast. Name its column with --time.")
    daily = lineup.scan.sums([], ["day"] if lineup.is_wide else ["day", "model"])
    daily = daily.take(daily["scored"] > 0)
    models, model_of_day = daily.grouping([key for key in daily.keys if key != "day"])
    days = [daily.take(model_of_day == model).keys["day"] for model in range(len(models))]
    first, last = max(map(min, days)), min(map(max, days))
    monday, sunday = first + timedelta(-first.weekday() % 7), last - timedelta((last.weekday() + 1) % 7)
    return (monday, sunday) if monday < sunday else None


@quiet
def _record(wins: Floats, losses: Floats, pairs: Pairs) -> dict[str, Any]:
    return {
        "wins": whole(wins),
        "losses": whole(losses),
        "win_rate": wins / pairs.model.fields["n"],
        "sign_p_value": paired.sign_test(wins, losses),
    }


def _checked(design: SharedEvents) -> SharedEvents:
    counts, lineup = design.counts, design.lineup
    if counts.scored:
        return design
    if not design.fine["unmatched"].any():
        if design.whole_weeks:
            raise InputError(
                "No event falls in a whole week, from Monday to Sunday. Wait for one, or drop --sequential."
            )
        raise NothingToScore(lineup.scan.explain_emptiness(counts), counts)
    own = design.fine.regroup(["model"])
    unmatched = dict(zip(own.keys["model"], own["unmatched"], strict=True))
    fewest = sorted((unmatched.get(name, 0), name) for name in lineup.names)[:5]
    sizes = ", ".join(f"{listing([name])} has {n:,.0f}" for n, name in fewest)
    when = " in a whole week" if design.whole_weeks else ""
    check = "" if lineup.is_wide else f"Check that they share values of {event_titles(lineup.scan.rows)}. "
    fewer = " Or choose fewer with --models." if len(lineup.names) > 2 else ""
    everyone = f"all {len(lineup.names):,}" if len(lineup.names) > 2 else "both"
    raise NoSharedEvents(
        f"No event has a scored forecast from {everyone} models{when} ({sizes}). {check}{OTHER_DESIGNS}{fewer}"
    )
