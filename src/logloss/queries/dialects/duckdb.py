"""DuckDB, which also reads every file and so knows how people type numbers."""

from collections.abc import Sequence

from logloss.queries.dialects import spellings
from logloss.queries.dialects.base import Dialect
from logloss.queries.query import case, piecewise
from logloss.settings.zones import CHANGES_FROM, CHANGES_UNTIL, clock_changes

# 1,234 and 1.234 are a thousand or one, depending on who typed them.
_ONE_GROUP = r"[+-]?[1-9]\d{0,2}%s\d{3}"
_GROUPED = r"[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?"
_SPACERS = r"\pZ\x27\x{2019}"  # spaces and apostrophes, which also group thousands


def _has_nanoseconds(time: str) -> str:
    return f"TYPEOF({time}) LIKE '%NS'"


class DuckDB(Dialect):
    name = "duckdb"
    strict_math = False
    prefers_keys_without_null = True
    rereads_cheaply = True
    maps_lists = True
    holding = "MATERIALIZED "
    casts_booleans = True
    reads_files = True

    def is_nan(self, value: str) -> str:
        return f"ISNAN({value})"

    def first_of(self, usual: str, rare: str) -> str:
        # Without TRY, DuckDB would lift the repeated parts out of the rare reading, and compute them for every row.
        return f"COALESCE({usual}, TRY({rare}))"

    def sum(self, value: str) -> str:
        return f"FSUM({value})"

    def quick_hash(self, values: Sequence[str]) -> str:
        return f"HASH({', '.join(values)})"

    def position(self, text: str, among: Sequence[str]) -> str:
        return f"(LIST_POSITION([{', '.join(among)}], {text}) - 1)"

    def all_differ(self, text: str, known: Sequence[str]) -> str:
        if not 0 < len(known) <= 64:
            return super().all_differ(text, known)
        bit = f"CAST(1 AS UBIGINT) << CAST({self.position(text, list(map(self.string, known)))} AS UBIGINT)"
        return f"COALESCE(BIT_COUNT(BIT_OR({bit})), 0) = COUNT(*)"

    def all_agree(self, text: str) -> str:
        # HASH is quick, but often gives one value for long texts that differ in two places.
        hashed = f"CASE WHEN STRLEN({text}) < 16 THEN HASH({text}) WHEN {text} IS NOT NULL THEN HASH(MD5({text})) END"
        return f"MIN({hashed}) IS NOT DISTINCT FROM MAX({hashed})"

    def period_start(self, day: str, unit: str) -> str:
        if unit == "week":  # the year 1 began on a Monday
            return f"({day} - CAST(({day} - DATE '0001-01-01') % 7 AS INTEGER))"
        return super().period_start(day, unit)

    def moment_of_instant(self, instant: str) -> str:
        return self.any_moment(instant)  # five times as quick as a cast or AT TIME ZONE

    def day_of_column(self, moment: str, zone: str) -> str:
        # A cast rounds nanoseconds, which would move a day's last instant to the next day.
        whole = case((_has_nanoseconds(moment), f"MAKE_TIMESTAMP(EPOCH_US({moment}))"), otherwise=moment)
        return self.day_of_moment(whole, zone)

    def _moment_of_parsed(self, instant: str) -> str:
        return super().moment_of_instant(instant)

    def parse_number(self, text: str, decimal_comma: bool = False) -> str:
        # Plain numbers take the first cast, and only the others pay for the patterns.
        plain = f"TRY_CAST({text} AS DOUBLE)"
        if decimal_comma:
            plain = f"CASE WHEN {text} NOT LIKE '%.%' THEN TRY_CAST(REPLACE({text}, ',', '.') AS DOUBLE) END"
        text = f"REPLACE({self.trim(text)}, CHR(8722), '-')"  # the typographer's minus
        ambiguous = self.string(_ONE_GROUP % (r"\." if decimal_comma else ","))
        ungrouped = "".join(
            f" WHEN REGEXP_FULL_MATCH({text}, {self.string(_GROUPED % (marks, point))})"
            f" THEN REGEXP_REPLACE({text}, {self.string(marks)}, '', 'g')"
            for marks, point in ((f"[,{_SPACERS}]", r"\."), (f"[.{_SPACERS}]", ","))
        )
        own_reading = self.string(_ONE_GROUP % ("," if decimal_comma else r"\."))
        retyped = (
            f"CASE WHEN REGEXP_FULL_MATCH({text}, {ambiguous}) THEN NULL"
            f" WHEN REGEXP_FULL_MATCH({text}, {own_reading}) THEN {text}{ungrouped} ELSE {text} END"
        )
        return self.first_of(plain, f"TRY_CAST(REPLACE({retyped}, ',', '.') AS DOUBLE)")

    def parse_iso_moment(self, text: str) -> str:
        return self.first_of(case(*self._usual_moments(text)), self._any_iso_moment(text))

    def _usual_moments(self, text: str) -> list[tuple[str, str]]:
        """How to tell the usual cells cheaply, each with its moment."""
        return [(f"{text} LIKE '____-__-__'", f"TRY_CAST({text} AS TIMESTAMP)")]

    def _any_iso_moment(self, text: str) -> str:
        # Unguarded, a cast reads 01/02/26 as the year 1, and one to TIMESTAMP drops the offset.
        text = self.trim(text)
        joined = f"REPLACE(REPLACE({text}, ' -', '-'), ' +', '+')"  # an offset may follow a space
        zoned = self._moment_of_parsed(f"TRY_CAST({joined} AS TIMESTAMPTZ)")
        return (
            f"CASE WHEN {text} NOT LIKE '____-%' AND {text} NOT LIKE '____/%' THEN NULL"
            f" WHEN LENGTH({text}) > 10 AND {text} GLOB '*:*[-+A-Za-z]*' THEN {zoned}"
            f" ELSE TRY_CAST({text} AS TIMESTAMP) END"
        )

    def parse_moment(self, text: str, formats: Sequence[str]) -> str:
        if list(formats) == ["%s"]:
            return spellings.unix_moment(self, text)
        parsed = f"TRY_STRPTIME({self.trim(text)}, [{self.strings(formats)}])"
        return self._moment_of_parsed(parsed) if "%z" in formats[0].lower() else parsed

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_FULL_MATCH({text}, {self.string(pattern)})"

    def moment_of_unix_seconds(self, seconds: str) -> str:
        return f"TRY(MAKE_TIMESTAMP(CAST({seconds} * 1e6 AS BIGINT)))"

    def maybe_nan(self, column: str) -> str:
        return f"TRY({column})"  # it hides a Parquet file's minimum and maximum, by which range checks are dropped

    def any_number(self, value: str) -> str:
        return f"TRY_CAST({value} AS DOUBLE)"

    def any_moment(self, value: str) -> str:
        # No one function takes every type. Only the branch for the column's own is run.
        microseconds = case(
            (_has_nanoseconds(value), f"EPOCH_NS({value}) // 1000"),
            (f"TYPEOF({value}) LIKE '%ZONE'", f"EPOCH_US(CAST({value} AS TIMESTAMPTZ))"),
            otherwise=f"EPOCH_US(CAST({value} AS TIMESTAMP))",
        )
        return f"MAKE_TIMESTAMP({microseconds})"

    def hash_bucket(self, text: str, buckets: int) -> str:
        return f"(CAST('0x' || SUBSTR(MD5({text}), 1, 7) AS INTEGER) % {buckets})"


