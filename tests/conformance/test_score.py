"""`score` on every engine, against plain Python. Cases are packed into one table as its segments."""

import hashlib
import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from scipy import special
from sklearn import metrics

import logloss
from logloss.errors import InputError
from logloss.queries.dialects import DIALECTS
from tests import reference
from tests.conformance.cases import AWKWARD, EDGES, NAN, close, columns, counts, loss_of, periods_of

INF = math.inf


def by_key(result):
    groups = {tuple(group["key"].values()): group for group in result.groups}
    return {key if key[1:] else key[0]: group for key, group in groups.items()}


def field(result, name="log_loss"):
    return {key: group[name] for key, group in by_key(result).items()}


@pytest.mark.every_engine
def test_a_sample_matches_scikit_learn(load):
    p, y = reference.sample(300)
    overall = logloss.score(**load({"p": p, "y": y})).overall
    baseline = metrics.log_loss(y, np.full(300, y.mean()))
    assert overall["log_loss"] == close(metrics.log_loss(y, p))
    assert overall["brier"] == close(metrics.brier_score_loss(y, p))
    assert (overall["base_rate"], overall["mean_prob"]) == close((y.mean(), p.mean()))
    assert overall["skill"] == close(1 - metrics.log_loss(y, p) / baseline)
    assert (overall["ci_lower"], overall["ci_upper"]) == close(reference.interval(reference.losses(p, y)))


def test_every_row_is_accounted_for(load):
    rows = [
        *[("plain", 0.8, 1), ("plain", 0.4, 0), ("plain", None, 0), ("plain", NAN, 0)],
        *[("plain", 0.3, None), ("plain", 0.3, NAN), ("plain", 1e308, None)],
        *[("plain", wild, 1) for wild in (1.2, -1e-300, 1e308, -1e308, INF, -INF)],
        *[("plain", 0.5, wild) for wild in (0.5, -1, 1e308, INF)],
        *[("sure", 1.0, 1), ("sure", 0.0, 0), ("miss", 0.0, 1), ("miss", 1.0, 0), ("miss", 0.5, 1)],
        *[("tiny", 1e-200, 1), ("tiny", 1e-200, 0), ("tiny", 5e-324, 0), ("one class", 0.9, 1)],
    ]
    source = load(columns("g p y", rows))
    result = logloss.score(**source, by="g", skip_invalid=True)
    assert result.counts == counts(scored=11, pending=3, missing=2, invalid=10)
    assert field(result) == close(
        {"plain": loss_of(0.8, 0.6), "sure": 0, "miss": INF, "tiny": loss_of(1e-200, 1, 1), "one class": loss_of(0.9)}
    )
    groups = by_key(result)
    assert groups["miss"]["certain_misses"] == 2
    assert groups["tiny"]["clipped_log_loss"] == close(loss_of(1e-15, 1, 1))
    assert (groups["one class"]["baseline_log_loss"], groups["one class"]["skill"]) == (0, None)

    clipped = logloss.score(**source, by="g", skip_invalid=True, clip=0.01)
    assert field(clipped)["miss"] == close(loss_of(0.01, 0.01, 0.5))
    assert field(clipped)["tiny"] == close(loss_of(0.01, 0.99, 0.99))


def test_invalid_rows_stop_the_run_with_examples(load):
    rows = [(0.5, "1"), (70.5, "1"), (45.5, "0"), (0.5, "maybe")]
    with pytest.raises(InputError, match=r"(?s)In 2 rows.*70\.5.*--scale percent.*In 1 row.*'maybe'"):
        logloss.score(**load(columns("p y", rows)))


def test_logits(load):
    rows = [("a", 800, 0), ("b", -800, 1), ("c", 800, 1), ("c", -720, 0), ("c", INF, 1), ("d", 0.3, 0)]
    rows += [("e", -INF, 1), ("f", 1e-200, 1), ("f", 1e308, 0), ("f", -1e308, 0), ("f", NAN, 1)]
    result = logloss.score(**load(columns("g p y", rows)), by="g", scale="logit", skip_invalid=True)
    expected = {"a": 800, "b": 800, "c": 0, "d": loss_of(special.expit(-0.3)), "e": INF, "f": math.log(2)}
    assert field(result) == close(expected)
    assert result.counts == counts(scored=8, invalid=2, missing=1)


