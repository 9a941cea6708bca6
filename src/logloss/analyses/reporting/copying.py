"""A copy of a server's rows, for the views that sums cannot give: those of clusters, classes and unpaired models."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

import numpy as np

from logloss import limits
from logloss.analyses.monitoring.pooling import model_columns
from logloss.analyses.reporting.gathering import Gathered, finest_sums, reads_are_dear
from logloss.engines.fetching import MemoryCopy
from logloss.errors import Error
from logloss.queries.rows.columns import MADE_BEFORE
from logloss.scan.base import Scan
from logloss.scan.counts import COUNTS, Counts
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.roles import CONVENTIONAL_NAMES, conventional
from logloss.sums import Sums


def copy_rows(
    scan: Scan, gathered: Gathered, further: Sequence[Column], gather: Callable[[Scan], Gathered]
) -> tuple[Scan, Gathered]:
    """A scan of the copy and its sums, or those given if the rows are too many or would not score the same here."""
    if not isinstance(scan, RowScan) or not reads_are_dear(gathered.whole):
        return scan, gathered
    columns = _columns(scan, further)
    most_rows = limits.COPIED_CELLS // len(columns)
    if _count_rows(scan, gathered) > most_rows:
        return scan, gathered
    with ExitStack() as unless_kept, suppress(Error):  # past --timeout, say, the server can still answer each click
        engine = MemoryCopy(scan.engine)
        unless_kept.callback(engine.close)
        relation = engine.fill(scan.rows.relation, columns, gathered.rounds.window, most_rows)
        copy = RowScan(engine, replace(scan.rows, relation=relation, dialect=engine.dialect))
        if _agree(again := gather(copy), gathered):
            unless_kept.pop_all()
            return copy, again
    return scan, gathered


def _columns(scan: RowScan, further: Sequence[Column]) -> list[Column]:
    """Those in use, and those that the comparison and the health check look for by their name or type."""
    columns = scan.rows.relation.columns
    wanted = {*scan.rows.raw_names, *further, *model_columns(scan), *conventional(columns, CONVENTIONAL_NAMES["id"])}
    if not scan.roles.time:
        wanted |= {column for column in columns if column.kind.is_time}
    return [column for column in columns if column in wanted and column.name != MADE_BEFORE]


def _count_rows(scan: RowScan, gathered: Gathered) -> float:
    sums = gathered.whole.sums([], ["y"] if scan.roles.class_column else [])
    return Counts.of(sums).read * len(sums.take(sums["scored"] > 0)) / len(scan.roles.forecasts)


def _agree(one: Gathered, other: Gathered) -> bool:
    """DuckDB reads more spellings of numbers and dates than a server does, and looks for repeats among other ids."""
    if (one.source.clusters, one.whole.clusters) != (other.source.clusters, other.whole.clusters):
        return False
    own, theirs = finest_sums(one.whole), finest_sums(other.whole)
    return len(own) == len(theirs) and _are_close(own.aligned(theirs), theirs)


def _are_close(one: Sums, other: Sums) -> bool:
    return all(np.allclose(one[name], other[name], rtol=1e-9, atol=0) for name in (*COUNTS, "loss"))
