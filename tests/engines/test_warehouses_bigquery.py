"""BigQuery, through Google's client and a stand-in for the service."""

from datetime import UTC, date, datetime
from functools import partial
from unittest import mock

import pyarrow as pa
import pytest

import logloss
from logloss.engines.connect import connect
from logloss.errors import EngineError, InputError
from logloss.queries.rows.columns import MADE_BEFORE
from logloss.schema import Kind
from logloss.settings.access import Access
from tests.engines.support import TWO, TWO_LOSS, only

pytestmark = only("bigquery")

DATED = TWO | {"date": ["2026-03-01", "2026-03-02"], "event_id": [1, 2]}


@pytest.mark.parametrize("command", ["score", "rows", "calibration", "drift", "check --max-loss 0.1"])
def test_a_dry_run_starts_no_job(load, cli, command):
    table, jobs = load.table(DATED), len(load.api.jobs)
    run = cli(f"{command} {load.source} --table {table} --dry-run --format json --show-sql")
    assert run.code == 0 and run.json["dry_run"]["bytes"] == load.api.engine.tables[table].nbytes
    assert len(load.api.jobs) == jobs and "LN(" in run.err.split(";\n")[-2]


@pytest.mark.parametrize(
    ("format", "shown"), [("table", "32 bytes"), ("markdown", "32 bytes"), ("csv", "32,0,1,32,10")]
)
def test_a_dry_run_in_each_format(load, cli, format, shown):
    run = cli(f"score {load.source} --table {load.table(TWO)} --dry-run --max-bytes 10 --format {format}")
    assert run.code == 0 and shown in run.out and "Only the first scan" in run.out + run.err


def test_max_bytes_caps_a_job(load):
    assert logloss.score(**load(TWO), max_bytes="1kB").overall["log_loss"] == TWO_LOSS
    job = list(load.api.jobs.values())[-1]["configuration"]["query"]
    assert job["maximumBytesBilled"] == "1000"
    assert job["defaultDataset"] == {"projectId": "project", "datasetId": "dataset"}
    with pytest.raises(EngineError, match="raise --max-bytes"):
        logloss.score(**load(TWO), max_bytes=10)


def test_bigquery_pages_through_a_callers_client(load, monkeypatch):
    monkeypatch.setattr(load.api, "page_rows", 2)
    client, table = load.client(), load.table({"p": [0.5] * 5, "y": [1] * 5, "g": list("abcde")})
    with mock.patch.object(client, "close") as close:
        assert [group["key"]["g"] for group in logloss.score(client, table=table, by="g").groups] == list("abcde")
    assert not close.called and client.default_query_job_config is None


def test_bigquery_cancels_its_job(load, monkeypatch, interrupt):
    monkeypatch.setattr(load.api, "stalled", True)
    jobs = len(load.api.jobs)
    interrupt(lambda: len(load.api.jobs) > jobs)
    with pytest.raises(KeyboardInterrupt):
        logloss.score(**load(TWO))
    assert [job["status"]["errorResult"]["reason"] for job in list(load.api.jobs.values())[jobs:]] == ["stopped"]


@pytest.mark.parametrize("refusal", [(403, "accessDenied", "Access Denied: t"), (401, "authError", "Bad login")])
def test_bigquery_refuses(load, monkeypatch, refusal):
    monkeypatch.setattr(load.api, "refusal", refusal)
    with pytest.raises(EngineError, match=refusal[2]):
        logloss.score(**load(TWO))


def test_max_bytes_caps_the_jobs_together(load):
    table = load.table(TWO)
    size = load.api.engine.tables[table].nbytes
    engine = connect(load.source, Access(max_bytes=2 * size + 1))
    for _ in range(2):
        assert engine.fetch(f"SELECT COUNT(p) FROM {table}") == [(2,)]
    with pytest.raises(EngineError, match=f"before it billed {2 * size} bytes"):
        engine.fetch(f"SELECT COUNT(p) FROM {table}")


@pytest.mark.parametrize(
    ("url", "project"), [("example.com:ml/fraud", "example.com:ml"), ("billed/example.com:ml.fraud", "billed")]
)
def test_a_project_may_have_a_domain(load, url, project):
    assert logloss.score(f"bigquery://{url}", table=load.table(TWO)).overall["log_loss"] == TWO_LOSS
    job = list(load.api.jobs.values())[-1]
    assert job["jobReference"]["projectId"] == project
    assert job["configuration"]["query"]["defaultDataset"] == {"projectId": "example.com:ml", "datasetId": "fraud"}


def test_nested_columns_are_told_apart(load):
    table = load.table({"list": [[0.5]], "struct": [{"p": 0.5, "all": [1]}]})
    assert [column.kind for column in connect(load.source, Access()).describe(table).columns] == [
        Kind.LIST,
        Kind.STRUCT,
    ]


def test_a_column_may_be_called_source(load):
    table = load.table({name: [*cells, 1] for name, cells in TWO.items()} | {"source": ["web", "web", "app"]})
    options = {"table": table, "where": "source = 'web'", "prob": "p", "label": "y", "by": "source"}
    assert logloss.score(load.source, **options).overall["log_loss"] == TWO_LOSS
    assert load.run(logloss.sql(dialect="bigquery", **options).sql)[0]["log_loss"] == TWO_LOSS


