"""score --rolling: at each point in time, the score that --last would have given then."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np

from logloss import limits
from logloss.analyses.command import result_of
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import fields_of, groups_table, scan_for_scores, score_totals, scores_by
from logloss.analyses.scoring.findings import score_findings
from logloss.analyses.scoring.maturity import between
from logloss.analyses.scoring.results import ScoreResult
from logloss.errors import InputError
from logloss.opening.open import open_scan
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.settings.spec import Spec
from logloss.settings.window import parse_days, period_end, period_start
from logloss.stats.rolling import sliding_sums
from logloss.sums import Sums, add_by

_INTERVALS = ("ci_lower", "ci_upper", "skill_ci_lower", "skill_ci_upper")


def score_rolling(source: Any, options: Mapping[str, Any], rolling: str) -> ScoreResult:
    options = {"every": "day", **options}
    spec, reach = Spec.of(options), parse_days("rolling", rolling)
    if spec.pick != "all":
        raise InputError("--rolling cannot follow --pick or --horizon, which choose anew in each window. Use --every.")
    since = spec.window.since
    with open_scan(source, _reaching_back(options, spec, reach)) as scan:
        scan = scan.foreseeing(score_totals(scan, ["day"]))
        daily = scan_for_scores(scan, ["day"])
        is_earlier = between(daily, None, since - timedelta(1)) if since else np.zeros(len(daily), bool)
        inside = daily.take(~is_earlier)
        if not inside["weight"].any():
            raise InputError(
                f"Nothing to score: no scored rows are dated from {since}. Widen the window, or set --as-of."
            )
        scan = _from(scan, since)
        overall, points = scores_by(scan, inside), _points(scan, daily, reach, since)
        groups, hidden = groups_table(scan, *points)
        fields = {"overall": overall.first, "groups": groups, "hidden_groups": hidden}
        fields["earlier_counts"] = Counts.of(daily.take(is_earlier)).shown()
        findings = score_findings(Evidence(scan, inside, overall))
        settings = {"since": since, "as_of": spec.settings()["as_of"], "rolling": f"{reach}d"}
        return result_of(ScoreResult, scan, Counts.of(inside), fields, "groups", findings, settings)


def _reaching_back(options: Mapping[str, Any], spec: Spec, reach: int) -> Mapping[str, Any]:
    """The first point needs the days before it."""
    since, until = spec.window.since, spec.window.until
    if not since:
        return options
    window = {"since": max(since - timedelta(reach), date(1000, 1, 1)), "until": until, "last": None}
    return {name: value for name, value in {**options, **window}.items() if value is not None}


def _from(scan: Scan, since: date | None) -> Scan:
    """The scan of the window that was asked for."""
    if since and isinstance(scan, RowScan):
        scan = scan.continued(scan.query.where("inside_window", f"day >= {scan.rows.dialect.date(since)}"))
    return scan


def _points(scan: Scan, daily: Sums, reach: int, since: date | None) -> tuple[Sums, dict[str, Any]]:
    segments = scan.rows.segments
    daily = daily.take(between(daily, None, scan.spec.mature_until))
    first, last = min(daily.keys["day"]), max(daily.keys["day"])
    if (last - first).days > limits.GROUPS:
        raise _too_long(first, last, limits.GROUPS)
    days = (first + timedelta(offset) for offset in range((last - first).days + 1))
    unit = scan.spec.every or "day"
    ends = [day for day in days if day >= (since or first) and day in (last, period_end(period_start(day, unit), unit))]

    fine = _slid(daily, segments if scan.spec.binary else [*segments, "y"], first, ends, reach, unit)
    sums = fine.regroup([*segments, "period"])
    if len(sums) > limits.GROUPS:
        raise _too_long(first, last, limits.GROUPS)
    fields = fields_of(scan, fine, sums, None)
    if scan.clusters:  # a cluster's total in a window is no sum of anything kept by day
        fields |= {name: np.full(len(sums), np.nan) for name in (*_INTERVALS, "clusters")}
    until = [min(period_end(start, unit), last) for start in sums.keys["period"]]
    return sums, fields | {"since": [day - timedelta(reach) for day in until], "until": until}


def _slid(daily: Sums, keys: list[str], first: date, ends: list[date], reach: int, unit: str) -> Sums:
    """For each combination of keys, the sums of the window up to each end, where that holds any row."""
    names, series = daily.grouping(keys)
    length = (ends[-1] - first).days + 1
    if len(names) * length > limits.SUM_ROWS:
        raise _too_long(first, ends[-1], limits.SUM_ROWS)
    cells = series * length + np.array([(day - first).days for day in daily.keys["day"]])
    columns = [(day - first).days for day in ends]

    def slide(values: Any) -> Any:
        return sliding_sums(add_by(cells, values, len(names) * length).reshape(-1, length), reach + 1)[:, columns]

    rows, points = np.nonzero(slide(np.ones(len(daily))))
    key_columns = {key: [names[row][place] for row in rows] for place, key in enumerate(keys)}
    return Sums(
        key_columns | {"period": [period_start(ends[point], unit) for point in points]},
        {name: slide(values)[rows, points] for name, values in daily.values.items()},
    )


def _too_long(first: date, last: date, limit: int) -> InputError:
    return InputError(
        f"The days from {first} to {last}, times the segments, make more than {limit:,} rolling sums, which is the "
        "limit. Use fewer --by columns, or a shorter window with --since."
    )
