"""The SQL of a search for slices: rows without the slices found so far, set against what all rows share."""

from collections.abc import Sequence
from dataclasses import replace

from logloss.queries.aggregate import Term
from logloss.queries.dialects import Dialect
from logloss.queries.drift_terms import logit_terms, product_terms, residuals
from logloss.queries.query import Query, case, indicator
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.forecasts import LOGIT_BOUND
from logloss.queries.rows.status import Status
from logloss.queries.terms import score_terms
from logloss.sums import product_name

#: The line is fitted to cells of the logit, this many to a unit.
_STEPS = 32
_VARIANCE = "fitted * (1 - fitted)"
_POWERS = ["1", *(" * ".join(["spread"] * power) for power in range(1, 5))]

FIT_TERMS = (Term("positives", factor="y"), Term("negatives", factor="1 - y"), Term("logit", "bounded_z"))
CLASS_FIT_TERMS = (
    *(Term(f"entropy_{power}", value) for power, value in enumerate(_POWERS)),
    *(Term(f"excess_{power}", f"{value} * excess") for power, value in enumerate(_POWERS[:3])),
)


def searchable(query: Query, rows: CleanRows) -> Query:
    dialect = rows.dialect
    if rows.spec.binary:
        return query.derive("gridded", {"logit_cell": dialect.to_integer(f"FLOOR({_STEPS} * bounded_z)")})
    loss = case((f"status = {Status.ORDINARY.sql}", "exact_loss"), otherwise=LOGIT_BOUND)
    # A tiny entropy counts as 0, since some engines refuse to underflow.
    spread = case(("entropy > 1e-20", "entropy"), otherwise=0)
    return query.derive("searchable", {"spread": spread, "excess": f"{loss} - {spread}"})


def distinct_counts(query: Query, keys: Sequence[str]) -> str:
    """How many values each key has, a blank among them."""
    counts = {f"{key}_values": f"COUNT(DISTINCT {key}) + MAX({indicator(f'{key} IS NULL')})" for key in keys}
    return query.group("counted", [], counts).sql(list(counts))


def fitted(query: Query, intercept: float, slope: float, dialect: Dialect) -> Query:
    line = f"{dialect.number(round(intercept, 12))} + {dialect.number(round(slope, 12))} * bounded_z"
    odds = f"EXP(0 - LEAST(GREATEST({line}, -{LOGIT_BOUND}), {LOGIT_BOUND}))"
    return query.derive("recalibrated", {"fitted": f"1 / (1 + {odds})"})


def class_fitted(query: Query, curve: Sequence[float], dialect: Dialect) -> Query:
    parts = (f"{dialect.number(round(factor, 12))} * {power}" for factor, power in zip(curve, _POWERS, strict=False))
    return query.derive("adjusted", {"residual": f"excess - ({' + '.join(parts)})"})


def residual_values(rows: CleanRows) -> dict[str, str]:
    """Each row's values that average 0 where only what all rows share is wrong."""
    return residuals("(y - fitted)", "bounded_z") if rows.spec.binary else {"residual": "residual"}


def slice_terms(rows: CleanRows) -> list[Term]:
    """The residuals with their spread, and the loss beside the one that the model expects."""
    kept = ("n", "weight", "weight_x_weight", "loss", "certain_misses")
    values = residual_values(rows)
    if not rows.spec.binary:
        terms = [term for term in score_terms(rows) if term.name in (*kept, "error")]
        terms += [Term("residual", "residual"), Term("expected_loss", "spread"), *product_terms(values)]
        return [*terms, Term(product_name("residual", "weight"), "residual", 2)]
    # The entropy is the loss plus (y - p) z, which spares a logarithm.
    entropy = case((f"ABS(bounded_z) < {LOGIT_BOUND}", "exact_loss + (2 * y - 1) * error * bounded_z"), otherwise=0)
    return [
        *(replace(term, precise=False) for term in score_terms(rows) if term.name in (*kept, "positives", "negatives")),
        *logit_terms(values["residual"], _VARIANCE, "bounded_z"),
        Term("residual", values["residual"]),
        Term("variance", _VARIANCE),
        Term("skew", f"{_VARIANCE} * (2 * fitted - 1) * bounded_z * bounded_z * bounded_z"),
        Term("expected_loss", entropy),
    ]
