"""The verdict of `check` with no rule, which a report's status follows."""

from dataclasses import dataclass, replace

from logloss.analyses.monitoring.check import health_scan
from logloss.analyses.monitoring.pooling import model_columns, with_finest_model
from logloss.analyses.monitoring.reference import Reference
from logloss.analyses.monitoring.results import CheckResult
from logloss.analyses.reporting.gathering import Gathered, by_period
from logloss.analyses.reporting.part import PartScan
from logloss.errors import InputError
from logloss.scan.base import Scan
from logloss.scan.rows import RowScan
from logloss.settings.options import Period
from logloss.settings.window import Window

_FEW_ROWS = 100_000


@dataclass(frozen=True)
class HealthCheck:
    gathered: Gathered
    reference: Reference
    every: Period  # as in check, even where the report's trend has months

    def of_view(self, history: PartScan, shown: Window | None, *, live: bool = True) -> CheckResult:
        """From the sums that are held. Models that share events are taken to err together on them."""
        if self.gathered.models_share_events:
            history = history.discounting_copies()
        return self._run(self._with_periods(history), shown, live)

    def of_source(self, shown: Window | None) -> CheckResult:
        """Reads the source again only if the sums that are held cannot settle the verdict."""
        source, whole = self.gathered.source, self._with_periods(self.gathered.whole)
        held = self.of_view(whole, shown)
        if self._is_settled(held, whole, shown):
            return held
        scan = source.with_rows(whole.rows)
        if isinstance(scan, RowScan) and isinstance(source, RowScan):
            scan = replace(scan, origin=source)  # which spares a second search for repeated ids
        try:
            return self._run(with_finest_model(scan), shown)
        except InputError:  # check refuses rows without a date, which a report only counts
            return held

    def _is_settled(self, held: CheckResult, whole: PartScan, shown: Window | None) -> bool:
        """The sums lack a second model column, and how far models err together on an event.

        That lies between wholly and not at all, so a verdict that is the same for both stands. But few events can
        pass only because each is counted once for every model. A rollup is small, and is simply read again.
        """
        source = self.gathered.source
        if not isinstance(source, RowScan) or len(model_columns(source)) > 1:
            return False
        if not self.gathered.models_share_events:
            return True
        if held.counts["scored"] < _FEW_ROWS and (held.status == "pass" or whole.rows.dialect.rereads_cheaply):
            return False
        return self._run(whole, shown).status == held.status

    def _with_periods(self, part: PartScan) -> PartScan:
        return by_period(part, self.every) if part.roles.time else part

    def _run(self, scan: Scan, shown: Window | None, live: bool = True) -> CheckResult:
        return health_scan(scan, self.reference, shown, live=live)
