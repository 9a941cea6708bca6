"""Fit a map that repairs the calibration, and judge it on rows that it has not seen."""

from dataclasses import replace
from typing import Annotated, Any, Unpack

import numpy as np

from logloss.analyses.calibrating.advice import order_findings, refit_day, repair_findings
from logloss.analyses.calibrating.applying import apply_calibrator
from logloss.analyses.calibrating.fitting import FittedMaps
from logloss.analyses.calibrating.judging import judge
from logloss.analyses.calibrating.mapping_sql import check_dialect, user_sql
from logloss.analyses.calibrating.repairs import repair
from logloss.analyses.calibrating.results import RecalibrateResult
from logloss.analyses.command import command, result_of
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import groups_table, scores_by
from logloss.analyses.scoring.findings import REPAIR_RULES, findings_of
from logloss.analyses.scoring.misreadings import may_be_misread
from logloss.atomic import check_target
from logloss.calibrator import Calibrator
from logloss.calibrator.fields import Method
from logloss.calibrator.maps import mapped
from logloss.errors import InputError
from logloss.opening.open import open_rows
from logloss.queries.dialects import DialectName
from logloss.scales import PROBABILITY
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.settings.options import Option, Options, Path, flag, one_of
from logloss.table import Table

_SHOWN = np.concatenate([[0.001, 0.002, 0.005], np.arange(1, 100) / 100, [0.995, 0.998, 0.999]])


@command
def recalibrate(
    source: Any = None,
    *,
    method: Annotated[Method | None, one_of(Method, help="default platt; with classes, temperature")] = None,
    save: Annotated[Path, Option("FILE", "write the map as JSON")] = None,
    apply: Annotated[Path, Option("FILE", "run a saved map over the source, which needs no outcomes")] = None,
    output: Annotated[Path, Option("FILE", "where --apply writes: .csv, .tsv, .jsonl or .parquet")] = None,
    dialect: Annotated[DialectName | None, one_of(DialectName, help="of the map's SQL (default: the source's)")] = None,
    **options: Unpack[Options],
) -> RecalibrateResult:
    """Fit a map from forecasts to calibrated probabilities, or apply a saved one.

    It is fitted on the earlier 70% of rows and judged on the rest; without a time, a hash splits them.
    You get it as SQL, as JSON with --save, and in Python as result.calibrator.

    Examples:
      logloss recalibrate predictions.parquet --by model_name --save map.json
      logloss recalibrate games.csv --classes home,draw,away --label result
      logloss recalibrate today.parquet --apply map.json --output fixed.parquet

    In Python:
      >>> import logloss
      >>> result = logloss.recalibrate({"p": [0.1, 0.9] * 2000, "y": [0, 1, 0, 1, 0, 1, 1, 0] * 500})
      >>> result.held_out["verdict"], round(result.calibrator(0.9), 1)
      ('better', 0.7)
    """
    if (apply is None) != (output is None):
        raise InputError("--apply FILE and --output FILE go together. To keep a newly fitted map, use --save.")
    if apply is not None:
        for name, value in {"method": method, "save": save, "dialect": dialect}.items():
            if value is not None:
                raise InputError(f"{flag(name)} is for fitting a map, and --apply runs a saved one. Do one at a time.")
        return apply_calibrator(source, str(apply), str(output), options)
    with open_rows(source, options) as scan:
        if save is not None:
            check_target(str(save), scan.engine.paths)
        result = _fit_and_judge(scan, method, dialect)
    if save is None:
        return result
    result.calibrator.save(save)
    return replace(result, fields={**result.fields, "saved": str(save)})


def _fit_and_judge(scan: RowScan, method: str | None, dialect: str | None) -> RecalibrateResult:
    method = method or ("platt" if scan.spec.binary else "temperature")
    dialect = dialect or scan.rows.dialect.name
    if not scan.spec.binary and method != "temperature":
        raise InputError(f"--method {method} needs one probability and two outcomes. For classes, use temperature.")
    check_dialect(scan, dialect)
    calibrator, fitted, repaired, until = repair(scan, method)
    (overall, *of_segments), change = judge(fitted, repaired, by_day=until is not None)
    [held_out] = Table(overall).records()
    groups, hidden = _groups(fitted, overall, of_segments)

    evidence = Evidence(fitted.scan, fitted.fine, scores_by(fitted.scan, fitted.fine))
    findings, misread = findings_of(evidence, REPAIR_RULES), may_be_misread(evidence)
    segments = groups.records()
    day = refit_day(change, until, method, [held_out, *(group for group in segments if group["own_map"])])
    if not misread:
        still_off = repair_findings(calibrator, held_out, segments, change, day, scan.spec)
        findings = [*still_off, *order_findings(calibrator), *findings]
    fields = {
        "held_out": held_out,
        "fitted": {
            "n": round(fitted.fine["n"].sum()) - held_out["n"],
            "split": "time" if until else "hash",
            "until": until,
        },
        "groups": groups,
        "hidden_groups": hidden,
        "refit_since": day,
        "may_be_misread": misread,
        "calibrator": calibrator,
        "sql": user_sql(scan, calibrator, dialect),
        "map": _map(calibrator),
        "saved": None,
    }
    main = "groups" if of_segments else "held_out"
    settings = {"method": method, "dialect": dialect}
    return result_of(
        RecalibrateResult, fitted.scan, Counts.of(fitted.fine), fields, main, findings, settings, ["baseline"]
    )


def _groups(fitted: FittedMaps, overall: dict[str, Any], of_segments: list[dict[str, Any]]) -> tuple[Table, int]:
    if not of_segments:
        return Table({name: [] for name in ("own_map", *overall)}, {}), 0
    names = fitted.scan.rows.segments
    groups = fitted.fine.regroup(names)
    own_map = [key in fitted.segments for key in groups.key_rows(names)]
    return groups_table(fitted.scan, groups, {"own_map": own_map, **of_segments[0]})


def _map(calibrator: Calibrator) -> Table:
    """With classes, what becomes of a probability depends on the other classes' too."""
    if calibrator.classes:
        return Table({"prob": [], "calibrated_prob": []})
    return Table({"prob": _SHOWN, "calibrated_prob": mapped(calibrator, _SHOWN, PROBABILITY)})
