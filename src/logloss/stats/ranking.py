"""How well forecasts put positives above negatives."""

import numpy as np

from logloss.stats.histogram import Histogram, first_of_run, grid_edge
from logloss.stats.intervals import quiet
from logloss.sums import Floats, Indices

CURVE_POINTS = 200


def has_both_outcomes(cells: Histogram) -> Floats:
    """1 or NaN, to multiply by."""
    return np.where((cells.total(cells.positives) > 0) & (cells.total(cells.negatives) > 0), 1.0, np.nan)


def roc_auc(cells: Histogram) -> Floats:
    """The chance that a positive outranks a negative. A pair in one cell counts half."""
    outranked = cells.share_below(cells.negatives) + cells.shares(cells.negatives) / 2
    auc = np.clip(cells.total(cells.shares(cells.positives) * outranked), 0, 1)
    # Rounding must not keep a perfect order from being exactly 1 or 0, which have no interval.
    places = np.arange(len(cells.cell), dtype=np.float64)
    first_yes, last_yes = cells.extremes(places, cells.positives > 0)
    first_no, last_no = cells.extremes(places, cells.negatives > 0)
    auc[last_no < first_yes], auc[last_yes < first_no] = 1, 0
    return auc * has_both_outcomes(cells)


def unordered_pairs(cells: Histogram) -> Floats:
    """How far each cell can move the AUC, since the order within it is unknown."""
    return cells.shares(cells.positives) * cells.shares(cells.negatives) * cells.mixed / 2


def roc_auc_bound(cells: Histogram) -> Floats:
    return cells.total(unordered_pairs(cells)) * has_both_outcomes(cells)


@quiet
def average_precision(cells: Histogram) -> Floats:
    """Each positive's precision, averaged. Ties come in together; in a mixed cell, half the other rows come first."""
    caught, flagged = _from_the_top(cells, cells.positives), _from_the_top(cells, cells.weight)
    own_weight = np.nan_to_num(cells.positive_squares / cells.positives)
    caught = caught - cells.mixed * (cells.positives - own_weight) / 2
    flagged = flagged - cells.mixed * (cells.weight - own_weight) / 2
    precision = cells.total(cells.shares(cells.positives) * caught / flagged)
    return np.where(cells.total(cells.positives) > 0, np.minimum(precision, 1), np.nan)


@quiet
def precision_doubt(cells: Histogram) -> Floats:
    """The variance that each cell's unknown order adds to the average precision.

    A negative that moves above a positive costs it precision / flagged. How many do is Mann and Whitney's U.
    """
    caught = _from_the_top(cells, cells.positives) - cells.positives / 2
    flagged = _from_the_top(cells, cells.weight) - cells.weight / 2
    swaps = (cells.negatives**2 * cells.positive_squares + cells.positives**2 * cells.negative_squares) / 12
    cost = caught / flagged**2 / cells.total(cells.positives)[cells.group]
    return np.nan_to_num(cost**2 * swaps * cells.mixed)


@quiet
def curve_points(cells: Histogram) -> tuple[Indices, dict[str, Floats]]:
    """Points of the ROC and precision-recall curves, thinned evenly, from the top down; and the group of each."""
    caught, alarms = _from_the_top(cells, cells.positives), _from_the_top(cells, cells.negatives)
    recall = np.minimum(caught / cells.total(cells.positives)[cells.group], 1)
    false_rate = np.minimum(alarms / cells.total(cells.negatives)[cells.group], 1)
    step = np.floor((recall + false_rate) * (CURVE_POINTS - 2) / 2)
    first = first_of_run(cells.group)
    on_edge = first_of_run(cells.group, cells.cell) | ~cells.mixed
    points = {
        "threshold": np.where(cells.mixed & on_edge, grid_edge(cells.cell), cells.p),
        "false_positive_rate": false_rate,
        "recall": recall,
        "precision": caught / (caught + alarms),
    }
    kept = np.flatnonzero((first | first_of_run(step)) & np.isfinite(step))
    kept = kept[np.lexsort((-kept, cells.group[kept]))]
    return cells.group[kept], {name: values[kept] for name, values in points.items()}


def _from_the_top(cells: Histogram, values: Floats) -> Floats:
    """The sum over each cell and those above it in its group."""
    running = np.append(np.cumsum(values[::-1])[::-1], 0)
    beyond = running[np.searchsorted(cells.group, cells.group, "right")]
    return np.asarray(np.maximum(running[:-1] - beyond, values))
