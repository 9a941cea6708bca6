"""The sums behind drift, beyond the score's. A rollup stores them by name, so their meaning must not change.

With p the forecast, z its logit, v = p(1 - p) and w the weight:

    residual_logit                  w (y - p) z
    variance_logit                  w v z
    variance_logit_squared          w v z^2
    overconfidence_loss             w c loss, for classes; c is the sum of the squared probabilities less the
                                    true class's, which averages 0 for a calibrated model
    ONE_x_OTHER                     w^2 times both values, for the sampling variance
"""

import math
from itertools import combinations_with_replacement

from logloss.queries.aggregate import Term
from logloss.queries.query import case, indicator
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.status import SCORED, Status
from logloss.sums import product_name


def drift_values(rows: CleanRows) -> dict[str, str]:
    """Each row's values that average 0 for a calibrated model."""
    if rows.spec.binary:
        return residuals("(2 * y - 1) * error", "bounded_z")
    return {"overconfidence": "(brier - error)"}


def drift_terms(rows: CleanRows) -> list[Term]:
    if rows.spec.binary:
        return logit_terms("error", "error * (1 - error)", "bounded_z", sign="2 * y - 1")
    values = drift_values(rows)
    return [Term("overconfidence_loss", f"{values['overconfidence']} * loss"), *product_terms(values)]


def coverage_terms(rows: CleanRows) -> list[Term]:
    """What the row counts do not tell about blank forecasts."""
    terms = [Term("pending_blank", indicator(rows.forecasts[0].blank), 0, statuses=[Status.PENDING])]
    if rows.spec.binary:
        terms.append(Term("missing_positives", factor="y", statuses=[Status.MISSING]))
    return terms


def arrival_terms(rows: CleanRows) -> list[Term]:
    """The sums behind early warnings, over every row with a forecast, however young. No rollup stores them.

    forecast_K is w p z^K, and arrived_K is w z^K over the positives known so far.
    """
    logit = "bounded_z"
    if clip := rows.forecasts[0].clip:
        bound = rows.dialect.number(math.log((1 - clip) / clip))
        logit = f"LEAST(GREATEST({logit}, -{bound}), {bound})"
    probability, statuses = f"1 / (1 + EXP(0 - {logit}))", [*SCORED, Status.PENDING, Status.IMMATURE]
    usable = " AND ".join(forecast.usable for forecast in rows.all_forecasts)

    def term(name: str, value: str, factor: str = "1") -> Term:
        return Term(name, case((usable, value), otherwise=0), factor=factor, statuses=statuses)

    powers = ["1", logit, f"{logit} * {logit}", f"{logit} * {logit} * {logit}"]
    forecasts = [term(f"forecast_{k}", f"{power} * {probability}") for k, power in enumerate(powers)]
    return [
        term("forecast_weight", "1"),
        term("softplus", f"LN(1 + EXP({logit}))"),
        *forecasts,
        Term("forecast_scored", forecasts[0].value),
        *(term(f"arrived_{k}", power, "y") for k, power in enumerate(powers[:3])),
    ]


def residuals(residual: str, logit: str) -> dict[str, str]:
    return {"residual": residual, "residual_logit": f"{residual} * {logit}"}


def logit_terms(residual: str, variance: str, logit: str, sign: str = "1") -> list[Term]:
    """What one step of a logistic fit of the outcome on the logit needs, with its sampling variance.

    The residual's `sign` may read the outcome, and is applied after the rows are added up.
    """
    values = residuals(residual, logit)
    return [
        Term("residual_logit", values["residual_logit"], factor=sign),
        Term("variance_logit", f"{variance} * {logit}"),
        Term("variance_logit_squared", f"{variance} * {logit} * {logit}"),
        Term(product_name("positives", "weight"), "1", 2, "y"),
        *product_terms(values),
    ]


def product_terms(values: dict[str, str]) -> list[Term]:
    pairs = combinations_with_replacement(values, 2)
    return [Term(product_name(one, other), f"{values[one]} * {values[other]}", 2) for one, other in pairs]
