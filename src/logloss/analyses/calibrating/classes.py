"""Multi-class rows with a column for each class, whether the source is wide or long."""

from dataclasses import dataclass
from functools import cached_property

from logloss import limits
from logloss.errors import InputError
from logloss.queries.query import Query, case
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.classes import LongForecast
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.forecasts import Forecast
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.sums import Sums


@dataclass(frozen=True)
class ClassRows:
    """Rows with `truth`, the true class's place among the `names`, and a mass for each class.

    A mass is in proportion to the class's probability. It is NULL where long data has no row for the class.
    """

    scan: RowScan
    names: list[str]

    @property
    def masses(self) -> list[str]:
        return [_mass(place) for place in range(len(self.names))]


def class_rows(scan: RowScan) -> ClassRows:
    rows, column = scan.rows, scan.roles.class_column
    if column is None:
        return ClassRows(scan.continued(scan.query.derive("true_classes", {"truth": "y"})), list(scan.spec.classes))
    words, names = _long_classes(scan, column)
    query = _PivotedRows(rows.relation, rows.roles, rows.spec, rows.dialect, words=tuple(words)).query
    truth = case(*((f"y = {rows.dialect.string(word)}", place) for place, word in enumerate(words)))
    return ClassRows(scan.continued(query.derive("true_classes", {"truth": truth})), names)


def _mass(place: int) -> str:
    return f"x_{place}_mass"


def _long_classes(scan: RowScan, column: Column) -> tuple[list[str], list[str]]:
    """Each class as it is matched, and as it is written."""
    rows = scan.rows
    cell = Cell.of(column, rows.dialect)
    query = Query(rows.relation.sql).derive("names", {"word": cell.word, "written": cell.text}, rows.inside_window)
    query = query.where("named", "word IS NOT NULL").group("classes", ["word"], {"title": "MIN(written)"})
    found = scan.engine.probe(query.sql(["word", "title"], limit=limits.CLASSES + 1))
    if scan.spec.access.dry_run:  # it sees no class, and any two make a scan of the same size
        found = [("a", "a"), ("b", "b")]
    if len(found) > limits.CLASSES:
        raise InputError(f"There are more than {limits.CLASSES:,} classes, which is the limit. Check --class-column.")
    named = Sums.from_rows(["word", "title"], ["one"], [(*row, 1) for row in found]).regroup(["word", "title"]).keys
    return list(named["word"]), [title.strip() for title in named["title"]]


@dataclass(frozen=True)
class _PivotedForecast(LongForecast):
    """Keeps each class's mass through the reduction, under the name that wide data gives it."""

    words: tuple[str, ...]

    def aggregates(self) -> dict[str, str]:
        masses = (case((f"class_name = {self.dialect.string(word)}", "mass")) for word in self.words)
        return super().aggregates() | {_mass(place): f"MAX({mass})" for place, mass in enumerate(masses)}


@dataclass(frozen=True)
class _PivotedRows(CleanRows):
    words: tuple[str, ...] = ()

    @cached_property
    def forecasts(self) -> list[Forecast]:
        return [_PivotedForecast(**vars(self._forecast("", self.roles.forecasts[0])), words=self.words)]
