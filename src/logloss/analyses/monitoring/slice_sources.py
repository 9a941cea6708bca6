"""Where a search for slices gets its sums: from the rows, or from a histogram that is at hand."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations
from typing import Any

import numpy as np

from logloss import limits
from logloss.analyses.monitoring import slices_sql
from logloss.analyses.monitoring.slice_ranges import holds, rows_in
from logloss.grid import CERTAIN_CELL
from logloss.queries.matching import has_key
from logloss.queries.query import case, indicator
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.forecasts import LOGIT_BOUND
from logloss.queries.rows.status import IS_SCORED
from logloss.ranges import range_keys
from logloss.scan.base import Scan
from logloss.scan.questions import Totals
from logloss.scan.rows import RowScan
from logloss.schema import Column, Kind
from logloss.stats.slices import entropy_curve, global_line, line_still_fits, sums_of_cells
from logloss.sums import Sums

#: One query serves all the pairs among some columns, if their values make no more combinations than this.
_MOST_CELLS = 20_000

Columns = tuple[str, ...]
SliceKey = Mapping[str, Any]  # a value, or a run of bands, for one or two of the scan's keys


@dataclass(frozen=True)
class Remaining:
    """The sums of the rows that no slice has claimed yet, for each column and each pair of columns."""

    tables: dict[Columns, Sums]
    removed: tuple[SliceKey, ...]
    rows: RowScan | None = None  # the same rows, if they can be asked about


class SliceSource(ABC):
    def __init__(self, scan: Scan, sizes: Mapping[str, int]) -> None:
        """`sizes` is how many values each key has."""
        self.scan, self.sizes, titles = scan, sizes, scan.rows.keys
        segments = zip(scan.rows.segments, scan.roles.segments, strict=True)
        self.banded = frozenset(key for key, column in segments if column.hidden and column.title in scan.spec.bands)
        keys = [key for key in titles if sizes[key] <= limits.GROUPS]
        pairs = [(one, other) for one, other in combinations(keys, 2) if titles[one] != titles[other]]
        self.too_fine = [pair for pair in pairs if self._combinations(pair) > limits.GROUPS]
        self.searched: list[Columns] = [*((key,) for key in keys), *(p for p in pairs if p not in self.too_fine)]

    @abstractmethod
    def remaining(self, removed: Sequence[SliceKey]) -> Remaining: ...

    def without(self, before: Remaining, key: SliceKey) -> Remaining:
        return self.remaining([*before.removed, key])

    def _combinations(self, columns: Sequence[str]) -> int:
        return math.prod(self.sizes[key] for key in columns)


class HistogramSource(SliceSource):
    """`histogram_terms` by all the keys and `cell`."""

    def __init__(self, scan: Scan, cells: Sums) -> None:
        self._cells = cells.take(cells["cell_positives"] + cells["cell_negatives"] > 0)
        super().__init__(scan, {key: len(set(self._cells.keys[key])) for key in scan.rows.keys})

    def remaining(self, removed: Sequence[SliceKey]) -> Remaining:
        cells = self._cells
        for key in removed:
            cells = cells.take(~rows_in(cells, key, self.banded))
        places = np.array(cells.keys["cell"], np.float64)
        means = cells["cell_z"] / (cells["cell_positives"] + cells["cell_negatives"])
        logits = np.clip(np.where(np.abs(places) == CERTAIN_CELL, places, means), -LOGIT_BOUND, LOGIT_BOUND)
        sums = sums_of_cells(cells, logits).regroup(list(self.scan.rows.keys))
        return Remaining({columns: sums.regroup(columns) for columns in self.searched}, tuple(removed))


class RowSource(SliceSource):
    scan: RowScan

    def __init__(self, scan: RowScan) -> None:
        keys = list(scan.rows.keys)
        [sizes] = scan.engine.fetch(slices_sql.distinct_counts(scan.query, keys))
        super().__init__(scan, {key: int(size or 0) for key, size in zip(keys, sizes, strict=True)})
        self._blocks = self._cover()

    def remaining(self, removed: Sequence[SliceKey]) -> Remaining:
        rows, query = self.scan.rows, slices_sql.searchable(self.scan.query, self.scan.rows)
        if removed:
            query = query.where("remaining", self._outside(removed))
        if rows.spec.binary:
            line = global_line(self.scan.continued(query).sums(slices_sql.FIT_TERMS, ["logit_cell"]))
            query = slices_sql.fitted(query, *line, rows.dialect)
        else:
            curve = entropy_curve(self.scan.continued(query).sums(slices_sql.CLASS_FIT_TERMS))
            query = slices_sql.class_fitted(query, curve.tolist(), rows.dialect)
        scan = self.scan.continued(query)
        return Remaining(self._tables(scan, self._blocks), tuple(removed), scan)

    def without(self, before: Remaining, key: SliceKey) -> Remaining:
        """While the fitted line holds, only the slice's own rows need summing again."""
        rows, spec, table = before.rows, self.scan.spec, before.tables[tuple(key)]
        others = table.take(~rows_in(table, key, self.banded)).regroup()
        if not rows or spec.trials or not spec.binary or not line_still_fits(others):
            return super().without(before, key)
        inside = rows.continued(rows.query.where("claimed", f"{IS_SCORED} AND {self._condition(key)}"))
        is_small = table["scored"].sum() - others["scored"][0] <= _MOST_CELLS
        claimed = self._tables(inside, [tuple(self.sizes)] if is_small else self._blocks)
        tables = {columns: _minus(sums, claimed[columns]) for columns, sums in before.tables.items()}
        unclaimed = rows.query.where(f"unclaimed_{len(before.removed)}", self._outside([key]))
        return Remaining(tables, (*before.removed, key), rows.continued(unclaimed))

    def in_and_out(self, rows: RowScan, key: SliceKey) -> Sums:
        """The cluster sums of a slice, and of the other rows. Those of bands do not add up to a run's."""
        sides = rows.continued(rows.query.derive("sides", {"outside": case((self._condition(key), 0), otherwise=1)}))
        clustered = sides.cluster_sums(slices_sql.residual_values(rows.rows), ["outside"])
        return clustered.aligned(Sums({"outside": [0, 1]}, {"side": np.zeros(2)}))

    def _tables(self, scan: RowScan, blocks: Sequence[Columns]) -> dict[Columns, Sums]:
        terms = slices_sql.slice_terms(scan.rows)
        if sum(map(self._combinations, blocks)) <= limits.SUM_ROWS:
            scan = scan.foreseeing(*(Totals(terms, block) for block in blocks))
        read = {block: scan.sums(terms, block) for block in blocks}
        holders = {columns: next(block for block in read if {*columns} <= {*block}) for columns in self.searched}
        return {columns: read[block].regroup(columns) for columns, block in holders.items()}

    def _cover(self) -> list[Columns]:
        """A few sets of columns, such that each searched pair lies within one. Each grows by what covers most."""
        blocks: list[Columns] = []
        open_pairs = sorted(self.searched, key=lambda columns: (-len(columns), -self._combinations(columns)))
        while open_pairs:
            block = open_pairs[0]
            while True:
                wider = [(*block, key) for key in self.sizes if key not in block]
                gains = {each: _covered(open_pairs, each) for each in wider if self._combinations(each) <= _MOST_CELLS}
                if not gains or max(gains.values()) == _covered(open_pairs, block):
                    break
                block = max(gains, key=gains.__getitem__)
            blocks.append(block)
            open_pairs = [columns for columns in open_pairs if not {*columns} <= {*block}]
        return blocks

    def _outside(self, keys: Sequence[SliceKey]) -> str:
        return f"{indicator(' OR '.join(map(self._condition, keys)))} = 0"

    def _condition(self, key: SliceKey) -> str:
        return "(" + " AND ".join(self._has(name, value) for name, value in key.items()) + ")"

    def _has(self, key: str, value: Any) -> str:
        rows, dialect = self.scan.rows, self.scan.rows.dialect
        column = rows.key_columns.get(key, Column(key, Kind.DATE))
        if key in self.banded and value is not None:
            bands = [band for band in range_keys(rows.spec.bands[column.title]) if holds(value, band)]
            return f"{key} IN ({dialect.strings(bands)})"
        if isinstance(value, datetime):  # a literal has whole seconds
            return f"{key} >= {dialect.timestamp(value)} AND {key} < {dialect.timestamp(value + timedelta(seconds=1))}"
        return f"{key} IS NULL" if value is None else has_key(Cell(key, column, dialect), value)


def _minus(sums: Sums, part: Sums) -> Sums:
    """What rounding leaves of a sum that was taken away whole is 0."""
    part = part.aligned(sums)
    left = {name: values - part[name] for name, values in sums.values.items()}
    exact = {name: np.where(np.abs(values) > 1e-10 * np.abs(sums[name]), values, 0.0) for name, values in left.items()}
    return Sums(sums.keys, exact)


def _covered(pairs: Sequence[Columns], block: Columns) -> int:
    return sum({*columns} <= {*block} for columns in pairs)
