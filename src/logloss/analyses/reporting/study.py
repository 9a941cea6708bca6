"""Everything that the report asks about each model, answered from the sums that were gathered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from logloss.analyses.calibrating.calibration import calibration_by_model, calibration_scan
from logloss.analyses.calibrating.histograms import EXACT_ROWS
from logloss.analyses.monitoring.drift import drift_scan
from logloss.analyses.monitoring.explain import explain_scan
from logloss.analyses.monitoring.reference import Reference
from logloss.analyses.monitoring.slices import slices_of_cells, slices_scan
from logloss.analyses.reporting.gathering import (
    MOST_CELLS,
    Gathered,
    by_period,
    cells_of,
    count_cells,
    has_cells,
    in_window,
)
from logloss.analyses.reporting.part import PartScan
from logloss.analyses.scoring.fields import scan_for_scores, score_totals
from logloss.analyses.scoring.score import score_scan
from logloss.errors import InputError
from logloss.queries.matching import has_key
from logloss.queries.rows.cells import Cell
from logloss.queries.terms import COUNT_TERMS
from logloss.render.report.contents import NO_ROWS, NO_SEGMENTS, Study
from logloss.render.shown import Shown
from logloss.result import Result
from logloss.scan.questions import Memory, Totals
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.options import Period
from logloss.settings.window import Window, period_end

#: By model, its calibration or the reason why there is none.
Calibrations = dict[Any, Shown | str]
_TOO_MANY_CELLS = "There are too many segments and days to hold each one's forecasts. Report on these rows alone."


@dataclass(frozen=True)
class Model:
    name: str | None  # None if the source has only one
    value: Any  # in the model column
    scores: dict[str, Any]


@dataclass(frozen=True)
class Studies:
    """The studies of some models, in one view."""

    gathered: Gathered
    history: PartScan  # the view's segments, on every day that was read
    shown: Window | None  # the view's days, if they are fewer
    unit: Period  # of the trend
    reference: Reference
    models: Sequence[Model]
    is_narrowed: bool
    calibrations: Calibrations  # those that have been worked out from this view's rows

    def of(self, model: Model) -> Study:
        history, costliest = self._history(model), self.gathered.costliest
        part, column = in_window(history, self.shown), history.roles.model
        whole = part.split_by([])
        slices = self._slices(part)  # first, since its cells then serve the calibration too
        return Study(
            model.name,
            {column.title: model.name} if column and model.name else {},
            score_scan(whole).shown,
            [score_scan(part.split_by([segment])).shown for segment in part.roles.segments],
            drift=self._drifts[model.value],
            calibration=self._calibration(model, whole),
            explain=self._explain(history),
            slices=slices,
            worst=attempt(costliest.of, whole) if costliest else NO_ROWS,
        )

    def _history(self, model: Model) -> PartScan:
        column = self.history.roles.model
        return self.history.choosing({column: model.value}) if column else self.history

    @cached_property
    def _drifts(self) -> dict[Any, Shown | str]:
        return {
            model.value: self.gathered.why_undated
            or attempt(drift_scan, by_period(self._history(model), self.unit), self.reference, self.shown)
            for model in self.models
        }

    def _explain(self, history: PartScan) -> Shown | str:
        if isinstance(self._windows, str):
            return self._windows
        return attempt(explain_scan, history.split_by(self._alarmed_column), *self._windows)

    @cached_property
    def _alarmed_column(self) -> Sequence[Column]:
        """The segment column in which the alarms have the fewest values, since that says best where they are."""
        drifts = [drift for drift in self._drifts.values() if not isinstance(drift, str)]
        keys = [group["key"] for drift in drifts for group in drift.groups if group["status"] == "alarm"]
        return sorted(self.history.roles.segments, key=lambda column: len({key[column.title] for key in keys}))[:1]

    @cached_property
    def _windows(self) -> Sequence[str] | str:
        """The same for all models: the reference and the first model's alarms, or else the last two mature periods."""
        drifts = [drift for drift in self._drifts.values() if not isinstance(drift, str)]
        if not drifts:
            return str(self._drifts[self.models[0].value])
        for drift in drifts:
            if windows := drift.explain_windows:
                return windows["before"], windows["after"]
        mature = [period for period in drifts[0].periods if period["status"] not in ("immature", "early_warning")]
        spans = [(start := period["key"]["period"], period_end(start, self.unit)) for period in mature if period["n"]]
        last_day = max(day for day in self.history.sums([], ["day"]).keys["day"] if day)
        if len(spans) > 2 and spans[-1][1] > last_day:  # the latest is not over
            spans.pop()
        if len(spans) < 2:
            return f"Fewer than two {self.unit}s have their outcomes."
        return [f"{first}..{last}" for first, last in spans[-2:]]

    def _slices(self, part: PartScan) -> Shown | str:
        if self.gathered.costliest is None:
            return NO_ROWS
        if not part.roles.segments:
            return NO_SEGMENTS
        if not has_cells(part):
            if part.rows.dialect.rereads_cheaply:
                return attempt(lambda: slices_scan(part.as_rows()))
            return "With clusters or classes, the search reads the table again for each model: run logloss slices."
        cells = cells_of(part)
        return self._why_no_cells(part) or attempt(lambda: slices_of_cells(part, part.sums(cells.terms, cells.by)))

    def _calibration(self, model: Model, whole: PartScan) -> Shown | str:
        if not self._calibrates_rows:
            return self._why_no_cells(whole) or attempt(calibration_scan, whole)
        if model.value not in self.calibrations:
            self.calibrations.update(calibrate_rows(self.history, self.shown, [each.value for each in self.models]))
        return self.calibrations[model.value]

    @cached_property
    def _calibrates_rows(self) -> bool:
        """Cells will not do for clusters or classes. And few rows in a file are soon read again, for exact figures."""
        if self.gathered.costliest is None:
            return False
        few = sum(model.scores["n"] for model in self.models) <= EXACT_ROWS
        is_cheap = few and self.history.rows.dialect.rereads_cheaply and not self.is_narrowed
        return is_cheap or not has_cells(self.history)

    def _why_no_cells(self, part: PartScan) -> str:
        """A narrowed view reads nothing."""
        question = part.for_store(cells_of(part))
        if part.store.holds(question):
            return ""
        if self.gathered.costliest is None and not part.settings()["rollup"]["histogram"]:
            return ""  # the rollup will say so itself
        keys = [key for key in question.by if key != "cell"]
        too_many = part.roles.segments and count_cells(part, keys) > 5 * MOST_CELLS
        return _TOO_MANY_CELLS if self.is_narrowed or too_many else ""


