"""What a scan can be asked, and the answers that it has had so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from logloss.queries.aggregate import Term
from logloss.queries.together import Grouped
from logloss.sums import Sums


@dataclass(frozen=True)
class Totals:
    """The question of `Scan.sums`."""

    terms: Sequence[Term]
    by: Sequence[str] = ()


@dataclass(frozen=True)
class ClusterTotals:
    """The question of `Scan.cluster_sums`."""

    values: Mapping[str, str]
    by: Sequence[str] = ()
    means: Sequence[str] = ()


Question = Totals | ClusterTotals


@dataclass(frozen=True)
class Memory:
    answers: list[tuple[Question | Grouped, Sums]] = field(default_factory=list, repr=False)

    def recall(self, question: Question | Grouped) -> Sums | None:
        """Plain sums can be had from finer ones. Those of clusters do not add up, and need the very same keys."""
        for asked, sums in self.answers:
            if isinstance(question, Totals) and isinstance(asked, Totals):
                if {*asked.by} >= {*question.by} and all(term in asked.terms for term in question.terms):
                    return Sums(sums.keys, {term.name: sums[term.name] for term in question.terms}).regroup(question.by)
            elif isinstance(question, ClusterTotals) and isinstance(asked, ClusterTotals):
                holds_all = question.values.items() <= asked.values.items() and {*question.means} <= {*asked.means}
                if holds_all and {*asked.by} == {*question.by}:
                    return sums
            elif asked is question:
                return sums
        return None

    def keep(self, question: Question | Grouped, sums: Sums) -> None:
        self.answers.append((question, sums))
