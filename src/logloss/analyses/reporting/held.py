"""A source that has been read once, and the reports on any days and segments of it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Any

import numpy as np

from logloss.analyses.command import result_of
from logloss.analyses.comparing.results import Events
from logloss.analyses.monitoring.drift import drift_scan
from logloss.analyses.monitoring.reference import EARLIEST, Reference
from logloss.analyses.reporting.copying import copy_rows
from logloss.analyses.reporting.gathering import by_period, cluster_reads, gather, has_cells, in_window, reads_are_dear
from logloss.analyses.reporting.health import HealthCheck
from logloss.analyses.reporting.pairing import Comparisons
from logloss.analyses.reporting.part import PartScan
from logloss.analyses.reporting.repeating import repeating_call
from logloss.analyses.reporting.results import ReportResult
from logloss.analyses.reporting.study import Calibrations, Model, Studies, attempt, calibrate_rows
from logloss.analyses.scoring.fields import scan_for_scores, scores_by
from logloss.engines.fetching import MemoryCopy
from logloss.engines.rounds import Job
from logloss.errors import InputError, listing
from logloss.render import words
from logloss.render.report.contents import NO_ROWS, Report, Study, View, shares_few_events
from logloss.render.shown import Shown
from logloss.result import Finding
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.options import Period
from logloss.settings.roles import named
from logloss.settings.window import Window
from logloss.table import Table

MOST_STUDIES = 8  # further models appear in the tables only
_MOST_SERIES = 200  # models times classes
_FEWEST_WEEKS_FOR_MONTHS = 8
_EVERYTHING = View()


@dataclass(frozen=True)
class Method:
    """The report's own options. `shown` is the window, if the scan also reads a reference outside it."""

    reference: Reference = EARLIEST
    shown: Window | None = None
    events: Events = "shared"


