"""A scan over a source's own rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

from logloss import limits
from logloss.engines.base import filtered
from logloss.errors import InputError
from logloss.queries.aggregate import Term, add_up_clusters, add_up_terms, partial_sums
from logloss.queries.query import Query
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.queries.rows.times import OTHER_SPELLING
from logloss.queries.together import Grouped, one_statement, rows_of_each
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.dates import days_written, with_date_formats
from logloss.scan.questions import ClusterTotals, Memory, Question, Totals
from logloss.scan.refusals import explain_invalid_rows, explain_ties
from logloss.scan.repeats import RepeatSearch
from logloss.schema import Column
from logloss.sums import Sums


@dataclass(frozen=True, eq=False)
class RowScan(Scan):
    steps: Query | None = None  # in place of the clean rows' own query
    known_clusters: tuple[str, ...] | None = None
    origin: "RowScan | None" = None  # a scan of the same rows, so that only one of them looks for repeats
    memory: Memory | None = None  # if there is one, it answers what it can instead of another read
    may_probe: bool = True  # see `without_probe`

    def __post_init__(self) -> None:
        self.engine.cover(self.spec.window, self.roles.time)

    @property
    def query(self) -> Query:
        return self.steps or self.rows.query

    @property
    def rereads_cheaply(self) -> bool:
        """Whether questions are better asked one by one than in one statement."""
        return self.rows.dialect.rereads_cheaply and not self.rows.are_slow_to_make

    def continued(self, query: Query) -> "RowScan":
        """A scan of `self.query` with further steps, such as one that derives a key to group by."""
        clusters = None if self.clusters_are_open else self.clusters
        return RowScan(self.engine, self.rows, query, clusters, origin=self, may_probe=self.may_probe)

    def with_rows(self, rows: CleanRows) -> "RowScan":
        return RowScan(self.engine, rows, memory=Memory())

    def where(self, condition: str) -> "RowScan":
        relation = replace(self.rows.relation, sql=filtered(self.rows.relation.sql, condition))
        return self.with_rows(replace(self.rows, relation=relation))

    @cached_property
    def clusters(self) -> tuple[str, ...]:
        if self.known_clusters is not None:
            return self.known_clusters
        if self.roles.clusters:
            return tuple(numbered("cluster", self.roles.clusters))
        if self.spec.independent:
            return self.rows.pick_keys if self.spec.averages else ()  # rows that were averaged are still one unit
        return self._search.found.clusters

    @property
    def repeats_within_models(self) -> bool:
        """Whether any one model's rows are clustered. Several models' forecasts of one event do not make them so."""
        if self.roles.clusters or self.spec.independent:
            return bool(self.clusters)
        return self._search.found.within_models

    @property
    def clusters_within_models(self) -> tuple[str, ...]:
        """The clusters of one model's rows."""
        return self.clusters if self.repeats_within_models else ()

    @cached_property
    def _search(self) -> RepeatSearch:
        return self.origin._search if self.origin else RepeatSearch(self.engine, self.rows, self.query)

    @property
    def clusters_are_open(self) -> bool:
        """A probe is quicker than holding the rows for both a look and the sums. But a command makes only one."""
        engine = self.engine
        if self.known_clusters is not None or self.roles.clusters or self.spec.independent:
            return False
        if self.rows.dialect.rereads_cheaply:
            return not self.rereads_cheaply and self._search.is_open
        has_no_probe_left = engine.bills_reads or bool(engine.queries) or not self.may_probe
        return engine.shares_rows and has_no_probe_left and self._search.is_open

    def cluster_sums(self, values: Mapping[str, str], by: Sequence[str], means: Sequence[str] = ()) -> Sums:
        return self.answer(ClusterTotals(values, by, means))

    def foreseeing(self, *questions: Question | Grouped) -> "RowScan":
        """Grouped queries that continue `self.query` can be foreseen too. Their sums come from `answer`."""
        if self.clusters_are_open:
            return self._seeking_repeats(questions)
        return foreseen_together([(self, questions)])[0]

    def without_probe(self) -> "RowScan":
        return replace(self, origin=self, may_probe=False)

    def _seeking_repeats(self, questions: Sequence[Question | Grouped]) -> "RowScan":
        """One read looks for repeats, and totals each kind of cluster only if its look has found some."""
        candidates = self._search.candidates
        of_clusters = [each for each in questions if isinstance(each, ClusterTotals)]
        looks = [each.look for each in candidates]
        plain = replace(self, known_clusters=(), memory=self.memory or Memory()), [*looks, *questions]
        gated = [
            (RowScan(self.engine, self.rows, self.query.where("repeating", each.repeats), each.clusters), of_clusters)
            for each in candidates
        ]
        scan, *clustered = foreseen_together([plain, *gated])
        clusters = self._search.settle(map(scan.answer, looks)).clusters
        for each in clustered:
            if scan.memory and each.clusters == clusters:
                for question in of_clusters:
                    scan.memory.keep(question, each.answer(question))
        return replace(scan, known_clusters=clusters, origin=self)

    def dated(self) -> "RowScan | None":
        if not self.roles.time:
            return None
        if self.rows.has_known_days:
            return self
        try:
            return RowScan(self.engine, with_date_formats(self.engine, self.rows))
        except InputError:
            return None

    def daily_counts(self) -> Sums | None:
        if not self.roles.time or self.rows.day_key != "written_day":
            return super().daily_counts()
        counts = self.sums([], ["written_day"])
        texts = counts.keys["written_day"]
        if OTHER_SPELLING in texts:
            return super().daily_counts()
        try:
            return Sums({"day": days_written(texts, self.roles.time, self.spec)}, counts.values)
        except InputError:
            return None

    def keeping(self, *columns: Column) -> "RowScan":
        """The same scan, carrying these source columns as `kept_0` and so on."""
        return RowScan(self.engine, replace(self.rows, kept=columns))

    def fetch_sums(self, totals: Query, by: Sequence[str]) -> Sums:
        """Run a query that has been grouped by these keys, within the limits on its size."""
        part = Grouped(totals, by)
        same_as = totals.first_alike(part.names)
        fetched = list(dict.fromkeys(same_as.values()))
        sql = totals.sql([*by, *fetched], limit=self._most_rows(by) + 1)
        sums = self._within_limits(self.engine.fetch_columns(sql, by, fetched))
        return Sums(sums.keys, {name: sums[first] for name, first in same_as.items()})

    def fetch_together(self, queries: Sequence[tuple[Query, Sequence[str]]]) -> list[Sums]:
        """As `fetch_sums` for each of several queries that continue `self.query`, in one read of a server's table."""
        if len(queries) == 1 or self.rereads_cheaply:
            return [self.fetch_sums(query, by) for query, by in queries]
        return self._fetch_parts([Grouped(query, by) for query, by in queries])

    def _fetch_parts(self, parts: Sequence[Grouped]) -> list[Sums]:
        fetched = self.engine.fetch(one_statement(parts, self.rows.dialect, limits.SUM_ROWS + 1))
        if len(fetched) > limits.SUM_ROWS:
            raise self._too_many_sums()
        each = zip(parts, rows_of_each(parts, fetched), strict=True)
        return [self._within_limits(Sums.from_rows(part.by, part.names, rows)) for part, rows in each]

    def _sums(self, terms: Sequence[Term], by: Sequence[str]) -> Sums:
        return self.answer(Totals(terms, by))

    def answer(self, question: Question | Grouped) -> Sums:
        """The bare sums, with no check of the rows behind them."""
        if self.memory and (sums := self.memory.recall(question)) is not None:
            return sums
        [part] = self._parts([question], are_rows_held=False)
        sums = self.fetch_sums(part.query, part.by)
        if self.memory:
            self.memory.keep(question, sums)
        return sums

    def _unanswered(self, questions: Sequence[Question | Grouped]) -> list[Question | Grouped]:
        asked = [
            Totals(self._with_own_terms(each.terms), list(dict.fromkeys(each.by))) if isinstance(each, Totals) else each
            for each in questions
            if not isinstance(each, ClusterTotals) or self.clusters
        ]
        memory = self.memory or Memory()
        return [each for place, each in enumerate(asked) if each not in asked[:place] and memory.recall(each) is None]

    def _parts(self, questions: Sequence[Question | Grouped], *, are_rows_held: bool) -> list[Grouped]:
        """Unless the engine holds the rows anyway, plain sums share their first grouping, so that it need not."""
        dialect, plain = self.rows.dialect, [each for each in questions if isinstance(each, Totals)]
        keys = list(dict.fromkeys(key for each in plain for key in each.by))
        partial, totals = partial_sums(self.query, [term for each in plain for term in each.terms], keys, dialect)

        def query_of(question: Question) -> Query:
            by = question.by
            if isinstance(question, ClusterTotals):
                return add_up_clusters(self.query, question.values, question.means, self.clusters, by, dialect)
            if are_rows_held:
                return add_up_terms(self.query, question.terms, by, dialect)
            return partial.group("totals", by, {term.name: totals[term.name] for term in question.terms})

        return [each if isinstance(each, Grouped) else Grouped(query_of(each), each.by) for each in questions]

    def _most_rows(self, by: Sequence[str]) -> int:
        return limits.GROUPS if all(key in self.rows.keys for key in by) else limits.SUM_ROWS

    def _within_limits(self, sums: Sums) -> Sums:
        shown = [key for key in sums.keys if key in self.rows.keys]
        may_be_too_many = len(sums) > limits.GROUPS and prod(len(set(sums.keys[key])) for key in shown) > limits.GROUPS
        if may_be_too_many and len(sums.grouping(shown)[0]) > limits.GROUPS:
            raise self._too_many_groups()
        if len(sums) > limits.SUM_ROWS:
            raise self._too_many_sums()
        return sums

    def _too_many_sums(self) -> InputError:
        return InputError(
            f"The groups, split further by class, model or day, make more than {limits.SUM_ROWS:,} rows of "
            "sums, which is the limit. Use fewer --by columns, or narrow the rows with --where."
        )

    def _explain_refused_rows(self, counts: Counts) -> InputError:
        if counts.invalid and not self.spec.skip_invalid:
            return explain_invalid_rows(self.engine, self.rows)
        return explain_ties(self.engine, self.rows, counts.tied)


#: A scan, and all that it will be asked.
Reading = tuple[RowScan, Sequence[Question | Grouped]]


def foreseen_together(readings: Sequence[Reading]) -> list[RowScan]:
    """As `foreseeing`, and in one read, for scans whose queries begin with the same steps."""
    memories = [scan.memory or Memory() for scan, _ in readings]
    asked = [scan._unanswered(questions) for scan, questions in readings]
    scans = [
        replace(scan, known_clusters=scan.clusters, origin=scan, memory=memory)
        for (scan, _), memory in zip(readings, memories, strict=True)
    ]
    wanted = [(memory, question) for memory, own in zip(memories, asked, strict=True) for question in own]
    if len(wanted) < 2 or scans[0].rereads_cheaply:
        return scans
    held = sum(map(bool, asked)) > 1 or not all(isinstance(question, Totals) for _, question in wanted)
    parts = [part for scan, own in zip(scans, asked, strict=True) for part in scan._parts(own, are_rows_held=held)]
    for (memory, question), sums in zip(wanted, scans[0]._fetch_parts(parts), strict=True):
        memory.keep(question, sums)
    return scans
