"""An engine: a database in whose dialect the sums are computed."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from logloss.engines.database import Batches, Database, alias_for, filtered, progress_listener, subquery
from logloss.errors import Error
from logloss.queries.dialects import Dialect
from logloss.readers.sql_types import literal_in
from logloss.schema import Column, Relation, Row
from logloss.settings.access import Access
from logloss.settings.window import Window
from logloss.sums import Sums

__all__ = ["Batches", "DryRun", "Engine", "filtered", "plain", "progress_listener", "subquery"]


class Engine(Database):
    dialect: Dialect
    #: Whether rows come back in the order in which the source holds them.
    keeps_order = False
    #: Whether a statement reads its table once, however many of its parts need the rows.
    shares_rows = False
    #: Whether each read costs money, so that fewer reads are better than quicker ones.
    bills_reads = False

    def __init__(self, description: str | list[str], access: Access) -> None:
        super().__init__(description, access)
        #: What the output must say about how the source was read, as the codes and messages of findings.
        self.notices: list[tuple[str, str]] = []
        #: The header's own text, for each column of a file that was renamed because that is blank or repeated.
        self.written_names: dict[str, str] = {}

    @property
    def grammar(self) -> str:
        return self.dialect.name

    def quote(self, name: str) -> str:
        return self.dialect.quote(name)

    def literal(self, value: date | str) -> str:
        return literal_in(self.dialect, value)

    def with_expression(self, relation: Relation, name: str, expression: str, option: str) -> Relation:
        """The rows with a user's expression as their last column."""
        expression = self.user_expression(option, expression)
        added = f"{subquery(expression)} AS {self.quote(name)}"
        return self._extended(relation, f"(SELECT *, {added} FROM {relation.sql} AS {alias_for(expression)})")

    def cover(self, window: Window, time: Column | None = None) -> None:
        """Queries will now ask for these days. An engine that has left days out must get those that it lacks."""

    def fetch_columns(self, sql: str, keys: Sequence[str], names: Sequence[str]) -> Sums:
        """Run a query that gives these keys and then these sums."""
        return Sums.from_rows(keys, names, self.fetch(sql))

    def probe(self, sql: str) -> list[Row]:
        """Fetch a look at the data before the main scan. A dry run goes on as if it had found no rows."""
        return self.fetch(sql)

    def look(self, sql: str) -> list[Row]:
        """Fetch a glance at how a few cells are written. On files it is free, and no part of the result's SQL."""
        return self.probe(sql)

    def execute(self, sql: str) -> None:
        """Run a statement of our own that returns no rows."""
        self.watched(lambda: self._execute(sql))

    def transaction(self) -> AbstractContextManager[object]:
        """The statements inside take effect together or not at all, on an engine that can promise it."""
        return nullcontext()

    def _extended(self, relation: Relation, sql: str) -> Relation:
        return replace(relation, sql=sql, columns=(*relation.columns, self.describe(sql).columns[-1]))

    def _filtered(self, relation: str) -> Relation:
        return self.where(self.describe(relation), self.access.where)

    def _execute(self, sql: str) -> None:
        self._rows(sql)


class DryRun(Error):
    """Ends a command at its main scan, with the bytes that the scan and the probes before it would read."""

    def __init__(self, engine: Engine, scan_bytes: int, probe_bytes: int) -> None:
        super().__init__(f"A dry run scores nothing. The scan would read {scan_bytes:,} bytes.")
        self.engine, self.scan_bytes, self.probe_bytes = engine, scan_bytes, probe_bytes


def plain(row: Iterable[Any]) -> Row:
    """Timestamps with a zone become naive ones in UTC."""
    return tuple(
        value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value
        for value in row
    )
