"""Outcomes counted by forecast, for any number of groups at once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from logloss.grid import CERTAIN_CELL, GRID_BINS, LOGIT_STEPS, TAIL, TAIL_STRETCH
from logloss.stats.intervals import quiet
from logloss.sums import Floats, Indices, add_by, dense_ranks

Mask = NDArray[np.bool_]
#: Arrays of this many cells stay in the processor's cache, which makes NumPy about twice as quick.
_BATCH_CELLS = 30_000


@quiet
def expit(z: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-z)))


@quiet
def logit(p: Floats) -> Floats:
    return np.asarray(np.log(p / (1 - p)))


@dataclass(frozen=True)
class Histogram:
    """Cells in order of group and then of forecast. `sums` holds the `cell_terms`, or some of them."""

    size: int  # how many groups there are, some perhaps without cells
    group: Indices
    cell: Floats  # of the fixed grid
    part: Floats  # orders the parts of a grid cell that has been split
    sums: Mapping[str, Floats]
    #: "p" or "z", if each part is one forecast and `part` holds it on that scale.
    exact_in: str | None = None

    def regrouped(self, group: Indices, size: int) -> "Histogram":
        """With each cell moved to a new group, like cells added up, and those without weight dropped."""
        places = group
        for ranks in (dense_ranks(self.cell.astype(np.intp)), dense_ranks(self.part)):
            places = places * (ranks.max(initial=0) + 1) + ranks
        places = dense_ranks(places)
        one_of_each = np.zeros(places.max(initial=-1) + 1, np.intp)
        one_of_each[places] = np.arange(len(places))
        kept = add_by(places, self.positives + self.negatives, len(one_of_each)) > 0
        # Without weights several sums are one array, which is then added up and held only once.
        distinct = {id(values): values for values in self.sums.values()}
        added = {mark: add_by(places, values, len(kept))[kept] for mark, values in distinct.items()}
        at, sums = one_of_each[kept], {name: added[id(values)] for name, values in self.sums.items()}
        return Histogram(size, group[at], self.cell[at], self.part[at], sums, self.exact_in)

    def only(self, group: int) -> "Histogram":
        return self.among(range(group, group + 1))

    def among(self, groups: range) -> "Histogram":
        """A run of groups, numbered from 0."""
        own = slice(*np.searchsorted(self.group, [groups.start, groups.stop]))
        group, sums = self.group[own] - groups.start, {name: values[own] for name, values in self.sums.items()}
        return Histogram(len(groups), group, self.cell[own], self.part[own], sums, self.exact_in)

    def batches(self) -> list[range]:
        """All the groups, in runs that are quick to work on."""
        starts = sorted({0, *self.group[_BATCH_CELLS:-_BATCH_CELLS:_BATCH_CELLS].tolist()})
        return [range(start, stop) for start, stop in pairwise([*starts, self.size])]

    def whole_cells(self) -> "Histogram":
        """With the parts of each grid cell added up."""
        return replace(self, part=np.zeros_like(self.part)).regrouped(self.group, self.size)

    @property
    def positives(self) -> Floats:
        return self.sums["cell_positives"]

    @property
    def negatives(self) -> Floats:
        return self.sums["cell_negatives"]

    @property
    def positive_squares(self) -> Floats:
        """The sum of the positives' squared weights."""
        return self.sums.get("cell_positive_squares", self.positives)

    @property
    def negative_squares(self) -> Floats:
        return self.sums.get("cell_negative_squares", self.negatives)

    @cached_property
    def weight(self) -> Floats:
        return self.positives + self.negatives

    @cached_property
    def certain(self) -> Mask:
        """The cells of 0 and 1, which have no logit."""
        return np.asarray(np.abs(self.cell) == CERTAIN_CELL)

    @cached_property
    def p(self) -> Floats:
        """Each cell's mean forecast."""
        if self.exact_in:
            p = self.part if self.exact_in == "p" else expit(self.z)
        else:
            p = np.clip((self.positives - self.sums["cell_residual"]) / self.weight, 0, 1)
        return np.where(self.certain, self.cell > 0, p)

    @cached_property
    def z(self) -> Floats:
        """Each cell's mean logit, with 0 standing in where it is `certain`."""
        if self.exact_in:
            return np.where(self.certain, 0.0, self.part if self.exact_in == "z" else logit(self.part))
        return self.sums["cell_z"] / self.weight

    @cached_property
    def z_variance(self) -> Floats:
        return self.sums["cell_z_squared"] / self.weight - self.z**2

    @cached_property
    def mixed(self) -> Mask:
        """The cells that hold more than one distinct forecast."""
        if self.exact_in:
            return np.zeros(len(self.cell), np.bool_)
        rows, marks = self.sums["cell_rows"], self.sums["cell_mark"]
        mark = np.rint(marks / rows)
        alike = (marks == rows * mark) & (self.sums["cell_mark_squared"] == rows * mark**2)
        return np.asarray(~alike | (self.z_variance > 1e-8 * self.z**2))

    def squared_errors(self, fitted: Floats) -> Floats:
        """Each cell's sum of weight * (y - fitted) squared."""
        return self.positives * (1 - fitted) ** 2 + self.negatives * fitted**2

    def squared_misses(self, fitted: Floats) -> Floats:
        """Each cell's sum of (weight * (y - fitted)) squared."""
        return self.positive_squares * (1 - fitted) ** 2 + self.negative_squares * fitted**2

    def total(self, values: Floats) -> Floats:
        totals = np.zeros(self.size)
        totals[self.group[self._starts]] = np.add.reduceat(values, self._starts, dtype=np.float64)
        return totals

    @cached_property
    def _starts(self) -> Indices:
        return np.flatnonzero(first_of_run(self.group))

    @quiet
    def shares(self, values: Floats) -> Floats:
        return np.nan_to_num(values / self.total(values)[self.group])

    def share_below(self, values: Floats) -> Floats:
        """The share of its group's total that lies before each cell."""
        shares = self.shares(values)
        running = np.cumsum(shares) - shares
        return running - np.repeat(running[self._starts], np.diff(self._starts, append=len(running)))

    def extremes(self, values: Floats, among: Mask) -> tuple[Floats, Floats]:
        """Each group's least and greatest value among these cells; infinity and its negative if it has none."""
        least, most = np.full(self.size, np.inf), np.full(self.size, -np.inf)
        np.minimum.at(least, self.group[among], values[among])
        np.maximum.at(most, self.group[among], values[among])
        return least, most


