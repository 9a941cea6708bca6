"""The calibration fields of any grouping."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from logloss.analyses.calibrating.second_pass import SecondPass
from logloss.analyses.calibrating.verdicts import verdict_fields
from logloss.settings.spec import Spec
from logloss.stats import delong, isotonic, ranking, reliability
from logloss.stats.histogram import Histogram, Mask
from logloss.stats.intervals import quiet
from logloss.stats.miscalibration import CalibrationFit
from logloss.stats.scores import whole
from logloss.sums import Sums


def diagnose(second: SecondPass, keys: Sequence[str], widening: float = 1.0) -> tuple[Sums, dict[str, Any]]:
    """The totals and the fields, for each series within each combination of these keys.

    A model's verdicts share one chance of a false alarm. Their tests take standard errors `widening` times as large.
    """
    first = second.first
    spec = first.scan.spec
    keys = [key for key in first.grid.totals.keys if key in (*keys, *first.series_keys)]
    totals, grid = first.grid.totals.regroup(keys), first.grid.by(keys)
    cells = grid if second.closest is first.grid else second.closest.by(keys)
    judged = np.count_nonzero(np.rint(totals["cell_n"]) >= max(spec.min_n, 1)) / len(totals.grouping(first.apart)[0])
    clustered, tail = second.clustered(totals), (1 - spec.confidence) / max(judged, 1)
    batches = []
    for groups in cells.batches():
        fit = CalibrationFit.of(cells.among(groups))
        fit = replace(fit, clustered=clustered.take(groups) if clustered else None, widening=widening)
        own = totals.take(np.array(groups, np.intp))
        parts = _decomposition(own, fit, clipped=spec.clip is not None, seed=groups.start)
        batches.append(_fields(own, fit, parts, grid.among(groups), spec, tail))
    return totals, {name: _joined([batch[name] for batch in batches]) for name in batches[0]}


def _fields(
    totals: Sums, fit: CalibrationFit, parts: dict[str, Any], grid: Histogram, spec: Spec, tail: float
) -> dict[str, Any]:
    dependent = _has_dependent_rows(totals, fit) | bool(spec.trials)
    fields = {
        "n": whole(totals["cell_n"]),
        **verdict_fields(fit, parts, tail),
        **parts,
        "ece": reliability.expected_calibration_error(grid),
        **_line(fit, spec.confidence),
        **_ranking(fit, dependent, spec.confidence),
    }
    return fields | {"reason": _reasons(fit, fields, dependent)}


def _joined(columns: Sequence[Any]) -> Any:
    return list(chain(*columns)) if isinstance(columns[0], list) else np.concatenate(columns)


def _has_dependent_rows(totals: Sums, fit: CalibrationFit) -> Mask:
    """Models that forecast the same events make clusters of them, yet each model's own rows stay independent."""
    if fit.clustered is None:
        return np.zeros(len(totals), np.bool_)
    return np.asarray(fit.clustered.sums["clusters"] < totals["cell_rows"])


@quiet
def _decomposition(totals: Sums, fit: CalibrationFit, clipped: bool, seed: int) -> dict[str, Any]:
    """A clip changes the loss, and so the miscalibration. The isotonic fit is of the forecasts as given."""
    positives, negatives = totals["cell_positives"], totals["cell_negatives"]
    weight, misses = positives + negatives, totals["cell_certain_misses"]
    scores = np.where((misses > 0) & (not clipped), np.inf, totals["cell_loss"] / weight), totals["cell_brier"] / weight
    parts = zip(
        (("log_loss", ""), ("brier", "brier_")),
        scores,
        isotonic.fitted_scores(fit.cells),
        isotonic.own_rate_scores(positives, negatives),
        isotonic.chance_miscalibration(fit.cells, fit.unit_weight, seed),
        strict=True,
    )
    fields: dict[str, Any] = {}
    for (name, prefix), score, fitted, own_rate, chance in parts:
        fields |= {
            name: score,
            f"{prefix}miscalibration": np.maximum(score - fitted, 0),
            f"{prefix}discrimination": np.maximum(own_rate / weight - fitted, 0),
            f"{prefix}uncertainty": own_rate / weight,
            f"{prefix}chance_miscalibration": chance,
        }
    return fields | {"certain_misses": whole(misses), "base_rate": fit.base_rate, "mean_prob": fit.mean_prob}


def _line(fit: CalibrationFit, confidence: float) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, estimate in (("slope", fit.slope), ("intercept", fit.intercept)):
        value, reach = np.where(fit.points.separated, np.nan, estimate.value), estimate.reach(1 - confidence)
        fields |= {name: value, f"{name}_ci_lower": value - reach, f"{name}_ci_upper": value + reach}
    return fields | {"certain_forecasts": whole(fit.cells.total(fit.cells.sums["cell_n"] * fit.cells.certain))}


def _ranking(fit: CalibrationFit, dependent: Mask, confidence: float) -> dict[str, Any]:
    cells = fit.cells
    auc, bound = ranking.roc_auc(cells), ranking.roc_auc_bound(cells)
    spread = delong.cell_spread(
        cells.group, cells.size, cells.positives, cells.negatives, cells.positive_squares, cells.negative_squares
    )
    lower, upper = delong.auc_interval(np.where(dependent, np.nan, auc), spread, confidence)
    return {
        "roc_auc": auc,
        "roc_auc_ci_lower": lower,
        "roc_auc_ci_upper": upper,
        "roc_auc_bound": bound,
        "average_precision": ranking.average_precision(cells),
    }


def _reasons(fit: CalibrationFit, fields: dict[str, Any], dependent: Mask) -> list[str | None]:
    """Why a group has undefined figures."""
    points, no_line, no_interval = fit.points, "no slope or intercept, as", "no interval for the AUC, as"
    has_auc = ~np.isnan(fields["roc_auc"])
    of_the_line = {
        "no figures, as no rows were scored": np.isnan(fit.base_rate),
        "no AUC, slope or intercept, as there is only one outcome": ~has_auc,
        f"{no_line} every forecast is 0 or 1": fit.cells.total(points.weight) == 0,
        f"{no_line} the forecasts between 0 and 1 are all the same": points.constant,
        f"{no_line} the forecasts between 0 and 1 have only one outcome": points.one_class,
        f"{no_line} the forecasts separate the outcomes perfectly": points.separated,
        f"{no_line} the fit does not settle on forecasts this extreme or this close": np.isnan(fields["slope"]),
        "no interval for the slope or intercept, as there are too few clusters": np.isnan(fields["slope_ci_lower"]),
    }
    of_the_auc = {
        "": ~has_auc | ~np.isnan(fields["roc_auc_ci_lower"]),
        f"{no_interval} its method cannot allow for clusters or for trials that share a row": dependent,
        f"{no_interval} it is 0 or 1": np.isin(fields["roc_auc"], (0, 1)),
        f"{no_interval} an outcome has fewer than {delong.LEAST_OF_EACH} cases": has_auc,
    }
    both = zip(_first_that_holds(of_the_line), _first_that_holds(of_the_auc), strict=True)
    return ["; ".join(filter(None, reasons)) or None for reasons in both]


def _first_that_holds(reasons: dict[str, Any]) -> list[str]:
    texts = [*reasons, ""]
    return [texts[place] for place in np.select(list(reasons.values()), range(len(reasons)), len(reasons)).tolist()]
