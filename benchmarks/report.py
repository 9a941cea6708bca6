"""`report` beside a plain `score` and beside a script for its figures alone; and a view of sums that are held."""

import json
import tempfile
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn import calibration, metrics

import logloss
from benchmarks import data, serving_logs
from benchmarks.harness import LOGLOSS, Case, Command, run
from logloss.analyses.reporting.held import HeldSource
from logloss.analyses.reporting.report import report_needs
from logloss.opening.open import open_scan
from logloss.render.report.contents import View

SEGMENT = "segment 7"
Losses = dict[str, float]


def cases(rows: int) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "report.html"
        yield from _beside_score(rows, output)
        rows = max(rows // 2, 300)
        path = _three_models(rows)
        yield Case(
            f"`report` by 30 segments, 3 models in {data.size(rows)} long rows, some pending or blank",
            "pandas and scikit-learn for its main figures, with no interval, test or chart",
            partial(_reported, path, output),
            partial(_scripted, path),
            memory=[LOGLOSS, "report", path, "--by", "segment", "--output", output],
        )
    options = {"by": ("segment",)}
    with open_scan(path, options, report_needs(options)) as scan:
        held = HeldSource(scan, options, columns=[])
        first, last = held.report().days
        since = first + (last - first) / 2
        yield Case(
            "Every figure of that report, narrowed to a segment and half the days",
            "Polars for the three losses alone",
            partial(_viewed, held, since),
            partial(_filtered, path, since),
        )


def _beside_score(rows: int, output: Path) -> Iterator[Case]:
    score: Command = [LOGLOSS, "score", data.parquet(rows), "--format", "json"]
    for options in ([], ["--by", "segment"]):
        report: Command = [LOGLOSS, "report", data.parquet(rows), "--output", output, "--format", "json", *options]
        yield Case(
            f"`{' '.join(['logloss report', *options])}`, {data.size(rows)} Parquet rows",
            "a plain `logloss score`",
            lambda report=report: json.loads(run(report))["models"][0]["log_loss"],
            lambda: json.loads(run(score))["overall"]["log_loss"],
            must=1 / 10,
            memory=report,
        )


def _three_models(rows: int) -> Path:
    events = serving_logs.with_gaps(rows // 3)
    models = {"a": "p", "b": "rival", "c": "(p + rival) / 2"}
    selects = (
        f"SELECT payment AS event_id, timestamp, segment, '{name}' AS model, {forecast} AS p, y FROM '{events}'"
        for name, forecast in models.items()
    )
    return data.cached(f"three-models-with-gaps-{rows}.parquet", " UNION ALL ".join(selects))


def _reported(path: Path, output: Path) -> Losses:
    return {model["model"]: model["log_loss"] for model in logloss.report(path, by="segment", output=output).models}


def _scripted(path: Path) -> Losses:
    frame = pd.read_parquet(path).dropna()
    frame["loss"] = -np.log(np.where(frame.y == 1, frame.p, 1 - frame.p))
    frame.groupby(["model", "segment", frame.timestamp.dt.to_period("W")])[["loss", "p", "y"]].mean()
    frame.pivot(index="event_id", columns="model", values="loss").diff(axis=1).mean()
    losses = {}
    for name, rows in frame.groupby("model"):
        calibration.calibration_curve(rows.y, rows.p, n_bins=10)
        metrics.roc_auc_score(rows.y, rows.p)
        rows.nlargest(10, "loss")
        losses[name] = rows.loss.mean()
    return losses


def _viewed(held: HeldSource, since: date) -> Losses:
    report = held.report(View(since=since, only={"segment": SEGMENT}))
    return {model["model"]: model["log_loss"] for model in report.summary.models}


def _filtered(path: Path, since: date) -> Losses:
    given = pl.when(pl.col("y") == 1).then("p").otherwise(1 - pl.col("p"))
    rows = pl.scan_parquet(path).filter(pl.col("segment") == SEGMENT, pl.col("timestamp").dt.date() >= since)
    rows = rows.drop_nulls(["p", "y"])
    return dict(rows.group_by("model").agg(-given.log().mean()).collect().iter_rows())
