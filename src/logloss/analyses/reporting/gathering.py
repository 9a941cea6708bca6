"""The one read that a report's sections share: sums by model, segment and day, the cells, and the worst rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logloss.analyses.calibrating.classes import class_rows
from logloss.analyses.monitoring.history import totals_of
from logloss.analyses.monitoring.pooling import with_finest_model
from logloss.analyses.reporting.part import PartScan
from logloss.analyses.reporting.stacking import check_each_forecast, stacked
from logloss.analyses.reporting.store import IN_WINDOW, Store, part_keys
from logloss.analyses.reporting.worst_rows import Costliest, costliest, reread_costliest
from logloss.analyses.scoring.fields import scan_for_scores, score_clusters, score_totals
from logloss.engines.rounds import Job, Rounds
from logloss.errors import InputError
from logloss.queries.drift_terms import coverage_terms
from logloss.queries.histogram import grid_cell, histogram_terms
from logloss.queries.query import Query
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.scan.base import Scan
from logloss.scan.dates import with_date_formats
from logloss.scan.questions import Question, Totals
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.options import Period
from logloss.settings.window import Window
from logloss.sums import Sums

#: Cells are held by further keys only if they come to no more than this many. A group fills at most so many.
MOST_CELLS, _CELLS_OF_A_GROUP = 600_000, 700
#: A narrowed view shows the worst rows that it finds among those held.
_ROWS_HELD, _ROWS_HELD_FOR_VIEWS = 200, 2000


@dataclass(frozen=True)
class Gathered:
    source: Scan  # with a row for each model. It knows by now whether ids repeat
    whole: PartScan  # every day that was read, split by the --by columns
    costliest: Costliest | None  # a rollup has no rows
    why_undated: str  # empty if there are days
    rounds: Rounds  # with the answers to the narrow looks at the source

    @property
    def models_share_events(self) -> bool:
        """Without the sums allowing for it, as they are clustered only for each model's own sake."""
        return bool(self.source.clusters) and not self.whole.clusters


def gather(
    scan: Scan, keep: Sequence[Column], columns: Sequence[Column], shown: Window | None, *, views: bool
) -> Gathered:
    """`columns` are held besides the segments, and `shown` is the window if more was read.

    With `views`, what a narrowed report needs is held too.
    """
    if len(scan.roles.forecasts) == 1:
        return _gather(scan, keep, columns, shown, views)
    try:
        gathered = _gather(scan, keep, columns, shown, views)
    except InputError:
        check_each_forecast(scan)
        raise
    if not in_window(gathered.whole, shown).sums([], ["model"])["scored"].all():
        check_each_forecast(scan)
    return gathered


def _gather(
    scan: Scan, keep: Sequence[Column], columns: Sequence[Column], shown: Window | None, views: bool
) -> Gathered:
    rows, why_undated = _dated(scan)
    if len(rows.roles.forecasts) > 1:
        rows = stacked(rows)
    source = scan.with_rows(rows)
    rounds = Rounds(scan.engine, scan.rows.relation, rows.inside_window)
    if isinstance(source, RowScan):
        rounds = rounds.rehearsed(_looks(source, shown))
        with rounds.answering():
            store = _store_of_rows(source, columns, keep, shown, dated=not why_undated)
    else:
        store = _store_of_rollup(source, columns)
    segments = tuple(column for column in rows.roles.segments if column != rows.roles.model)
    rows = rows.with_roles(segments=segments, time=None if why_undated else rows.roles.time).with_spec(every=None)
    whole = PartScan(scan.engine, rows, store)
    questions = _questions(whole, shown)
    if not isinstance(store.scan, RowScan):
        store.fetch(questions)
        gathered = Gathered(source, whole, None, why_undated, rounds)
    else:
        kept = dict(list(numbered("kept", [*columns, *keep]).items())[len(columns) :])
        keys = [*_finest_keys(whole), *kept, *([IN_WINDOW] if shown is not None else [])]
        most = _ROWS_HELD_FOR_VIEWS if views else _ROWS_HELD
        if reads_are_dear(whole):
            [listed] = _fetch(store, questions, costliest(store.scan, keys, most))
        else:
            store.fetch(questions)
            listed = reread_costliest(store.scan, keys, most, store.answer(questions[0]))
        titles = {key: column.title for key, column in kept.items()}
        gathered = Gathered(source, whole, Costliest(listed, titles), why_undated, rounds)
    scan_for_scores(in_window(whole, shown))  # a fault in the input stops the report here
    if views:
        _hold_cells_for_views(whole, shown)
    return gathered


def _looks(source: RowScan, shown: Window | None) -> list[Job]:
    """For repeated ids now, and for the model column and the classes that later reads would have to wait for."""
    jobs: list[Job] = [lambda: source.clusters, partial(with_finest_model, source)]
    if source.roles.class_column:
        rows = source.rows if shown is None else source.rows.with_spec(window=shown)
        jobs.append(partial(class_rows, RowScan(source.engine, rows, known_clusters=())))
    return jobs


def _fetch(store: Store, questions: Sequence[Question], worst: tuple[Query, Sequence[str]]) -> list[Sums]:
    """If every segment's cells are too many to fetch, only the search for slices need go without."""
    try:
        return store.fetch(questions, [worst])
    except InputError:
        without_cells = [question for question in questions if "cell" not in question.by]
        if len(without_cells) == len(questions):
            raise
        return store.fetch(without_cells, [worst])


def in_window(part: PartScan, window: Window | None) -> PartScan:
    return part if window is None else part.with_rows(part.rows.with_spec(window=window))


