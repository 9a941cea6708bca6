"""How often each command reads its table, by PostgreSQL's own statistics. On BigQuery every read is billed."""

import pandas as pd
import pytest

import logloss
from logloss.analyses.dry_run import most_reads
from logloss.commands import READS
from tests.engines.support import only, partitioned, scans

pytestmark = only("postgres")

WINDOW = {"since": "2026-01-01", "until": "2026-03-31", "as_of": "2026-04-01"}
SEGMENTS = {"by": ["country", "channel"]}
#: The command, its options, and the most reads besides one narrow look at the ids.
CASES = {
    "score": ("score", {}, 1),
    "score by segment and week": ("score", SEGMENTS | {"every": "week"}, 1),
    "score of one model": ("score", {"where": "model_name = 'a'"}, 1),
    "drift": ("drift", {"by": "model_name"}, 1),
    "explain": ("explain", SEGMENTS, 1),
    "check": ("check", {"by": "model_name"}, 1),
    "check with a rule": ("check", {"max_loss": 1, "where": "model_name = 'a'"}, 1),
    "compare": ("compare", {}, 2),
    "compare by segment": ("compare", SEGMENTS, 2),
    "calibration": ("calibration", {}, 2),
    "calibration by model": ("calibration", {"by": "model_name"}, 2),
    "report": ("report", SEGMENTS, 5),
}
#: These have no probe on top, as they look at the ids while they read.
READ_TWICE = ("compare", "calibration")
LOG = """
    SELECT MD5(i::text) AS event_id, model_name, DATE '2025-12-01' + i % 121 AS date, 'c' || i % 5 AS country,
        'k' || i % 3 AS channel, 0.05 + 0.9 * p + shift AS p, (luck < p)::int AS y, i
    FROM (SELECT i, RANDOM() AS p, RANDOM() AS luck FROM GENERATE_SERIES(1, 1500) AS i OFFSET 0) AS events,
        (VALUES ('a', 0), ('b', 0.01), ('c', 0.02)) AS models (model_name, shift)
"""


@pytest.fixture(scope="module")
def server(database):
    return partitioned(database("postgres"), "reads", LOG)


def reads_of(server, command, **options):
    before = scans(server, "reads")
    getattr(logloss, command)(server.source, **WINDOW, **options)
    return list(scans(server, "reads") - before)


@pytest.mark.parametrize("case", CASES)
def test_a_command_keeps_to_its_reads_and_its_window(load, server, case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where `report` writes
    command, options, most = CASES[case]
    inside, before = reads_of(server, command, table="reads", **options)
    assert READS.get(command, 1) == most  # which --dry-run goes by
    assert (1 <= inside <= most + (command not in READ_TWICE), before) == (True, 0), (
        f"{inside} reads, and {before} outside the window"
    )


@pytest.mark.parametrize("command", ["score", "drift", "explain", "check", "calibration"])
def test_without_an_id_there_is_no_probe(load, server, command):
    query = "SELECT date, country, p, y FROM reads WHERE model_name = 'a'"
    inside, before = reads_of(server, command, query=query, by="country")
    assert (1 <= inside <= READS.get(command, 1), before) == (True, 0), f"{inside} reads, and {before} outside"


def log_of(models="'a'", **columns):
    """A query on a few of the rows, with other SQL for some columns, and without those given as None."""
    usual = {name: name for name in ("event_id", "model_name", "date", "country", "p", "y")}
    shown = ", ".join(f"{sql} AS {name}" for name, sql in (usual | columns).items() if sql)
    return f"SELECT {shown} FROM reads WHERE model_name IN ({models}) AND i <= 363"


def checked_reads(server, command, query, **options):
    """Also checks that the answer is that of the local engine, which asks each question by itself."""
    before = scans(server, "reads")
    result = getattr(logloss, command)(server.source, query=query, **WINDOW, **options)
    reads = list(scans(server, "reads") - before)
    expected = getattr(logloss, command)(
        pd.DataFrame(server.run(query.replace("FROM reads", "FROM reads_rows"))), **WINDOW, **options
    )
    pd.testing.assert_frame_equal(result.to_pandas(), expected.to_pandas(), rtol=1e-6, atol=1e-9)
    assert result.settings["cluster"] == expected.settings["cluster"]
    return reads, result


@pytest.mark.parametrize("command", ["score", "drift", "explain", "check", "calibration"])
@pytest.mark.parametrize("ids", ["event_id", "i / 3"], ids=["unique", "repeated"])
def test_ids_and_text_dates_make_one_probe(load, server, command, ids):
    query = log_of(event_id=ids, date="date::text")
    reads, result = checked_reads(server, command, query, by="country")
    assert reads[0] == READS.get(command, 1) + 1
    assert result.settings["cluster"] == ("none" if ids == "event_id" else ["event_id"])


@pytest.mark.parametrize("form", ["DD/MM/YYYY", "MM/DD/YYYY"])
def test_one_probe_tells_the_day_from_the_month(load, server, form):
    assert checked_reads(server, "score", log_of(date=f"TO_CHAR(date, '{form}')"))[0][0] == 2


def test_ids_and_a_positive_alone_make_one_probe(load, server):
    query = log_of(event_id="i / 3", y="CASE y WHEN 1 THEN 'won' ELSE 'lost' END")
    assert checked_reads(server, "score", query, positive="won")[0] == [2, 0]


@pytest.mark.parametrize("command", ["score", "calibration"])
def test_ids_and_markets_share_a_look(load, server, command):
    found, result = checked_reads(server, command, log_of(market_id="i / 3"), id=["event_id"])
    assert (found, result.settings["cluster"]) == ([2, 0], ["market_id"])


COMPARISONS = {
    "plain": {},
    "clusters": {"cluster": "customer"},
    "auc": {"metric": "auc"},
    "bootstrap": {"interval": "bootstrap"},
    "sequential": {"sequential": True},
    "any": {"events": "any"},
    "separate": {"events": "separate"},
}


@pytest.mark.parametrize("case", COMPARISONS)
@pytest.mark.parametrize("is_wide", [False, True], ids=["long", "wide"])
def test_compare_reads_twice_even_for_an_infinite_loss(load, server, case, is_wide):
    """Once its one certain miss is clipped, the second model is the best. So the clipped losses have another leader."""
    sharp = "CASE WHEN i = 40 THEN 1 - y ELSE 0.1 + 0.8::float * y END"
    if is_wide:
        query, options = log_of(customer="i / 3", b=sharp, c="p / 2", model_name=None), {"prob": ["p", "b", "c"]}
    else:
        query, options = (
            log_of("'a', 'b', 'c'", customer="i / 3", p=f"CASE model_name WHEN 'b' THEN {sharp} ELSE p END"),
            {},
        )
    reads, result = checked_reads(server, "compare", query, **options, **COMPARISONS[case])
    assert (1 <= reads[0] <= 2, reads[1]) == (True, 0)
    assert case == "auc" or any(pair["clipped_difference"] is not None for pair in result.pairs)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("rows", {}),
        ("thresholds", {}),
        ("thresholds", {"cost_fp": 2}),
        ("recalibrate", {}),
        ("score", {"rolling": "7d"}),
    ],
)
def test_the_other_commands_read_as_often_as_a_dry_run_says(load, server, command, options):
    inside, before = reads_of(server, command, query=log_of(event_id="i / 3"), **options)
    assert inside == most_reads(command, options) + 1
    assert before == 0 or "rolling" in options  # which reaches back