MARCH = {"since": "2026-03-01", "until": "2026-03-31"}
DAYS = [date(2026, 3, 1), date(2026, 3, 2), date(2026, 2, 1)]
THREE = {"event_id": [1, 2, 3], "p": [0.5, 0.25, 0.9], "y": [1, 0, 0]}


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"y": ["won", "lost", "lost"]}, {"positive": "won"}),
        ({"closed": ["31/03/2026"] * 3}, {"resolved_at": "closed"}),
        ({"p": [[0.5, 0.5], [0.75, 0.25], [0.1, 0.9]], "amount": [1, 2, 3]}, {"band": "amount"}),
    ],
    ids=["named outcomes", "a second date as text", "lists and bands"],
)
def test_every_query_has_the_filter_that_a_table_requires(load, monkeypatch, columns, options):
    table = load.table(THREE | {"date": DAYS} | columns)
    monkeypatch.setitem(load.api.required_filters, table, "date")
    assert logloss.score(load.source, table=table, **MARCH, **options).overall["log_loss"] == TWO_LOSS
    with pytest.raises(InputError, match="partition elimination"):
        logloss.score(load.source, table=table, **options)


def test_where_gives_the_outcomes_table_its_filter(load, monkeypatch):
    forecasts = load.table({"event_id": THREE["event_id"], "p": THREE["p"], "date": DAYS})
    outcomes = load.table({"event_id": THREE["event_id"], "y": THREE["y"], "filed": DAYS})
    monkeypatch.setattr(load.api, "required_filters", {forecasts: "date", outcomes: "filed"})
    options = {"table": forecasts, "outcomes": outcomes, "where": "`filed` >= '2026-03-01'"}
    assert logloss.score(load.source, **options, **MARCH).overall["log_loss"] == TWO_LOSS


@pytest.mark.parametrize("days", [DAYS, list(map(str, DAYS))], ids=["dates", "text"])
def test_a_window_prunes_partitions_that_go_by_ingestion_time(load, monkeypatch, days):
    loaded = [datetime(2026, 3, 1, tzinfo=UTC), None, datetime(2026, 2, 1, tzinfo=UTC)]  # None is still streaming
    table = load.table(THREE | {"date": days, "_PARTITIONTIME": pa.array(loaded, pa.timestamp("us", "UTC"))})
    monkeypatch.setitem(load.api.required_filters, table, MADE_BEFORE)
    assert logloss.score(load.source, table=table, **MARCH).overall["log_loss"] == TWO_LOSS
    monkeypatch.delitem(load.api.required_filters, table)
    assert logloss.score(load.source, table=table, where="_PARTITIONTIME < '2026-03-01'").overall["n"] == 1


@pytest.mark.parametrize("command", ["score", "calibration", "drift"])
@pytest.mark.parametrize("outcomes", [None, {"event_id": [1, 2], "y": [1, 0]}], ids=["in place", "fetched"])
def test_a_dry_run_foretells_the_reads_and_the_bill(load, command, outcomes):
    table = load.table({name: cells for name, cells in DATED.items() if name != "y" or not outcomes})
    run = partial(getattr(logloss, command), load.source, table=table, outcomes=outcomes)
    foretold, before = run(dry_run=True).dry_run, len(load.api.jobs)
    run()
    bills = [int(job["statistics"]["query"]["totalBytesBilled"]) for job in list(load.api.jobs.values())[before:]]
    assert (foretold["reads"], foretold["expected_bytes"]) == (len(bills), sum(bills))


def test_ids_are_looked_at_within_the_one_billed_read(load):
    rows = {"p": [0.5, 0.25, 0.5], "y": [1, 0, 0], "event_id": [1, 1, 2]}
    foretold, before = logloss.score(**load(rows), dry_run=True).dry_run, len(load.api.jobs)
    assert logloss.score(**load(rows)).overall["clusters"] == 2
    assert len(load.api.jobs) - before == foretold["reads"] == 1


def test_max_bytes_stops_a_command_at_the_read_that_would_pass_it(load):
    table = load.table(DATED)
    size = load.api.engine.tables[table].nbytes
    with pytest.raises(EngineError, match=f"before it billed {size} bytes"):
        logloss.calibration(load.source, table=table, max_bytes=2 * size - 1)


def test_a_cap_that_would_miss_the_outcomes_is_refused(load):
    with pytest.raises(InputError, match="second connection"):
        logloss.score(**load(DATED), outcomes=f"{load.source}?table=labels", max_bytes="1GB")


def test_a_dry_run_says_how_to_size_a_list(load):
    source = load({"p": [[0.3, 0.7]], "y": [1]})
    with pytest.raises(InputError, match=r"--prob 'p\[1\]'"):
        logloss.score(**source, dry_run=True)
    assert logloss.score(**source, prob="p[1]", dry_run=True).dry_run["bytes"] > 0
