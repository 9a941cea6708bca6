"""What the three kinds of comparison have in common: models' scores in order, and each model beside the reference."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from logloss.analyses.comparing.lineup import Lineup, is_among
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.scoring.fields import Scores, fields_of
from logloss.analyses.scoring.maturity import pending_finding, rarer_rate, waiting_days
from logloss.queries.terms import skill_values
from logloss.result import Finding
from logloss.scan.counts import Counts
from logloss.scan.questions import ClusterTotals
from logloss.scan.rows import Reading, RowScan
from logloss.stats import paired
from logloss.stats.histogram import Mask
from logloss.stats.intervals import Spread, has_enough_events, quiet
from logloss.stats.scores import whole
from logloss.sums import Floats, Indices, Sums


@dataclass(frozen=True)
class Pairs:
    """A row for each model but the reference, in each group that has the reference; and beside it the reference's."""

    model: Scores
    reference: Scores

    @classmethod
    def of(cls, scores: Scores, reference: str) -> "Pairs":
        distinct, groups = scores.sums.grouping(group_keys(scores.sums))
        is_reference = is_among(scores.sums, [reference])
        reference_row = np.full(len(distinct), -1)
        reference_row[groups[is_reference]] = np.flatnonzero(is_reference)
        others = np.flatnonzero(~is_reference & (reference_row[groups] >= 0))
        return cls(taken(scores, others), taken(scores, reference_row[groups[others]]))

    @quiet
    def difference(self, name: str) -> Floats:
        """Of a score field. Equal models differ by rounding alone, which is left out."""
        own, theirs = self.model.fields[name], self.reference.fields[name]
        return np.where(np.abs(own - theirs) < 1e-13 * np.abs(own), 0.0, own - theirs)

    def either_has_enough(self, units: Floats) -> Floats:
        """1 where these many independent units hold enough surprises for an interval, and NaN elsewhere."""
        enough = np.fmax(has_enough_events(self.model.sums, units), has_enough_events(self.reference.sums, units))
        return np.where(units > 1, enough, np.nan)


@dataclass(frozen=True)
class Differences:
    """For each pair, the model's figure minus the reference's, and how sure that is."""

    mean: Floats
    lower: Floats
    upper: Floats
    p_value: Floats
    growth: Callable[[float], Floats]  # of the data, for a verdict at a given alpha
    fields: Mapping[str, Any] = field(default_factory=dict)  # what else is known of each pair
    comparable: Mask | bool = True  # where not, even an infinite difference gives no verdict

    @classmethod
    @quiet
    def of(cls, mean: Floats, spread: Spread, trusted: Floats, confidence: float) -> "Differences":
        """`trusted` is 1 where the pair gets an interval, and NaN elsewhere."""
        tested = np.where(np.isfinite(mean), mean * trusted, np.nan)
        return cls(
            mean,
            *spread.interval(tested, confidence),
            paired.p_value(tested, spread),
            lambda alpha: paired.growth_to_settle(tested, spread, alpha),
        )

    def negated(self) -> "Differences":
        return replace(self, mean=0 - self.mean, lower=0 - self.upper, upper=0 - self.lower)


