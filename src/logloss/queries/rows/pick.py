"""--pick: which of an id's forecasts count, for each model and group."""

from logloss.queries.query import Query, case, indicator
from logloss.queries.rows.columns import SourceRows
from logloss.queries.rows.status import IS_SCORED, Status


def pick(query: Query, rows: SourceRows) -> Query:
    if rows.spec.pick == "mean":
        return _share_weight(query, rows, indicator(IS_SCORED))
    if rows.spec.pick == "time":
        return _weigh_by_time(query, rows)
    return _choose_one(query, rows)


def _choose_one(query: Query, rows: SourceRows) -> Query:
    """Finding each id's last moment needs no sorting, so only the rows of that moment are then put in order."""
    extreme = "MAX" if rows.spec.pick == "last" else "MIN"
    chosen = f"{extreme}({case((IS_SCORED, 'moment'))}) OVER ({rows.dialect.partition(rows.pick_keys)})"
    query = query.derive("moments", {"chosen_moment": chosen})
    status = case((f"{IS_SCORED} AND moment <> chosen_moment", Status.NOT_PICKED.sql), otherwise="status")
    return query.derive("timely", {"status": status}).only_for("finalist", IS_SCORED, lambda q: _break_ties(q, rows))


def _break_ties(query: Query, rows: SourceRows) -> Query:
    """Of rows made at one moment, one counts if they are alike. Otherwise they stop the run."""
    compared = ["y", *(column for forecast in rows.all_forecasts for column in forecast.identity)]
    if rows.roles.weight:
        compared.append("weight")
    over = f"OVER ({rows.dialect.partition(rows.pick_keys)} ORDER BY {', '.join(compared)})"
    query = query.derive("ranked", {"pick_rank": f"ROW_NUMBER() {over}", "share_alike": f"CUME_DIST() {over}"})
    status = case(("pick_rank > 1", Status.NOT_PICKED.sql), ("share_alike < 1", Status.TIED.sql), otherwise="status")
    return query.derive("picked", {"status": status})


def _weigh_by_time(query: Query, rows: SourceRows) -> Query:
    """A forecast stands until the next one, or else until `resolved`. Those made at one moment share that time."""
    dialect = rows.dialect
    query = query.derive("standing_rows", {"stands": indicator(IS_SCORED)})
    series = [*rows.series, "stands"]
    query = query.derive(
        "followed", {"next_moment": f"LEAD(moment) OVER ({dialect.partition(series)} ORDER BY moment)"}
    )
    peers = f"OVER ({dialect.partition([*series, 'moment'])})"
    query = query.derive(
        "ended", {"stood_until": f"MAX(COALESCE(next_moment, resolved)) {peers}", "peers": f"COUNT(*) {peers}"}
    )
    query = query.derive(
        "timed",
        {"stood": case((IS_SCORED, f"{dialect.seconds_between('moment', 'stood_until')} / peers"), otherwise=0)},
    )
    # If all were made at the moment of resolution, as when both are dates, they count alike.
    query = query.derive("spanned", {"span": f"SUM(stood) OVER ({dialect.partition(rows.pick_keys)})"})
    status = case((f"{IS_SCORED} AND span > 0 AND stood = 0", Status.NOT_PICKED.sql), otherwise="status")
    query = query.derive("portions", {"portion": case(("span > 0", "stood"), otherwise="stands"), "status": status})
    return _share_weight(query, rows, "portion")


def _share_weight(query: Query, rows: SourceRows, portion: str) -> Query:
    """An id's forecasts add up to one row, each by its portion."""
    dialect = rows.dialect
    total = f"SUM({portion}) OVER ({dialect.partition(rows.pick_keys)})"
    query = query.derive("shared", {"unit": f"{dialect.to_double(portion)} / NULLIF({total}, 0)"})
    return query.derive("picked", {"weight": "weight * unit" if rows.roles.weight else "unit"})
