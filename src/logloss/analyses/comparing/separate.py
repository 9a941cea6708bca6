"""--events separate: the arms of a randomised split, each on events of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logloss.analyses.comparing.auc import auc_fields, auc_spread
from logloss.analyses.comparing.auc_sql import outcome_terms, outcome_values, placement_of, placements, with_placements
from logloss.analyses.comparing.design import Design, Differences, Pairs, Plan
from logloss.analyses.comparing.lineup import Lineup
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.scoring.fields import Scores, scan_for_scores, score_totals
from logloss.queries.terms import moment_terms
from logloss.scan.questions import ClusterTotals
from logloss.scan.rows import RowScan
from logloss.stats import arms, delong
from logloss.stats.histogram import Mask
from logloss.stats.intervals import Spread, has_enough_events, quiet, spread_of
from logloss.sums import Floats


@dataclass(frozen=True)
class SeparateEvents(Design):
    def differences(self, pairs: Pairs) -> Differences:
        (own, own_trusted), (theirs, theirs_trusted) = self._spread(pairs.model), self._spread(pairs.reference)
        differ = self._base_rates_differ(pairs)
        trusted = np.where(differ, np.nan, own_trusted * theirs_trusted)
        mean, spread = pairs.difference(self.options.measure), arms.spread_of_difference(own, theirs)
        fields = {"n": pairs.model.fields["n"] + pairs.reference.fields["n"], "base_rates_differ": differ}
        if self.scan.clusters or self.scan.roles.ids:
            fields["clusters"] = pairs.model.fields["clusters"] + pairs.reference.fields["clusters"]
        found = Differences.of(mean, spread, trusted, self.scan.spec.confidence)
        return replace(found, fields=fields, comparable=~differ)

    @classmethod
    def cluster_question(cls, scan: RowScan, options: CompareOptions, keys: Sequence[str]) -> ClusterTotals:
        own, means = super().cluster_question(scan, options, keys), _further_means(scan, options)
        placed = outcome_values(placement_of(keys)) if options.metric == "auc" else {}
        return replace(own, values={**own.values, **means, **placed}, means=[*own.means, *means])

    def _own_fields(self, scores: Scores) -> dict[str, Any]:
        return auc_fields(scores, self.scan.spec.confidence) if self.options.metric == "auc" else {}

    def _spread(self, arm: Scores) -> tuple[Spread, Floats]:
        """Of an arm's figure, with 1 where that can be trusted and NaN elsewhere."""
        if self.options.metric == "auc":
            spread = auc_spread(arm)
            return spread, delong.has_enough_of_each(spread)
        spread = spread_of(arm.sums, arm.clustered, "brier" if self.options.metric == "brier" else "loss")
        return spread, has_enough_events(arm.sums, spread.units)

    def _base_rates_differ(self, pairs: Pairs) -> Mask:
        return arms.outcomes_differ(*self._outcomes(pairs.model), *self._outcomes(pairs.reference))

    @quiet
    def _outcomes(self, arm: Scores) -> tuple[Floats, Floats]:
        """Each outcome's share, in a column for each, and how many independent events they are worth."""
        sums = arm.sums
        if self.scan.spec.binary:
            rate, spread = arm.fields["base_rate"], spread_of(sums, arm.clustered, "outcome")
            size = np.where(spread.error > 0, rate * (1 - rate) / spread.error**2, spread.units)
            return np.column_stack([1 - rate, rate]), size
        outcomes, outcome_of_row = self.fine.grouping(["y"])
        weights = [
            self.fine.take(outcome_of_row == place).regroup(list(sums.keys)).aligned(sums)["weight"]
            for place in range(len(outcomes))
        ]
        return np.column_stack(weights) / sums["weight"][:, None], spread_of(sums, arm.clustered, "loss").units


def plan_arms(lineup: Lineup, options: CompareOptions) -> Plan:
    scan, rows = lineup.scan, lineup.scan.rows
    terms = [term for name, value in _further_means(scan, options).items() for term in moment_terms(name, value)]
    if options.metric == "auc":
        scan = scan.continued(with_placements(scan.query, rows, rows.forecasts, ["model"]))
        terms += [term for column in placements(rows) for term in outcome_terms(column)]

    def finish(scan: RowScan) -> SeparateEvents:
        assert lineup.row_counts is not None
        return SeparateEvents(lineup, options, scan, scan_for_scores(scan, extra=terms), lineup.row_counts)

    return Plan((scan, [score_totals(scan, extra=terms), *SeparateEvents.cluster_questions(scan, options)]), finish)


def _further_means(scan: RowScan, options: CompareOptions) -> dict[str, str]:
    """Those whose spread is needed, besides the loss's."""
    means = {"outcome": "y"} if scan.spec.binary else {}
    return means | ({"brier": "brier"} if options.metric == "brier" else {})
