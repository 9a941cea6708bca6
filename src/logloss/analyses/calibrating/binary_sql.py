"""Binary clean rows made from others: each class against the rest, the top label, or forecasts that were repaired."""

from collections.abc import Sequence

from logloss.queries.query import Query, add_up, case, indicator, piecewise
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.forecasts import BinaryForecast, Forecast
from logloss.queries.rows.status import IS_SCORED, Status
from logloss.scales import LOGIT, PROBABILITY, Scale
from logloss.schema import Column, Kind

#: A join copies every class's column for each class, so beyond this many a list is quicker.
_MOST_JOINED_CLASSES = 40
#: The column in which clean rows of many wide classes hold their masses.
_LISTED_MASSES = "x_all_mass"


def as_binary_rows(
    query: Query, rows: CleanRows, scale: Scale = PROBABILITY, kind: Kind = Kind.FLOAT64, clip: float | None = None
) -> tuple[Query, Forecast]:
    """From scored rows with `y` and `chance`, which becomes their forecast."""
    forecast = BinaryForecast("", [Cell("chance", Column("chance", kind), rows.dialect)], scale, clip)
    for index, step in enumerate(forecast.steps()):
        query = query.derive(f"binary_step_{index}", step)
    missed = f"{forecast.certain_miss} AND weight > 0" if rows.weighted else forecast.certain_miss
    query = query.derive("binary_judged", {"status": case((missed, Status.CERTAIN_MISS), otherwise=Status.ORDINARY)})
    query = query.derive("binary_losses", forecast.losses()).ending(rows.dialect.fence)
    return query.derive("binary_scores", forecast.scores()), forecast


def against_the_rest(query: Query, rows: CleanRows, masses: Sequence[str]) -> tuple[Query, Forecast]:
    """Each scored observation of `ClassRows` once for each class, and once more for its top label."""
    scale = rows.spec.scale
    lesser = add_up([case((f"{mass} < 1", mass), otherwise=0) for mass in masses])
    listed = _LISTED_MASSES if _LISTED_MASSES in query.columns else None
    query = row_for_each_class(query.derive("observed", {"lesser": lesser}, IS_SCORED), rows, masses, listed=listed)
    if scale.is_log_odds:
        # The top class's mass is 1, and taking that from the total would round the others away.
        rest = case(("mass = 1 AND total < 1.5", "lesser"), otherwise="total - mass")
        least = rows.dialect.number(1e-305)
        chance = f"LN(GREATEST(mass, {least})) - LN(GREATEST({rest}, {least}))"
    else:
        chance = "mass / total" if scale.has_margin else "mass"
    is_float32 = (
        not scale.is_normalised and scale.full == 1 and {c.kind for c in rows.roles.forecasts[0]} == {Kind.FLOAT32}
    )
    return as_binary_rows(
        query.derive("class_chances", {"chance": chance}),
        rows,
        LOGIT if scale.is_log_odds else PROBABILITY,
        Kind.FLOAT32 if is_float32 else Kind.FLOAT64,
        rows.forecasts[0].clip,
    )


def row_for_each_class(
    query: Query, rows: CleanRows, masses: Sequence[str], only_top: bool = False, listed: str | None = None
) -> Query:
    """Adds `class_index`, with that class's `mass` and whether it came true, `y`.

    The last index is the top label's. Of classes that tie for the top it takes the first, as argmax does.
    `listed` is a column that holds the masses as a list already.
    """
    last = 0 if only_top else len(masses)
    if rows.dialect.maps_lists and last > _MOST_JOINED_CLASSES:
        query = _unnested(query, listed or f"[{', '.join(masses)}]", len(masses))
    else:
        query = _joined(query, rows, masses, only_top)
    judged_class = case((f"class_index < {last}", "class_index"), otherwise="top_class")
    query = query.derive("class_outcomes", {"y": indicator(f"truth = {judged_class}")})
    return query.where("forecast_classes", "mass IS NOT NULL") if rows.roles.class_column else query


def _joined(query: Query, rows: CleanRows, masses: Sequence[str], only_top: bool) -> Query:
    top_mass = f"GREATEST({', '.join(f'COALESCE({mass}, 0)' for mass in masses)})"
    top_class = case(*((f"{mass} = top_mass", place) for place, mass in enumerate(masses)))
    query = query.derive("top_masses", {"top_mass": top_mass}).ending(rows.dialect.fence)
    query = query.derive("top_classes", {"top_class": top_class}).ending(rows.dialect.fence)
    shown = ["top_mass"] if only_top else [*masses, "top_mass"]
    mass = piecewise("class_index", [str(place) for place in range(1, len(shown))], shown)
    return query.repeated("each_class", "class_index", len(shown)).derive("class_rows", {"mass": mass})


def _unnested(query: Query, masses: str, classes: int) -> Query:
    query = query.derive("mass_lists", {"masses": masses})
    query = query.derive("top_classes", {"top_class": "LIST_POSITION(masses, LIST_MAX(masses)) - 1"})
    columns = {
        "class_index": f"UNNEST(RANGE({classes + 1}))",
        "mass": "UNNEST(LIST_APPEND(masses, LIST_MAX(masses)))",
    }
    return query.derive("class_rows", columns)
