"""Which segments get a map of their own, and the fit of binary maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logloss import limits
from logloss.analyses.calibrating.histograms import first_pass
from logloss.analyses.calibrating.second_pass import second_pass
from logloss.calibrator.expressions import place_sql
from logloss.errors import InputError, plural
from logloss.queries.matching import has_key
from logloss.queries.rows.cells import Cell
from logloss.scan.rows import RowScan
from logloss.schema import Kind
from logloss.stats import maps
from logloss.stats.histogram import Histogram, Mask
from logloss.stats.intervals import quiet
from logloss.sums import Sums

#: A segment's own map needs this many fitted cases of its rarer outcome.
LEAST_CASES = {"platt": 30, "temperature": 30, "isotonic": 100}

Parameters = dict[str, Any]  # the fields of a `Map`
SegmentKey = tuple[Any, ...]  # as the engine gave it


@dataclass(frozen=True)
class FittedMaps:
    scan: RowScan
    fine: Sums  # as from `scan_for_scores`, and by `held_out`
    overall: Parameters
    segments: dict[SegmentKey, Parameters]


def fit_binary_maps(scan: RowScan, method: str) -> FittedMaps:
    """From rows with `held_out`."""
    segments = scan.rows.segments
    first = first_pass(scan, [*segments, "held_out"])
    check_both_sides(scan, first.fine)
    assert isinstance(first.scan, RowScan)
    fitted = fitted_side(first.fine, [])
    if not (fitted["positives"][0] and fitted["negatives"][0]):
        rows = plural(fitted["n"][0], "row")
        raise InputError(f"There is only one outcome in the {rows} to fit on, so no map can be learnt. Give more data.")
    closest = second_pass(first).closest
    overall = _parameters(closest.by(["held_out"]).only(0), method)
    if overall is None:
        raise InputError(f"The {method} fit does not settle on forecasts this extreme or close. Try --method isotonic.")
    own: dict[SegmentKey, Parameters] = {}
    if segments:
        cells = closest.by([*segments, "held_out"])
        place_of = {key: place for place, key in enumerate(closest.totals.key_rows([*segments, "held_out"]))}
        groups = fitted_side(first.fine, segments)
        for key in large_segments(scan, first.fine, _cases(groups) >= LEAST_CASES[method]):
            if parameters := _parameters(cells.only(place_of[*key, 0]), method):
                own[key] = parameters
    return FittedMaps(first.scan, first.fine, overall, own)


def check_both_sides(scan: RowScan, fine: Sums) -> None:
    if np.count_nonzero(fine.regroup(["held_out"])["weight"]) < 2:
        unit = "clusters" if scan.clusters else "rows"
        raise InputError(f"There are too few {unit} to fit a map on some and judge it on the others. Give more data.")


def fitted_side(fine: Sums, keys: Sequence[str]) -> Sums:
    """The sums of the rows to fit on, for every group."""
    return fine.take(np.array(fine.keys["held_out"]) == 0).regroup(keys).aligned(fine.regroup(keys))


def large_segments(scan: RowScan, fine: Sums, has_enough: Mask) -> list[SegmentKey]:
    """Those that also reach --min-n."""
    groups = fine.regroup(scan.rows.segments)
    keys = groups.take(has_enough & (np.rint(groups["n"]) >= scan.spec.min_n)).key_rows(scan.rows.segments)
    if len(keys) > limits.MAPS:
        raise InputError(
            f"{len(keys):,} segments would get maps of their own, and the limit is {limits.MAPS:,}. "
            "Use coarser --by columns, or raise --min-n."
        )
    return keys


def segment_conditions(scan: RowScan, keys: Sequence[SegmentKey]) -> list[str]:
    """For clean rows, which hold an instant as a timestamp in UTC."""
    cells = [
        Cell(name, replace(column, kind=Kind.TIMESTAMP) if column.kind is Kind.INSTANT else column, scan.rows.dialect)
        for name, column in zip(scan.rows.segments, scan.roles.segments, strict=True)
    ]
    return [" AND ".join(map(has_key, cells, key)) for key in keys]


def segment_place(scan: RowScan, keys: Sequence[SegmentKey]) -> str:
    return place_sql(segment_conditions(scan, keys))


@quiet
def _cases(groups: Sums) -> Any:
    """Of the rarer outcome. Where negatives were sampled, a positive is a whole case though its weight is small."""
    positives = groups["positives"] ** 2 / groups["positives_x_weight"]
    negatives = groups["negatives"] ** 2 / (groups["weight_x_weight"] - groups["positives_x_weight"])
    return np.minimum(positives, negatives)


def _parameters(cells: Histogram, method: str) -> Parameters | None:
    if method == "isotonic":
        return {"points": maps.isotonic_points(cells)}
    return maps.line_parameters(cells, free_intercept=method == "platt")
