"""BigQuery, through Google's client. It bills by the byte, so it alone has a dry run and a cap."""

import re
from typing import Any

from google.api_core.exceptions import BadRequest, Forbidden, GoogleAPICallError, NotFound
from google.cloud import bigquery
from rich.filesize import decimal

from logloss.engines.base import Batches, DryRun
from logloss.engines.server import BATCH_ROWS, ServerEngine, in_batches
from logloss.engines.urls import Url
from logloss.errors import InputError
from logloss.queries.dialects import DIALECTS
from logloss.queries.rows.columns import MADE_BEFORE
from logloss.schema import Column, Kind, Relation, Row

_KINDS = {
    **dict.fromkeys(("BOOLEAN", "BOOL"), Kind.BOOLEAN),
    **dict.fromkeys(("INTEGER", "INT64"), Kind.INTEGER),
    **dict.fromkeys(("NUMERIC", "BIGNUMERIC"), Kind.DECIMAL),
    **dict.fromkeys(("FLOAT", "FLOAT64"), Kind.FLOAT64),
    "STRING": Kind.TEXT,
    "DATE": Kind.DATE,
    "DATETIME": Kind.TIMESTAMP,
    "TIMESTAMP": Kind.INSTANT,
    **dict.fromkeys(("RECORD", "STRUCT"), Kind.STRUCT),
    "JSON": Kind.JSON,
}
_PARTITION_DAYS = {"HOUR": 1, "DAY": 1, "MONTH": 31, "YEAR": 366}
_PSEUDOCOLUMN = re.compile(r"\b_PARTITION(TIME|DATE)\b", re.IGNORECASE)
_USER_FAULTS = {"invalid", "invalidQuery", "notFound"}


class BigQueryEngine(ServerEngine):
    title = "BigQuery"
    dialect = DIALECTS["bigquery"]
    shares_rows = bills_reads = True
    _job: Any = None
    _probe_bytes = 0
    _billed = 0  # by this command's jobs so far

    def stored(self) -> Relation:
        """A table that is partitioned by ingestion time gains the column by which a window skips its partitions."""
        relation = super().stored()
        days = self.watched(lambda: self._ingestion_days(relation.sql)) if self.access.table else None
        if days is None:
            return relation
        # A row is made before it is loaded. The spare day is for clocks that were written in another zone.
        bound = f"TIMESTAMP_ADD(_PARTITIONTIME, INTERVAL {days + 1} DAY)"
        columns = (*relation.columns, Column(MADE_BEFORE, Kind.INSTANT, hidden=True))
        return Relation(f"(SELECT *, {bound} AS {MADE_BEFORE} FROM {relation.sql})", columns)

    def _ingestion_days(self, name: str) -> int | None:
        """The most days in one of a table's partitions, if those go by when the rows were loaded."""
        from sqlglot import exp

        table = exp.to_table(name, dialect="bigquery")
        usual = getattr(self.connection.default_query_job_config, "default_dataset", None)
        if table.db:
            dataset = bigquery.DatasetReference(table.catalog or self.connection.project, table.db)
        elif (dataset := usual) is None:
            return None
        try:
            partitioning = self.connection.get_table(dataset.table(table.name)).time_partitioning
        except (BadRequest, Forbidden, NotFound):  # a wildcard, say, can be queried and not described
            return None
        return _PARTITION_DAYS[partitioning.type_] if partitioning and not partitioning.field else None

    def where(self, relation: Relation, condition: str | None) -> Relation:
        if condition and _PSEUDOCOLUMN.search(condition) and relation.columns[-1].name == MADE_BEFORE:
            relation = super().stored()  # only the table itself has them, and the condition now skips partitions
        return super().where(relation, condition)

    def probe(self, sql: str) -> list[Row]:
        if not self.access.dry_run:
            return super().probe(sql)
        self.record(sql)
        self._probe_bytes += self.watched(lambda: self._estimate(sql))
        return []

    def _connect(self, url: Url) -> Any:
        url.refuse_parameters("location")
        if url.user or url.password or len(url.path) > 1:
            raise InputError("A BigQuery URL has the form bigquery://PROJECT/DATASET, with no login.")
        client = bigquery.Client(project=url.host or None, location=url.parameters.get("location"))
        self.cleanup.callback(client.close)
        if url.path:
            project, _, name = url.path[0].rpartition(".")
            dataset = bigquery.DatasetReference(project or client.project, name)
            client.default_query_job_config = bigquery.QueryJobConfig(default_dataset=dataset)
        return client

    def _start(self, sql: str, dry_run: bool) -> Any:
        config = bigquery.QueryJobConfig(use_legacy_sql=False, dry_run=dry_run)
        if dry_run:
            config.use_query_cache = False  # a cached result would show as no bytes
        elif self.access.max_bytes is not None:
            config.maximum_bytes_billed = max(self.access.max_bytes - self._billed, 1)  # 0 would lift the cap
        # A job that the client restarted by itself could be billed twice, and outlive a cancel.
        return self.connection.query(sql, job_config=config, job_retry=None)

    def _estimate(self, sql: str) -> int:
        return int(self._start(sql, dry_run=True).total_bytes_processed or 0)

    def _columns(self, sql: str) -> list[Column]:
        job = self._start(f"{sql} WHERE FALSE LIMIT 0", dry_run=True)
        if job.statement_type != "SELECT":
            raise InputError("--query takes one SELECT and --where one condition. Remove the semicolon.")
        return [Column(field.name, _kind_of(field)) for field in job.schema]

    def _batches(self, sql: str) -> Batches:
        if self.access.dry_run:
            raise DryRun(self, self._estimate(sql), self._probe_bytes)
        self._job = self._start(sql, dry_run=False)
        rows = self._job.result(page_size=BATCH_ROWS, job_retry=None)
        self._billed += self._job.total_bytes_billed or 0
        yield from in_batches(row.values() for row in rows)

    def _cancel(self) -> None:
        if self._job is not None:
            self.connection.cancel_job(self._job.job_id, project=self._job.project, location=self._job.location)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        if not isinstance(error, GoogleAPICallError) or not error.errors:
            return str(error), False
        reason, message = error.errors[0].get("reason"), error.errors[0].get("message", error.message)
        if reason == "bytesBilledLimitExceeded":
            message += (
                f" That query was not billed, and those before it billed {decimal(self._billed)}. "
                "Narrow the dates, or raise --max-bytes."
            )
        return message, reason in _USER_FAULTS


def _kind_of(field: Any) -> Kind:
    return Kind.LIST if field.mode == "REPEATED" else _KINDS.get(field.field_type, Kind.OTHER)
