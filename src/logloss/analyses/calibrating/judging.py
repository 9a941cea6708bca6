"""How repaired forecasts do on the held-out rows: their loss, their own calibration, and whether that holds still."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from logloss.analyses.calibrating.diagnosis import diagnose
from logloss.analyses.calibrating.fitting import FittedMaps
from logloss.analyses.calibrating.histograms import FirstPass, on_grid, with_cells
from logloss.analyses.calibrating.second_pass import second_pass
from logloss.analyses.calibrating.verdicts import verdict_over_classes
from logloss.queries.aggregate import Term
from logloss.queries.histogram import RESIDUAL_VALUES, fitted_by_line, histogram_terms
from logloss.queries.query import Query
from logloss.queries.rows.forecasts import Forecast
from logloss.queries.terms import moment_terms, score_terms
from logloss.scan.questions import ClusterTotals, Totals
from logloss.scan.rows import Reading, RowScan, foreseen_together
from logloss.stats.intervals import has_enough_events, quiet, spread_of
from logloss.stats.scores import mean_loss, whole
from logloss.stats.turning_point import turning_points
from logloss.sums import Sums
from logloss.table import Table

_DIFFERENCE = {"difference": "difference"}
_CHANGE_TERMS = (
    *(Term(name, RESIDUAL_VALUES[name]) for name in ("r", "rz", "v", "vz", "vzz")),
    *(Term("v_squares", RESIDUAL_VALUES["v"], 2), Term("weight"), Term("positives", factor="y")),
)


@dataclass(frozen=True)
class Repaired:
    """Scored rows after the map, on both sides of the split."""

    observations: Query  # with `after_q`, the probability now given to what happened
    pairs: Query  # as binary rows; with classes they have `class_index`, whose last value is the top label
    forecast: Forecast
    classes: Sequence[str] = ()  # those that are judged one by one


@dataclass(frozen=True)
class Change:
    """When the repaired forecasts' calibration most likely changed."""

    day: date
    is_clear: bool
    #: The mean forecast and the base rate since then, if it is the level of binary forecasts that changed.
    level: tuple[float, float] | None


def judge(fitted: FittedMaps, repaired: Repaired, *, by_day: bool) -> tuple[list[dict[str, Any]], Change | None]:
    """The held-out fields over all rows and then, if there are segments, those of each; and the likeliest change."""
    scan, segments = fitted.scan, fitted.scan.rows.segments
    groupings = [fitted.fine.regroup(keys) for keys in ([[], segments] if segments else [[]])]
    series = [] if scan.spec.binary else ["class_index"]

    loss = f"0 - {scan.rows.dialect.ln('after_q')}"
    differences = repaired.observations.derive("differences", {"difference": f"{loss} - loss"}, "held_out = 1")
    terms = [*score_terms(scan.rows), *moment_terms("difference", "difference"), Term("after_loss", loss)]
    terms += [Term("after_error", "1 - after_q"), Term("after_squared_error", "(1 - after_q) * (1 - after_q)")]
    clusters = [ClusterTotals(_DIFFERENCE, list(groups.keys), list(_DIFFERENCE)) for groups in groupings]
    cells = Totals(histogram_terms(scan.rows), [*segments, *series, "cell"])
    days = Totals(_CHANGE_TERMS, [*series, "final_day"])
    readings: list[Reading] = [
        (scan.continued(differences), [Totals(terms, segments), *clusters]),
        (with_cells(scan, repaired.pairs.where("held_out_rows", "held_out = 1"), repaired.forecast), [cells]),
        (scan.continued(repaired.pairs.derive("residuals", fitted_by_line("z"))), [days] if by_day else []),
    ]
    held_out, pairs, residuals = foreseen_together(readings)

    losses = _losses(held_out, held_out.sums(terms, segments), groupings)
    grid = on_grid(pairs.sums(cells.terms, cells.by), [*segments, *series])
    first = FirstPass(scan, fitted.fine, grid, pairs, repaired.forecast, repaired.classes, closest=grid)
    fields = [one | other for one, other in zip(losses, _verdicts(first, repaired, groupings), strict=True)]
    if not by_day:
        return fields, None
    return fields, _likeliest_change(residuals.sums(days.terms, days.by).regroup(days.by), series, scan.spec.confidence)