class HeldSource:
    def __init__(
        self,
        scan: Scan,
        options: Mapping[str, Any],
        keep: Sequence[str] = (),
        source: Any = None,
        *,
        columns: Sequence[Column] | None = None,
        method: Method | None = None,
    ) -> None:
        """With `columns`, even none, the sums are fine enough for views by those, the segments, the model and days."""
        if keep and not isinstance(scan, RowScan):
            raise InputError(f"--keep does not apply. {NO_ROWS}")
        self._method = method = method or Method()
        kept = [named(scan.rows.relation.columns, "keep", name) for name in keep]
        further = [each for each in columns or () if each not in (*scan.roles.segments, scan.roles.model)]
        gather_from = partial(gather, keep=kept, columns=further, shown=method.shown, views=columns is not None)
        self._gathered = gather_from(scan)
        if columns is not None and _views_need_rows(self._gathered.whole, method.events):
            scan, self._gathered = copy_rows(scan, self._gathered, [*further, *kept], gather_from)
        self._whole = in_window(self._gathered.whole, method.shown)
        self._every = scan.spec.every
        self._calibrations: Calibrations = {}
        self._comparisons = Comparisons(scan, self._whole, method.events, for_views=columns is not None)
        self._check = HealthCheck(self._gathered, method.reference, self._every or "week")
        if isinstance(scan, RowScan):  # or its settings would take another search for repeated ids
            scan = replace(scan, known_clusters=self._whole.clusters)
        self._call = repeating_call(scan, self._whole.spec.window, options, keep, source)
        self._settings = {name: value for name, value in scan.settings().items() if name in ("prob", "model")}

    def close(self) -> None:
        """Drop any copy of the rows. The source itself stays open."""
        if isinstance(self._whole.engine, MemoryCopy):
            self._whole.engine.close()

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """What a view can choose from: each column's values as they are shown, commonest first."""
        return {title: list(values) for title, values in self._choices.items()}

    @cached_property
    def days(self) -> tuple[date, date] | None:
        return _days(self._whole)

    def report(self, view: View = _EVERYTHING) -> Report:
        history, shown = self._history(view), self._window(view)
        calibrations = {} if _is_narrowed(view) else self._calibrations
        with self._read_together(history, shown, view, calibrations) if reads_are_dear(history) else nullcontext():
            return self._report(history, shown, view, calibrations)

    @contextmanager
    def _read_together(
        self, history: PartScan, shown: Window | None, view: View, calibrations: Calibrations
    ) -> Iterator[None]:
        """Whatever may read a server's table, and needs nothing of the rest, shares its statements."""
        part = in_window(history, shown)
        scores = scan_for_scores(part.split_by([]))
        scores = scores.take(scores["weight"] > 0)
        models = list(dict.fromkeys(scores.keys.get("model", [None])))
        jobs = self._cluster_jobs(history, shown, view)
        # Which models are examined is known only after the comparison, so all are calibrated unless they are many.
        if not has_cells(history) and (len(models) <= MOST_STUDIES or len(scores) <= _MOST_SERIES):
            jobs.append(lambda: calibrations or calibrations.update(calibrate_rows(history, shown, models)))
        comparing = [partial(self._comparisons.of, part)] if len(models) > 1 else []
        with self._gathered.rounds.rehearsed([*jobs, *comparing]).answering():
            _run(jobs)  # the rehearsal leaves the last one unfinished
            yield

    def _cluster_jobs(self, history: PartScan, shown: Window | None, view: View) -> list[Job]:
        """For all rows, the health check and the trend's unit both follow from the first totals of clusters."""
        if view != _EVERYTHING:
            return cluster_reads(history, shown, self._check.every, self._unit)
        health = [*cluster_reads(history, shown, self._check.every), lambda: self._health_of_all]
        return [partial(_run, health), partial(self._hold_clusters, history, shown)]

    def _hold_clusters(self, history: PartScan, shown: Window | None) -> None:
        _run(cluster_reads(history, shown, self._check.every))
        _run(cluster_reads(history, shown, self._unit))  # which follows from those totals

    def _report(self, history: PartScan, shown: Window | None, view: View, calibrations: Calibrations) -> Report:
        part = in_window(history, shown)
        models = self._models(part)
        comparison = self._comparisons.of(part) if len(models) > 1 else None
        models = _in_order(models, comparison)
        health = self._health(history, shown, view)
        examined = _examined(models, health)
        reference, is_narrowed = self._method.reference, _is_narrowed(view)
        each = Studies(self._gathered, history, shown, self._unit, reference, examined, is_narrowed, calibrations)
        studies = [each.of(model) for model in examined]
        summary = self._summary(part, models, studies)
        return Report(summary, health, studies, comparison, self._call, view, _days(part), _undated(part))

    def _health(self, history: PartScan, shown: Window | None, view: View) -> Shown:
        if view == _EVERYTHING:
            return self._health_of_all
        # A view that ends in the past is not stale for that.
        return self._check.of_view(history, shown, live=view.until is None).shown

    @cached_property
    def _health_of_all(self) -> Shown:
        return self._check.of_source(self._method.shown).shown

    def _summary(self, part: PartScan, models: Sequence[Model], studies: Sequence[Study]) -> Shown:
        records = [{"model": model.name, **model.scores} for model in models]
        fields = {"models": Table({name: [record[name] for record in records] for name in records[0]})}
        settings = self._settings | self._method.reference.settings() | {"every": self._every}
        counts = Counts.of(part.sums([]))
        return result_of(ReportResult, part, counts, fields, "models", _findings(studies), settings).shown

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.title: column for column in self._whole.store.keys}

    @cached_property
    def _choices(self) -> dict[str, dict[str, Any]]:
        return {title: self._values_of(column) for title, column in self._columns.items()}

    def _values_of(self, column: Column) -> dict[str, Any]:
        sums = self._whole.split_by([column]).sums([], ["segment_0"])
        values = sums.take(np.argsort(-sums["scored"], kind="stable")).keys["segment_0"]
        return {words.cell(value): value for value in values}

    def _history(self, view: View) -> PartScan:
        """The view's rows on every day that was read, since drift takes its reference from any of them."""
        chosen = {}
        for title, value in view.only.items():
            if value not in self._choices.get(title, {}):
                raise InputError(f"No rows have {listing([value])} in {listing([title])}. Choose another value.")
            chosen[self._columns[title]] = self._choices[title][value]
        history = self._gathered.whole.choosing(chosen)
        if view.by is None:
            return history
        columns = [self._columns[title] for title in view.by]
        return history.split_by([column for column in columns if column != history.roles.model])

    def _window(self, view: View) -> Window | None:
        if not view.since and not view.until:
            return self._method.shown
        if self._gathered.why_undated:
            raise InputError(f"The days cannot be narrowed. {self._gathered.why_undated}")
        widest = self._whole.spec.window
        return Window(view.since or widest.since, view.until or widest.until)

    def _models(self, part: PartScan) -> list[Model]:
        """Each that has scored rows, on all of its own."""
        column, whole = part.roles.model, part.split_by([])
        scores = scores_by(whole, scan_for_scores(whole), ["model"] if column else [])
        values = scores.sums.keys.get("model", [None])
        is_named = column is not None and len(self._choices[column.title]) > 1
        return [
            Model(words.cell(value) if is_named else None, value, record)
            for value, record in zip(values, Table(scores.fields).records(), strict=True)
            if record["log_loss"] is not None
        ]

    @cached_property
    def _unit(self) -> Period:
        """Weeks unless told, or months where most weeks hold too few events to say anything. The same in any view."""
        if self._every or self._gathered.why_undated:
            return self._every or "week"
        whole = self._gathered.whole.split_by([])
        if column := whole.roles.model:
            whole = whole.choosing({column: next(iter(self._choices[column.title].values()))})
        drift = attempt(drift_scan, by_period(whole, "week"))
        statuses = [] if isinstance(drift, str) else [period["status"] for period in drift.periods]
        return "month" if statuses.count("too_small") > max(len(statuses) / 2, _FEWEST_WEEKS_FOR_MONTHS) else "week"


