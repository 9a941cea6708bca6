"""What the first pass leaves open, asked in one more read: finer cells, and the totals of clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from logloss import limits
from logloss.analyses.calibrating.histograms import FirstPass, GroupedCells, exact_part
from logloss.errors import InputError
from logloss.grid import LOGIT_STEPS, TAIL
from logloss.queries import probes
from logloss.queries.aggregate import Term
from logloss.queries.histogram import RESIDUAL_VALUES, cell_terms, fitted_by_line
from logloss.queries.query import case
from logloss.queries.rows.forecasts import Forecast
from logloss.queries.rows.status import IS_SCORED
from logloss.scan.questions import ClusterTotals, Question, Totals
from logloss.scan.rows import RowScan
from logloss.stats.histogram import Histogram
from logloss.stats.logistic import Line
from logloss.stats.miscalibration import CalibrationFit, Clustered
from logloss.stats.ranking import precision_doubt, roc_auc_bound, unordered_pairs
from logloss.sums import Sums, add_by

WANTED_BOUND = 0.002
#: The standard error that the grid may add to the average precision, so that it stays within 1e-4.
_WANTED_DOUBT = 2e-5
#: A finer pass splits every cell this many ways, and fits its steps to the spread within the most crowded ones.
_SPLIT, _CROWDED = 8, 24
#: It also puts up to this many rows in their exact order, in the cells where the average precision needs that most.
_ORDERED_ROWS = 20_000
#: A cell of one forecast needs no other sums.
_EXACT_SUMS = ("cell_n", "cell_positives", "cell_negatives", "cell_positive_squares", "cell_negative_squares")
_BIN_CLUSTERS = ClusterTotals({"positives": "y"}, ["shown_bin"], ["positives"])


@dataclass(frozen=True)
class SecondPass:
    first: FirstPass
    closest: GroupedCells  # the closest look that the data's size calls for, which may be the grid itself
    scan: RowScan | None = None  # only with clusters, whose totals it holds
    about: Line | None = None  # the line of each series, about which those totals are taken

    def clustered(self, totals: Sums) -> Clustered | None:
        """For groups with these totals, whose keys were among the `groupings`."""
        if self.scan is None or self.about is None:
            return None
        question = _residual_clusters(list(totals.keys))
        sums = self.scan.cluster_sums(question.values, question.by, question.means).aligned(totals)
        sums = Sums(sums.keys, {**sums.values, "weight": totals["cell_positives"] + totals["cell_negatives"]})
        own = totals.grouping(self.first.series_keys)[1]
        return Clustered(sums, Line(self.about.intercept[own], self.about.slope[own]))

    def bin_clusters(self) -> Sums | None:
        """By `shown_bin`."""
        if self.scan is None:
            return None
        return self.scan.cluster_sums(_BIN_CLUSTERS.values, _BIN_CLUSTERS.by, _BIN_CLUSTERS.means)


def second_pass(
    first: FirstPass,
    exact: bool = False,
    groupings: Sequence[Sequence[str]] = (),
    shown_bin: Callable[[], str] | None = None,
) -> SecondPass:
    """`groupings` are the keys by which clusters will be wanted, and `shown_bin` gives SQL for a row's bin."""
    pairs, closest = first.pairs, first.closest or first.grid
    if pairs is None:
        if exact:
            raise InputError("--exact needs the rows, and a rollup holds only a grid. Give the source of its rows.")
        return SecondPass(first, closest)

    columns: dict[str, str] = {}
    questions: list[Question] = []
    about = _lines(first) if pairs.clusters and groupings else None
    if about:
        number = first.forecast.dialect.number
        lines = [f"{number(a)} + {number(b)} * z" for a, b in zip(about.intercept, about.slope, strict=True)]
        columns |= fitted_by_line(first.for_each_series(lines))
        questions += [_residual_clusters([key for key in first.grid.totals.keys if key in keys]) for keys in groupings]
    if about and shown_bin:
        columns["shown_bin"] = shown_bin()
        questions.append(_BIN_CLUSTERS)

    exact_in = exact_part(first.forecast) if exact or first.is_small else None
    part = None if first.closest else exact_in or _finer_part(first)
    cells = Totals(_terms(pairs, bool(exact_in)), [*first.grid.totals.keys, "cell", "part"])
    if part:
        columns["part"] = case((IS_SCORED, f"COALESCE({part}, 0)"))
        questions.append(cells)

    scan = pairs.continued(pairs.query.derive("second_look", columns))
    if part and exact and first.grid.totals["cell_rows"].sum() > limits.SUM_ROWS:
        _check_size(scan, cells.by)
    scan = scan.foreseeing(*questions)
    if part:
        closest = first.grid.split(scan.sums(cells.terms, cells.by), exact_in)
    return SecondPass(first, closest, scan if about else None, about)


