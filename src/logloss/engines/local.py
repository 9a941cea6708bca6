"""The engine for everything that cannot compute for itself: files, frames, lakes and rows fetched from a database."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from logloss.engines.database import Batches, Database
from logloss.engines.duckdb import DuckDBEngine, new_instance, run_each
from logloss.engines.fetching import Fetcher
from logloss.engines.inputs import Input, Opener, description_of
from logloss.engines.narrowed import Narrowed
from logloss.engines.pruning import part_about, reads_others
from logloss.engines.user_sql import UserSql
from logloss.errors import Error, InputError
from logloss.queries.dialects.duckdb import DuckDBInUtc
from logloss.readers import faults
from logloss.readers.demand import Demand
from logloss.readers.files import FileKind
from logloss.readers.paths import STORE_PROTOCOL
from logloss.readers.scans import UNREAD, RawRows, fold
from logloss.readers.workspace import Workspace
from logloss.schema import Column, Kind, Relation, Row
from logloss.settings.access import Access
from logloss.settings.options import flag
from logloss.settings.window import Window
from logloss.sums import Sums

T = TypeVar("T")

#: Starting DuckDB takes longer than scoring a small frame, so a run leaves its emptied instance for the next.
#: It is kept by process, since a forked one must not touch its parent's.
_SPARE: dict[int, duckdb.DuckDBPyConnection] = {}
#: These end its threads and free what it has cached of files.
_AFTER_LARGE_RUN = ("SET threads = 1", "SET enable_external_file_cache = false", "RESET enable_external_file_cache")


class LocalEngine(DuckDBEngine):
    dialect = DuckDBInUtc()

    def __init__(
        self,
        source: Any,
        access: Access,
        demand: Demand | None = None,
        second_source: Callable[[Any], Any] = lambda named: named,
    ) -> None:
        """`source` may be an open database. `second_source` opens one too, if that is what --outcomes names."""
        self._source, self._demand, self._second_source = source, demand or Demand(), second_source
        self._database = source if isinstance(source, Database) else None
        self._stored: Relation | None = None
        self._pending_where = access.where  # until a database has applied it
        self._untyped: frozenset[str] = frozenset()
        self._commas: frozenset[str] = frozenset()
        self._adopted: list[Database] = []
        self._inputs: list[Input] = []
        self._narrowed: list[Narrowed] = []
        super().__init__(self._database.description if self._database else description_of(source), access, ":memory:")
        self._workspace = Workspace(self.scratch.name, self.connection, self.watched)
        self.written_names = self._workspace.written_names
        if self._database:
            self._adopt(self._database)

    def stored(self) -> Relation:
        if self._stored is None:  # a pipe cannot be read again
            demand = self._demand.mentioning(self.access.where)
            if self._database:
                rows = self._fetch_source(self._database)
            elif self.access.query is not None:  # which may make other columns and days of the stored ones
                rows = self._read(self._opener().open(self._source), Demand(as_written=demand.as_written))
            else:
                where = self.access.where if demand.outcomes is None else None
                rows = self._read(self._opener(where).open(self._source), demand)
            self._commas = rows.decimal_commas
            self._stored = self._described(rows.sql, self._commas)
        return self._stored

    def queried(self) -> Relation:
        if not self._database:
            self.access.refuse("table", because="names a table in a database, and the source is a file or a frame")
        relation, query = self.stored(), self.access.query
        if not self.access.joins_outcomes:
            self._check_options()
        if query is not None and not self._database:
            self._subquery(query, reads="source")
            relation = self._described(UserSql(self, self._untyped).query(relation, query), self._commas)
            if self._untyped:  # the query may have renamed them
                self._untyped |= {fold(column.name) for column in relation.columns}
        return relation

    def where(self, relation: Relation, condition: str | None) -> Relation:
        if condition is None or (self.access.where is not None and self._pending_where is None):
            return relation
        condition = self.user_expression("where", condition)
        return replace(relation, sql=UserSql(self, self._untyped).where(relation, condition))

    def with_expression(self, relation: Relation, name: str, expression: str, option: str) -> Relation:
        expression = self.user_expression(option, expression)
        sql = UserSql(self, self._untyped).with_expression(relation, name, expression, flag(option))
        return self._extended(relation, sql)

    def second_relation(self, source: Any) -> Relation:
        demand = self._demand.mentioning(self._pending_where).with_days(Window())
        opened = self._second_source(source)
        if not isinstance(opened, Database):
            description_of(source)
            rows = self._read(self._opener().open(source), demand)
        elif opened is self._database:
            rows = self._fetch(opened, opened.second_relation(source), demand)
        else:
            self._adopt(opened)
            rows = self._fetch(opened, opened.stored(), demand)
        self._check_options()
        return self._described(rows.sql, rows.decimal_commas)

    def cover(self, window: Window, time: Column | None = None) -> None:
        for source in self._narrowed:
            source.cover(window, time)

    def rest(self) -> None:
        for database in self._adopted:
            database.rest()

    def fetch(self, sql: str) -> list[Row]:
        return self._with_any_column(lambda: super(LocalEngine, self).fetch(sql))

    def fetch_columns(self, sql: str, keys: Sequence[str], names: Sequence[str]) -> Sums:
        return self._with_any_column(lambda: super(LocalEngine, self).fetch_columns(sql, keys, names))

    def look(self, sql: str) -> list[Row]:
        return self._with_any_column(lambda: list(self._workspace.fetch(sql)))

    def execute(self, sql: str) -> None:
        self._with_any_column(lambda: super(LocalEngine, self).execute(sql))

    def stream(self, sql: str) -> Batches:
        def started() -> tuple[Batches, list[Any]]:
            batches = super(LocalEngine, self).stream(sql)
            return batches, [first] if (first := next(batches, None)) else []

        batches, first = self._with_any_column(started)
        with closing(batches):
            yield from chain(first, batches)

    @property
    def _source_table(self) -> str:
        return "source"

    def _with_any_column(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except InputError as error:
            if UNREAD not in str(error) or not [source for source in self._narrowed if source.complete()]:
                raise
        return work()

    def _opener(self, where: str | None = None) -> Opener:
        has_workbook = any(FileKind.WORKBOOK in given.file_kinds for given in self._inputs)
        sheet = None if has_workbook else self.access.sheet  # it names the first workbook's
        return Opener(self, self._workspace, f"frame_{len(self._inputs) + 1}", where, sheet)

    def _read(self, given: Input, demand: Demand) -> RawRows:
        self._inputs.append(given)
        # Threads add up in any order, so a sum's last digit varies. Small data is as quick on one, and repeatable.
        self.use_threads(several=not self._is_small)
        rows = given.read(demand)
        self._untyped |= rows.untyped
        if not rows.lacks_columns and rows.windowed_by is None:
            return rows
        self._narrowed.append(Narrowed(f"rows_{len(self._inputs)}", given.read, demand, rows, self._workspace))
        return replace(rows, sql=self._narrowed[-1].view)

    def _adopt(self, database: Database) -> None:
        self.cleanup.callback(database.close)
        self._adopted.append(database)
        database.queries, database.is_fetched = self.queries, True

    def _fetch_source(self, database: Database) -> RawRows:
        relation, where = database.stored(), self.access.where
        names = frozenset(fold(column.name) for column in relation.columns)
        if any(name.startswith("logloss_rollup") for name in names):  # the options then mean something else
            return self._fetch(database, relation, Demand())
        if where is not None and self._demand.outcomes is not None and reads_others(names, where):
            # It must wait for the join. The server can still leave out the rows that are sure to fail it.
            with suppress(InputError):
                relation = database.where(relation, part_about(names, where, database.grammar) or None)
        else:
            relation, self._pending_where = database.where(relation, where), None
        self._demand.check_names(relation.columns)
        return self._fetch(database, relation, self._demand.mentioning(self._pending_where))

    def _fetch(self, database: Database, relation: Relation, demand: Demand) -> RawRows:
        fetcher = Fetcher(database, relation, self._workspace)
        rows = self._read(Input(fetcher.read), demand)
        self.paths += database.paths
        self.notices.append(("rows_fetched", fetcher.account))
        return rows

    def _described(self, sql: str, decimal_commas: frozenset[str]) -> Relation:
        columns = (
            replace(column, decimal_comma=column.kind is Kind.TEXT and fold(column.name) in decimal_commas)
            for column in self.describe(sql).columns
        )
        return Relation(sql, tuple(columns))

    def _check_options(self) -> None:
        """Once the last source is known, --sheet and --encoding must each have found a file to apply to."""
        kinds = {kind for given in self._inputs for kind in given.file_kinds}
        what = " and ".join(sorted(kind.value for kind in kinds)) or "a frame or a table"
        if FileKind.WORKBOOK not in kinds:
            self.access.refuse("sheet", because=f"applies to a workbook, and the source is {what}")
        if not kinds & {FileKind.DELIMITED, FileKind.JSON}:
            self.access.refuse("encoding", because=f"applies to CSV and JSON files, and the source is {what}")

    @property
    def _is_small(self) -> bool:
        return all(given.is_small for given in self._inputs)

    def _instance(self) -> duckdb.DuckDBPyConnection:
        instance = None if self.access.memory_limit else _SPARE.pop(os.getpid(), None)
        return instance or new_instance(autoload_known_extensions=False)  # such as the one that fetches URLs

    def _open(self, database: str) -> duckdb.DuckDBPyConnection:
        """Whatever this run creates goes with the database that it is given here."""
        from_disk = "SET disable_parquet_prefetching = true"  # there it only adds a copy of what is read
        return run_each(super()._open(database), from_disk, "ATTACH ':memory:' AS scratch", "USE scratch")

    def _release(self, instance: duckdb.DuckDBPyConnection) -> None:
        has_spilled = Path(self.scratch.name, "spill").exists()  # its folder could then no longer be changed
        if self.access.memory_limit or has_spilled or instance.filesystem_is_registered(STORE_PROTOCOL):
            instance.close()
            return
        try:
            run_each(instance, "DETACH scratch", *(() if self._inputs and self._is_small else _AFTER_LARGE_RUN))
        except duckdb.Error:  # the run's own failure has broken it
            instance.close()
        else:
            _SPARE[os.getpid()] = instance

    def _explain(self, error: Exception) -> Error:
        if not hasattr(self, "_workspace"):
            return super()._explain(error)
        known = self._workspace.store_failure or faults.explain(str(error), self._workspace.names)
        return known or super()._explain(error)
