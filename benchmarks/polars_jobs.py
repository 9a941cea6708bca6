"""The whole answer on serving logs, beside a streaming Polars script for the loss alone."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from sklearn import metrics

import logloss
from benchmarks import data, serving_logs
from benchmarks.harness import Case

ZONE = "America/New_York"
CLASSES = [f"c{k}" for k in range(serving_logs.CLASSES)]


def cases(rows: int) -> Iterator[Case]:
    rows //= 4
    polars = f"a Polars script, loss alone ({data.size(rows)} rows unless stated)"
    for work, ours, peer, must, aim in [*_joins(rows), *_classes(rows), *_plain(rows)]:
        yield Case(work, polars, ours, peer, must=must, aim=aim, in_mean=must is not None)
    frame = pd.DataFrame(dict(zip("yp", data.arrays(1000), strict=True)))
    yield Case(
        "`score`, a frame of 1,000 rows",
        "scikit-learn's loss and Brier",
        lambda: itemgetter("log_loss", "brier")(logloss.score(frame).overall),
        lambda: [metrics.log_loss(frame.y, frame.p), metrics.brier_score_loss(frame.y, frame.p)],
        must=1 / 3,
        calls=20,
    )


Job = tuple[str, Callable[[], Any], Callable[[], Any], float | None, float | None]


def _joins(rows: int) -> Iterator[Job]:
    long, events, repeated = serving_logs.two_models(rows), serving_logs.events(rows), serving_logs.repeated(rows)
    forecasts, outcomes = serving_logs.forecasts_and_outcomes(rows)

    def paired() -> list[float]:
        a, b = (pl.scan_parquet(long).filter(model=name).select("payment", loss=_loss()) for name in "ab")
        return list(_run(a.join(b, on="payment").select(pl.mean("loss", "loss_right"))).row(0))

    def compared(source: Path, **options: Any) -> list[float]:
        return [model["log_loss"] for model in logloss.compare(source, **options).models]

    def last() -> float:
        latest = pl.scan_parquet(repeated).group_by("payment").agg(pl.col("p", "y").get(pl.col("timestamp").arg_max()))
        return _mean(latest)

    def by_customer() -> float:
        totals = pl.scan_parquet(events).group_by("customer").agg(loss=_loss().sum(), n=pl.len())
        return _run(totals.select(pl.sum("loss") / pl.sum("n"))).item()

    def both() -> list[float]:
        return list(_run(pl.scan_parquet(events).select(a=_loss().mean(), b=_loss("rival").mean())).row(0))

    yield "`compare`, long, two models", partial(compared, long, id="payment"), paired, 1, 2
    yield (
        "`--outcomes`",
        partial(_score, forecasts, outcomes=outcomes, id="payment"),
        lambda: _mean(pl.scan_parquet(forecasts).join(pl.scan_parquet(outcomes), on="payment")),
        1.2,
        2,
    )
    yield "`--pick last`, ten forecasts an id", partial(_score, repeated, id="payment", pick="last"), last, 0.5, 1
    yield "`--cluster`", partial(_score, events, cluster="customer"), by_customer, 0.5, 1
    yield "`compare`, wide", partial(compared, events, prob=["p", "rival"]), both, 0.5, 1


def _classes(rows: int) -> Iterator[Job]:
    long, wide = serving_logs.long_classes(rows), serving_logs.wide_classes(rows // 5)

    def of_long() -> float:
        return _run(
            pl.scan_parquet(long).filter(pl.col("class") == pl.col("y")).select(-pl.col("p").log().mean())
        ).item()

    def of_wide() -> float:
        truth = pl.coalesce(pl.when(y=name).then(name) for name in CLASSES)
        return _run(pl.scan_parquet(wide).select(-truth.log().mean())).item()

    yield "20 classes, long", partial(_score, long, class_column="class", id="payment"), of_long, 0.35, 1
    yield f"20 classes, wide, {data.size(rows // 5)} rows", partial(_score, wide, classes=CLASSES), of_wide, 0.35, 1


def _plain(rows: int) -> Iterator[Job]:
    events, csv, lines = (
        serving_logs.events(n, kind) for n, kind in ((rows, "parquet"), (rows, "csv"), (rows // 5, "jsonl"))
    )
    named, gaps = serving_logs.events(rows, id_name="event_id"), serving_logs.with_gaps(rows)
    local_day = pl.col("timestamp").dt.replace_time_zone("UTC").dt.convert_time_zone(ZONE).dt.date()

    def by(key: pl.Expr, source: Path = events) -> list[float]:
        return _run(pl.scan_parquet(source).group_by(key=key).agg(loss=_loss().mean())).sort("key")["loss"].to_list()

    def groups(command: Callable[..., Any], source: Path = events, **options: Any) -> list[float]:
        found = sorted(command(source, **options).groups, key=lambda group: str(group["key"].get("segment", "")))
        return [group["log_loss"] for group in found]

    yield (
        "days in a time zone",
        partial(groups, logloss.score, every="day", timezone=ZONE),
        partial(by, local_day),
        1,
        2,
    )
    yield f"JSON Lines, {data.size(rows // 5)} rows", partial(_score, lines), lambda: _mean(pl.scan_ndjson(lines)), 1, 2
    yield "`score`", partial(_score, events), lambda: _mean(pl.scan_parquet(events)), 0.45, 0.8
    yield "by segment", partial(groups, logloss.score, by="segment"), partial(by, pl.col("segment")), 0.45, 0.8
    yield "`drift`", partial(groups, logloss.drift), partial(by, pl.col("timestamp").dt.truncate("1w")), 0.45, 0.8
    yield "CSV", partial(_score, csv), lambda: _mean(pl.scan_csv(csv)), 0.3, 0.5
    time = pl.col("timestamp")
    for words, sql_type, moment in (
        ("with a zone", "TIMESTAMPTZ", time),
        ("as text", "VARCHAR", time.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z")),
    ):
        log = serving_logs.with_times_as(rows, sql_type)
        weekly = partial(by, moment.dt.truncate("1w"), log)
        yield f"`drift`, times {words}", partial(groups, logloss.drift, log), weekly, None, None
    yield (
        "`score`, looking for a repeated `event_id`",
        partial(_score, named),
        lambda: _mean(pl.scan_parquet(named)),
        None,
        None,
    )
    yield (
        "`score`, with pending and blank rows",
        partial(_score, gaps),
        lambda: _mean(pl.scan_parquet(gaps).drop_nulls(["p", "y"])),
        None,
        None,
    )


def _score(source: Path, **options: Any) -> float:
    return logloss.score(source, **options).overall["log_loss"]


def _loss(column: str = "p") -> pl.Expr:
    return -pl.when(y=1).then(column).otherwise(1 - pl.col(column)).log()


def _mean(rows: pl.LazyFrame) -> float:
    return _run(rows.select(_loss().mean())).item()


def _run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming")
