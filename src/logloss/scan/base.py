"""What a command may ask of a source, whether that holds rows or a rollup's sums."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from logloss import limits
from logloss.engines.base import Engine
from logloss.errors import EngineError, InputError, listing, plural
from logloss.queries.aggregate import Term, distinct_terms, widened
from logloss.queries.rows.clean import CleanRows
from logloss.queries.terms import COUNT_TERMS, TRIAL_TERMS
from logloss.scan.counts import Counts
from logloss.scan.questions import Question
from logloss.settings.roles import Roles
from logloss.settings.spec import Spec
from logloss.stats.dispersion import design_effects
from logloss.sums import Sums


class NothingToScore(InputError):
    def __init__(self, message: str, counts: Counts) -> None:
        super().__init__(message)
        self.counts = counts


@dataclass(frozen=True, eq=False)
class Scan(ABC):
    """Keys are the clean rows' columns: `segment_0`, `period`, `day`, `model`, `y` and so on."""

    engine: Engine
    rows: CleanRows

    @property
    def spec(self) -> Spec:
        return self.rows.spec

    @property
    def roles(self) -> Roles:
        return self.rows.roles

    @abstractmethod
    def _sums(self, terms: Sequence[Term], by: Sequence[str]) -> Sums: ...

    @abstractmethod
    def _explain_refused_rows(self, counts: Counts) -> InputError:
        """Why the invalid or tied rows stop the run."""

    @abstractmethod
    def with_rows(self, rows: CleanRows) -> "Scan":
        """The same source under other roles or options."""

    @abstractmethod
    def where(self, condition: str) -> "Scan":
        """Only the rows that meet a condition on the source's own columns; for a rollup, on its segments."""

    @property
    def clusters(self) -> tuple[str, ...]:
        """The columns that name the independent unit, or none if each row is one."""
        return ()

    @property
    def clusters_are_open(self) -> bool:
        """Whether `foreseeing` will find the clusters as it reads. Asking for them before that would cost a read."""
        return False

    @property
    def may_have_clusters(self) -> bool:
        return self.clusters_are_open or bool(self.clusters)

    @property
    def models_share_events(self) -> bool:
        """Whether several models forecast the same events, and the source no longer says which those are."""
        return False

    def cluster_sums(self, values: Mapping[str, str], by: Sequence[str], means: Sequence[str] = ()) -> Sums:
        """See `add_up_clusters`. Ask only a scan that has `clusters`."""
        raise InputError("This source keeps no clusters. Name the raw rows as the source.")

    def dated(self) -> "Scan | None":
        """The same rows with the key `day`, if the source has a readable time."""
        return self

    def daily_counts(self) -> Sums | None:
        """The rows counted by `day`, if the source has a readable time."""
        dated = self.dated()
        return dated.sums([], ["day"]) if dated else None

    def sums(self, terms: Sequence[Term], by: Sequence[str] = (), *, may_be_empty: bool = False) -> Sums:
        """These terms and the row counts for each combination of keys. Stops at rows that must not pass."""
        sums = self._sums(self._with_own_terms(terms), list(dict.fromkeys(by)))
        if any(np.isnan(values).any() for values in sums.values.values()):
            raise EngineError("A sum came back as NaN, so nothing was scored. Leave NaN cells blank, and report this.")
        counts = Counts.of(sums)
        if counts.tied or (counts.invalid and not self.spec.skip_invalid):
            raise self._explain_refused_rows(counts)
        if not counts.scored and not may_be_empty:
            raise NothingToScore(self.explain_emptiness(counts), counts)
        return widened(sums, terms, design_effects(sums)) if "trials_variance" in sums else sums

    def foreseeing(self, *questions: Question) -> Self:
        """This scan, ready to answer these questions, and any that follow from them, in one read of a server's table.

        Questions about clusters are passed over if there are none.
        """
        return self

    def without_probe(self) -> Self:
        """For a command that has no read to spare for a look at the ids. Its first `foreseeing` takes that along."""
        return self

    def _with_own_terms(self, terms: Sequence[Term]) -> list[Term]:
        needs_dispersion = self.spec.trials and any(term.weight_power > 1 for term in terms)
        return distinct_terms([*COUNT_TERMS, *terms, *(TRIAL_TERMS if needs_dispersion else ())])

    def titled(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        """A group's keys under the names that users see."""
        return {title: keys[name] for name, title in self.rows.keys.items() if name in keys}

    def settings(self) -> dict[str, Any]:
        """The options that repeat this run."""
        settings = {"source": self.engine.description} | self.roles.settings(self.spec) | self.spec.settings()
        return settings | {"cluster": self._cluster_titles()}

    def _cluster_titles(self) -> list[str] | str:
        roles = self.roles
        if not self.clusters or self.spec.independent:
            return "none"
        columns = [self.rows.key_columns[key] for key in self.clusters if key in self.rows.key_columns]
        if self.clusters[0].startswith("id_"):
            columns = list(roles.ids)
        return [column.title for column in columns]

    def _too_many_groups(self) -> InputError:
        keys = listing(self.rows.keys.values())
        return InputError(
            f"Grouping by {keys} makes more than {limits.GROUPS:,} groups, which is the limit. "
            "Use coarser --by columns or periods, make ranges of a number with --band, or narrow the rows with --where."
        )

    def explain_emptiness(self, counts: Counts) -> str:
        window = self.spec.window
        if counts.read:
            fates = {
                "pending": f"no outcome yet in {self.roles.label.title!r}",
                "missing": "a blank forecast or baseline",
                "invalid": "invalid",
                "set_aside": "set aside by --void, --maturity, --trained-until, --resolved-at, --horizon or pairing",
            }
            account = "; ".join(f"{fate}: {n:,}" for name, fate in fates.items() if (n := getattr(counts, name)))
            return f"Nothing to score among the {plural(counts.read, 'row')} read ({account}). Check the columns."
        if window:
            span = f"from {window.since or 'the start'} to {window.until or 'the end'}"
            return f"Nothing to score: no rows are dated {span}. Widen the window, or set --as-of."
        if self.spec.access.where or self.spec.access.query:
            return "Nothing to score: --where or --query leaves no rows. Check the condition."
        return "Nothing to score: the source has no rows."