@pytest.mark.parametrize(
    ("p", "y", "scale", "given"),
    [
        (pa.array([0.7, 0.1], pa.float32()), [True, False], None, [float(np.float32(0.7)), 1 - float(np.float32(0.1))]),
        ([Decimal("70.125"), Decimal("0.001")], [Decimal("1.00"), Decimal(0)], "percent", [0.70125, 0.99999]),
        (pa.array([3, 7], pa.int32()), pa.array([1, 0], pa.int8()), "odds", [1 / 3, 6 / 7]),
    ],
    ids=["float32", "decimal", "integer"],
)
def test_column_types(load, p, y, scale, given):
    assert logloss.score(**load({"p": p, "y": y}), scale=scale).overall["log_loss"] == close(loss_of(*given))


@pytest.mark.every_engine
def test_text_is_read_and_never_raises(load):
    good = [(" 0.7 ", "Yes"), ("70%", " TRUE "), (".3", "n"), ("3e-1", "0.0"), ("+7E-01", "1.0")]
    small = [("1e-200", "1"), ("1e-999", "0"), ("1e-310", "0")]
    bad = [(p, "1") for p in ("1e999", "-1e999", "high", "0.7d", "1f", "1e", ".", "%", "inf", "9" * 400, "1e99999")]
    blank = [("", "1"), ("NaN", "1"), (" n/a", "0"), (None, "0"), ("0.5", "NA"), ("0.5", ""), ("0.5", None)]
    result = logloss.score(**load(columns("p y", [*good, *small, *bad, *blank, ("0.5", "2")])), skip_invalid=True)
    assert result.counts == counts(scored=8, invalid=12, missing=4, pending=3)
    assert result.overall["log_loss"] == close(loss_of(*[0.7] * 5, 1e-200, 1, 1))


