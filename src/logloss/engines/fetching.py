"""Rows of a database, brought to this machine to be scored: the demanded columns and days only."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from logloss.engines.base import Engine
from logloss.engines.database import Database
from logloss.engines.duckdb import DuckDBEngine
from logloss.errors import InputError, plural
from logloss.queries.dialects import DUCKDB
from logloss.queries.rows.cells import Cell
from logloss.readers import spool
from logloss.readers.demand import Demand
from logloss.readers.header import unique_names
from logloss.readers.scans import RawRows, unread
from logloss.readers.workspace import Workspace
from logloss.schema import Column, Kind, Relation

#: Python's values do not show these types, and a column with no value shows none.
_DECLARED = {
    Kind.FLOAT32: "FLOAT",
    Kind.FLOAT64: "DOUBLE",
    Kind.BOOLEAN: "BOOLEAN",
    Kind.DATE: "DATE",
    Kind.TIMESTAMP: "TIMESTAMP",
    Kind.INSTANT: "TIMESTAMPTZ",
}


class MemoryCopy(DuckDBEngine):
    """Some of a server's rows, in a table of this process. It goes by the server's name, and ends with `close`."""

    keeps_order = False

    def __init__(self, server: Engine) -> None:
        super().__init__(server.description, server.access, ":memory:")
        self._server, self.notices = server, server.notices

    def fill(self, relation: Relation, columns: Sequence[Column], where: str | None, most_rows: int) -> Relation:
        """One read. Whatever the rules for a row would read through its text comes as the server spells it."""
        cells = [Cell.of(column, self._server.dialect) for column in columns]
        sql = f"SELECT {', '.join(cell.text if cell.kind.is_textual else cell.sql for cell in cells)}"
        sql += f" FROM {relation.sql} AS source" + (f" WHERE {where}" if where else "") + f" LIMIT {most_rows + 1}"
        with tempfile.TemporaryDirectory(dir=self.scratch.name) as folder:
            workspace = Workspace(folder, self.connection, self.watched)
            rows = spool.Spool(len(columns), workspace)
            with closing(self._server.stream(sql)) as batches:
                rows.fill(batches)
            if rows.rows > most_rows:
                raise InputError(f"There are more than {most_rows:,} rows to copy.")
            values = (
                rows.cell(at) or ("NULL::BIGINT" if each.kind.is_number else None) for at, each in enumerate(columns)
            )
            typed = (
                f"{_typed(each, value)} AS {self.quote(each.name)}" for each, value in zip(columns, values, strict=True)
            )
            copy = self.describe(workspace.hold(f"SELECT {', '.join(typed)} FROM {rows.scan}"))
        for own, column in zip(copy.columns, columns, strict=True):
            if own.name != column.name or (own.kind.is_textual and not column.kind.is_textual):
                raise InputError(f"DuckDB cannot hold {column.title!r} as it is.")
        return replace(relation, sql=copy.sql, columns=tuple(columns))


class Fetcher:
    def __init__(self, database: Database, relation: Relation, workspace: Workspace) -> None:
        self._database, self._relation, self._workspace = database, relation, workspace
        self._rows = self._width = 0

    @property
    def account(self) -> str:
        return (
            f"Fetched {plural(self._rows, 'row')} of {plural(self._width, 'column')} from "
            f"{self._database.description}, and scored them on this machine."
        )

    def read(self, demand: Demand) -> RawRows:
        database, relation = self._database, self._relation
        names = demand.wanted([column.name for column in relation.columns])
        cells = [database.exact_cell(column) for column in relation.columns if column.name in names]
        sql = f"SELECT {', '.join(cells)} FROM {relation.sql} source"
        if time := demand.time_column(relation.columns):
            cell, kind = f"source.{database.quote(time.name)}", database.time_kind(relation, time)
            if window := demand.condition(cell, kind, database.literal, database.clock_doubt):
                sql += f" WHERE {database.with_undated(window, cell)}"
        self._width = len(names)
        copy = self._from_duckdb(database, sql, names) if isinstance(database, DuckDBEngine) else self._copy(sql, names)
        return RawRows(copy, lacks_columns=True, windowed_by=time.name if time else None)

    def _copy(self, sql: str, names: Sequence[str]) -> str:
        rows = spool.Spool(len(names), self._workspace)
        with closing(self._database.stream(sql)) as batches:
            rows.fill(batches)
        self._rows = rows.rows

        def cell(column: Column) -> str:
            if column.name not in names:
                return unread(_DECLARED.get(column.kind, "VARCHAR"))
            return _typed(column, rows.cell(names.index(column.name)))

        columns = self._relation.columns
        titles = unique_names([column.name for column in columns])
        cells = (f"{cell(column)} AS {DUCKDB.quote(title)}" for column, title in zip(columns, titles, strict=True))
        return f"(SELECT {', '.join(cells)} FROM {rows.scan})"

    def _from_duckdb(self, database: DuckDBEngine, sql: str, names: Sequence[str]) -> str:
        """Through Arrow, which is quicker than Python's rows and keeps every type."""
        database.record(sql)
        whole = database.connection.sql(f"FROM {self._relation.sql}")
        types = {name: str(sql_type) for name, sql_type in zip(whole.columns, whole.types, strict=True)}
        scan = spool.of_arrow(database.connection.sql(sql), self._workspace)
        [(self._rows,)] = self._workspace.fetch(f"SELECT COUNT(*) FROM {scan}")
        return spool.beside_unread(scan, types, names)


def _typed(column: Column, value: str | None) -> str:
    """From a spool's cell."""
    declared = _DECLARED.get(column.kind)
    return value if value and not declared else f"CAST({value or 'NULL'} AS {declared or 'VARCHAR'})"
