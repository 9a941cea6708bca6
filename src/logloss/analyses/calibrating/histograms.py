"""The first pass over a source: its forecasts counted on the fixed grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from logloss.analyses.calibrating.binary_sql import against_the_rest
from logloss.analyses.calibrating.classes import class_rows
from logloss.analyses.scoring.fields import scan_for_scores, score_clusters, score_totals
from logloss.errors import InputError
from logloss.grid import GRID_BINS
from logloss.queries import probes
from logloss.queries.aggregate import add_up_at_once
from logloss.queries.histogram import cell_of, cell_terms, equal_bin, histogram_terms
from logloss.queries.matching import has_key
from logloss.queries.query import Query, case, piecewise
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.forecasts import Forecast
from logloss.queries.rows.status import IS_SCORED
from logloss.queries.together import Grouped
from logloss.scan.base import Scan
from logloss.scan.questions import Question
from logloss.scan.rows import RowScan
from logloss.stats.histogram import Histogram, grid_bin
from logloss.sums import Floats, Indices, Sums, add_by

#: Up to this many rows, each distinct forecast has a cell of its own.
EXACT_ROWS = 200_000
#: More groups than this among the first rows, and the cells are read apart from the scores.
_FEW_GROUPS, _FIRST_ROWS = 300, 100_000
#: The sums that are needed only for whole groups, and the score's sums that equal them.
_WHOLE = {"cell_loss": "loss", "cell_brier": "brier", "cell_certain_misses": "certain_misses"}


@dataclass(frozen=True)
class GroupedCells:
    """One pass's cells. Each has the group of its row in `totals`, which is keyed by all the pass's keys."""

    totals: Sums
    cells: Histogram
    _regrouped: dict[tuple[str, ...], Histogram] = field(default_factory=dict, repr=False)

    def by(self, keys: Sequence[str]) -> Histogram:
        if tuple(keys) not in self._regrouped:
            distinct, places = self.totals.grouping(keys)
            self._regrouped[tuple(keys)] = self.cells.regrouped(places[self.cells.group], len(distinct))
        return self._regrouped[tuple(keys)]

    def split(self, sums: Sums, exact_in: str | None) -> "GroupedCells":
        """The same groups, from sums of their cells that are also keyed by `part`."""
        cells = _histogram(sums, self.totals, _numbers(sums, "part"))
        return GroupedCells(self.totals, replace(cells, exact_in=exact_in))


@dataclass(frozen=True)
class FirstPass:
    scan: Scan
    fine: Sums  # as from `scan_for_scores`
    grid: GroupedCells  # whose `part` is the equal-width bin
    pairs: RowScan | None  # binary rows with `cell`; a rollup has none
    forecast: Forecast
    classes: Sequence[str] = ()  # named by the key `class_index`, whose last value is the top label
    apart: Sequence[str] = ()  # the key `model`, if models are never pooled
    closest: GroupedCells | None = None  # if a closer look at the cells has been had, or none is wanted

    @property
    def series_keys(self) -> list[str]:
        """A series is never pooled with another. It has its own line, bins and curves."""
        return [key for key in self.grid.totals.keys if key in self.apart or key == "class_index"]

    @cached_property
    def series(self) -> Sums:
        return self.grid.totals.regroup(self.series_keys)

    def for_each_series(self, expressions: Sequence[str]) -> str:
        """SQL that gives each row the expression of its series."""
        indices = self.series.keys.get("class_index", [0] * len(self.series))
        models, places = self.series.grouping(self.apart)
        pieces = []
        for place in range(len(models)):
            own = np.flatnonzero(places == place).tolist()
            pieces.append(piecewise("class_index", [str(indices[i]) for i in own[1:]], [expressions[i] for i in own]))
        column = self.scan.roles.model
        if not self.apart or column is None:
            return pieces[0]
        model = Cell("model", column, self.forecast.dialect)
        return case(*((has_key(model, value), piece) for (value,), piece in zip(models, pieces, strict=True)))

    @property
    def is_small(self) -> bool:
        return _is_small(self.fine, len(self.classes))


def first_pass(scan: Scan, keys: Sequence[str], bins: int = GRID_BINS, apart: Sequence[str] = ()) -> FirstPass:
    keys, forecast, cell_keys = [*apart, *keys], scan.rows.forecasts[0], _cell_keys(bins)
    if not isinstance(scan, RowScan):
        if "bin" in cell_keys:
            raise InputError(f"A rollup is exact only for --bins that divide {GRID_BINS}, such as 10 or 20.")
        fine = scan_for_scores(scan)
        grid = on_grid(scan.sums(cell_terms(scan.rows), [*keys, "cell"]), keys, bins, fine)
        return FirstPass(scan, fine, grid, None, forecast, apart=apart)
    if not scan.spec.binary or _has_many_groups(scan):
        return _apart_from_the_scores(scan, keys, bins, apart)
    by, terms = [*keys, *cell_keys], cell_terms(scan.rows)
    pairs = with_cells(scan, scan.query, forecast, bins)
    pairs = pairs.foreseeing(score_totals(pairs, by, terms), score_clusters(pairs, apart))
    sums = scan_for_scores(pairs, by, terms)
    fine = sums.regroup([key for key in sums.keys if key not in cell_keys])
    return FirstPass(pairs, fine, on_grid(sums, keys, bins, fine), pairs, forecast, apart=apart)


def with_cells(scan: RowScan, query: Query, forecast: Forecast, bins: int = GRID_BINS) -> RowScan:
    return scan.continued(query.derive("gridded", {"cell": cell_of(forecast), "bin": equal_bin(forecast, bins)}))


def exact_part(forecast: Forecast) -> str:
    """The column that tells distinct forecasts apart. Far out, distinct logits round to one probability."""
    return "z" if forecast.scale.is_log_odds else "p"


def on_grid(sums: Sums, keys: Sequence[str], bins: int = GRID_BINS, scores: Sums | None = None) -> GroupedCells:
    """From sums by cell. Those of binary rows leave the loss to their `scores`, which also know every group."""
    groups = sums.regroup(keys) if scores is None else scores.regroup(keys)
    part = _numbers(sums, "bin") if "bin" in sums.keys else grid_bin(_numbers(sums, "cell"), bins)
    cells = _histogram(sums, groups, part)
    totals = {name: add_by(cells.group, values, cells.size) for name, values in cells.sums.items()}
    totals |= {name: groups[name if scores is None else of_score] for name, of_score in _WHOLE.items()}
    return GroupedCells(Sums(groups.keys, totals), cells)


def _apart_from_the_scores(scan: RowScan, keys: Sequence[str], bins: int, apart: Sequence[str]) -> FirstPass:
    """A server gives the scores and the cells in one read. Elsewhere the scores come first, and if they show few rows
    the cells are exact at once.
    """
    rows = scan.rows
    questions: list[Question] = [score_totals(scan, keys), score_clusters(scan, apart)]
    if scan.spec.binary:
        names, groups, terms = [], list(keys), cell_terms(rows)
        query, forecast = scan.query, rows.forecasts[0]
    else:
        classes = class_rows(scan)
        scan, names, groups, terms = classes.scan, classes.names, [*keys, "class_index"], histogram_terms(rows)
        query, forecast = against_the_rest(scan.query, rows, classes.masses)
    pairs, by = with_cells(scan, query, forecast, bins), [*groups, *_cell_keys(bins)]
    parted = pairs.query.derive("parted", {"part": f"COALESCE({exact_part(forecast)}, 0)"}, IS_SCORED)
    if rows.dialect.rereads_cheaply:
        scan = scan.foreseeing(*questions)
        fine = scan_for_scores(scan, keys)
        by += ["part"] if _is_small(fine, len(names)) else []
        sums = pairs.fetch_sums(add_up_at_once(parted, terms, by, rows.dialect), by)
    else:
        of_cells = Grouped(add_up_at_once(parted, terms, by, rows.dialect), by)
        scan = scan.foreseeing(*questions, of_cells)
        sums, fine = scan.answer(of_cells), scan_for_scores(scan, keys)
    grid = on_grid(sums, groups, bins, None if names else fine)
    closest = grid.split(sums, exact_part(forecast)) if "part" in by else None
    return FirstPass(scan, fine, grid, pairs, forecast, names, apart, closest)


def _has_many_groups(scan: RowScan) -> bool:
    """Thousands of groups have nearly a cell for each row, and the score's sums for each cell would be a burden.

    Counts out of trials need those sums all the same, to measure their dispersion.
    """
    rows = scan.rows
    if not rows.segments or scan.spec.trials or not rows.dialect.rereads_cheaply:
        return False
    keys = {name: Cell.of(column, rows.dialect).key for name, column in rows.key_columns.items()}
    first_rows = Query(rows.relation.sql).derive("segments", keys).sql(rows.segments, limit=_FIRST_ROWS)
    found = scan.engine.probe(probes.count_groups(Query(f"(\n{first_rows}\n)"), rows.segments))
    return bool(found[0][0] > _FEW_GROUPS)


def _is_small(fine: Sums, classes: int) -> bool:
    rows = fine["scored"].sum()
    return bool(rows <= EXACT_ROWS and rows * classes <= 5 * EXACT_ROWS)


def _cell_keys(bins: int) -> list[str]:
    return ["cell", "bin"] if GRID_BINS % bins else ["cell"]


def _histogram(sums: Sums, groups: Sums, part: Floats) -> Histogram:
    own: Mapping[str, Floats] = {
        name: values for name, values in sums.values.items() if name.startswith("cell_") and name not in _WHOLE
    }
    return Histogram(len(groups), _places(sums, groups), _numbers(sums, "cell"), part, own)


def _places(sums: Sums, groups: Sums) -> Indices:
    """Each row's place among the groups."""
    keys = list(groups.keys)
    place_of = {key: place for place, key in enumerate(groups.key_rows(keys))}
    distinct, places = sums.grouping(keys)
    if not place_of.keys() >= set(distinct):
        raise InputError("The source changed while it was being read. Run again, or fix its rows with --until.")
    return np.array([place_of[key] for key in distinct], np.intp)[places]


def _numbers(sums: Sums, key: str) -> Floats:
    """Rows that are not scored have no cell, and no weight in any."""
    return np.nan_to_num(np.array(sums.keys[key], np.float64))
