"""PostgreSQL through psycopg, in a read-only transaction that is always rolled back."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy
import psycopg
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from logloss.engines.base import Batches
from logloss.engines.server import BATCH_ROWS, ServerEngine, in_batches, is_user_fault
from logloss.engines.urls import Url
from logloss.errors import InputError
from logloss.queries.dialects import DIALECTS
from logloss.schema import Column, Kind

_KINDS = {
    psycopg.postgres.types[name].oid: kind
    for kind, names in {
        Kind.BOOLEAN: "bool",
        Kind.INTEGER: "int2 int4 int8",
        Kind.DECIMAL: "numeric",
        Kind.FLOAT32: "float4",
        Kind.FLOAT64: "float8",
        Kind.TEXT: "text varchar",
        Kind.DATE: "date",
        Kind.TIMESTAMP: "timestamp",
        Kind.INSTANT: "timestamptz",
        Kind.JSON: "json jsonb",
    }.items()
    for name in names.split()
} | {known.array_oid: Kind.LIST for known in psycopg.postgres.types}
_SETTINGS = {
    "transaction_read_only": "on",
    "standard_conforming_strings": "on",  # a backslash in a string is a backslash
    "extra_float_digits": "3",  # floats come back with every digit
    "DateStyle": "ISO",
    "jit": "off",  # it saves no time here, and can compile for minutes with no way to cancel
    "enable_mergejoin": "off",  # with no statistics on a worked-out id, the planner would sort both tables as text
}


class _Float32Loader(Loader):
    """The value that is stored, as other engines give it, and not the short decimal that stands for it."""

    def load(self, data: Any) -> float:
        return float(numpy.float32(bytes(data).decode()))


class PostgresEngine(ServerEngine):
    title = "PostgreSQL"
    dialect = DIALECTS["postgres"]
    shares_rows = True
    connection: psycopg.Connection[Any]

    def _connect(self, url: Url) -> psycopg.Connection[Any]:
        secrets: dict[str, Any] = {"password": url.password or None} | url.secret_parameters
        without_secrets = str(replace(url, scheme="postgresql"))
        connection = psycopg.connect(
            without_secrets, fallback_application_name="logloss", client_encoding="utf8", **secrets
        )
        return self.cleanup.enter_context(closing(connection))

    def _prepare(self) -> None:
        if self.connection.info.transaction_status is TransactionStatus.INERROR:
            raise InputError("This connection's transaction has failed. Call its rollback() first.")
        self._snapshot = self.cleanup.enter_context(ExitStack())

    def rest(self) -> None:
        self.watched(self._snapshot.close)

    def _hold_snapshot(self) -> None:
        """One snapshot serves all of a command's queries, so that their counts agree while rows arrive."""
        if self.connection.info.transaction_status is TransactionStatus.IDLE and not self.access.writable:
            self._snapshot.enter_context(self.connection.transaction(force_rollback=True))
            self._send("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def _execute(self, sql: str) -> None:
        with self.connection.transaction():
            self._send(sql, binary=True)

    def _send(self, sql: str, binary: bool = False) -> None:
        with psycopg.Cursor(self.connection) as cursor:
            cursor.execute(sql, binary=binary, prepare=False)

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor[Any]]:
        """Inside a transaction this is a savepoint. Rolling back to it restores the settings, and undoes a failure."""
        self._hold_snapshot()
        with self.connection.transaction(force_rollback=True):
            self._send("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items()))
            with psycopg.Cursor(self.connection, row_factory=tuple_row) as cursor:
                cursor.adapters.register_loader("float4", _Float32Loader)
                yield cursor

    # A binary or a streamed result uses the extended protocol, in which the server takes one statement only.

    def _columns(self, sql: str) -> list[Column]:
        with self._cursor() as cursor:
            described = cursor.execute(f"{sql} LIMIT 0", binary=True, prepare=False).description or []
            return [Column(column.name, _KINDS.get(column.type_code, Kind.OTHER)) for column in described]

    def _batches(self, sql: str) -> Batches:
        # Unlike a server-side cursor, streaming leaves the planner free to use parallel workers.
        size = BATCH_ROWS if psycopg.capabilities.has_stream_chunked() else 1
        with self._cursor() as cursor, closing(cursor.stream(sql, size=size)) as rows:  # type: ignore[type-var]
            yield from in_batches(rows)

    def _cancel(self) -> None:
        self.connection.cancel_safe(timeout=self.patience)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        if not isinstance(error, psycopg.Error):
            return str(error), False
        if error.sqlstate is None:  # the driver's own: a bad parameter, an unreadable value or no connection
            return str(error), isinstance(error, psycopg.ProgrammingError | psycopg.DataError)
        hint = error.diag.message_hint or ""
        return f"{error.diag.message_primary}. {hint}", is_user_fault(error.sqlstate)
