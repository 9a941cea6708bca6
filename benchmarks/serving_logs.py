"""Seeded logs as a model server writes them: 34-character ids, timestamps and 30 segments."""

from pathlib import Path

from benchmarks.data import FIRST_DAY, cached, uniform

SEGMENTS, DAYS, CLASSES = 30, 112, 20


def events(rows: int, suffix: str = "parquet", id_name: str = "payment") -> Path:
    """One row an event, with two models' forecasts `p` and `rival`, and a `customer` for every ten rows."""
    return cached(
        f"events-{rows}-{id_name}.{suffix}",
        f"SELECT * EXCLUDE (i) RENAME (payment AS {id_name}) FROM ({_events(rows)})",
    )


def with_gaps(rows: int) -> Path:
    """The same, with the last week's outcomes pending and one forecast in a hundred blank."""
    gaps = f"CASE WHEN i < {rows * 15 // 16} THEN y END AS y, CASE WHEN i % 100 > 0 THEN p END AS p"
    return cached(f"gaps-{rows}.parquet", f"SELECT * EXCLUDE (i) REPLACE ({gaps}) FROM ({_events(rows)})")


def with_times_as(rows: int, sql_type: str) -> Path:
    """The same, with the times in another type."""
    times = f"(timestamp || '+00')::{sql_type} AS timestamp"
    return cached(f"times-{rows}-{sql_type}.parquet", f"SELECT * EXCLUDE (i) REPLACE ({times}) FROM ({_events(rows)})")


def two_models(rows: int) -> Path:
    one = f"SELECT payment, timestamp, segment, '{{}}' AS model, {{}} AS p, y FROM ({_events(rows // 2)})"
    return cached(f"two-models-{rows}.parquet", f"{one.format('a', 'p')} UNION ALL {one.format('b', 'rival')}")


def forecasts_and_outcomes(rows: int) -> tuple[Path, Path]:
    forecasts = cached(f"unlabelled-{rows}.parquet", f"SELECT payment, timestamp, segment, p FROM ({_events(rows)})")
    return forecasts, cached(f"outcomes-{rows}.parquet", f"SELECT payment, y FROM ({_events(rows)}) ORDER BY hash(i)")


def repeated(rows: int) -> Path:
    """Ten forecasts of each id, spread over the whole time."""
    outcome = f"(hash(i % {rows // 10}) % 6 = 0)::INTEGER"
    return cached(
        f"repeated-{rows}.parquet",
        f"SELECT {_id(f'i % {rows // 10}')} AS payment, timestamp, p, {outcome} AS y FROM ({_events(rows)})",
    )


def wide_classes(rows: int) -> Path:
    masses = ", ".join(f"{uniform(0, f'i * {CLASSES} + {k}')} AS m{k}" for k in range(CLASSES))
    total = " + ".join(f"m{k}" for k in range(CLASSES))
    shares = ", ".join(f"m{k} / ({total}) AS c{k}" for k in range(CLASSES))
    return cached(
        f"wide-classes-{rows}.parquet",
        f"SELECT {_id('i')} AS payment, 'c' || hash(i) % {CLASSES} AS y, {shares}"
        f" FROM (SELECT i, {masses} FROM range({rows}) AS numbers(i))",
    )


def long_classes(rows: int) -> Path:
    wide = wide_classes(rows // CLASSES)
    return cached(f"long-classes-{rows}.parquet", f"UNPIVOT '{wide}' ON COLUMNS('^c[0-9]') INTO NAME class VALUE p")


def _id(number: str) -> str:
    return f"'tx' || md5(({number})::VARCHAR)"


def _events(rows: int) -> str:
    return f"""
        SELECT i, {_id("i")} AS payment, {_id(f"hash(i) % {max(rows // 10, 1)}")} AS customer,
               TIMESTAMP '{FIRST_DAY}' + to_microseconds(i * {DAYS * 86_400_000_000 // rows}) AS timestamp,
               'segment ' || floor({SEGMENTS} * {uniform(3)})::INTEGER AS segment,
               1 / (1 + exp(-z)) AS p, 1 / (1 + exp(-0.9 * z)) AS rival, ({uniform(2)} < p)::INTEGER AS y
        FROM (SELECT i, 1.5 * sqrt(-2 * ln({uniform(0)})) * cos(2 * pi() * {uniform(1)}) - 2.2 AS z
              FROM range({rows}) AS numbers(i))
    """
