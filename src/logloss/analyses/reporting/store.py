"""Sums that are fetched once for all models, segments and days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from logloss.queries.aggregate import add_up_clusters, add_up_terms
from logloss.queries.query import Query, case
from logloss.queries.rows.clean import CleanRows
from logloss.scan.base import Scan
from logloss.scan.questions import ClusterTotals, Memory, Question, Totals
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.window import Window
from logloss.sums import Sums

IN_WINDOW = "in_window"
_MOST_WINDOWS = 16  # whose sums are kept


@dataclass(frozen=True, eq=False)
class Store:
    """A scan of all rows, with the answers that it has given. Its rows have the columns of `part_keys`."""

    scan: Scan
    keys: Mapping[Column, str]  # the columns that tell parts apart, each with its key in the scan
    window: Window | None = None  # the days that `in_window` marks, if the scan reads others too
    memory: Memory = field(default_factory=Memory)
    _narrower: "dict[Window, Store]" = field(default_factory=dict)

    def fetch(self, questions: Sequence[Question], others: Sequence[tuple[Query, Sequence[str]]] = ()) -> list[Sums]:
        """Keep the questions' answers, and return those of the other queries, from one read of a server's table."""
        scan = self.scan
        new = [each for place, each in enumerate(questions) if each not in questions[:place] and not self.holds(each)]
        if not new and not others:
            return []
        if isinstance(scan, RowScan):
            answers = scan.fetch_together([*((_query(scan, each), each.by) for each in new), *others])
        else:
            answers = [scan._sums(each.terms, each.by) for each in new if isinstance(each, Totals)]
        for question, sums in zip(new, answers, strict=False):
            self.memory.keep(question, sums)
        return answers[len(new) :]

    def within(self, window: Window) -> "Store":
        """A store of these days alone."""
        if window not in self._narrower:
            assert isinstance(self.scan, RowScan)
            if len(self._narrower) >= _MOST_WINDOWS:
                self._narrower.clear()
            inside = self.scan.query.where("shown_days", _inside_days(window, self.scan.rows))
            self._narrower[window] = Store(self.scan.continued(inside), self.keys)
        return self._narrower[window]

    def holds(self, question: Question) -> bool:
        return self._held(question) is not None

    def answer(self, question: Question) -> Sums:
        """Plain sums may come with further keys and terms."""
        if (sums := self._held(question)) is not None:
            return sums
        self.fetch([question])
        return self.answer(question)

    def _held(self, question: Question) -> Sums | None:
        if isinstance(question, ClusterTotals):
            return self.memory.recall(question)
        fitting = [
            sums
            for asked, sums in self.memory.answers
            if isinstance(asked, Totals)
            and {*asked.by} >= {*question.by}
            and all(term in asked.terms for term in question.terms)
        ]
        return min(fitting, key=len, default=None)


def part_keys(rows: CleanRows, window: Window | None) -> dict[str, str]:
    """The columns that a store's dated rows need besides the clean ones."""
    keys = {"week": rows.dialect.period_start("day", "week"), "month": rows.dialect.period_start("day", "month")}
    if window is not None:
        keys[IN_WINDOW] = case((f"NOT ({_inside_days(window, rows)})", 0), otherwise=1)
    return keys


def _inside_days(window: Window, rows: CleanRows) -> str:
    ends = ((">=", window.since), ("<=", window.until))
    return " AND ".join(f"day {side} {rows.dialect.date(day)}" for side, day in ends if day) or "1 = 1"


def _query(scan: RowScan, question: Question) -> Query:
    dialect = scan.rows.dialect
    if isinstance(question, ClusterTotals):
        return add_up_clusters(scan.query, question.values, question.means, scan.clusters, question.by, dialect)
    return add_up_terms(scan.query, question.terms, question.by, dialect)
