"""Small questions about a source's contents, asked only when the options leave them open."""

from collections.abc import Sequence

from logloss.queries.dialects import Dialect
from logloss.queries.query import Query, case, indicator
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.status import Status, status_in
from logloss.queries.together import Grouped

_TWO_NUMBERS = "[0-9]{1,2}[-/.][0-9]{1,2}[-/.].*"


def other_outcomes(
    relation: str, label: Cell, positive: str, inside: str | None, most: int, void: Sequence[str] = ()
) -> str:
    """The outcomes that are neither the positive one nor void, commonest first."""
    query = Query(relation).derive(
        "outcomes",
        {"outcome": label.text, "known": indicator(" OR ".join([label.blank, *map(label.equals, [positive, *void])]))},
        inside,
    )
    query = query.where("other_rows", "known = 0").group("counted", ["outcome"], {"copies": "COUNT(*)"})
    return query.sql(["outcome", "copies"], "copies DESC, outcome", most)


def words(relation: str, cell: Cell, inside: str | None, most: int) -> str:
    """A column's different values, whatever their case."""
    written = Query(relation).derive("cells", {"written": cell.text}, inside).group("spellings", ["written"], {})
    query = written.derive("lowered", {"word": f"LOWER({cell.dialect.trim('written')})"}, "written IS NOT NULL")
    return query.group("words", ["word"], {}).sql(["word"], limit=most)


def times(relation: str, time: Cell) -> Query:
    """The cells of a time column that are not blank, as `written`."""
    return Query(relation).derive("times", {"written": time.text}, f"NOT {time.blank}")


def first_times(times: Query, dialect: Dialect, most: int) -> Grouped:
    """The first of them, each with whether it is ISO 8601."""
    first = times.derive("first_cells", {"written": "written"}).ending(f"LIMIT {most}")
    is_iso = indicator(f"{dialect.parse_iso_moment('written')} IS NOT NULL")
    return Grouped(first.derive("judged", {"is_iso": is_iso}), ["written", "is_iso"], "first_times")


def days_and_months(times: Query, dialect: Dialect, first: Grouped | None) -> Grouped:
    """Two examples for each pair of numbers that the dates begin with, as 01/03/2026 does.

    In one statement with the `first` times, it goes past those only if one of them begins so.
    """
    if first:
        begins_so = dialect.matches(dialect.trim("written"), _TWO_NUMBERS)
        times = times.where("doubtful", f"(SELECT COUNT(*) FROM {first.table} WHERE {begins_so}) > 0")
    query = times.derive("starts", {"opening": f"LEFT({dialect.trim('written')}, 6)", "size": "LENGTH(written)"})
    query = query.group("alike", ["opening", "size"], {"lowest": "MIN(written)", "highest": "MAX(written)"})
    query = query.where("numbered", dialect.matches("opening", _TWO_NUMBERS))
    return Grouped(query.group("examples", ["lowest", "highest"], {}), ["lowest", "highest"])


def most_copies(
    rows: Query, condition: str, keys: Sequence[str], models: Sequence[str], dialect: Dialect, sample: int
) -> Query:
    """Of the rows that meet a condition, the most that share these keys, and a model too, in a sample of the keys."""
    # As a filter the condition would be pushed down to the source, and worked out twice.
    hashed = rows.derive("hashed", {"id_hash": case((condition, dialect.quick_hash(keys)))})
    sampled = hashed.ending(f"ORDER BY id_hash NULLS LAST LIMIT {sample}")
    query = sampled.group("by_model", [*keys, *models], {"own_rows": "COUNT(id_hash)"})
    query = query.group("by_id", keys, {"all_rows": "SUM(own_rows)", "model_rows": "MAX(own_rows)"})
    return query.group("repeats", [], {"most": "MAX(all_rows)", "most_in_a_model": "MAX(model_rows)"})


def count_groups(rows: Query, keys: Sequence[str]) -> str:
    return rows.group("distinct_keys", keys, {}).group("counted", [], {"size": "COUNT(*)"}).sql(["size"])


def count_statuses(rows: Query) -> str:
    size = "SUM(counted)" if "counted" in rows.columns else "COUNT(*)"
    return rows.group("statuses", ["status"], {"size": size}).sql(["status", "size"], "size DESC, status")


def first_place(rows: Query, status: Status) -> str:
    return (
        rows.where("chosen", status_in([status]))
        .group("earliest", [], {"first_place": "MIN(place)"})
        .sql(["first_place"])
    )


def examples(rows: Query, status: Status, values: Sequence[str], most: int) -> str:
    shown = {f"example_{index}": value for index, value in enumerate(values)}
    return rows.derive("examples", shown, status_in([status])).sql(list(shown), limit=most)
