"""A scan of some models, segments and days, which answers from a store of sums."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np

from logloss.analyses.reporting.store import IN_WINDOW, Store
from logloss.engines.base import filtered
from logloss.errors import InputError
from logloss.queries.aggregate import Term
from logloss.queries.matching import has_key
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.questions import ClusterTotals, Question, Totals
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.window import period_start
from logloss.stats.maturity import Mask
from logloss.sums import Sums


@dataclass(frozen=True, eq=False)
class PartScan(Scan):
    """Some of a store's rows: those with the `chosen` values, on the days of its own window.

    Its segments may be any of the store's columns, and its periods of any length. The rows that --pick chose stay
    as they are. What the store does not hold yet, it fetches for all parts at once.
    """

    store: Store
    chosen: Mapping[Column, Any] = field(default_factory=dict)
    holds_copies: bool = False  # see `discounting_copies`

    def with_rows(self, rows: CleanRows) -> "PartScan":
        return replace(self, rows=rows)

    def choosing(self, values: Mapping[Column, Any]) -> "PartScan":
        return replace(self, chosen={**self.chosen, **values})

    def split_by(self, segments: Sequence[Column]) -> "PartScan":
        return self.with_rows(self.rows.with_roles(segments=tuple(segments)))

    def discounting_copies(self) -> "PartScan":
        """For several models' forecasts of the same events, which are then taken to err together."""
        return replace(self, rows=self.rows.with_spec(independent=True), holds_copies=True)

    def where(self, condition: str) -> Scan:
        return self.as_rows().where(condition)

    def dated(self) -> "PartScan | None":
        return self if self.roles.time else None

    def settings(self) -> dict[str, Any]:
        return self.store.scan.settings() | super().settings()

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.store.scan.clusters

    @property
    def models_share_events(self) -> bool:
        return self.holds_copies

    @property
    def cuts_days(self) -> bool:
        """Whether only the key `day` tells its rows from the store's others."""
        return self.spec.window not in (self.store.scan.spec.window, self.store.window)

    @property
    def store_of_clusters(self) -> Store:
        """Their totals do not add up over days."""
        return self.store.within(self.spec.window) if self.cuts_days else self.store

    def for_store(self, question: Question) -> Question:
        """What the store must answer for this part and for all like it."""
        if isinstance(question, Totals):
            return self.totals_for_store(question)
        return replace(question, by=list(dict.fromkeys([*map(self._store_key, question.by), *self._values()])))

    def totals_for_store(self, totals: Totals) -> Totals:
        """Periods are summed from days, so that one answer serves weeks, months and any window."""
        by = ["day" if key == "period" else self._store_key(key) for key in totals.by]
        by += [*self._values(), "day"] if self.cuts_days else self._values()
        return Totals(self._with_own_terms(totals.terms), list(dict.fromkeys(by)))

    def mask(self, sums: Sums) -> Mask:
        """Which of the store's sums are this part's."""
        mask = self._has_values(sums)
        if self.cuts_days:
            first, last = self.spec.window.since or date.min, self.spec.window.until or date.max
            mask &= np.array([day is not None and first <= day <= last for day in sums.keys["day"]], np.bool_)
        return mask

    def as_rows(self) -> RowScan:
        """The same rows, for an analysis that sums cannot serve. Every question then reads the source."""
        if self.spec.pick != "all" and self.spec.window != self.store.scan.spec.window:
            raise InputError("This is worked out from the rows, and --pick would choose others in a shorter window.")
        rows = self.chosen_among(self.rows)
        if self.spec.pick == "all":
            return RowScan(self.engine, rows, known_clusters=self.clusters)
        picked = self.chosen_among(self.store.scan.rows).query
        segments = {key: self._store_key(key) for key in rows.segments}
        return RowScan(self.engine, rows, picked.derive("regrouped", segments), self.clusters)

    def chosen_among(self, rows: CleanRows) -> CleanRows:
        relation = rows.relation
        for column, value in self.chosen.items():
            relation = replace(relation, sql=filtered(relation.sql, has_key(Cell.of(column, rows.dialect), value)))
        return replace(rows, relation=relation)

    def cluster_sums(self, values: Mapping[str, str], by: Sequence[str], means: Sequence[str] = ()) -> Sums:
        sums = self.store_of_clusters.answer(self.for_store(ClusterTotals(values, by, means)))
        sums = sums.take(self._has_values(sums))
        return Sums({key: sums.keys[self._store_key(key)] for key in by}, sums.values)

    def _sums(self, terms: Sequence[Term], by: Sequence[str]) -> Sums:
        held = self.store.answer(self.for_store(Totals(terms, by)))
        keys = {key: held.keys["day" if key == "period" else self._store_key(key)] for key in by}
        sums = Sums(keys, {term.name: held[term.name] for term in terms}).take(self.mask(held))
        if "period" in by:
            starts = {day: day and period_start(day, self.spec.every or "week") for day in set(sums.keys["period"])}
            sums = Sums({**sums.keys, "period": [starts[day] for day in sums.keys["period"]]}, sums.values)
        return sums.regroup(by)

    def _explain_refused_rows(self, counts: Counts) -> InputError:
        return self.store.scan._explain_refused_rows(counts)

    def _store_key(self, key: str) -> str:
        if key == "period":
            return self.spec.every or "week"
        segment = numbered("segment", self.roles.segments).get(key)
        return self.store.keys[segment] if segment else key

    def _values(self) -> dict[str, Any]:
        values = {self.store.keys[column]: value for column, value in self.chosen.items()}
        return values | {IN_WINDOW: 1} if self.spec.window == self.store.window else values

    def _has_values(self, sums: Sums) -> Mask:
        mask = np.ones(len(sums), np.bool_)
        for key, value in self._values().items():
            mask &= np.array([each == value for each in sums.keys[key]], np.bool_)
        return mask
