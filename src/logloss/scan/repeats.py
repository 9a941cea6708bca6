"""Whether an id repeats among the scored rows, and so names the independent unit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from logloss.engines.base import Engine
from logloss.queries import probes
from logloss.queries.query import Query
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.queries.rows.status import IS_SCORED
from logloss.queries.together import Grouped
from logloss.scan.probing import probe_each
from logloss.sums import Sums

#: Repeats are sought among this many rows, chosen by a hash of the id so that an id's rows come together.
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Repeats:
    clusters: tuple[str, ...] = ()
    within_models: bool = False  # and not only because several models forecast one event


@dataclass(frozen=True)
class Candidate:
    """Clusters that the rows may have, and the look that tells."""

    clusters: tuple[str, ...]
    look: Grouped

    @property
    def repeats(self) -> str:
        """A condition for other parts of the look's statement."""
        return f"(SELECT most FROM {self.look.table}) > 1"


@dataclass
class RepeatSearch:
    """Made once for all scans of the same rows: by a probe, or else within a statement that reads them anyway."""

    engine: Engine
    rows: CleanRows
    query: Query
    _found: Repeats | None = None

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The first that repeats within a model names the clusters, or else the first that repeats at all."""
        return [
            Candidate(clusters, Grouped(self._most_copies(keys, clusters), [], f"repeats_{place}"))
            for place, (keys, clusters) in enumerate(_candidates(self.rows))
        ]

    @property
    def is_open(self) -> bool:
        return self._found is None and bool(self.candidates)

    @property
    def found(self) -> Repeats:
        return self._found or self.settle(self._probed())

    def settle(self, answers: Iterable[Sums]) -> Repeats:
        """From the answer to each candidate's look."""
        found = Repeats()
        for candidate, sums in zip(self.candidates, answers, strict=True):
            within_models = bool(sums["most_in_a_model"].sum() > 1)
            if within_models or (sums["most"].sum() > 1 and not found.clusters):
                found = Repeats(candidate.clusters, within_models)
            if within_models:
                break
        self._found = found
        return self._found

    def _probed(self) -> Iterator[Sums]:
        looks = [candidate.look for candidate in self.candidates]
        each = probe_each(self.engine, looks)
        return (Sums.from_rows([], look.names, rows) for look, rows in zip(looks, each, strict=True))

    def _most_copies(self, keys: tuple[str, ...], clusters: tuple[str, ...]) -> Query:
        rows = self.rows
        conditions = [IS_SCORED, "counted = 1"] if rows.roles.trials else [IS_SCORED]
        if keys != clusters:
            conditions.append(f"{keys[0]} IS NOT NULL")
        models = ["model"] if rows.roles.model else []
        return probes.most_copies(self.query, " AND ".join(conditions), keys, models, rows.dialect, SAMPLE_ROWS)


def _candidates(rows: CleanRows) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The keys that may repeat, each with the clusters that they would make."""
    roles = rows.roles
    # Where the id is finer than the market, as with a market and a date, the market is the unit.
    if rows.ids and roles.market not in roles.ids and _can_repeat(rows, rows.ids):
        yield rows.ids, rows.ids
    if roles.market and ((roles.market,) != roles.ids or _can_repeat(rows, rows.ids)):
        yield ("market",), ("market",)
    for name in numbered("cluster_candidate", roles.events):
        yield (name,), (name, f"{name}_if_blank")


def _can_repeat(rows: CleanRows, ids: tuple[str, ...]) -> bool:
    """Not if the rows have been reduced to one for each id, or the join with --outcomes has seen no repeat."""
    if (matches := rows.relation.matches) and not matches.ids_repeat:
        return False
    if rows.spec.pick in ("first", "last"):
        return rows.pick_keys != ids
    return not rows.roles.class_column or rows.observation_keys != ids