def first_of_run(*keys: NDArray[np.generic]) -> Mask:
    """Where any of these sorted keys changes."""
    first = np.arange(len(keys[0])) == 0
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return np.asarray(first)


def grid_bin(cell: Floats, bins: int) -> Floats:
    """Which of so many equal bins holds each cell. `bins` must divide GRID_BINS."""
    firsts = _first_cells()
    span = np.arange(firsts[0] - 1, firsts[-1] + 1)  # a table over these is quicker than a search for every cell
    table = np.searchsorted(firsts, span, "right") // (GRID_BINS // bins)
    return np.asarray(table.take((cell - span[0]).astype(np.intp), mode="clip"), np.float64)


def grid_edge(cell: Floats) -> Floats:
    """The least forecast that each cell can hold."""
    percent = grid_bin(cell, GRID_BINS)
    z = (cell - percent) / LOGIT_STEPS
    z = np.where(np.abs(z) > TAIL, np.sign(z) * TAIL * np.exp((np.abs(z) - TAIL) / TAIL_STRETCH), z)
    return np.maximum(expit(z), percent / GRID_BINS)


def _first_cells() -> Floats:
    """Of each of the grid's equal bins after the first."""
    edges = np.arange(1.0, GRID_BINS)
    return np.asarray(np.ceil(LOGIT_STEPS * logit(edges / GRID_BINS)) - 1 + edges)
