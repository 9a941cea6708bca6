"""Snowflake, through its Python connector."""

import re
import time
from typing import Any

import snowflake.connector
from snowflake.connector.constants import FIELD_ID_TO_NAME, QueryStatus

from logloss.engines.base import Batches, plain
from logloss.engines.server import BATCH_ROWS, ServerEngine, is_user_fault
from logloss.engines.urls import Url
from logloss.errors import EngineError, InputError
from logloss.queries.dialects import DIALECTS
from logloss.schema import Column, Kind

_KINDS = {
    "BOOLEAN": Kind.BOOLEAN,
    "FIXED": Kind.INTEGER,
    "REAL": Kind.FLOAT64,  # Snowflake has no narrower float
    "TEXT": Kind.TEXT,
    "DATE": Kind.DATE,
    "TIMESTAMP_NTZ": Kind.TIMESTAMP,
    "TIMESTAMP_LTZ": Kind.INSTANT,
    "TIMESTAMP_TZ": Kind.INSTANT,
    **dict.fromkeys(("VARIANT", "OBJECT", "ARRAY", "MAP"), Kind.JSON),
}
_SWITCHES = {"true": True, "false": False}
#: The connector reports NO_DATA before a query is known, and for any status that it does not know itself.
MOST_SILENT_POLLS = 60
#: For errors that come without a SQLSTATE: an unknown column, SQL that does not compile, and bad data.
_USER_ERRORS = (range(904, 905), range(1_000, 3_000), range(100_000, 101_000))


class SnowflakeEngine(ServerEngine):
    title = "Snowflake"
    dialect = DIALECTS["snowflake"]
    shares_rows = True
    _query_id: str | None = None

    def _connect(self, url: Url) -> Any:
        if len(url.path) > 2:
            raise InputError("A Snowflake URL has the form snowflake://USER@ACCOUNT/DATABASE/SCHEMA?warehouse=NAME.")
        login = _address(url.host) | {"user": url.user, "password": url.password}
        login |= dict(zip(("database", "schema"), url.path, strict=False))
        given: dict[str, Any] = {name: value for name, value in login.items() if value}
        given |= {name: _SWITCHES.get(value.lower(), value) for name, value in url.parameters.items()}
        if given and not given.keys() & {"account", "connection_name"}:
            from snowflake.connector.config_manager import CONFIG_MANAGER

            # The connector turns to its default connection only when it is given nothing at all.
            given["connection_name"] = CONFIG_MANAGER["default_connection_name"]
        connection = snowflake.connector.connect(**given)
        self.cleanup.callback(connection.close)
        connection.telemetry_enabled = False
        return connection

    def _columns(self, sql: str) -> list[Column]:
        with self.connection.cursor() as cursor:
            return [Column(column.name, _kind_of(column)) for column in cursor.describe(sql)]

    def _batches(self, sql: str) -> Batches:
        with self.connection.cursor() as cursor:
            cursor.execute_async(sql)  # only then is the id that cancels it known while it runs
            self._query_id = query_id = cursor.sfqid
            self._await(query_id)
            cursor.query_result(query_id)  # get_results_from_sfqid would select them again, in any order
            while batch := cursor.fetchmany(BATCH_ROWS):
                yield [plain(row) for row in batch]

    def _await(self, query_id: str) -> None:
        pause, silent_polls = 0.05, 0
        while self.connection.is_still_running(status := self.connection.get_query_status_throw_if_error(query_id)):
            silent_polls = silent_polls + 1 if status is QueryStatus.NO_DATA else 0
            if silent_polls > MOST_SILENT_POLLS:
                self._cancel()
                raise EngineError(f"Snowflake gives no status for query {query_id}, so it was cancelled. Run again.")
            time.sleep(pause)
            pause = min(pause * 1.5, 2)

    def _cancel(self) -> None:
        if self._query_id:
            with self.connection.cursor() as cursor:
                cursor.abort_query(self._query_id)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        sqlstate, number = getattr(error, "sqlstate", None), getattr(error, "errno", None)
        if sqlstate in (None, "", "n/a"):
            return str(error), any(number in numbers for numbers in _USER_ERRORS)
        return str(error), is_user_fault(sqlstate)


def _address(host: str) -> dict[str, Any]:
    """The connector's keywords for an account, which may be written as a whole host name with its port."""
    name, _, port = host.removesuffix(":443").partition(":")
    return {"account": re.sub(r"(?i)\.snowflakecomputing\.com$", "", name), "port": port and int(port)}


def _kind_of(column: Any) -> Kind:
    kind = _KINDS.get(FIELD_ID_TO_NAME[column.type_code], Kind.OTHER)
    return Kind.DECIMAL if kind is Kind.INTEGER and column.scale != 0 else kind  # a DECFLOAT has no scale
