"""Several looks at a source, in as few reads as the engine allows."""

from collections.abc import Iterator, Sequence

from logloss import limits
from logloss.engines.base import Engine
from logloss.queries.together import Grouped, one_statement, rows_of_each
from logloss.schema import Row


def probe_each(engine: Engine, looks: Sequence[Grouped]) -> Iterator[list[Row]]:
    """The rows of each look. They come from one statement if that spares reads, and else only as they are wanted."""
    if len(looks) > 1 and engine.shares_rows:
        return iter(rows_of_each(looks, engine.probe(one_statement(looks, engine.dialect, limits.SUM_ROWS))))
    return (engine.probe(look.query.sql(look.columns)) for look in looks)
