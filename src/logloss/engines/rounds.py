"""Jobs that need not wait for each other, with their queries sent together so that a server reads its table once."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace

from logloss.engines.base import Engine
from logloss.engines.server import ServerEngine
from logloss.errors import Error
from logloss.schema import Relation, Row

Job = Callable[[], object]
_SHARED = "logloss_shared_source"


class _Waiting(Exception):
    """Stops a job at a query that has no answer yet."""

    def __init__(self, sql: str) -> None:
        self.sql = sql


@dataclass(frozen=True)
class Rounds:
    engine: Engine
    source: Relation
    window: str | None  # a condition that every row which a job needs meets
    answers: Mapping[str, list[Row]] = field(default_factory=dict, repr=False)

    def rehearsed(self, jobs: Sequence[Job]) -> "Rounds":
        """With answers enough that the jobs take no more reads in all than the longest of them would alone.

        Each is run up to its first query without an answer, those queries are sent as one, and so on. So a job must
        ask the same each time, and rely on no order of an answer's rows.
        """
        answers = dict(self.answers)

        def answer(sql: str) -> list[Row]:
            if sql not in answers:
                raise _Waiting(sql)
            return answers[sql]

        with suppress(Error):  # a job meets its own fault again when it is run, and too large a statement goes in parts
            while len(jobs) > 1 and self.engine.shares_rows and isinstance(self.engine, ServerEngine):
                with self.engine.answering(answer):
                    waiting = {job: sql for job in jobs if (sql := _next_query(job))}
                jobs, queries = list(waiting), list(dict.fromkeys(waiting.values()))
                if len(jobs) < 2:
                    break
                answers |= zip(queries, self._fetch_together(queries), strict=True)
        return replace(self, answers=answers)

    def answering(self) -> AbstractContextManager[None]:
        """Meanwhile, the engine sends no query whose answer is here."""
        return self.engine.answering(self.answers.get) if isinstance(self.engine, ServerEngine) else nullcontext()

    def _fetch_together(self, queries: Sequence[str]) -> list[list[Row]]:
        """Each row of the statement has its query's number, and every query's columns, with NULL in the others'."""
        if len(queries) == 1:
            return [self.engine.fetch(queries[0])]
        engine, dialect, jobs = self.engine, self.engine.dialect, range(len(queries))
        cells = [dialect.column("source", column.name) for column in self.source.columns]
        used = ", ".join(cell for cell in cells if any(cell in sql for sql in queries))
        shared = f"SELECT {used} FROM {self.source.sql} AS source" + (f" WHERE {self.window}" if self.window else "")
        reading = re.compile(rf"FROM {re.escape(self.source.sql)} (?=(AS )?source(_rows)?\b)")
        tables = [f"(\n{reading.sub(f'FROM {_SHARED} ', queries[job])}\n) AS job_{job}" for job in jobs]
        columns = [
            (job, dialect.column(f"job_{job}", column.name))
            for job in jobs
            for column in engine.describe(f"(\n{queries[job]}\n)").columns
        ]

        def select(own: Sequence[int]) -> str:
            named = (f"{cell if job in own else 'NULL'} AS cell_{place}" for place, (job, cell) in enumerate(columns))
            return f"SELECT {own[0]} AS job, {', '.join(named)}\nFROM {' CROSS JOIN '.join(tables[job] for job in own)}"

        selects = [select([job]) for job in jobs]
        if dialect.unions_need_types:
            selects.insert(0, f"{select(jobs)}\nWHERE FALSE")
        rows = engine.fetch(f"WITH {_SHARED} AS (\n{shared}\n)\n" + "\nUNION ALL\n".join(selects))
        places = [[place for place, (job, _) in enumerate(columns, 1) if job == own] for own in jobs]
        return [[row[own[0] : own[-1] + 1] for row in rows if row[0] == job] for job, own in enumerate(places)]


def _next_query(job: Job) -> str | None:
    try:
        job()
    except _Waiting as waiting:
        return waiting.sql
    return None
