"""The best rising map from forecast to outcome, and the split of a score that it gives."""

from typing import Any

import numpy as np

from logloss.stats.histogram import Histogram, first_of_run
from logloss.stats.intervals import quiet
from logloss.sums import Floats, Indices, add_by

#: Simulating chance stops at this many cells drawn, within these numbers of repeats.
_DRAWS, _REPEATS = 50_000, (10, 100)


def isotonic_blocks(rates: Floats, weights: Floats, group: Indices) -> Indices:
    """Each cell's block: a run of cells to which the isotonic regression gives one value."""
    if not len(rates):
        return group
    return np.cumsum(first_of_run(_regression(rates, weights, group).x)) - 1


def _regression(rates: Floats, weights: Floats, group: Indices) -> Any:
    from scipy.optimize import isotonic_regression

    # Lifting each group clear of the last fits them all in one call.
    return isotonic_regression(rates + 2 * group, weights=weights)


def fitted_scores(cells: Histogram) -> tuple[Floats, Floats]:
    """Each group's log loss and Brier score, were its forecasts replaced by their isotonic fit."""
    return _fitted_scores(cells.positives, cells.negatives, cells.group, cells.size)


@quiet
def _fitted_scores(positives: Floats, negatives: Floats, group: Indices, size: int) -> tuple[Floats, Floats]:
    weight = positives + negatives
    starts = _regression(positives / weight, weight, group).blocks[:-1] if len(group) else group
    positives, negatives, group = np.add.reduceat(positives, starts), np.add.reduceat(negatives, starts), group[starts]
    weight = add_by(group, positives + negatives, size)
    loss, brier = (add_by(group, score, size) / weight for score in own_rate_scores(positives, negatives))
    return loss, brier


@quiet
def own_rate_scores(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """The summed log loss and Brier score of forecasting the rate that came about."""
    weight = positives + negatives
    loss = sum(np.where(count > 0, -count * np.log(count / weight), 0.0) for count in (positives, negatives))
    return np.asarray(loss), positives * (negatives / weight)


@quiet
def chance_miscalibration(cells: Histogram, unit_weight: Floats, seed: int = 0) -> tuple[Floats, Floats]:
    """The mean miscalibration, in log loss and in Brier score, when outcomes are drawn from these forecasts.

    A group is simulated with one draw for each `unit_weight` of its weight.
    """
    random = np.random.default_rng(seed)
    expected_trials = np.minimum(cells.weight / unit_weight[cells.group], 1e15)
    p = np.clip(cells.p, 1e-16, 1 - 1e-16)
    repeats = int(np.clip(_DRAWS // max(len(p), 1), *_REPEATS))
    costs = (-np.log(p), -np.log1p(-p)), ((1 - p) ** 2, p**2)
    excess = np.zeros((2, cells.size))
    for _ in range(repeats):
        trials = np.floor(expected_trials + random.random(len(p)))
        yes = random.binomial(trials.astype(np.int64), p).astype(np.float64)
        no, drawn = trials - yes, slice(None) if trials.all() else trials > 0
        scores = np.array([cells.total(yes * if_yes + no * if_no) for if_yes, if_no in costs]) / cells.total(trials)
        excess += np.nan_to_num(scores - _fitted_scores(yes[drawn], no[drawn], cells.group[drawn], cells.size))
    loss, brier = np.where(cells.total(cells.weight) > 0, np.maximum(excess / repeats, 0), np.nan)
    return loss, brier
