"""The tables that show each series' calibration: bins, the spread of forecasts, and the ranking curves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from logloss.analyses.calibrating.histograms import FirstPass, GroupedCells
from logloss.analyses.calibrating.second_pass import SecondPass
from logloss.queries.query import piecewise
from logloss.stats import ranking, reliability
from logloss.stats.histogram import Histogram, first_of_run, grid_bin, grid_edge
from logloss.stats.intervals import cluster_spread, effective_units, quiet
from logloss.stats.scores import whole
from logloss.sums import Floats, Indices, Sums, add_by

SPREAD_BINS = 20


@dataclass(frozen=True)
class SeriesRows:
    """A table's columns, with each row's series."""

    columns: Mapping[str, Any]
    series: Indices


@dataclass(frozen=True)
class Bins:
    """Cells, with a group for each series, and the bins that they fall in. Bins are numbered on through the series."""

    cells: Histogram
    places: Indices  # each cell's bin
    series: Indices  # each bin's
    lower: Floats
    upper: Floats
    n: Any
    sql: Callable[[], str]  # a row's bin, which only clusters need

    def total(self, values: Floats) -> Floats:
        return add_by(self.places, values, len(self.series))


def equal_bins(first: FirstPass, bins: int) -> Bins:
    cells, every = first.grid.by(first.series_keys), first.grid.cells
    series, number = np.divmod(np.arange(cells.size * bins), bins)
    places = cells.group * bins + cells.part.astype(np.intp)
    sql = partial(first.for_each_series, [f"bin + {place * bins}" for place in range(cells.size)])
    n = _rows_in_bins(first, every, every.part, series, number)
    return Bins(cells, places, series, number / bins, (number + 1) / bins, n, sql)


def adaptive_bins(first: FirstPass, closest: GroupedCells) -> Bins:
    """Each bin runs from its least forecast, or on the grid from its first cell's edge, to the next bin's."""
    is_exact, every = closest.cells.exact_in == "p", closest.cells
    cells = closest.by(first.series_keys) if is_exact else first.grid.by(first.series_keys).whole_cells()
    places = reliability.adaptive_bins(cells)
    starts = first_of_run(places)
    series, cuts = cells.group[starts], cells.p[starts] if is_exact else cells.cell[starts]
    lower = np.where(first_of_run(series), 0.0, cuts if is_exact else grid_edge(cuts))
    upper = np.where(np.roll(first_of_run(series), -1), 1.0, np.roll(lower, -1))

    def sql() -> str:
        column, number = "p" if is_exact else "cell", first.forecast.dialect.number
        own = [np.flatnonzero(series == place).tolist() or [0] for place in range(cells.size)]
        return first.for_each_series([piecewise(column, [*map(number, cuts[bins[1:]])], bins) for bins in own])

    n = _rows_in_bins(first, every, every.part if is_exact else every.cell, series, cuts)
    return Bins(cells, places, series, lower, upper, n, sql)


@quiet
def bin_rows(second: SecondPass, bins: Bins, planned: Bins) -> SeriesRows:
    """Clusters were totalled in the `planned` bins, which had to be drawn before the exact forecasts were known."""
    cells, total = bins.cells, bins.total
    weight, rows = total(cells.weight), total(cells.sums["cell_n"])
    rate, mean_prob = total(cells.positives) / weight, total(cells.weight * cells.p) / weight
    # So many plain rows would fix the rate as well. The pull to 1/2 keeps that defined at a rate of 0 or 1.
    centre = ((rate + 0.5 / rows) / (1 + 1 / rows))[bins.places]
    unit = total(cells.squared_misses(centre)) / total(cells.squared_errors(centre))
    if (clustered := second.bin_clusters()) is not None:
        own = slice(None) if bins is planned else _bins_of(bins.series, mean_prob, planned.series, planned.lower)
        unit = np.fmax(unit, _cluster_weight(planned, clustered)[own])
    lower, upper = reliability.wilson_interval(rate, weight / unit, second.first.scan.spec.confidence)
    columns = {"lower": bins.lower, "upper": bins.upper, "n": bins.n, "mean_prob": mean_prob, "base_rate": rate}
    return SeriesRows(columns | {"ci_lower": lower, "ci_upper": upper}, bins.series)


def spread_rows(first: FirstPass) -> SeriesRows:
    every = first.grid.cells
    series, number = np.divmod(np.arange(len(first.series) * SPREAD_BINS), SPREAD_BINS)
    places = _series_of(first, every) * SPREAD_BINS + grid_bin(every.cell, SPREAD_BINS).astype(np.intp)
    n, yes, no = (add_by(places, every.sums[f"cell_{name}"], len(series)) for name in ("n", "positives", "negatives"))
    edges = {"lower": number / SPREAD_BINS, "upper": (number + 1) / SPREAD_BINS}
    return SeriesRows(edges | {"n": whole(n), "positives": yes, "negatives": no}, series)


def curve_rows(second: SecondPass) -> dict[str, SeriesRows]:
    series, points = ranking.curve_points(second.closest.by(second.first.series_keys))
    # An ROC curve starts where nothing is flagged.
    starts = np.flatnonzero(first_of_run(series))
    roc = {
        "threshold": np.insert(points["threshold"], starts, np.nan),
        "false_positive_rate": np.insert(points["false_positive_rate"], starts, 0),
        "true_positive_rate": np.insert(points["recall"], starts, 0),
    }
    return {
        "roc": SeriesRows(roc, np.insert(series, starts, series[starts])),
        "precision_recall": SeriesRows({name: points[name] for name in ("threshold", "recall", "precision")}, series),
    }


def _series_of(first: FirstPass, every: Histogram) -> Indices:
    return first.grid.totals.grouping(first.series_keys)[1][every.group]


def _rows_in_bins(first: FirstPass, every: Histogram, values: Floats, series: Indices, starts: Any) -> Any:
    """From a pass's own cells, since those of a grouping leave out rows without weight."""
    places = _bins_of(_series_of(first, every), values, series, starts)
    return whole(add_by(places, every.sums["cell_n"], len(series)))


def _bins_of(own_series: Indices, values: Floats, series: Indices, starts: Floats) -> Indices:
    """The bin of its own series that each value has reached. NumPy orders complex numbers as pairs."""
    starts = np.where(first_of_run(series), -1e300, starts)
    return np.maximum(np.searchsorted(series + 1j * starts, own_series + 1j * values, "right") - 1, 0)


@quiet
def _cluster_weight(bins: Bins, clustered: Sums) -> Floats:
    """How much of each bin's weight is worth one independent row."""
    weight = bins.total(bins.cells.weight)
    rate, sums = bins.total(bins.cells.positives) / weight, Sums({"shown_bin": range(len(weight))}, {"weight": weight})
    clustered = clustered.aligned(sums)
    variance = cluster_spread(sums, clustered, "positives").error ** 2
    return weight / np.where(variance > 1e-25, rate * (1 - rate) / variance, effective_units(sums, clustered))
