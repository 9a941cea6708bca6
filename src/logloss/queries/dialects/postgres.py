"""PostgreSQL."""

import re
from collections.abc import Sequence

from logloss.queries.dialects.base import Dialect
from logloss.queries.query import case

_DIGITS = "([0-9]+[.]?|[0-9]*[.][0-9]+)"
_NUMBER_TYPES = "'float8', 'float4', 'numeric', 'int8', 'int4', 'int2'"


class Postgres(Dialect):
    name = "postgres"
    double_type = "DOUBLE PRECISION"
    text_type = "TEXT"
    safe_cast = "CAST"  # there is none, so a pattern must vouch for the text first
    fence = "OFFSET '0'"  # unquoted, it would be a cast, and the planner would give up parallel aggregation
    refuses_underflow = True
    decimals_hold_nan = True
    unions_need_types = True
    has_slow_groups = True

    def string(self, text: str) -> str:
        # Only in an E string does a backslash mean the same under any standard_conforming_strings.
        return "E" + super().string(text.replace("\\", "\\\\")) if "\\" in text else super().string(text)

    def _float_literal(self, digits: str) -> str:
        return f"{digits}::float8"  # even with an exponent it would be a slow numeric

    def to_double(self, value: str) -> str:
        return _cast(value, "float8")

    def to_text(self, value: str) -> str:
        return _cast(value, "text")

    def quick_hash(self, values: Sequence[str]) -> str:
        return f"HASHTEXTEXTENDED({self._joined(values)}, 0)"

    def is_nan(self, value: str) -> str:
        return f"{value} = 'NaN'"

    def _today(self, zone: str) -> str:
        return f"(NOW() AT TIME ZONE {self.string(zone)})::date"

    def parse_number(self, text: str, decimal_comma: bool = False) -> str:
        def spelled(pattern: str) -> str:
            return f"LENGTH({text}) < 200 AND {text} ~* '^ *[+-]?{pattern} *$'"

        # A cast raises an error beyond a float's range. No forecast is that large, but one may be that small.
        tiny = self.to_double(f"ROUND({_cast(text, 'numeric')}, 323)")
        usual = spelled(f"({_DIGITS}(e[+-]?0?[0-9]{{1,2}})?|inf|infinity)")
        return case((usual, self.to_double(text)), (spelled(f"{_DIGITS}e-[0-9]{{3,4}}"), tiny))

    def matches(self, text: str, pattern: str) -> str:
        return f"({text}) ~ {self.string(f'^({pattern})$')}"

    def moment_of_unix_seconds(self, seconds: str) -> str:
        return self.moment_of_instant(f"TO_TIMESTAMP({seconds})")

    def fold(self, name: str) -> str:
        return name.lower()

    def any_number(self, value: str) -> str:
        is_number = f"PG_TYPEOF({value}) IN ({_NUMBER_TYPES})"
        return case((is_number, self.to_double(value)), otherwise=self.parse_number(self.to_text(value)))

    def any_moment(self, value: str) -> str:
        return self.moment_of_unix_seconds(f"DATE_PART('epoch', {value})")

    def hash_bucket(self, text: str, buckets: int) -> str:
        return f"MOD(CAST(CAST('x' || SUBSTR(MD5({text}), 1, 7) AS BIT(28)) AS INTEGER), {buckets})"


def _cast(value: str, kind: str) -> str:
    return f"{value}::{kind}" if re.fullmatch(r"[\w:']+", value) else f"({value})::{kind}"
