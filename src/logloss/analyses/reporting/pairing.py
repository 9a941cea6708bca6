"""The comparison of a report's models. Its sums are read once, and narrowed to a view where they add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from logloss.analyses.comparing.comparison import Comparison, fetch_comparison
from logloss.analyses.comparing.design import Design
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.comparing.results import CompareResult, Events
from logloss.analyses.comparing.shared import OTHER_DESIGNS, NoSharedEvents
from logloss.analyses.reporting.part import PartScan
from logloss.analyses.reporting.study import attempt
from logloss.analyses.scoring.maturity import between
from logloss.errors import InputError
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.queries.terms import score_terms
from logloss.render.report.contents import NO_ROWS
from logloss.render.shown import Shown
from logloss.scan.base import Scan
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.stats.maturity import Mask
from logloss.sums import Sums


@dataclass(frozen=True)
class Comparisons:
    source: Scan
    whole: PartScan  # all the rows of the window
    events: Events
    for_views: bool
    _held: dict[tuple[Column, ...], Comparison | InputError] = field(default_factory=dict)

    def of(self, part: PartScan) -> Shown | str:
        """Over all the part's rows, and by its first segment."""
        if not isinstance(self.source, RowScan):
            return f"{NO_ROWS} Models are compared event by event."
        if self._is_wide and self.source.roles.model and self._count_models() > len(self.source.roles.forecasts):
            return "Both several --prob columns and a model column tell the models apart."
        return attempt(self._result, part)

    def _result(self, part: PartScan) -> CompareResult | str:
        groups, is_cut = part.roles.segments[:1], part.spec.window != self.whole.spec.window
        try:
            if held := self._from_sums(part, is_cut):
                return held.result()
            if not part.chosen and not is_cut:
                return self._of_all(groups).result()
            if is_cut and part.spec.pick != "all":
                return "This is worked out from the rows, and --pick would choose others in a shorter window."
            scan = RowScan(part.engine, part.chosen_among(self._rows(groups)).with_spec(window=part.spec.window))
            return fetch_comparison(scan, CompareOptions(events=self.events)).result()
        except NoSharedEvents:
            return f"No event has a scored forecast from every model. {OTHER_DESIGNS}"

    def _from_sums(self, part: PartScan, is_cut: bool) -> Comparison | None:
        """None where only the rows can give what `compare` would."""
        if not self.for_views or self.events != "shared" or self.whole.clusters:
            return None
        groups = part.roles.segments[:1]
        # Without groups one pairing serves every split, but --pick chooses within the groups.
        for paired_in in dict.fromkeys([(), groups] if part.spec.pick == "all" else [groups]):
            try:
                held, keys = self._of_all(paired_in), self._keys(paired_in)
            except InputError:
                if paired_in == groups:
                    raise
                continue
            used = {*groups, *part.chosen} - {*paired_in}
            if not held.design.scan.clusters and all(_is_of_events(held.design, keys[column]) for column in used):
                narrowed = held.narrowed(partial(_among, part=part, keys=keys, is_cut=is_cut))
                return narrowed if paired_in == groups else _split(narrowed, groups[0], keys[groups[0]])
        return None

    def _of_all(self, groups: tuple[Column, ...]) -> Comparison:
        if groups not in self._held:
            try:
                self._held[groups] = self._fetch(groups)
            except InputError as refusal:  # which another read would only repeat
                self._held[groups] = refusal
        if isinstance(held := self._held[groups], InputError):
            raise held.with_traceback(None)
        return held

    def _fetch(self, groups: tuple[Column, ...]) -> Comparison:
        rows, also_by = self._rows(groups), []
        if self.for_views and self.events == "shared" and not self.whole.clusters:
            rows = replace(rows, kept=tuple(self._others(groups)))
            also_by = [*numbered("kept", rows.kept), *(["day"] if rows.roles.time else [])]
        scan, counts = RowScan(self.whole.engine, rows), None
        if rows.spec.pick == "all" and self.events == "shared":  # what is known already spares a read or two
            scan = replace(scan, known_clusters=self.whole.clusters)
            counts = None if self._is_wide else self._row_counts(groups, rows.kept)
        return fetch_comparison(scan, CompareOptions(events=self.events), also_by, counts)

    @property
    def _is_wide(self) -> bool:
        return len(self.source.roles.forecasts) > 1

    def _count_models(self) -> int:
        return len(self.whole.sums([], ["model"]))

    def _rows(self, groups: tuple[Column, ...]) -> CleanRows:
        dates = {"time": self.whole.roles.time, "date_formats": self.whole.roles.date_formats}
        rows = self.source.rows.with_roles(segments=groups, **dates)
        return rows.with_spec(every=None, window=self.whole.spec.window, by=tuple(column.name for column in groups))

    def _others(self, groups: tuple[Column, ...]) -> list[Column]:
        return [column for column in self.whole.store.keys if column not in (*groups, self.whole.roles.model)]

    def _keys(self, groups: tuple[Column, ...]) -> dict[Column, str]:
        columns = numbered("segment", groups) | numbered("kept", self._others(groups))
        return {column: key for key, column in columns.items()}

    def _row_counts(self, groups: tuple[Column, ...], kept: Sequence[Column]) -> Sums:
        part = self.whole.split_by([*groups, *kept])
        shared = ["model", "day"] if part.roles.time else ["model"]
        sums = part.sums(score_terms(part.rows), [*part.rows.segments, *shared])
        names = [*numbered("segment", groups), *numbered("kept", kept), *shared]
        return Sums(dict(zip(names, sums.keys.values(), strict=True)), sums.values)


def _is_of_events(design: Design, key: str) -> bool:
    """Whether all of an event's rows have one value of this key.

    The pairing files an event under the greatest, so where they differ it has more rows there than the source has.
    """
    if design.lineup.is_wide:
        return True
    paired, own = (sums.regroup([key, "model"]) for sums in (design.fine, design.row_counts))
    paired = paired.aligned(own)
    return bool(np.array_equal(paired["scored"] + paired["unmatched"], own["scored"]))


def _split(comparison: Comparison, column: Column, key: str) -> Comparison:
    """The same events, in groups by a column that their sums are keyed by."""

    def scan(whole: RowScan) -> RowScan:
        return replace(whole, rows=whole.rows.with_roles(segments=(column,)).with_spec(by=(column.name,)))

    def sums(whole: Sums) -> Sums:
        return Sums({**whole.keys, "segment_0": whole.keys[key]}, whole.values)

    def design(whole: Design) -> Design:
        lineup, fine, counts = replace(whole.lineup, scan=scan(whole.lineup.scan)), whole.fine, whole.row_counts
        return replace(whole, lineup=lineup, scan=scan(whole.scan), fine=sums(fine), row_counts=sums(counts))

    return Comparison(design(comparison.design), comparison.clipped and design(comparison.clipped))


def _among(sums: Sums, part: PartScan, keys: Mapping[Column, str], is_cut: bool) -> Mask:
    window = part.spec.window
    mask: Any = between(sums, window.since, window.until) if is_cut else np.ones(len(sums), np.bool_)
    for column, value in part.chosen.items():
        mask &= np.array([each == value for each in sums.keys[keys[column]]], np.bool_)
    return np.asarray(mask)