class DuckDBInUtc(DuckDB):
    """For a private connection, whose zone is known to be UTC.

    DuckDB moves a filter down to the scan, where it skips partitions, only if no part of it can raise.
    CAST, AT TIME ZONE and regular expressions can; TRY_CAST and GLOB cannot.
    """

    def _moment_of_parsed(self, instant: str) -> str:
        return f"TRY_CAST({instant} AS TIMESTAMP)"

    def _usual_moments(self, text: str) -> list[tuple[str, str]]:
        """In UTC one cast serves times with and without an offset."""
        moment = self._moment_of_parsed(f"TRY_CAST({text} AS TIMESTAMPTZ)")
        return [(f"{text} GLOB '[12]???-??-??[ T]??:??:??*'", moment), *super()._usual_moments(text)]

    def day_of_moment(self, moment: str, zone: str) -> str:
        return f"TRY_CAST({moment} AS DATE)" if zone == "UTC" else super().day_of_moment(moment, zone)

    def day_of_column(self, moment: str, zone: str) -> str:
        """Looking the offset up among the zone's clock changes is several times as quick as AT TIME ZONE."""
        if zone == "UTC":
            return super().day_of_column(moment, zone)
        starts, offsets = zip(*clock_changes(zone), strict=True)
        seconds = piecewise(moment, [self.timestamp(start) for start in starts[1:]], offsets)
        shifted = f"TRY_CAST(MAKE_TIMESTAMP(EPOCH_US({moment}) + CAST({seconds} AS BIGINT) * 1000000) AS DATE)"
        is_covered = f"{moment} BETWEEN {self.timestamp(CHANGES_FROM)} AND {self.timestamp(CHANGES_UNTIL)}"
        return case((is_covered, shifted), otherwise=self.day_of_moment(moment, zone))
