"""Logistic regression of the outcome on the forecast's logit, for every group at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logloss.stats.histogram import Histogram, Mask, expit, logit
from logloss.stats.intervals import quiet
from logloss.sums import Floats

_MOST_STEPS = 300


@dataclass(frozen=True)
class Line:
    """The log odds of the outcome are intercept + slope * z."""

    intercept: Floats
    slope: Floats

    def log_odds(self, cells: Histogram, z: Floats) -> Floats:
        return self.intercept[cells.group] + self.slope[cells.group] * z


@dataclass(frozen=True)
class Points:
    """What a line is fitted to: a logit for each cell, with the weight of each outcome there."""

    cells: Histogram
    z: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, cells: Histogram) -> "Points":
        """Without the forecasts of 0 and 1."""
        return cls(cells, cells.z, cells.positives * ~cells.certain, cells.negatives * ~cells.certain)

    @cached_property
    def weight(self) -> Floats:
        return self.positives + self.negatives

    @cached_property
    def constant(self) -> Mask:
        least, most = self.cells.extremes(self.z, self.weight > 0)
        return ~(most > least)

    @property
    def one_class(self) -> Mask:
        return np.asarray((self.cells.total(self.positives) == 0) | (self.cells.total(self.negatives) == 0))

    @cached_property
    def separated(self) -> Mask:
        """Where one cut parts the outcomes, so that a steeper line is always better."""
        least_yes, most_yes = self.cells.extremes(self.z, self.positives > 0)
        least_no, most_no = self.cells.extremes(self.z, self.negatives > 0)
        return (most_no <= least_yes) | (most_yes <= least_no)

    def softened(self, unit_weight: Floats) -> "Points":
        """Platt's targets, which give each outcome one made-up case of the other and so keep a fit finite."""
        yes, no = self.positives, self.negatives
        doubt_yes, doubt_no = (
            (unit_weight / np.maximum(self.cells.total(count) + 2 * unit_weight, 1e-300))[self.cells.group]
            for count in (yes, no)
        )
        moved = no * doubt_no - yes * doubt_yes
        return Points(self.cells, self.z, yes + moved, no - moved)

    @quiet
    def information(self, line: Line) -> tuple[Floats, Floats, Floats]:
        """The total of v = fitted * (1 - fitted), the v-weighted mean of z, and the sum of squares about that."""
        return self._information(np.exp(-np.abs(line.log_odds(self.cells, self.z))))

    def _information(self, lesser_odds: Floats) -> tuple[Floats, Floats, Floats]:
        total, v = self.cells.total, self.weight * lesser_odds / (1 + lesser_odds) ** 2
        mass = total(v)
        centre = total(v * self.z) / mass
        return mass, centre, total(v * (self.z - centre[self.cells.group]) ** 2)

    @quiet
    def loss(self, line: Line) -> Floats:
        log_odds = line.log_odds(self.cells, self.z)
        hinge = np.where(log_odds > 0, self.negatives, -self.positives) * log_odds
        return self.cells.total(hinge + self.weight * np.log1p(np.exp(-np.abs(log_odds))))

    @quiet
    def newton_step(self, line: Line, free_intercept: bool = True) -> Line:
        total, log_odds = self.cells.total, line.log_odds(self.cells, self.z)
        residual = self.positives - self.weight * expit(log_odds)
        mass, centre, squares = self._information(np.exp(-np.abs(log_odds)))
        if not free_intercept:
            return Line(np.zeros_like(mass), total(residual * self.z) / (squares + mass * centre**2))
        slope = total(residual * (self.z - centre[self.cells.group])) / squares
        return Line(total(residual) / mass - slope * centre, slope)


@quiet
def fit_line(points: Points, wanted: Mask, free_intercept: bool = True) -> Line:
    """By Newton's method, halving any step that does harm. NaN where it is not `wanted` or does not settle."""
    total = points.cells.total
    flat = Line(logit(total(points.positives) / total(points.weight)) * free_intercept, np.zeros(len(wanted)))
    trusting = points.loss(Line(flat.slope, flat.slope + 1)) < points.loss(flat)
    line = Line(np.where(trusting, 0.0, flat.intercept), trusting.astype(np.float64))
    loss, pace, moving = points.loss(line), np.ones(len(wanted)), wanted.copy()
    for _ in range(_MOST_STEPS):
        if not moving.any():
            break
        step = points.newton_step(line, free_intercept)
        tried = Line(line.intercept + pace * step.intercept, line.slope + pace * step.slope)
        new_loss = points.loss(tried)
        taken = moving & (new_loss <= loss * (1 + 1e-13))
        line = Line(np.where(taken, tried.intercept, line.intercept), np.where(taken, tried.slope, line.slope))
        loss, pace = np.where(taken, new_loss, loss), np.where(taken, 1.0, pace / 2)
        size = np.abs(step.intercept) / (1 + np.abs(line.intercept)) + np.abs(step.slope) / (1e-6 + np.abs(line.slope))
        wanted = wanted & (np.isfinite(size) | ~moving)
        moving &= wanted & (size > 1e-7)
    settled = np.where(wanted & ~moving, 1.0, np.nan)
    return Line(line.intercept * settled, line.slope * settled)
