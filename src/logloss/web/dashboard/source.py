"""The dashboard's source, kept open between clicks, and the sums that are held of it."""

import io
import math
import sys
from collections.abc import Collection
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from logloss.analyses.comparing.results import Events
from logloss.analyses.monitoring.history import Opener, open_history
from logloss.analyses.monitoring.reference import EARLIEST, Reference
from logloss.analyses.reporting.held import HeldSource, Method
from logloss.analyses.reporting.report import report_needs
from logloss.engines.duckdb import DuckDBEngine
from logloss.engines.server import ServerEngine
from logloss.errors import Error, InputError
from logloss.opening.open import open_scan, scan_on
from logloss.scan.base import Scan
from logloss.schema import Column
from logloss.settings.roles import Needs, named
from logloss.settings.window import Window
from logloss.web.dashboard.columns import few_valued, segment_columns
from logloss.web.paths import HiddenPaths

FRESH_FOR = timedelta(hours=1)
MOST_HELD = 4  # sets of sums, each by other columns


@dataclass(frozen=True)
class StartedWith:
    source: Any
    options: dict[str, Any]  # with those below, as the report's audit repeats them
    keep: tuple[str, ...] = ()
    reference: Reference = EARLIEST
    events: Events = "shared"


class OpenSource:
    def __init__(self, started: StartedWith) -> None:
        self._started = started
        self._cleanup = ExitStack()
        self._held: list[HeldSource] = []
        self._start(open_scan)

    def reconnect(self) -> None:
        self.close()
        self._start(open_scan)

    def read_again(self) -> None:
        """On the connection that there is, since a warehouse's sign-in may need a person."""
        engine = self.scan.engine
        if not isinstance(engine, ServerEngine):
            self.reconnect()
            return
        engine.queries.clear()
        self._start(lambda source, options, needs: nullcontext(scan_on(engine, source, options, needs or Needs())))

    @property
    def is_connected(self) -> bool:
        try:
            return bool(self.scan.engine.fetch("SELECT 1"))
        except Error:
            return False

    @property
    def is_stale(self) -> bool:
        return datetime.now().astimezone() - self.opened > FRESH_FOR or self._change_times() != self._changed

    def sums_by(self, titles: Collection[str]) -> HeldSource:
        """Sums that tell these columns' values apart. The source is read only if none that are held do."""
        if not self._held:
            self._held.append(self._first_sums())
        for held in self._held:
            if held.values.keys() >= set(titles):
                return held
        self._held.append(self._read([self.columns[title] for title in titles if title in self.columns]))
        self._drop(slice(1, 1 - MOST_HELD))
        return self._held[-1]

    def rest(self) -> None:
        """Between clicks, nothing may keep the source's writers waiting."""
        engine = self.scan.engine
        if type(engine) is DuckDBEngine and engine.paths:  # an open database file is locked
            self._cleanup.close()
        else:
            engine.rest()

    def close(self) -> None:
        self._drop(slice(None))
        self._cleanup.close()

    def _drop(self, which: slice) -> None:
        for held in self._held[which]:
            held.close()
        del self._held[which]

    def _start(self, opener: Opener) -> None:
        started = self._started
        needs = report_needs(started.options, started.keep)
        with ExitStack() as unless_started:
            opening = open_history(started.source, started.options, started.reference, needs, opener)
            scan, shown = unless_started.enter_context(opening)
            for name in started.keep:
                named(scan.rows.relation.columns, "keep", name)
            self._cleanup.enter_context(unless_started.pop_all())
        self.scan: Scan = scan
        self.window: Window = scan.spec.window if shown is None else shown
        self.opened: datetime = datetime.now().astimezone()
        self.hidden = HiddenPaths.of(scan)
        scan.engine.notices = [(code, self.hidden.text(message)) for code, message in scan.engine.notices]
        self.columns = {column.title: column for column in segment_columns(scan)}
        self._method = Method(started.reference, shown, started.events)
        self._changed: list[float] = self._change_times()
        self._drop(slice(None))

    def _first_sums(self) -> HeldSource:
        """Also by the columns that a click is likely to ask for, unless they are unreadable or make too many sums."""
        with suppress(InputError):
            if likely := few_valued(self.scan, list(self.columns.values())):
                return self._read(likely)
        return self._read([])

    def _read(self, columns: list[Column]) -> HeldSource:
        started = self._started
        return HeldSource(
            self.scan, started.options, started.keep, started.source, columns=columns, method=self._method
        )

    def _change_times(self) -> list[float]:
        paths = map(Path, self.scan.engine.paths)
        return [path.stat().st_mtime if path.exists() else math.inf for path in paths]


def rereadable(source: Any) -> Any:
    """A pipe can be read only once, and the dashboard may read its source again."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a file in, or give its path.")
        return sys.stdin.buffer.read()
    if isinstance(source, str) and "://" not in source and Path(source).is_fifo():
        return Path(source).read_bytes()
    if isinstance(source, io.IOBase):
        content = source.read()
        return content.encode() if isinstance(content, str) else content
    return source
