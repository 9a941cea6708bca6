"""How often a report reads its table, and whether it keeps to the window, by PostgreSQL's own statistics."""

import pytest

from logloss.engines.rounds import Rounds
from logloss.errors import EngineError
from tests.engines.support import only, partitioned, scans
from tests.web.samples import section, text_of

pytestmark = [only("postgres"), pytest.mark.usefixtures("no_charts")]

LOG = """
    SELECT MD5(i::text) AS event_id, 'm' || m AS model_name, DATE '2025-12-01' + i % 121 AS date,
        'c' || i % 5 AS country, 'k' || i % 3 AS channel, i % 90 AS customer, 0.05 + 0.8 * p + m / 100.0 AS p,
        1 - p AS q, p AS rival, (luck < p)::int AS y
    FROM (SELECT i, RANDOM() AS p, RANDOM() AS luck FROM GENERATE_SERIES(1, 600) AS i OFFSET 0) AS events,
        GENERATE_SERIES(1, 6) AS m
"""
CASES = {
    "six models": {},
    "a column for each model": {"prob": ["p", "rival"], "where": "model_name = 'm1'"},
    "a certain miss": {
        "query": "SELECT event_id, model_name, date, country, channel, ROUND(p) AS p, y FROM report_log"
    },
    "clusters": {"cluster": "customer"},
    "classes": {"classes": "1=rival,0=q"},
    "picks": {"id": "event_id", "pick": "last"},
    "a tournament": {"events": "any"},
}


@pytest.fixture(scope="module")
def server(database):
    return partitioned(database("postgres"), "report_log", LOG)


@pytest.mark.parametrize("case", CASES)
def test_a_report_takes_at_most_five_reads_of_its_window(report, load, server, case):
    options = CASES[case] if "query" in CASES[case] else CASES[case] | {"table": "report_log"}
    before = scans(server, "report_log")
    result, _ = report(server.source, by=["country", "channel"], since="2026-01-01", **options)
    inside, outside = scans(server, "report_log") - before
    assert {"Model comparison", "Trend", "Reliability", "Worst rows"} <= set(result.sections), result.left_out
    assert 1 <= inside <= 5 and not outside


#: With these, the health check is too close to call from the sums that are held.
PLAIN = {"event_id": "event_id", "model_name": "model_name", "date": "date", "p": "p", "y": "y"}
CLASSES, LONG_CLASSES = {"classes": "1=p,0=q"}, {"class_column": "k"}
MISS = "CASE WHEN customer = 7 THEN 1 - y ELSE p END"
REFERENCE = {"last": "6w", "as_of": "2026-03-31", "reference_window": "2026-01-05..2026-02-01"}
PICK = {"id": "event_id", "pick": "last"}
DAY_FIRST = "TO_CHAR(date, 'DD/MM/YYYY')"
#: Each has the columns that differ, and the options.
MIXED = {
    "classes and a certain miss": ({"p": MISS}, CLASSES),
    "long classes, picks and a text date": ({"date": DAY_FIRST}, LONG_CLASSES | PICK),
    "two model columns, classes and a text date": (
        {"model_version": "model_name || 'v'", "date": "date::text"},
        CLASSES,
    ),
    "markets, pending rows and a reference": (
        {"market_id": "customer", "y": "CASE WHEN customer > 5 THEN y END"},
        {"id": "event_id"} | REFERENCE,
    ),
    "ids that repeat in failing arms": (
        {"event_id": "customer", "p": "CASE WHEN date > '2026-03-01' THEN 1 - p ELSE p END"},
        {"events": "separate"},
    ),
    "columns of picks, a certain miss and a text date": (
        {"model_name": None, "p": MISS, "rival": "rival", "date": DAY_FIRST},
        {"prob": ["p", "rival"]} | PICK,
    ),
    "columns in ids that repeat, and a text date": (
        {"model_name": None, "event_id": "customer", "better": "rival", "date": "date::text", "id": "event_id"},
        {"prob": ["p", "better"], "id": "id"} | REFERENCE,
    ),
    "a tournament of twelve, in clusters": (
        {"model_name": "model_name || ASCII(MD5(event_id || model_name)) % 4", "customer": "customer"},
        {"cluster": "customer", "events": "any"},
    ),
}


def mixed(case):
    changed, options = MIXED[case]
    columns = ", ".join(f"{sql} AS {name}" for name, sql in (PLAIN | changed).items() if sql)
    rows = f"SELECT country, {columns} FROM report_log WHERE model_name <= 'm{1 if 'prob' in options else 3}'"
    if "classes" in options:
        rows = f"SELECT *, 1 - p AS q FROM ({rows}) AS rows"
    if "class_column" in options:
        kept = "country, event_id, model_name, date, y, k, ABS(1 - k - p) AS p"
        rows = f"SELECT {kept} FROM ({rows}) AS rows, GENERATE_SERIES(0, 1) AS k"
    return {"query": rows, "by": "country"} | ({} if "last" in options else {"since": "2026-01-01"}) | options


@pytest.mark.parametrize("case", MIXED)
def test_so_does_one_that_needs_several_further_reads(report, load, server, case):
    before = scans(server, "report_log")
    result, _ = report(server.source, **mixed(case))
    inside, outside = scans(server, "report_log") - before
    assert {"Trend", "Reliability", "Worst rows"} <= set(result.sections), result.left_out
    assert ("Model comparison" in result.sections) != ("two model columns" in case)
    assert 1 <= inside <= 5
    assert not outside or "text date" in case  # no partition can be skipped by a date that was made text


def test_queries_give_the_same_together_as_apart_where_the_joint_one_fails(report, load, server, monkeypatch):
    def refuse(rounds, queries):
        raise EngineError("The query is too complex.")

    options = mixed("markets, pending rows and a reference")  # two classes would tie, and rounding name either
    together, page = report(server.source, **options)
    monkeypatch.setattr(Rounds, "_fetch_together", refuse)
    apart, same_page = report(server.source, **options)
    assert len(together.queries) < len(apart.queries)
    assert together.concerns == apart.concerns
    for title in ("Model comparison", "Reliability", "Decomposition"):
        assert text_of(section(page, title)) == text_of(section(same_page, title))
