"""Two tests of calibration: whether forecasts are too extreme (the slope), and too high or low (the level)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logloss.stats.distributions import student_quantile
from logloss.stats.histogram import Histogram, Mask, expit, logit
from logloss.stats.intervals import cluster_spread, combined_squares, effective_units, quiet
from logloss.stats.logistic import Line, Points, fit_line
from logloss.sums import Floats, Sums

#: A verdict needs the slope, or the odds of the base rate over the mean forecast's, to be off by this factor.
REAL_FACTOR = 1.1
#: A slope must also move a typical forecast's logit this far, which it cannot where forecasts hardly vary.
REAL_SHIFT = 0.05
#: Rounding to whole percents cannot make forecasts of 0 and 1 wrong this often.
REAL_MISS_RATE = 0.01


@dataclass(frozen=True)
class Clustered:
    """A scan's `cluster_sums` of the `RESIDUAL_VALUES` about a line, which is the same for many groups."""

    sums: Sums
    about: Line

    def take(self, groups: range) -> "Clustered":
        rows = np.array(groups, np.intp)
        return Clustered(self.sums.take(rows), Line(self.about.intercept[rows], self.about.slope[rows]))


@dataclass(frozen=True)
class Coefficient:
    value: Floats
    error: Floats
    freedom: Floats

    def reach(self, tail: float) -> Floats:
        return self.error * student_quantile(1 - tail / 2, self.freedom)


