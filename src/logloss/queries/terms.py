"""The sums behind the row counts and the score."""

from logloss.queries.aggregate import Term
from logloss.queries.query import case, indicator
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.forecasts import REFERENCE_CLIP, Forecast
from logloss.queries.rows.status import INVALID, SCORED, SET_ASIDE, Status
from logloss.sums import product_name

_STATUSES = {
    "scored": SCORED,
    "pending": [Status.PENDING],
    "missing": [Status.MISSING],
    "invalid": INVALID,
    "set_aside": SET_ASIDE,
    "training": [Status.TRAINING],
    "immature": [Status.IMMATURE],
    "after_resolution": [Status.AFTER_RESOLUTION],
    "tied": [Status.TIED],
}
COUNT_TERMS = tuple(
    Term(name, weight_power=0, statuses=statuses, per_source_row=True) for name, statuses in _STATUSES.items()
)
CERTAIN_MISSES = Term("certain_misses", weight_power=0, statuses=[Status.CERTAIN_MISS])

_CHANCE = case(("p > 1e-50", "p"), otherwise=0)  # some engines refuse to underflow
_EXPECTED, _SPREAD = f"trials * {_CHANCE}", f"{_CHANCE} * (1 - p)"
#: With --trials, what stats/dispersion.py needs. Summed over a row's trials, `trials` gives their square.
TRIAL_TERMS = (
    Term("trials_variance", _SPREAD, 0),
    Term("trials_variance_squared", f"trials * {_SPREAD} * {_SPREAD}", 0),
    Term("trials_squared", "trials", 0),
    Term("trials_hits", "1", 0, "y"),
    Term("trials_expected", "p", 0),
    Term("trials_hits_squared", "hits", 0, "y"),
    Term("trials_hits_expected", _EXPECTED, 0, "y"),
    Term("trials_expected_squared", f"{_CHANCE} * {_EXPECTED}", 0),
    Term("trials_total", "1", 0),
)


def moment_terms(name: str, value: str) -> list[Term]:
    """What the interval for a value's mean needs when rows are independent."""
    powers = [" * ".join([value] * power) or "1" for power in range(4)]
    return [
        Term(name, value, precise=True),
        Term(product_name(name, "weight"), value, 2),
        Term(product_name(name, name), powers[2], 2),
        *(Term(f"{name}_cubic_{power}", powers[power], 3) for power in range(4)),
    ]


def size_terms(rows: CleanRows) -> list[Term]:
    return [
        Term("n", rows.unit, 0),
        Term("weighted_rows", indicator("weight > 0") if rows.weighted else "1", 0),
        Term("weight", precise=True),
        Term(product_name("weight", "weight"), "1", 2),
    ]


def skill_values(rows: CleanRows) -> dict[str, str]:
    """The values whose joint spread gives the skill's interval. A fixed baseline's loss is linear in y."""
    if rows.baseline:
        return {"loss": "loss", "baseline_loss": "baseline_loss"}
    return {"loss": "loss"} | ({"positives": "y"} if rows.spec.binary else {})


def score_terms(rows: CleanRows) -> list[Term]:
    forecast = rows.forecasts[0]
    ordinary, extreme = [Status.ORDINARY], [Status.EXTREME, Status.CERTAIN_MISS]
    cap = forecast.most_loss(REFERENCE_CLIP)
    exact_loss = "exact_loss" if forecast.clip else "loss"
    terms = [
        *size_terms(rows),
        *moment_terms("loss", "loss"),
        CERTAIN_MISSES,
        Term("exact_loss", exact_loss, precise=True),
        Term("ordinary_loss", exact_loss, statuses=ordinary),
        Term("capped_loss", factor=cap, statuses=extreme),
        Term("error", "error"),
        Term("squared_error", "brier" if rows.spec.binary else "error * error"),
        Term("brier", "brier"),
    ]
    if rows.spec.binary:
        terms += [Term("positives", factor="y"), Term("negatives", factor="1 - y")]
        terms += [Term("residual", "error", factor="2 * y - 1")]
    if rows.baseline:
        terms += _baseline_terms(rows.baseline, rows.weighted)
    elif rows.spec.binary:
        terms += [Term(product_name("positives", other), "1", 2, "y") for other in ("weight", "positives")]
        terms += [Term(product_name("positives", "loss"), "loss", 2, "y")]
    return terms


def _baseline_terms(baseline: Forecast, weighted: bool) -> list[Term]:
    missed = f"{baseline.certain_miss} AND weight > 0" if weighted else baseline.certain_miss
    return [
        Term("baseline_loss", "baseline_loss", precise=True),
        Term("baseline_brier", "baseline_brier"),
        Term("baseline_certain_misses", indicator(missed), 0),
        *(Term(product_name("baseline_loss", v), f"baseline_loss * {v}", 2) for v in ("baseline_loss", "loss")),
    ]
