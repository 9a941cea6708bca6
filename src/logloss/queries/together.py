"""Several sets of sums from one statement, so that a server reads its table once."""

from collections.abc import Sequence
from dataclasses import dataclass

from logloss.queries.dialects import Dialect
from logloss.queries.query import Query, branches
from logloss.schema import Row

_SHARED = "shared_rows"


@dataclass(frozen=True)
class Grouped:
    """A query whose columns are these keys, and sums."""

    query: Query
    by: Sequence[str]
    table: str = ""  # the name under which other parts of the statement read its rows

    @property
    def names(self) -> list[str]:
        return [name for name in self.query.columns if name not in self.by]

    @property
    def columns(self) -> list[str]:
        return [*self.by, *self.names]


def one_statement(parts: Sequence[Grouped], dialect: Dialect, limit: int) -> str:
    """For queries that begin with the same steps. Each row has its part's number, all parts' keys, and its sums."""
    trunk, needed, rests = branches([part.query for part in parts], [part.columns for part in parts], _SHARED)
    keys, width = _keys(parts), max(len(part.names) for part in parts)
    tables, selects = [f"{_SHARED} AS {dialect.holding}(\n{trunk.sql(needed)}\n)"], []
    for number, (part, rest) in enumerate(zip(parts, rests, strict=True)):
        cells = [key if place == number else "NULL" for place, key in keys]
        cells += [dialect.to_double(name) for name in (*part.names, *["NULL"] * (width - len(part.names)))]
        named = ", ".join(f"{cell} AS cell_{index}" for index, cell in enumerate(cells))
        rows = f"(\n{rest.sql(part.columns)}\n)"
        if part.table:
            tables.append(f"{part.table} AS {rows}")
        selects.append(f"SELECT {number} AS part, {named}\nFROM {part.table or rows} AS part_{number}")
    if dialect.unions_need_types and keys:
        selects.insert(0, _typed_nothing(parts, rests, width, dialect))
    return "WITH " + ",\n".join(tables) + "\n" + "\nUNION ALL\n".join(selects) + f"\nLIMIT {limit}"


def rows_of_each(parts: Sequence[Grouped], rows: Sequence[Row]) -> list[list[Row]]:
    """What each part would have given alone."""
    keys = _keys(parts)
    first_sum = 1 + len(keys)
    places = [
        [1 + index for index, (place, _) in enumerate(keys) if place == number]
        + list(range(first_sum, first_sum + len(part.names)))
        for number, part in enumerate(parts)
    ]
    found: list[list[Row]] = [[] for _ in parts]
    for row in rows:
        found[row[0]].append([row[place] for place in places[row[0]]])
    return found


def _keys(parts: Sequence[Grouped]) -> list[tuple[int, str]]:
    """Parts may mean different things by one name, so each has key columns of its own."""
    return [(number, key) for number, part in enumerate(parts) for key in part.by]


def _typed_nothing(parts: Sequence[Grouped], rests: Sequence[Query], width: int, dialect: Dialect) -> str:
    """No rows, but every key's type, for an engine that would take two NULLs in a union for text."""
    cells = [f"keys_{number}.{key}" for number, key in _keys(parts)] + [dialect.to_double("NULL")] * width
    tables = [
        f"(\n{rest.sql(part.by)}\n) AS keys_{number}"
        for number, (part, rest) in enumerate(zip(parts, rests, strict=True))
        if part.by
    ]
    named = ", ".join(f"{cell} AS cell_{index}" for index, cell in enumerate(cells))
    return f"SELECT 0 AS part, {named}\nFROM {' CROSS JOIN '.join(tables)}\nWHERE FALSE"