def _residual_clusters(keys: Sequence[str]) -> ClusterTotals:
    return ClusterTotals(RESIDUAL_VALUES, keys, ["gap"])


def _lines(first: FirstPass) -> Line:
    """Where no line can be fitted, the forecasts stand as they are."""
    line = CalibrationFit.of((first.closest or first.grid).by(first.series_keys)).line
    return Line(np.nan_to_num(line.intercept), np.nan_to_num(line.slope, nan=1))


def _terms(pairs: RowScan, is_exact: bool) -> list[Term]:
    return [term for term in cell_terms(pairs.rows) if term.name in _EXACT_SUMS or not is_exact]


def _finer_part(first: FirstPass) -> str | None:
    """None where the grid is fine enough, or where finer cells would be too many."""
    grid = first.grid
    if len(grid.cells.cell) * _SPLIT >= limits.SUM_ROWS / 3:
        return None
    each, pooled = grid.by(list(grid.totals.keys)), grid.by(first.series_keys)
    # In a small group a few chance pairs pass the bound, and sampling error dwarfs them.
    bounds = np.append(roc_auc_bound(pooled), roc_auc_bound(each)[each.total(each.sums["cell_rows"]) >= 1000])
    doubtful = (pooled.total(precision_doubt(pooled)) > _WANTED_DOUBT**2).any()
    if not doubtful and not (bounds > WANTED_BOUND).any():
        return None
    return _finer_step(each, _cells_to_order(pooled), first.forecast)


def _cells_to_order(cells: Histogram) -> list[int]:
    """The grid cells with the most doubt for each row, as many as can be afforded."""
    grid_cells, places = np.unique(cells.cell, return_inverse=True)
    doubt, rows = (add_by(places, each, len(grid_cells)) for each in (precision_doubt(cells), cells.sums["cell_rows"]))
    order = np.argsort(-doubt / rows, kind="stable")
    order = order[(doubt[order] > 0) & (rows[order] <= _ORDERED_ROWS)]
    return sorted(int(cell) for cell in grid_cells[order[np.cumsum(rows[order]) <= _ORDERED_ROWS]])


def _finer_step(cells: Histogram, ordered: Sequence[int], forecast: Forecast) -> str:
    """A number that rises with the forecast within any one grid cell."""
    number, crowding = forecast.dialect.number, unordered_pairs(cells)
    steps: dict[int, float] = {}
    for place in np.argsort(-crowding):
        if len(steps) == _CROWDED or crowding[place] < WANTED_BOUND / 4:
            break
        deviation = np.sqrt(max(cells.z_variance[place], 1e-20))
        steps.setdefault(int(cells.cell[place]), max(256 / deviation, LOGIT_STEPS * _SPLIT))
    parts = [(f"cell IN ({', '.join(map(str, ordered))})", "z")] if ordered else []
    parts += [(f"cell = {cell}", f"FLOOR(z * {number(step)})") for cell, step in steps.items()]
    return case(*parts, (f"ABS(z) < {TAIL}", f"FLOOR(z * {LOGIT_STEPS * _SPLIT})"), otherwise=number(0))


def _check_size(scan: RowScan, by: Sequence[str]) -> None:
    distinct = int(scan.engine.fetch(probes.count_groups(scan.query, by))[0][0])
    if distinct > limits.SUM_ROWS:
        raise InputError(
            f"--exact would hold {distinct:,} distinct forecasts, and the limit is {limits.SUM_ROWS:,}. Without it "
            f"the AUC comes with a bound on its error, normally {WANTED_BOUND} or less."
        )
