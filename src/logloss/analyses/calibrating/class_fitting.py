"""Temperature scaling over classes. Each of Newton's steps sums the loss and its derivatives in the engine."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from logloss.analyses.calibrating.class_masses_sql import ClassMasses, ListedMasses
from logloss.analyses.calibrating.fitting import (
    FittedMaps,
    Parameters,
    SegmentKey,
    check_both_sides,
    fitted_side,
    large_segments,
    segment_place,
)
from logloss.analyses.scoring.fields import scan_for_scores, score_clusters, score_totals
from logloss.calibrator.maps import Map
from logloss.errors import InputError, plural
from logloss.queries.aggregate import Term, add_up_terms
from logloss.queries.query import indicator
from logloss.scan.rows import RowScan
from logloss.stats.intervals import effective_units
from logloss.stats.temperature import Derivatives, fit_temperature
from logloss.sums import Floats, Sums

#: Biases need a sum for every two classes, so beyond this many a map has a slope alone.
MOST_BIASED_CLASSES = 20
#: A segment's own map needs this many fitted rows.
LEAST_ROWS = 100
_LOWEST_FLOOR = 1e-300


def fit_class_maps(scan: RowScan, masses: Sequence[str]) -> tuple[FittedMaps, ClassMasses]:
    scan = scan.foreseeing(score_totals(scan, ["held_out"]), score_clusters(scan))
    fine = scan_for_scores(scan, ["held_out"])
    check_both_sides(scan, fine)
    fitted = fitted_side(fine, ["y"])
    if np.count_nonzero(fitted["weight"]) < 2:
        rows = plural(fitted["n"].sum(), "row")
        raise InputError(f"There is only one outcome in the {rows} to fit on, so no map can be learnt. Give more data.")
    is_listed = scan.rows.dialect.maps_lists and len(masses) > MOST_BIASED_CLASSES
    classes = _with_floor(ListedMasses(scan, masses) if is_listed else ClassMasses(scan, masses))
    [overall] = _fit(classes, fitted.regroup(), "0", start=1.0)
    segments: dict[SegmentKey, Parameters] = {}
    if names := scan.rows.segments:
        groups = fitted_side(fine, names)
        if keys := large_segments(scan, fine, effective_units(groups, groups) >= LEAST_ROWS):
            own = groups.take(np.array([key in set(keys) for key in groups.key_rows(names)]))
            segments = dict(zip(keys, _fit(classes, own, segment_place(scan, keys), overall["slope"]), strict=True))
    return FittedMaps(scan, fine, overall, segments), classes


def _with_floor(classes: ClassMasses) -> ClassMasses:
    """A probability of 0 is taken to be half the least other one, since it was probably rounded."""
    least, zeros = classes.least_and_zeros()
    query = classes.rows().where("fitted_rows", "held_out = 0")
    extremes = query.group("extremes", [], {"least_mass": f"MIN({least})", "zeros": f"MAX({zeros})"})
    found = classes.scan.fetch_sums(extremes, [])
    half = max(float(found["least_mass"][0]) / 2, _LOWEST_FLOOR)
    return replace(classes, floor=half if found["zeros"][0] else min(half, classes.floor))


def _fit(classes: ClassMasses, groups: Sums, place: str, start: float) -> list[Parameters]:
    """For each group, whose rows have its number as their `place`."""
    biases = len(classes.masses) if len(classes.masses) <= MOST_BIASED_CLASSES else 0
    unit_weight = groups["weight"] / effective_units(groups, groups)
    fitted = fit_temperature(partial(_derivatives, classes, place), np.full(len(groups), start), biases, unit_weight)
    return [{"slope": slope, "biases": tuple(rest) if any(rest) else ()} for slope, *rest in fitted.tolist()]


def _derivatives(classes: ClassMasses, place: str, parameters: Floats) -> Derivatives:
    scan, (groups, size), shares = classes.scan, parameters.shape, classes.shares
    maps = [Map(slope=slope, biases=tuple(biases)) for slope, *biases in parameters.tolist()]
    query = classes.mapped(maps, place)
    gradient, hessian = ["mean_log - true_log"], {(0, 0): "log_variance"}
    for index in range(size - 1):
        gradient.append(f"{shares[index]} - {indicator(f'truth = {index}')}")
        hessian[0, index + 1] = f"{shares[index]} * (log_{index} - mean_log)"
    for one, other in combinations_with_replacement(range(size - 1), 2):
        hessian[one + 1, other + 1] = f"{shares[one]} * ({int(one == other)} - {shares[other]})"

    terms = [Term("fit_loss", f"0 - {scan.rows.dialect.ln('after_q')}", precise=True)]
    terms += [Term(f"gradient_{index}", f"({value})") for index, value in enumerate(gradient)]
    terms += [Term(f"hessian_{one}_{other}", value) for (one, other), value in hessian.items()]
    by = ["map_place", "held_out"]
    sums = scan.fetch_sums(add_up_terms(query.ending(scan.rows.dialect.fence), terms, by, scan.rows.dialect), by)
    fitted, held_out = (
        sums.aligned(Sums({"map_place": range(groups), "held_out": [side] * groups}, {})) for side in (0, 1)
    )
    names = [[f"hessian_{min(one, other)}_{max(one, other)}" for one in range(size)] for other in range(size)]
    return Derivatives(
        fitted["fit_loss"],
        np.transpose([fitted[f"gradient_{index}"] for index in range(size)]),
        np.transpose([[fitted[name] for name in row] for row in names]),
        held_out["fit_loss"],
    )