@dataclass(frozen=True)
class Design(ABC):
    """The sums of one comparison. All that follows from them is computed here, with no further read of a server."""

    lineup: Lineup
    options: CompareOptions  # whose reference, if any, is spelled as in the lineup
    scan: RowScan
    fine: Sums  # by group and model, and finer
    row_counts: Sums  # of the source's rows, by group and model

    @abstractmethod
    def differences(self, pairs: Pairs) -> Differences: ...

    @property
    def counts(self) -> Counts:
        return Counts.of(self.row_counts)

    @property
    def reference(self) -> str:
        return self.options.reference or self.ranking[0]

    @cached_property
    def ranking(self) -> list[str]:
        """Best first. Equal figures keep the lineup's order whatever the rounding."""
        scores, given = self._overall, {name: place for place, name in enumerate(self.lineup.names)}
        keys = [[float(f"{value:.12g}") for value in key] for key in self._ranking_keys(scores.fields)]
        rows = zip(*keys, (given[name] for name in scores.fields["model"]), strict=True)
        return [self.lineup.names[int(row[-1])] for row in sorted(rows)]

    def scores(self, keys: Sequence[str] = ()) -> Scores:
        """For each group of these keys in turn, every model that has rows in it, in the overall order."""
        scores = self._scores(keys) if keys else self._overall
        rank = {name: place for place, name in enumerate(self.ranking)}
        ranks = np.array([rank[name] for name in scores.fields["model"]], np.intp)
        return taken(scores, np.lexsort((ranks, scores.sums.grouping(keys)[1])))

    def count_groups(self, keys: Sequence[str]) -> int:
        """Those in which a compared model has any row."""
        return len(self.row_counts.take(is_among(self.row_counts, self.lineup.names)).grouping(keys)[0])

    def pending_findings(self) -> list[Finding]:
        spec = self.scan.spec
        daily = self._daily_counts() if self.counts.pending else None
        return [] if daily is None else pending_finding(spec, waiting_days(spec, daily, rarer_rate(self.fine)))

    def _daily_counts(self) -> Sums | None:
        if "day" in self.row_counts.keys:
            return self.row_counts
        return self.lineup.scan.daily_counts()

    @cached_property
    def _overall(self) -> Scores:
        return self._scores(())

    def _scores(self, keys: Sequence[str]) -> Scores:
        by, clustered = [*keys, "model"], None
        fine = self.fine.take(is_among(self.fine, self.lineup.names))
        sums = fine.regroup(by)
        if self.scan.clusters:
            question = self.cluster_question(self.scan, self.options, keys)
            clustered = self.scan.cluster_sums(question.values, question.by, question.means).aligned(sums)
        fields = {"model": sums.keys["model"]} | fields_of(self.scan, fine, sums, clustered)
        fields["pending"] = whole(self.row_counts.regroup(by).aligned(sums)["pending"])
        fields["unmatched"] = whole(sums["unmatched"] if "unmatched" in sums else np.zeros(len(sums)))
        return Scores(sums, clustered, fields | self._own_fields(Scores(sums, clustered, fields)))

    @classmethod
    def cluster_question(cls, scan: RowScan, options: CompareOptions, keys: Sequence[str]) -> ClusterTotals:
        return ClusterTotals(skill_values(scan.rows), [*keys, "model"], ["loss"])

    @classmethod
    def cluster_questions(cls, scan: RowScan, options: CompareOptions) -> list[ClusterTotals]:
        """Over all rows, and by group."""
        levels = [[], list(scan.rows.keys)] if scan.rows.keys else [[]]
        return [cls.cluster_question(scan, options, keys) for keys in levels] if scan.clusters else []

    @abstractmethod
    def _own_fields(self, scores: Scores) -> dict[str, Any]:
        """What this kind of comparison adds to the score fields."""

    def _ranking_keys(self, fields: Mapping[str, Any]) -> list[Floats]:
        values = fields[self.options.measure]
        return lowest_first(-values if self.options.metric == "auc" else values, fields)


@dataclass(frozen=True)
class Plan:
    """A design before its read, so that two can share one."""

    reading: Reading
    finish: Callable[[RowScan], Design]  # from the scan that has foreseen the reading


def lowest_first(values: Floats, fields: Mapping[str, Any]) -> list[Floats]:
    """Keys to sort by: finite values, then infinite ones by their clipped loss, then undefined ones."""
    kind = np.select([np.isnan(values), np.isinf(values)], [2.0, 1.0], 0.0)
    return [kind, np.nan_to_num(np.where(np.isinf(values), fields["clipped_log_loss"], values))]


def group_keys(sums: Sums) -> list[str]:
    return [key for key in sums.keys if key != "model"]


def taken(scores: Scores, places: Indices) -> Scores:
    fields = {name: np.asarray(column, object if name == "model" else None) for name, column in scores.fields.items()}
    clustered = None if scores.clustered is None else scores.clustered.take(places)
    return Scores(scores.sums.take(places), clustered, {name: column[places] for name, column in fields.items()})