def _views_need_rows(whole: PartScan, events: Events) -> bool:
    has_rivals = whole.roles.model is not None and len(whole.sums([], ["model"])) > 1
    return not has_cells(whole) or (has_rivals and (events != "shared" or whole.spec.pick != "all"))


def _run(jobs: Sequence[Job]) -> None:
    for job in jobs:
        job()


def _is_narrowed(view: View) -> bool:
    return bool(view.only or view.since or view.until)


def _in_order(models: Sequence[Model], comparison: Shown | str | None) -> list[Model]:
    """As the comparison ranks them. Losses on different events rank nothing, so otherwise the largest comes first."""
    ranked, sizes = [], [model.scores["n"] for model in models]
    if comparison is not None and not isinstance(comparison, str) and not shares_few_events(comparison, sizes):
        ranked = comparison.models
    places = {model["model"]: place for place, model in enumerate(ranked)}
    return sorted(models, key=lambda model: (places.get(model.name, len(places)), -model.scores["n"]))


def _examined(models: Sequence[Model], health: Shown) -> list[Model]:
    """The first few, in their order, but any that fails the health check gets a place."""
    column = health.settings["model"]
    failing = [check["key"][column] for check in health.checks if check["status"] == "fail" and column in check["key"]]
    chosen = [model.value for model in sorted(models, key=lambda model: model.value not in failing)[:MOST_STUDIES]]
    return [model for model in models if model.value in chosen]


def _findings(studies: Sequence[Study]) -> list[Finding]:
    """Each once, under the names of the models that it holds for."""
    holders: dict[Finding, list[str]] = {}
    for study in studies:
        for finding in study.score.findings:
            holders.setdefault(finding, []).extend([study.model] if study.model else [])
    return [
        replace(finding, message=f"For {' and for '.join(names)}: {finding.message}") if names else finding
        for finding, names in holders.items()
    ]


def _days(part: PartScan) -> tuple[date, date] | None:
    if not part.roles.time:
        return None
    daily = part.sums([], ["day"])
    days = [day for day in daily.take(daily["scored"] > 0).keys["day"] if day]
    return (min(days), max(days)) if days else None


def _undated(part: PartScan) -> int:
    if not part.roles.time:
        return 0
    daily = part.sums([], ["day"])
    return round(sum(n for day, n in zip(daily.keys["day"], daily["scored"], strict=True) if day is None))