def _losses(scan: RowScan, fine: Sums, groupings: Sequence[Sums]) -> list[dict[str, Any]]:
    fields = []
    for groups in groupings:
        keys = list(groups.keys)
        clustered = scan.cluster_sums(_DIFFERENCE, keys, list(_DIFFERENCE)).aligned(groups) if scan.clusters else None
        shown = max(int(np.count_nonzero(np.rint(groups["n"]) >= max(scan.spec.min_n, 1))), 1)
        confidence = 1 - (1 - scan.spec.confidence) / shown  # the groups share one chance of a false verdict
        fields.append(
            _loss_fields(fine.regroup(keys).aligned(groups), clustered, scan.spec.clip is not None, confidence)
        )
    return fields


@quiet
def _loss_fields(sums: Sums, clustered: Sums | None, clipped: bool, confidence: float) -> dict[str, Any]:
    before, after = mean_loss(sums, clipped), sums["after_loss"] / sums["weight"]
    spread = spread_of(sums, clustered, "difference")
    enough = np.fmax(has_enough_events(sums, spread.units), has_enough_events(sums, spread.units, "after_"))
    lower, upper = spread.interval(np.where(np.isfinite(before), (after - before) * enough, np.nan), confidence)
    return {
        "n": whole(sums["n"]),
        "clusters": [None] * len(sums) if clustered is None else whole(clustered["clusters"]),
        "log_loss_before": before,
        "log_loss_after": after,
        "difference": after - before,
        "ci_lower": lower,
        "ci_upper": upper,
        "certain_misses": whole(sums["certain_misses"]),
        "verdict": np.select([(upper < -1e-12) | np.isinf(before), lower > 1e-12], ["better", "worse"], "undecided"),
    }


def _verdicts(first: FirstPass, repaired: Repaired, groupings: Sequence[Sums]) -> list[dict[str, Any]]:
    series = first.series_keys
    second = second_pass(first, groupings=[series, list(first.grid.totals.keys)])
    # The map's own sampling error shows in the held-out rows, and is no fault.
    sides = first.fine.regroup(["held_out"])["weight"]
    widening = math.sqrt(sides.sum() / sides[0])

    fields = []
    for groups in groupings:
        totals, found = diagnose(second, list(groups.keys), widening)
        records: dict[tuple[Any, ...], dict[int, dict[str, Any]]] = {}
        indices = totals.keys.get("class_index", [0] * len(totals))
        for key, index, record in zip(totals.key_rows(list(groups.keys)), indices, Table(found).records(), strict=True):
            records.setdefault(key, {})[index] = record
        verdicts = [_verdict(records.get(key), repaired, bool(series)) for key in groups.key_rows(list(groups.keys))]
        fields.append(
            {
                "calibration": [each["verdict"] for each in verdicts],
                "explanation": [each["explanation"] for each in verdicts],
                "partly_off": [each.get("partly_off", False) for each in verdicts],
            }
        )
    return fields


def _verdict(records: dict[int, dict[str, Any]] | None, repaired: Repaired, has_classes: bool) -> dict[str, Any]:
    if records is None:
        return {"verdict": "no_evidence", "explanation": "no rows were held out"}
    if not has_classes:
        return records[0]
    classes = {name: records[index] for index, name in enumerate(repaired.classes) if index in records}
    return verdict_over_classes(classes, records[len(repaired.classes)])


def _likeliest_change(sums: Sums, series: Sequence[str], confidence: float) -> Change | None:
    """Over the fitted days and the held-out ones together."""
    distinct, places = sums.grouping(series)
    tail = (1 - confidence) / len(distinct)
    each = [sums.take(places == place) for place in range(len(distinct))]
    found = [(point, days) for days in each for point in turning_points(days, tail)]
    if not found:
        return None
    point, days = max(found, key=lambda pair: (pair[0].is_clear, pair[0].strength))
    later = days.take(np.arange(point.place, len(days))).regroup()
    rate, gap = (float(later[name][0] / later["weight"][0]) for name in ("positives", "r"))
    level = (rate - gap, rate) if point.in_level and not series else None
    return Change(days.keys["final_day"][point.place], point.is_clear, level)
