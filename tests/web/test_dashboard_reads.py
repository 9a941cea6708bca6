"""How often the dashboard's clicks read a table, by PostgreSQL's own statistics, and what they show."""

import tempfile
from contextlib import closing, contextmanager
from datetime import date

import pytest

import logloss
from logloss import limits
from logloss.engines.fetching import MemoryCopy
from logloss.render.report.contents import View
from logloss.web.dashboard.board import Dashboard
from logloss.web.dashboard.source import OpenSource, StartedWith
from logloss.web.forms import FormFields
from tests.engines.support import only, partitioned, scans
from tests.report.conftest import no_charts  # noqa: F401

pytestmark = [only("postgres"), pytest.mark.usefixtures("no_charts")]

LOG = """
    SELECT MD5(i::text)::uuid AS id, i / 3 AS visit, 'm' || m AS model_name, DATE '2025-12-01' + i % 121 AS date,
        'c' || i % 2 AS country, i % 5 < 2 AS is_new, i % 90 AS customer, 'private' AS note,
        (0.05 + 0.8 * p + m / 100.0)::numeric(5, 4) AS p, (0.95 - 0.8 * p - m / 100.0)::real AS q,
        CASE WHEN i % 50 > 0 THEN (luck < p)::int END AS y
    FROM (SELECT i, RANDOM() AS p, RANDOM() AS luck FROM GENERATE_SERIES(1, 1500) AS i OFFSET 0) AS events,
        GENERATE_SERIES(1, 2) AS m
"""
SOURCE = {"table": "board_log", "id": ("id",), "since": "2026-01-01"}
CLUSTERS = {"cluster": ("customer",)}
CASES = {
    "two models": {},
    "clusters": CLUSTERS,
    "an id that repeats": {"id": ("visit",), "where": "model_name = 'm1'"},
    "classes": {"classes": "1=p,0=q"},
}
VIEW = View(date(2026, 2, 4), only={"country": "c1"}, by=["is_new"])
CLICKS = [{"since": "2026-02-04"}, {"only.country": "c1"}, {"only.country": "c0", "last": "30", "by": "is_new"}]


@pytest.fixture(scope="module")
def server(database):
    return partitioned(database("postgres"), "board_log", LOG)


@contextmanager
def counting(server):
    """Gives a list that will hold the reads in the window and those before it, made on the server's own connection."""

    def count():
        server.run("SELECT pg_stat_force_next_flush()")
        return scans(server, "board_log")

    reads, before = [], count()
    yield reads
    reads += list(count() - before)


def reads_of_clicks(server, options):
    with closing(Dashboard(StartedWith(server.connection, SOURCE | options))) as board:
        board.answer(FormFields({}))
        for click in CLICKS:
            with counting(server) as reads:
                answer = board.answer(FormFields(click))
            assert "html" in answer, answer
            yield reads


def figures(record):
    """Without the simulated ones, whose draws depend on the other models beside them."""
    return {name: value for name, value in record.items() if name != "key" and "chance_" not in name}


@pytest.mark.parametrize("case", CASES)
def test_a_click_reads_nothing(load, server, case):
    assert list(reads_of_clicks(server, CASES[case])) == [[0, 0]] * len(CLICKS)


def test_past_the_limit_a_click_on_clusters_reads_twice(load, server, monkeypatch):
    monkeypatch.setattr(limits, "COPIED_CELLS", 1000)
    assert list(reads_of_clicks(server, CLUSTERS)) == [[2, 0]] * len(CLICKS)


@pytest.mark.parametrize("cells", [limits.COPIED_CELLS, 1000])
def test_a_view_of_clusters_has_the_commands_intervals(load, server, monkeypatch, cells):
    monkeypatch.setattr(limits, "COPIED_CELLS", cells)
    with closing(OpenSource(StartedWith(server.connection, SOURCE | CLUSTERS))) as source:
        report = source.sums_by([]).report(VIEW)
    same = SOURCE | CLUSTERS | {"since": "2026-02-04", "where": "country = 'c1'"}
    compared = logloss.compare(server.source, **same, by="is_new")
    same["where"] += f" AND model_name = '{report.studies[0].model}'"
    scored, calibrated = logloss.score(server.source, **same, by="is_new"), logloss.calibration(server.source, **same)
    [groups] = report.studies[0].segments
    shown = [*report.comparison.pairs, *groups.groups, report.studies[0].calibration.overall]
    for record, expected in zip(shown, [*compared.pairs, *scored.groups, calibrated.overall], strict=True):
        assert record.get("key") == expected.get("key")
        assert figures(record) == pytest.approx(figures(expected))


def test_the_copy_has_few_columns_is_in_memory_and_ends_with_the_source(load, server, monkeypatch, tmp_path):
    copies, fill = [], MemoryCopy.fill
    monkeypatch.setattr(MemoryCopy, "fill", lambda copy, *given: copies.append(copy) or fill(copy, *given))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = SOURCE | CLUSTERS | {"query": "SELECT *, MD5(id::text) AS email FROM board_log"}
    del options["table"]
    with closing(OpenSource(StartedWith(server.connection, options))) as source:
        source.sums_by([]).report(VIEW)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
        assert ("email",) not in copies[0].fetch("SELECT column_name FROM duckdb_columns()")
        source.read_again()
        with pytest.raises(logloss.EngineError):
            copies[0].fetch("SELECT 1")
        source.sums_by([])
    assert len(copies) == 2
    assert list(tmp_path.iterdir()) == []


def test_rows_that_duckdb_would_read_otherwise_stay_on_the_server(load, server):
    """It takes 0,5 for a half, and PostgreSQL does not."""
    typed = "SELECT id, model_name, date, customer, y, CASE WHEN customer = 7 THEN '0,5' ELSE p::text END AS p"
    options = {"query": f"{typed} FROM board_log", "skip_invalid": True} | CLUSTERS | {"id": ("id",)}
    with closing(OpenSource(StartedWith(server.connection, options))) as source:
        counts = source.sums_by([]).report().summary.counts
    assert counts["invalid"] and counts == logloss.score(server.source, **options).counts


def scored_by_the_page(server, options):
    with closing(OpenSource(StartedWith(server.connection, options))) as source:
        return source.sums_by([]).report().summary.counts["scored"]


def test_the_page_goes_on_without_a_copy_that_fails(load, server, monkeypatch):
    def fail(copy, *given):
        raise logloss.EngineError("The query ran too long.")

    monkeypatch.setattr(MemoryCopy, "fill", fail)
    [expected] = server.run("SELECT COUNT(y) AS n FROM board_log_rows WHERE date >= '2026-01-01'")
    assert scored_by_the_page(server, SOURCE | CLUSTERS) == expected["n"]


def test_an_endless_date_in_an_unused_column_does_not_stop_the_page(load, server):
    query = "SELECT date, p, y, DATE 'infinity' AS valid_until FROM board_log WHERE model_name = 'm1'"
    assert scored_by_the_page(server, {"query": query}) == 1470