def test_a_rollup_reads_once_and_looks_at_the_ids(load, server, tmp_path):
    for _ in range(2):
        assert reads_of(server, "rollup", table="reads", histogram=True, into=tmp_path / "daily.parquet") == [2, 0]


#: SQL for a time held as text, and the reads that `score` then needs to tell which days are pending.
TEXT_TIMES = {
    "iso day": ("date::text", 1),
    "compact": ("TO_CHAR(date, 'YYYYMMDD')::int", 1),
    "day first": ("TO_CHAR(date, 'DD.MM.YYYY')", 1),
    "month first": ("TO_CHAR(date, 'FMMM/FMDD/YYYY')", 1),
    "iso time": ("CASE WHEN i > 1 THEN date || 'T23:30:00.5Z' ELSE '' END", 1),
    "in UTC": ("date || ' 23:30:00+00'", 1),
    "named UTC": ("date || ' 23:30:00 UTC'", 1),
    "an offset": ("date - 1 || 'T23:30:00-05:00'", 3),
    "words": ("TO_CHAR(date, 'DD Mon YYYY')", 3),
}


@pytest.mark.parametrize("case", TEXT_TIMES)
@pytest.mark.parametrize("command", ["score", "compare"])
def test_pending_days_are_told_from_text_in_the_same_read(load, server, case, command):
    time, reads = TEXT_TIMES[case]
    outcome = "CASE WHEN date < '2026-03-30' THEN y END"
    query = log_of("'a', 'b'", date=time, y=outcome, event_id=None if command == "score" else "event_id")
    before = scans(server, "reads")
    result = getattr(logloss, command)(server.source, query=query, as_of="2026-04-01")
    assert (scans(server, "reads") - before)[0] == reads + READS.get(command, 1) - 1
    [message] = [finding.message for finding in result.findings if finding.code == "outcomes_pending"]
    assert "12 outcomes are still pending on 2 days from 2026-03-30 to 2026-03-31" in message


@pytest.mark.parametrize("ending", [" 23:30:00 PST", " 23:30:00 America/Lima", " ??:??"])
def test_no_pending_days_are_named_from_times_that_cannot_be_read(load, server, ending):
    query = log_of(date=f"date || '{ending}'", y="CASE WHEN date < '2026-03-30' THEN y END")
    result = logloss.score(server.source, query=query, as_of="2026-04-01")
    assert result.counts["pending"] == 6
    assert "outcomes_pending" not in [finding.code for finding in result.findings]
