"""From clean rows to sums."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

from logloss.queries.dialects import Dialect
from logloss.queries.query import Query, case, indicator, names_in
from logloss.queries.rows.status import IS_SCORED, SCORED, status_in
from logloss.sums import Floats, Sums, product_name


@dataclass(frozen=True)
class Term:
    """The sum of weight ** weight_power * value * factor over the rows with one of these statuses.

    Rows are first grouped by status and outcome, and each distinct `value` is summed once. So terms that
    differ only in `statuses` or in `factor`, which may read a binary `y`, cost nothing more.
    """

    name: str
    value: str = "1"
    weight_power: int = 1
    factor: str = "1"
    statuses: Sequence[int] = SCORED
    #: Worth a slower, compensated sum: a plain sum of 200 million like values is off by 1e-9.
    precise: bool = False
    #: Counts each of the source's rows once, however many trials it holds.
    per_source_row: bool = False


def distinct_terms(terms: Iterable[Term]) -> list[Term]:
    """Each term once. Two different terms cannot share a name, as one would silently replace the other."""
    by_name: dict[str, Term] = {}
    for term in terms:
        known = by_name.setdefault(term.name, term)
        if known is not term and replace(known, precise=term.precise) != term:
            raise ValueError(f"Two different terms are named {term.name!r}.")
    return list(by_name.values())


def widened(sums: Sums, terms: Iterable[Term], effects: Floats) -> Sums:
    """As if so many rows were worth one. Every interval comes from the sums with squared and cubed weights."""
    spreads = {
        term.name: sums[term.name] * effects ** (term.weight_power - 1) for term in terms if term.weight_power > 1
    }
    return Sums(sums.keys, {**sums.values, **spreads})


def add_up_terms(rows: Query, terms: Sequence[Term], by: Sequence[str], dialect: Dialect) -> Query:
    """One row for each combination of `by`, with a column for each term."""
    partial, totals = partial_sums(rows, terms, by, dialect)
    return partial.group("totals", by, totals)


def add_up_at_once(rows: Query, terms: Sequence[Term], by: Sequence[str], dialect: Dialect) -> Query:
    """As `add_up_terms` for scored rows, in one grouping. That is quicker where most groups hold a row or two."""
    totals = {}
    for term in distinct_terms(terms):
        summand = _times(_summand(term, rows.columns, dialect), term.factor)
        if tuple(term.statuses) != tuple(SCORED):
            summand = case((status_in(term.statuses), summand), otherwise=0)
        totals[term.name] = f"SUM({dialect.to_double(summand)})"
    return rows.group("totals", by, totals)


def partial_sums(
    rows: Query, terms: Sequence[Term], by: Sequence[str], dialect: Dialect, also: Mapping[str, str] | None = None
) -> tuple[Query, dict[str, str]]:
    """The rows grouped by these keys and by status, and for each term the aggregate that completes it.

    `also` holds further aggregates for that grouping.
    """
    parts: dict[str, str] = {}
    sums, totals, columns = {}, {}, set(rows.columns)
    for term in distinct_terms(terms):
        summand = _summand(term, columns, dialect)
        part = parts.setdefault(summand, "row_count" if summand == "1" else f"{term.name}_part")
        if summand == "1":
            sums[part] = "COUNT(*)"
        elif term.precise:
            sums[part] = dialect.sum(summand)
        else:
            sums.setdefault(part, f"SUM({summand})")
        totals[term.name] = f"SUM({case((status_in(term.statuses), _times(part, term.factor)), otherwise=0)})"
    keys = [*by, "status"]
    if any("y" in names_in(term.factor) for term in terms):
        keys.append("y")
        if "y" not in by and dialect.prefers_keys_without_null:
            rows = rows.derive("outcome_keyed", {"y": indicator("y = 1")})
    return rows.group("by_status", keys, sums | dict(also or {})), totals


def add_up_clusters(
    rows: Query,
    values: Mapping[str, str],
    means: Sequence[str],
    clusters: Sequence[str],
    by: Sequence[str],
    dialect: Dialect,
) -> Query:
    """Total each value, weighted, within each cluster of scored rows, and reduce those totals.

    The result has `clusters`, the sums of products of every two totals (`weight` among them), and for each
    name in `means` the sums of u squared and u cubed that its mean's interval needs.
    """
    weighted = "weight" in rows.columns
    # The floor keeps products from underflowing, which some engines refuse to do.
    weight = f"GREATEST(weight, {dialect.number(1e-50)})" if dialect.refuses_underflow else "weight"
    weight = weight if weighted else dialect.number(1)
    if "copies" in rows.columns:
        rows, weight = rows.where("tried_rows", "copies > 0"), f"copies * {weight}"
    totals = {name: f"SUM({_times(weight, value)})" for name, value in {"weight": "1", **values}.items()}
    query = rows.where("scored_rows", f"{IS_SCORED} AND weight > 0" if weighted else IS_SCORED)
    query = query.group("cluster_totals", [*by, *clusters], totals).held(dialect.holding if by else "")

    over = f"OVER ({dialect.partition(by)})"
    query = query.derive("group_totals", {f"all_{name}": f"SUM({name}) {over}" for name in ("weight", *means)})
    others = "NULLIF(all_weight - weight, 0)"
    query = query.derive("deviations", {f"{m}_u": f"({m} - weight * (all_{m} / all_weight)) / {others}" for m in means})

    reduced = {"clusters": "COUNT(*)"}
    reduced |= {product_name(a, b): f"SUM({a} * {b})" for a, b in combinations_with_replacement(totals, 2)}
    for name in means:
        u = f"{name}_u"
        reduced |= {f"{u}2": f"SUM({u} * {u})", f"{u}3": f"SUM({u} * {u} * {u})"}
    return query.group("totals", by, reduced)


def _summand(term: Term, columns: Collection[str], dialect: Dialect) -> str:
    summand = _times(_weight_to(term.weight_power if "weight" in columns else 0, dialect), term.value)
    times = "counted" if term.per_source_row else "copies"
    return _times(times, summand) if times in columns else summand


def _weight_to(power: int, dialect: Dialect) -> str:
    product = " * ".join(["weight"] * power) or "1"
    if not power or not dialect.refuses_underflow:
        return product
    return case((f"weight > {dialect.number(1e-50 if power > 1 else 1e-200)}", product), otherwise=0)


def _times(one: str, other: str) -> str:
    if "1" in (one, other):
        return other if one == "1" else one
    return f"{one} * {other}" if other.isidentifier() else f"{one} * ({other})"