def by_period(part: PartScan, unit: Period) -> PartScan:
    return part.with_rows(part.rows.with_spec(every=unit).with_roles(needs_time=True))


def has_cells(part: PartScan) -> bool:
    """Whether calibration and slices can be had from cells, which know nothing of clusters or classes."""
    return part.spec.binary and not part.clusters


def cells_of(part: PartScan) -> Totals:
    return Totals(histogram_terms(part.rows), [*part.rows.segments, "cell"])


def finest_sums(whole: PartScan) -> Sums:
    """By every key of the store."""
    keys = _finest_keys(whole)
    return whole.store.answer(Totals([], keys)).regroup(keys)


def count_cells(whole: PartScan, keys: Sequence[str]) -> float:
    """At most this many cells lie in the groups that these keys of the store make."""
    groups = finest_sums(whole).regroup(keys)
    return float(np.minimum(groups["scored"], _CELLS_OF_A_GROUP).sum())


def _dated(scan: Scan) -> tuple[CleanRows, str]:
    """A time column that was only found by its name may be unreadable, which costs only the sections on time."""
    if scan.spec.timeless:
        return scan.rows, "The rows were said to have no time."
    if not scan.roles.time:
        return scan.rows, "No time column was found (--time)."
    try:
        return with_date_formats(scan.engine, scan.rows) if isinstance(scan, RowScan) else scan.rows, ""
    except InputError as error:
        return scan.rows, str(error).splitlines()[0]


def _store_of_rollup(scan: Scan, columns: Sequence[Column]) -> Store:
    segments = tuple(dict.fromkeys([*scan.roles.segments, *columns]))
    keys = _store_keys(numbered("segment", segments), scan.roles.model)
    return Store(scan.with_rows(scan.rows.with_roles(segments=segments)), keys)


def _store_of_rows(
    scan: RowScan, columns: Sequence[Column], keep: Sequence[Column], shown: Window | None, *, dated: bool
) -> Store:
    """The `columns` are carried like kept ones, since as segments they would change what --pick chooses."""
    rows = replace(scan.rows, kept=(*columns, *keep))
    derived = part_keys(rows, shown) if dated else {}
    if rows.spec.binary:
        derived["cell"] = grid_cell(rows)
    whole = RowScan(scan.engine, rows, rows.query.derive("part_keys", derived), scan.clusters_within_models)
    named = numbered("kept", columns) | numbered("segment", rows.roles.segments)
    return Store(whole, _store_keys(named, rows.roles.model), shown)


def _store_keys(named: Mapping[str, Column], model: Column | None) -> dict[Column, str]:
    return {column: key for key, column in named.items()} | ({model: "model"} if model else {})


def _finest_keys(whole: PartScan) -> list[str]:
    keys = list(whole.store.keys.values())
    return [*keys, "day"] if whole.roles.time else keys


def _questions(whole: PartScan, shown: Window | None) -> list[Question]:
    """The plain sums that the sections will ask for. Where a read is cheap, the cells can wait."""
    foreseen = _foreseen(whole, shown, whole.store.scan.spec.every or "week")
    questions = [part.totals_for_store(question) for part, question in foreseen if isinstance(question, Totals)]
    finest = [*_finest_keys(whole), *([IN_WINDOW] if whole.store.window is not None else [])]
    ahead: list[Question] = [Totals(each.terms, sorted({*finest, *each.by})) for each in questions]
    if reads_are_dear(whole) and has_cells(whole):
        ahead.append(in_window(_of_any_model(whole), shown).for_store(cells_of(whole)))
    return ahead


def reads_are_dear(part: PartScan) -> bool:
    return isinstance(part.store.scan, RowScan) and not part.rows.dialect.rereads_cheaply


def cluster_reads(history: PartScan, shown: Window | None, *units: Period) -> list[Job]:
    """The reads that fetch every total of clusters that a view with these periods will ask for."""
    asked: dict[Store, list[Question]] = {}
    for unit in units if history.clusters and reads_are_dear(history) else ():
        for part, question in _foreseen(history, shown, unit):
            if not isinstance(question, Totals):
                asked.setdefault(part.store_of_clusters, []).append(part.for_store(question))
    return [partial(store.fetch, questions) for store, questions in asked.items()]


def _of_any_model(part: PartScan) -> PartScan:
    """Every model asks the same."""
    return part.choosing({part.roles.model: None}) if part.roles.model else part


def _foreseen(history: PartScan, shown: Window | None, unit: Period) -> Iterator[tuple[PartScan, Question]]:
    """Each question, with the part that will ask it."""
    for part in (history, _of_any_model(history)):
        window = in_window(part, shown)
        if part.roles.time:
            for trend in (by_period(part, unit), by_period(part.split_by([]), unit)):
                yield from ((trend, question) for question in totals_of(trend))
            yield by_period(window, unit), score_clusters(window, ["period"])  # the health check's latest week
        else:
            yield window, score_totals(window, extra=coverage_terms(part.rows))
        for keys in ([], *([key] for key in window.rows.segments)):
            yield window, score_clusters(window, keys)


def _hold_cells_for_views(whole: PartScan, shown: Window | None) -> None:
    """By day if that is not too many, or else by the held columns alone."""
    columns = list(whole.store.keys.values())
    for keys in (_finest_keys(whole), columns) if has_cells(whole) else ():
        if count_cells(whole, keys) <= MOST_CELLS:
            asked = in_window(whole, shown).totals_for_store(cells_of(whole))
            with suppress(InputError):  # a rollup without a histogram
                whole.store.fetch([Totals(asked.terms, list(dict.fromkeys([*keys, *asked.by])))])
            return
