"""The few places where engines spell or compute something differently."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime

from logloss.queries.dialects import spellings


class Dialect(ABC):
    """Methods take and return SQL expressions. The defaults are standard SQL."""

    name: str
    double_type = "DOUBLE"
    integer_type = "INTEGER"
    count_type = "BIGINT"
    text_type = "VARCHAR"
    moment_type = "TIMESTAMP"
    instant_type = "TIMESTAMP WITH TIME ZONE"
    #: A cast from text that gives NULL where it cannot convert.
    safe_cast = "TRY_CAST"
    #: Overflow raises an error, so arithmetic must never see an invalid row's values.
    strict_math = True
    #: A product too small for a float raises an error, instead of giving 0.
    refuses_underflow = False
    #: Groups faster by small integers that are never NULL.
    prefers_keys_without_null = False
    #: Ends a subquery whose expressions the planner would otherwise repeat at each use.
    fence = ""
    #: Marks a subquery that the planner would otherwise run again for each use.
    holding = ""
    decimals_hold_nan = False
    casts_booleans = False
    #: Replacing by a pattern's groups takes many times as long as matching it.
    has_slow_groups = False
    #: Most of its numbers arrive as text, so the usual spellings are worth a quicker reading of their own.
    reads_files = False
    #: Reading the source again costs less than holding its rows for several groupings.
    rereads_cheaply = False
    #: Has lists with lambdas, in which one expression serves any number of cells.
    maps_lists = False
    #: A union settles its columns' types from left to right, and takes two NULLs for text.
    unions_need_types = False
    #: Dates and both kinds of timestamp all read the string '2026-03-01 00:00:00+00:00' as that midnight in UTC.
    strings_suit_any_time = True

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def column(self, table: str, name: str) -> str:
        return f"{table}.{self.quote(name)}"

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def strings(self, texts: Sequence[str]) -> str:
        return ", ".join(map(self.string, texts))

    def number(self, value: float) -> str:
        """A float64 literal."""
        if abs(value) == float("inf"):
            return self.to_double(self.string("Infinity" if value > 0 else "-Infinity"))
        return self._float_literal(repr(float(value)).removesuffix(".0"))

    def _float_literal(self, digits: str) -> str:
        return digits if "e" in digits else digits + "e0"  # without an exponent it would be a decimal

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double_type})"

    def to_integer(self, whole_number: str) -> str:
        return f"CAST({whole_number} AS {self.integer_type})"

    def to_text(self, value: str) -> str:
        return f"CAST({value} AS {self.text_type})"

    def trim(self, text: str) -> str:
        return f"TRIM({text})"

    def first_of(self, usual: str, rare: str) -> str:
        """The first that is not NULL. The second is computed only where it is needed."""
        return f"COALESCE({usual}, {rare})"

    def sum(self, value: str) -> str:
        """As exact a sum of floats as the engine offers."""
        return f"SUM({value})"

    def position(self, text: str, among: Sequence[str]) -> str:
        """The place, from 0, of the first of these expressions that the text equals, else NULL."""
        return f"CASE {text} {' '.join(f'WHEN {each} THEN {place}' for place, each in enumerate(among))} END"

    def all_differ(self, text: str, known: Sequence[str]) -> str:
        """An aggregate: whether each row has a text, and no two the same. `known` lists all the texts, or none."""
        return f"COUNT(DISTINCT {text}) = COUNT(*)"

    def all_agree(self, text: str) -> str:
        """An aggregate: whether the rows that have a text have the same one."""
        return f"COALESCE(MIN({text}), '') = COALESCE(MAX({text}), '')"

    def ln(self, value: str) -> str:
        """The logarithm of a value that a CASE around it has found to be positive."""
        return f"LN({value})"

    def cast_time(self, text: str, kind: str) -> str:
        """A text that is known to be ISO 8601, as a timestamp of this type."""
        return f"{self.safe_cast}({text} AS {kind})"

    def quick_hash(self, values: Sequence[str]) -> str:
        """64 bits or more that tell these values apart, in a haphazard order. They differ between engines."""
        return f"MD5({self._joined(values)})"

    def _joined(self, values: Sequence[str]) -> str:
        return " || '|' || ".join(f"COALESCE({self.to_text(value)}, '')" for value in values)

    def partition(self, keys: Sequence[str]) -> str:
        """A window's PARTITION BY clause, for keys of any type."""
        return "PARTITION BY " + ", ".join(keys) if keys else ""

    def date(self, day: date) -> str:
        return f"DATE '{day.isoformat()}'"

    def timestamp(self, utc: datetime) -> str:
        """A literal to compare with a timestamp that has no zone."""
        return f"{self.moment_type} '{utc:%Y-%m-%d %H:%M:%S}'"

    def instant(self, utc: datetime) -> str:
        """A literal to compare with a timestamp that has a zone."""
        return f"{self.instant_type} '{utc:%Y-%m-%d %H:%M:%S}+00:00'"

    def period_start(self, day: str, unit: str) -> str:
        """The first date of a day's month, or the Monday of its week."""
        return f"CAST(DATE_TRUNC('{unit}', CAST({day} AS TIMESTAMP)) AS DATE)"

    # A "moment" is a timestamp without a zone, in UTC. No session setting may change one.

    def moment_of_instant(self, instant: str) -> str:
        return f"({instant} AT TIME ZONE 'UTC')"

    def moment_of_midnight(self, day: str, zone: str) -> str:
        midnight = f"CAST({day} AS {self.moment_type})"
        return midnight if zone == "UTC" else self._convert_zone(midnight, zone, "UTC")

    def day_of_moment(self, moment: str, zone: str) -> str:
        return f"CAST({moment if zone == 'UTC' else self._convert_zone(moment, 'UTC', zone)} AS DATE)"

    def day_of_column(self, moment: str, zone: str) -> str:
        """As `day_of_moment`, for a column, which costs nothing to name many times."""
        return self.day_of_moment(moment, zone)

    def _convert_zone(self, clock: str, source: str, target: str) -> str:
        """What clocks in the target zone show when those in the source zone show this."""
        return f"(({clock} AT TIME ZONE {self.string(source)}) AT TIME ZONE {self.string(target)})"

    def hours_before(self, moment: str, hours: int) -> str:
        return f"({moment} - INTERVAL '{hours}' HOUR)"

    def seconds_between(self, earlier: str, later: str) -> str:
        """From one moment to another, as a float64."""
        return self.to_double(f"EXTRACT(EPOCH FROM ({later} - {earlier}))")

    def days_ago(self, days: int, zone: str) -> str:
        """The date this many days before the day on which the query runs."""
        today = self._today(zone)
        return f"{today} {'+' if days < 0 else '-'} {abs(days)}" if days else today

    def _today(self, zone: str) -> str:
        return f"CAST(CURRENT_TIMESTAMP AT TIME ZONE {self.string(zone)} AS DATE)"

    # Reading text. None of these may raise an error, whatever the text.

    def parse_number(self, text: str, decimal_comma: bool = False) -> str:
        """The float64 that a text spells, else NULL. Only files have decimal commas."""
        return f"{self.safe_cast}({self.trim(text)} AS {self.double_type})"

    def parse_iso_moment(self, text: str) -> str:
        """The moment of an ISO 8601 date or time, which is UTC if it has no offset; else NULL."""
        return spellings.iso_moment(self, text)

    def parse_moment(self, text: str, formats: Sequence[str]) -> str:
        """The moment by the first strptime format that fits, else NULL. `%s` is Unix time."""
        return spellings.formatted_moment(self, text, formats)

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Whether the whole text fits a POSIX extended regular expression."""

    def substitute(self, text: str, pattern: str, template: str) -> str:
        """Replace the pattern's one match. In the template, a backslash and a digit stand for a group."""
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(template)})"

    @abstractmethod
    def moment_of_unix_seconds(self, seconds: str) -> str: ...

    # Printed SQL does not know its columns' types.

    def fold(self, name: str) -> str:
        """The name that an unquoted one stands for."""
        return name

    def maybe_nan(self, column: str) -> str:
        """A column in a printed query, which may hold NaN whatever its statistics say."""
        return column

    @abstractmethod
    def any_number(self, value: str) -> str:
        """The float64 in a column of numbers or of text, else NULL."""

    @abstractmethod
    def any_moment(self, value: str) -> str:
        """The moment in a column of dates, or of timestamps with or without a zone. Text is never misread."""

    def beside_dates(self, value: str) -> str:
        """Such a column in a form that compares with a date, to within a day, and still prunes partitions."""
        return value

    @abstractmethod
    def is_nan(self, value: str) -> str: ...

    @abstractmethod
    def hash_bucket(self, text: str, buckets: int) -> str:
        """A number from 0 to `buckets` - 1, the same on every engine.

        It is the first seven hex digits of the text's MD5, modulo `buckets`.
        """