def calibrate_rows(history: PartScan, shown: Window | None, models: Sequence[Any]) -> Calibrations:
    """For these values of the model column, in the reads that one would take."""
    whole = in_window(history, shown).split_by([])
    try:
        if not whole.roles.model:
            return {None: calibration_scan(whole.as_rows()).shown}
        return {value: result.shown for value, result in calibration_by_model(_rows_of(whole, models)).items()}
    except InputError as error:
        return dict.fromkeys(models, _reason(error))


def _rows_of(whole: PartScan, models: Sequence[Any]) -> RowScan:
    """With classes, their scores would take a read of their own."""
    assert whole.roles.model
    scan = whole.as_rows()
    column = Cell("model", whole.roles.model, scan.rows.dialect)
    steps = scan.query.where("studied_models", " OR ".join(has_key(column, value) for value in models))
    if whole.spec.binary:
        return replace(scan, steps=steps)
    asked, scores = score_totals(whole), scan_for_scores(whole)
    scores = scores.take(np.array([model in models for model in scores.keys["model"]], np.bool_))
    return replace(scan, steps=steps, memory=Memory([(Totals([*COUNT_TERMS, *asked.terms], asked.by), scores)]))


def attempt(analysis: Callable[..., Result | str], *arguments: object) -> Shown | str:
    """The rows have been scored by now, so a refusal means that this analysis does not suit them."""
    try:
        result = analysis(*arguments)
    except InputError as error:
        return _reason(error)
    return result if isinstance(result, str) else result.shown


def _reason(error: InputError) -> str:
    return str(error).splitlines()[0]
