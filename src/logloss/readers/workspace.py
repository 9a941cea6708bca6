"""What readers work with: a temporary folder, a DuckDB connection, and the names by which the user knows each file."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import duckdb

from logloss import limits
from logloss.errors import Error, InputError
from logloss.queries.dialects import DUCKDB
from logloss.readers.header import Header
from logloss.readers.paths import Found
from logloss.readers.stores import Blob
from logloss.schema import Row

if TYPE_CHECKING:
    from logloss.readers.store_files import StoreFiles


class Readable(Protocol):
    def read(self, size: int, /) -> Any: ...


class Workspace:
    def __init__(
        self, folder: str, connection: duckdb.DuckDBPyConnection, watched: Callable[[Callable[[], Any]], Any]
    ) -> None:
        self._folder = folder
        self.connection = connection
        self.watched = watched  # runs a call to DuckDB so that it can be cancelled
        self.names: dict[str, str] = {}
        self.written_names: dict[str, str] = {}
        #: By first line, the separator and header of each delimited file that starts with its header.
        self.plain_headers: dict[str, tuple[str, Header]] = {}
        self._numbers = count(1)
        self._store_files: StoreFiles | None = None

    def fetch(self, sql: str) -> Sequence[Row]:
        """A query about a source's layout, which is no part of the result's SQL."""
        rows: Sequence[Row] = self.watched(lambda: self.connection.execute(sql).fetchall())
        return rows

    def save(self, query: str) -> Path:
        """A query's rows as a Parquet file, where unlike a table they take no memory."""
        path = Path(tempfile.mkdtemp(dir=self._folder), "rows")
        self.fetch(f"COPY ({query}) TO {DUCKDB.string(str(path))} (FORMAT parquet, COMPRESSION uncompressed)")
        return path

    def hold(self, query: str) -> str:
        """A query's rows as a table, which is quicker to make than a file."""
        name = f"held_{next(self._numbers)}"
        self.fetch(f"CREATE TEMPORARY TABLE {name} AS {query}")
        return name

    def new_path(self, file: Found) -> Path:
        # Partition values are read from the path, so a copy keeps those folders.
        folder = Path(tempfile.mkdtemp(dir=self._folder), *file.partitions)
        folder.mkdir(parents=True, exist_ok=True)
        self.names[str(folder / "copy")] = file.name
        return folder / "copy"

    def link(self, file: Found) -> Path:
        """Another path to the file, with no key=value folders but its partitions."""
        if file.blob:
            return self.mount(file, file.blob)
        path = self.new_path(file)
        path.symlink_to(file.path.absolute())
        return path

    def mount(self, file: Found, blob: Blob) -> Path:
        """A path at which DuckDB can read any part of an object in a store."""
        from logloss.readers.store_files import StoreFiles

        if self._store_files is None:
            self._store_files = StoreFiles()
            self.connection.register_filesystem(self._store_files)
            self.connection.execute("SET disable_parquet_prefetching = false")  # it makes fewer, larger requests
        path = Path(self._store_files.add(blob), *file.partitions, "object")
        self.names[replace(file, path=path, blob=blob).location] = file.name
        return path

    @property
    def store_failure(self) -> Error | None:
        """Why a store could not be read, which DuckDB passes on only as text."""
        return self._store_files.failure if self._store_files is not None else None

    def copy(self, file: Found, stream: Readable) -> Found:
        path = self.new_path(file)
        with path.open("wb") as target:
            while block := stream.read(1 << 20):
                target.write(block.encode(errors="surrogatepass") if isinstance(block, str) else block)
                if target.tell() > limits.COPY_BYTES:
                    raise InputError(
                        f"{file.name} unpacks to more than {limits.COPY_BYTES / 1e9:g} GB. "
                        "Save it as a plain UTF-8 file or as Parquet."
                    )
        return replace(file, path=path)
