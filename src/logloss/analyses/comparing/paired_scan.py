"""A scan of paired rows, by the quickest way that suits the source and the engine."""

from collections.abc import Sequence
from dataclasses import dataclass

from logloss.analyses.comparing.clashes import Clashes, MeetingScan
from logloss.analyses.comparing.pairing_sql import Pairing, paired_by_windows
from logloss.analyses.comparing.side_by_side_sql import FEW_MODELS, SideBySide, from_columns, from_rows
from logloss.engines.base import Engine
from logloss.queries.aggregate import Term
from logloss.scan.rows import RowScan
from logloss.sums import Sums


def scan_pairs(engine: Engine, pairing: Pairing) -> RowScan:
    rows, clusters, few = pairing.rows, tuple(pairing.clusters), len(pairing.names) <= FEW_MODELS
    if len(rows.forecasts) > 1:
        events, clashes = from_columns(pairing), None
    elif few and not rows.spec.averages and not rows.spec.trials:  # a model has one row for each event
        events, clashes = from_rows(pairing), Clashes(rows)
    else:
        return MeetingScan(engine, rows, paired_by_windows(pairing), clusters, clashes=Clashes(rows))
    is_slow_to_repeat = bool(clusters) and (clashes is not None or pairing.metric == "auc")
    if few and rows.dialect.rereads_cheaply and not is_slow_to_repeat:
        return SideBySideScan(engine, rows, events.paired(), clusters, clashes=clashes, events=events)
    return MeetingScan(engine, rows, events.paired(), clusters, clashes=clashes)


@dataclass(frozen=True, eq=False, kw_only=True)
class SideBySideScan(MeetingScan):
    """Adds up every model's terms on the event's one row, which is quicker than on a row for each."""

    events: SideBySide

    @property
    def rereads_cheaply(self) -> bool:
        """Its sums take a way of their own, which a joint statement would miss."""
        return True

    def _sums(self, terms: Sequence[Term], by: Sequence[str]) -> Sums:
        return self.fetch_sums(self.events.add_up(terms, by), by)