@dataclass(frozen=True)
class CalibrationFit:
    """A figure's variance is the largest of the model's own, the rows' sandwich and the clusters' sandwich."""

    cells: Histogram
    points: Points
    line: Line  # where the outcomes are separated, fitted to softened ones
    clustered: Clustered | None = None
    widening: float = 1.0  # of the standard errors in the tests, for forecasts that were themselves estimated

    @classmethod
    def of(cls, cells: Histogram) -> "CalibrationFit":
        points = Points.of(cells)
        softened = points.softened(row_weight(cells) * points.separated)
        return cls(cells, points, fit_line(softened, ~points.constant & ~points.one_class))

    @cached_property
    def slope(self) -> Coefficient:
        _, centre, squares = self._information
        return self._estimate(self.line.slope, 0 * centre, _over(1.0, squares))

    @cached_property
    def intercept(self) -> Coefficient:
        mass, centre, squares = self._information
        return self._estimate(self.line.intercept, _over(1.0, mass), _over(-centre, squares))

    @cached_property
    def base_rate(self) -> Floats:
        return _over(self.cells.total(self.cells.positives), self._weight)

    @cached_property
    def mean_prob(self) -> Floats:
        return _over(self.cells.total(self.cells.weight * self.cells.p), self._weight)

    @cached_property
    def level(self) -> Coefficient:
        """The base rate less the mean forecast."""
        cells = self.cells
        expected = cells.total(cells.weight * cells.p * (1 - cells.p))
        error = _over(np.sqrt(self.unit_weight * np.maximum(expected, _squared_error(cells, cells.p))), self._weight)
        return Coefficient(self.base_rate - self.mean_prob, error, self._freedom(1))

    @cached_property
    def unit_weight(self) -> Floats:
        """How much weight is worth one independent row."""
        if self.clustered is None:
            return row_weight(self.cells)
        sums = self.clustered.sums
        variance = (cluster_spread(sums, sums, "gap").error * self._weight) ** 2
        ratio = _over(variance, _squared_error(self.cells, self.cells.p))
        return np.fmax(row_weight(self.cells), np.where(np.isfinite(ratio), ratio, np.nan))

    @cached_property
    def certain_miss_rate(self) -> Floats:
        cells = self.cells
        missed = np.where(cells.cell > 0, cells.negatives, cells.positives)
        return _over(cells.total(missed * cells.certain), cells.total(cells.weight * cells.certain))

    @quiet
    def faults(self, tail: float) -> tuple[Mask, Mask]:
        """Where the slope, and where the level, is off both really and surely. The two tests share the tail."""
        mass, _, squares = self._information
        slope, level = self.slope, self.level
        real_slope = (slope.value < 1 / REAL_FACTOR) | (slope.value > REAL_FACTOR)
        real_slope &= np.abs(slope.value - 1) * np.sqrt(squares / mass) > REAL_SHIFT
        real_level = np.abs(logit(self.base_rate) - logit(self.mean_prob)) > np.log(REAL_FACTOR)
        return (
            real_slope & (np.abs(slope.value - 1) > self.widening * slope.reach(tail / 2)),
            real_level & (np.abs(level.value) > self.widening * level.reach(tail / 2)),
        )

    @quiet
    def verdicts(self, tail: float) -> Any:
        wrong_slope, wrong_level = self.faults(tail)
        mass, centre, squares = self._information
        # Stretching a rare event's logits moves its level too, so the level leads only if no stretch explains it.
        stretch = np.abs(self.line.slope - 1) * np.sqrt(squares / mass + centre**2)
        wrong_slope &= ~(wrong_level & (np.abs(self.line.intercept) > 2 * stretch))
        verdicts = {
            "underconfident": wrong_slope & (self.line.slope > 1),
            "too_high": wrong_level & ~wrong_slope & (self.level.value < 0),
            "too_low": wrong_level & ~wrong_slope,
            "overconfident": wrong_slope | (self.certain_miss_rate > REAL_MISS_RATE),
        }
        return np.select(list(verdicts.values()), list(verdicts), "no_evidence")

    @property
    def _weight(self) -> Floats:
        return self.cells.total(self.cells.weight)

    @cached_property
    def _information(self) -> tuple[Floats, Floats, Floats]:
        return self.points.information(self.line)

    def _freedom(self, parameters: int) -> Floats:
        if self.clustered is None:
            return np.full(self.cells.size, 1e12)
        return effective_units(self.clustered.sums, self.clustered.sums) - parameters

    @quiet
    def _estimate(self, value: Floats, flat: Floats, tilt: Floats) -> Coefficient:
        """For a figure that a row moves by its residual times flat + tilt * (z - centre)."""
        cells, (mass, centre, squares) = self.cells, self._information
        influence = flat[cells.group] + tilt[cells.group] * (cells.z - centre[cells.group])
        misses = cells.squared_misses(expit(self.line.log_odds(cells, cells.z))) * ~cells.certain
        variance = np.maximum(
            row_weight(cells) * (flat**2 * mass + tilt**2 * squares), cells.total(misses * influence**2)
        )
        if self.clustered is not None:
            units = self._freedom(0)
            variance = np.maximum(
                variance, self._cluster_squares(self.clustered, flat - tilt * centre, tilt) * units / (units - 2)
            )
        return Coefficient(value, np.sqrt(variance), self._freedom(2))

    def _cluster_squares(self, clustered: Clustered, flat: Floats, tilt: Floats) -> Floats:
        """The residuals were taken about a shared line. One Newton step moves them to each group's own."""
        step = self.points.newton_step(clustered.about)
        a, b = step.intercept, step.slope
        totals = {"r": flat, "rz": tilt, "v": -a * flat, "vz": -a * tilt - b * flat, "vzz": -b * tilt}
        return combined_squares(clustered.sums, totals)


@quiet
def row_weight(cells: Histogram) -> Floats:
    """The weight of a typical row, where those that miss most count most. It is 1 without weights."""
    fitted = np.clip(cells.p, 1e-9, 1 - 1e-9)
    weight = cells.total(cells.squared_misses(fitted)) / _squared_error(cells, fitted)
    return np.where(weight > 0, weight, 1.0)


def _squared_error(cells: Histogram, fitted: Floats) -> Floats:
    return cells.total(cells.squared_errors(fitted))


@quiet
def _over(top: Floats | float, bottom: Floats) -> Floats:
    return top / bottom
