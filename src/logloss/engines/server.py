"""What the engines that reach a server through its vendor's driver have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from logloss.engines.base import Batches, Engine, plain
from logloss.engines.urls import Url
from logloss.errors import EngineError, Error, InputError
from logloss.schema import Row
from logloss.settings.access import Access

BATCH_ROWS = 10_000
# SQLSTATE classes: unsupported, no data, too many rows, bad data, a write, no such schema, bad SQL.
_USER_FAULTS = ("0A", "02", "21", "22", "25006", "3F", "42")
_NO_PERMISSION = "42501"


class ServerEngine(Engine):
    """Opens a connection from a URL and closes it, or borrows the caller's."""

    title: str  # the product's name
    patience = 10.0
    _known: Callable[[str], list[Row] | None] | None = None

    def __init__(self, source: Any, access: Access) -> None:
        self.url = source if isinstance(source, Url) else None
        super().__init__(str(self.url or f"{self.title} connection"), access)

        def start() -> None:
            self.connection = self._connect(self.url) if self.url else source
            self._prepare()

        try:
            self.watched(start)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(Exception):  # a lost connection has been reported already
            self.cleanup.close()

    def fetch(self, sql: str) -> list[Row]:
        rows = self._known(sql) if self._known else None
        return super().fetch(sql) if rows is None else rows

    @contextmanager
    def answering(self, known: Callable[[str], list[Row] | None]) -> Iterator[None]:
        """Meanwhile, a query is sent only if its rows are not known."""
        self._known = known
        try:
            yield
        finally:
            self._known = None

    @abstractmethod
    def _connect(self, url: Url) -> Any:
        """Log in, and leave with `cleanup` whatever must be closed."""

    def _prepare(self) -> None:
        """Ready the connection for queries, and leave with `cleanup` what undoes that."""

    @abstractmethod
    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        """The engine's reason, and whether the fault lies in the user's names, SQL or data."""

    def _explain(self, error: Exception) -> Error:
        reason, is_input = self._diagnose(error)
        reason = reason.strip()[:1500] or type(error).__name__
        message = f"{self.title}: {self.url.hide_secrets(reason) if self.url else reason}"
        return InputError(message) if is_input else EngineError(message)

    def _stop(self, task: Any) -> None:
        if hasattr(self, "connection"):  # a login cannot be cancelled, only left behind
            super()._stop(task)


def is_user_fault(sqlstate: str | None) -> bool:
    return sqlstate is not None and sqlstate.startswith(_USER_FAULTS) and sqlstate != _NO_PERMISSION


def in_batches(rows: Iterable[Iterable[Any]]) -> Batches:
    remaining = iter(rows)
    while batch := [plain(row) for row in islice(remaining, BATCH_ROWS)]:
        yield batch