@pytest.mark.every_engine
def test_names_and_values_stay_text(load):
    positive, negative = "It's \\ ${x} %s", "no\\"
    # Neither BigQuery's names nor fakesnow's can hold all of these.
    name = "Mixed % Case" if load.name == "snowflake" else 'It\'s "a" `b` \\ % ${x}'
    table = {"Prob": [0.9] * len(AWKWARD), "Y": [positive, negative] * (len(AWKWARD) // 2), name: AWKWARD}
    result = logloss.score(**load(table), prob="prob", by=name, positive=positive, negative=negative)
    assert field(result) == close({text: loss_of(0.1 if i % 2 else 0.9) for i, text in enumerate(AWKWARD)})


def test_segments_of_every_type(load):
    keys = {
        "flag": [True, None],
        "size": [0.5, NAN],
        "price": [Decimal("1.50"), None],
        "made": [date(2026, 3, 1), None],
        "at": [datetime(2026, 11, 1, 8, 30, tzinfo=UTC), None],
        "word": ["a", ""],
    }
    result = logloss.score(**load({"p": [0.7, 0.4], "y": [1, 0], **keys}), by=list(keys))
    written = (True, 0.5, Decimal("1.5"), date(2026, 3, 1), datetime(2026, 11, 1, 8, 30), "a")
    assert field(result) == close({written: loss_of(0.7), (None,) * 6: loss_of(0.6)})


def test_weights_and_a_baseline_column(load):
    (p, y), random = reference.sample(200, 1), np.random.default_rng(1)
    w, market = random.exponential(size=200), random.uniform(0.1, 0.9, 200)
    w[:3] = 0, 1e-200, 1e-320
    extra = [(0.0, 1, 0.0, 0.5), (0.5, 1, 1.0, None), (0.5, 1, 1.0, 1e308)]
    extra += [(0.5, 1, wild, 0.5) for wild in (-1.0, None, NAN, INF, 1e308)]
    source = load(columns("p y w market", [*zip(p, y, w, market, strict=True), *extra]))
    result = logloss.score(**source, weight="w", baseline="market", skip_invalid=True)
    assert result.counts == counts(scored=201, missing=1, invalid=6)
    overall = result.overall
    assert overall["log_loss"] == close(metrics.log_loss(y, p, sample_weight=w))
    assert overall["baseline_log_loss"] == close(metrics.log_loss(y, market, sample_weight=w))
    assert (overall["ci_lower"], overall["ci_upper"]) == close(reference.interval(reference.losses(p, y), w))


def test_clusters(load):
    p, y = reference.sample(400, 2)
    market = np.random.default_rng(2).integers(0, 80, 400)
    overall = logloss.score(**load({"p": p, "y": y, "market_id": market})).overall
    assert overall["clusters"] == len(set(market))
    assert (overall["ci_lower"], overall["ci_upper"]) == close(reference.interval(reference.losses(p, y), None, market))


@pytest.mark.parametrize("scale", ["probability", "logit"])
def test_classes_wide_and_long(load, scale):
    random, names = np.random.default_rng(3), ["cat", "it's", "fox"]
    logits, truth = random.normal(size=(30, 3)), random.integers(0, 3, 30)
    logits[0], truth[0] = (800, 0, -800) if scale == "logit" else (0, -460, -1), 1
    values = logits if scale == "logit" else special.softmax(logits, axis=1)
    observations = [(*row, names[y]) for row, y in zip(values, truth, strict=True)]
    observations += [(0.2, 0.3, 0.5, None), (None, None, None, "cat"), (0.2, 0.3, 0.5, "owl")]
    observations += [(1e308, INF, -1e308, "cat"), (0.5, None, 0.5, "cat")]
    long = [(i / 2, n, x, row[3]) for i, row in enumerate(observations) for n, x in zip(names, row, strict=False)]
    shapes = [
        load(columns("a b c y", observations)) | {"classes": dict(zip(names, "abc", strict=True))},
        load(columns("observation_id kind p y", long)) | {"class_column": "kind"},
    ]
    shares = np.bincount(truth) / 30
    for shape in shapes:
        result = logloss.score(**shape, scale=scale, skip_invalid=True)
        assert result.counts == counts(scored=30, pending=1, missing=1, invalid=3)
        assert result.overall["log_loss"] == close(-special.log_softmax(logits, axis=1)[range(30), truth].mean())
        assert result.overall["brier"] == close(((special.softmax(logits, axis=1) - np.eye(3)[truth]) ** 2).sum() / 30)
        assert result.overall["baseline_log_loss"] == close(-(shares * np.log(shares)).sum())


def test_a_true_class_without_a_row_is_not_free(load):
    rows = [(7, "cat", 0.5, "owl"), (7, "dog", 0.5, "owl"), (8, "cat", 0.5, "cat"), (8, "dog", 0.5, "cat")]
    with pytest.raises(InputError, match="has no row of its own, such as '7 / owl'"):
        logloss.score(**load(columns("observation_id kind p y", rows)), class_column="kind")


@pytest.mark.every_engine
@pytest.mark.parametrize(
    ("kind", "zone", "every"),
    [
        ("instant", "UTC", "week"),
        ("instant", "Pacific/Auckland", "day"),
        ("timestamp", "America/New_York", "week"),
        ("text", "Asia/Kolkata", "month"),
        ("date", "Pacific/Auckland", "week"),
    ],
)
def test_periods_and_windows_ignore_the_sessions_zone(load, kind, zone, every):
    source = load(
        {"p": [0.5] * (len(EDGES[kind]) + 1), "y": [1] * (len(EDGES[kind]) + 1), "date": [*EDGES[kind], None]}
    )
    window = {"since": date(2026, 3, 1), "until": date(2026, 11, 1)}
    result = logloss.score(**source, every=every, timezone=zone, **window, skip_invalid=True)
    assert field(result, "n") == periods_of(kind, zone, every, **window)
    assert result.counts["invalid"] == 1


@pytest.mark.every_engine
def test_iso_text_is_read_and_never_raises(load):
    good = ["2024-02-29", " 2024/2/29 ", "2024-02-29T23:59", "2024-02-29 23:59:59.123456789", "2024-02-29T10:00:00Z"]
    good += ["2024-03-01T01:00:00+02:00", "2024-02-28 23:00:00-0530", "2024-03-01 00:30:00.5+01"]
    bad = ["2026-02-30", "2100-02-29", "2026-13-01", "2026-04-31", "2026-03-01 25:00:00", "today", "infinity", ""]
    table = {"p": [0.5] * 16, "y": [1] * 16, "date": good + bad}
    result = logloss.score(**load(table), every="day", skip_invalid=True)
    assert field(result, "n") == {date(2024, 2, 29): 8}
    assert result.counts["invalid"] == 8


@pytest.mark.parametrize(
    ("form", "texts"),
    [
        (None, ["31/01/2026", "1/2/2026", "30/02/2026"]),
        ("%b %d, %y %I:%M %p", ["Jan 31, 26 11:59 PM", "Feb 1, 26 12:00 AM", "Feb 30, 26 1:00 AM"]),
        ("%a %b %d %H:%M:%S %Y", ["Sat Jan 31 23:59:59 2026", "Sun Feb  1 00:00:00 2026", "Sun Feb  1 24:30:00 2026"]),
        ("%d.%m.%Y %H:%M:%S.%f", ["31.1.2026 23:59:59.999", "01.02.2026 0:00:00.5", "29.02.2026 00:00:00.0"]),
        ("%d/%m/%Y %H:%M", ["31/01/2026    9:30", "01/02/2026   00:00", "30/02/2026   00:00"]),
        ("%s", ["1769903999", "1769904000", "1e300"]),
    ],
    ids=["day first", "words", "padded", "fraction", "wide gaps", "unix"],
)
def test_other_spellings_of_dates(load, form, texts):
    source = load({"p": [0.5] * 3, "y": [1] * 3, "date": texts})
    result = logloss.score(**source, every="day", date_format=form, skip_invalid=True)
    assert field(result, "n") == {date(2026, 1, 31): 1, date(2026, 2, 1): 1}


def test_pending_days_are_named_from_dates_held_as_text(load):
    days = [f"2026-03-{day:02}T23:30:00Z" for day in range(1, 21) for _ in range(10)]
    source = load({"p": [0.5] * 200, "y": [0, 1] * 90 + [None] * 20, "date": days})
    [message] = [each.message for each in logloss.score(**source).findings if each.code == "outcomes_pending"]
    assert "20 outcomes are still pending on 2 days from 2026-03-19 to 2026-03-20" in message


def test_pick_and_horizon(load):
    def at(hours):
        return datetime(2026, 11, 1, tzinfo=UTC) + timedelta(hours=hours)

    # 08:30 and 09:30 UTC are both 01:30 in the session's zone, where clocks go back that night.
    rows = [(1.0, 0.6, 1, at(1)), (1.0, 0.7, 1, at(8.5)), (1.0, 0.8, 1, at(9.25)), (1.0, None, 1, at(10))]
    rows += [(1.0, 0.99, 1, at(13)), (2.0, 0.1, 0, at(2))]
    source = load(columns("event p y date", rows) | {"closed": [at(12)] * 6})
    source |= {"id": "event", "resolved_at": "closed", "cluster": "none"}
    expected = [
        ({"pick": "first"}, loss_of(0.6, 0.9)),
        ({"pick": "last"}, loss_of(0.8, 0.9)),
        ({"pick": "mean"}, (loss_of(0.6, 0.7, 0.8) + loss_of(0.9)) / 2),
        ({"horizon": "3h"}, loss_of(0.7, 0.9)),
    ]
    for options, loss in expected:
        overall = logloss.score(**source, **options).overall
        assert (overall["n"], overall["log_loss"]) == (2, close(loss))


def test_outcomes_from_a_second_table(load):
    forecasts = load({"event_id": [1, 2, 2, 3], "p": [0.8, 0.3, 0.4, 0.5]})
    outcomes = load({"event_id": ["1", "2", "4"], "outcome": [True, False, True]})
    result = logloss.score(**forecasts, outcomes=outcomes.get("table") or outcomes["source"], cluster="none")
    assert result.counts == counts(scored=3, pending=1)
    assert result.overall["log_loss"] == close(loss_of(0.8, 0.7, 0.6))


def test_rows_keep_full_precision(load):
    rows = [(1, 1e-200, 0), (2, 1e-200, 1), (3, 1e-9, 0), (4, 0.25, 1), (5, 5e-324, 0), (6, None, 1)]
    listed = sorted(logloss.rows(**load(columns("k p y", rows)), keep="k").rows, key=lambda row: row["k"])
    losses = [1e-200, -math.log(1e-200), -math.log1p(-1e-9), math.log(4), 5e-324]
    assert [row["loss"] for row in listed] == pytest.approx(losses, rel=1e-10, abs=0)
    assert [row["share"] for row in listed] == close([loss / sum(losses) for loss in losses])


def test_worst_rows_come_in_one_order(load):
    rows = [(None, 0.2, 1.0), ("b", 0.2, 1.0), ("free", 0.0, 0.0), ("a", 0.2, 1.0), ("miss", 0.0, 1.0)]
    source = load(columns("k p w", [*rows, ("heavy", 0.5, 9.0)]) | {"y": [1] * 6})
    listed = logloss.rows(**source, keep="k", weight="w", worst=6).rows
    assert [row["k"] for row in listed] == ["miss", "heavy", "a", "b", None, "free"]


@pytest.mark.every_engine
def test_literals_and_buckets_are_the_same_everywhere(load):
    dialect = DIALECTS[load.dialect]
    items = [f"{dialect.hash_bucket(dialect.string(text), 1000)} AS b_{i}" for i, text in enumerate(AWKWARD)]
    [buckets] = load.run("SELECT " + ", ".join(items))
    assert list(buckets.values()) == [int(hashlib.md5(text.encode()).hexdigest()[:7], 16) % 1000 for text in AWKWARD]
