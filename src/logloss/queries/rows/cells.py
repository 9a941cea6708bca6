"""One cell of a source column, read as a number, a text or an outcome, whatever the column's type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from logloss.queries.dialects import Dialect
from logloss.queries.query import case
from logloss.scales import Scale
from logloss.schema import BLANK_WORDS, FALSE_WORDS, TRUE_WORDS, Column, Kind

_HUNDREDTHS = ("%", "¢")
_RATIO = " *([0-9]{1,9}) ?[-/] ?([0-9]{1,9}) *"


@dataclass(frozen=True)
class Cell:
    sql: str
    column: Column
    dialect: Dialect

    @classmethod
    def of(cls, column: Column, dialect: Dialect) -> "Cell":
        """A cell as the first step of a query sees it."""
        return cls(dialect.column("source", column.name), column, dialect)

    @property
    def kind(self) -> Kind:
        return self.column.kind

    @property
    def text(self) -> str:
        return self.sql if self.kind is Kind.TEXT else self.dialect.to_text(self.sql)

    @property
    def word(self) -> str:
        return f"LOWER({self.dialect.trim(self.text)})"

    @property
    def blank(self) -> str:
        if self.kind.is_float or (self.kind is Kind.DECIMAL and self.dialect.decimals_hold_nan):
            return f"({self.sql} IS NULL OR {self.dialect.is_nan(self.sql)})"
        if self.kind.is_textual:
            words = BLANK_WORDS if self.kind is Kind.TEXT else (*BLANK_WORDS, "-nan")  # the text of some floats
            return f"({self.sql} IS NULL OR {self.word} IN ({self.dialect.strings(words)}))"
        return f"{self.sql} IS NULL"

    @property
    def key(self) -> str:
        """The cell as a segment or id: as written, in a type that every driver returns plainly."""
        if self.kind is Kind.UNKNOWN:
            return case((f"{self.text} <> ''", self.sql))
        if self.kind.is_float or (self.kind is Kind.DECIMAL and self.dialect.decimals_hold_nan):
            return case((f"NOT {self.dialect.is_nan(self.sql)}", self.sql))
        if self.kind is Kind.INSTANT:
            return self.dialect.moment_of_instant(self.sql)
        return f"NULLIF({self.text}, '')" if self.kind.is_textual else self.sql

    @property
    def number(self) -> str:
        """A float64, which may be NaN; NULL if the cell spells no number."""
        if self.kind.is_number:
            return self.dialect.to_double(self.sql)
        if self.kind is Kind.BOOLEAN:
            return self.dialect.to_double(self._zero_or_one)
        if self.kind is Kind.UNKNOWN:
            return self.dialect.any_number(self.dialect.maybe_nan(self.sql))
        return self.dialect.parse_number(self.text, self.column.decimal_comma)

    def on_scale(self, scale: Scale) -> str:
        """As `number`, and also whatever else this scale lets people type: 70%, $0.70, 3/2 or evens."""
        if not self.kind.is_textual:
            return self.number
        dialect = self.dialect
        readings = [(f"{self.word} = '{word}'", dialect.number(value)) for word, value in scale.spellings.items()]
        readings += self._with_units(dialect.trim(self.text), scale)
        if not readings:
            return self.number
        if dialect.reads_files and self.kind is Kind.TEXT and not self.column.decimal_comma:
            # Files can be long, so the usual cells are read before any trimming or pattern.
            others = case(*self._with_units(self.sql, scale), *readings, otherwise=self.number)
            number = dialect.first_of(dialect.any_number(self.sql), others)
        else:
            number = dialect.first_of(self.number, case(*readings))
        return case(*self._ratios, otherwise=number) if scale.takes_ratios else number

    def _with_units(self, text: str, scale: Scale) -> list[tuple[str, str]]:
        """How to tell $0.70 and 70%, each with its value."""
        if not scale.full:
            return []
        dialect, comma = self.dialect, self.column.decimal_comma
        dollars = dialect.parse_number(f"SUBSTR({text}, 2)", comma)
        hundredths = dialect.parse_number(f"LEFT({text}, LENGTH({text}) - 1)", comma)
        return [
            (f"{text} LIKE {dialect.string('$%')}", f"{dollars} * {scale.full}"),
            (f"RIGHT({text}, 1) IN ({dialect.strings(_HUNDREDTHS)})", f"{hundredths} / {100 / scale.full:g}"),
        ]

    @property
    def _ratios(self) -> list[tuple[str, str]]:
        """How to tell 3/2 and 3 - 2, each with its value."""
        dialect, text = self.dialect, self.text
        top, bottom = (dialect.to_double(dialect.substitute(text, f"^{_RATIO}$", group)) for group in (r"\1", r"\2"))
        ratios = [(dialect.matches(text, _RATIO), f"{top} / NULLIF({bottom}, 0)")]
        if dialect.reads_files:  # the usual spelling is split several times as quickly
            slash = f"STRPOS({text}, '/')"
            top, bottom = map(dialect.to_double, (f"LEFT({text}, {slash} - 1)", f"SUBSTR({text}, {slash} + 1)"))
            ratios.insert(0, (dialect.matches(text, "[0-9]{1,9}/[1-9][0-9]{0,8}"), f"{top} / {bottom}"))
        return ratios

    @property
    def yes_or_no(self) -> str:
        """1 or 0 for the usual spellings of an outcome, else NULL."""
        if self.kind is Kind.BOOLEAN:
            return self._zero_or_one
        if self.kind is Kind.INTEGER:
            return case((f"{self.sql} BETWEEN 0 AND 1", self.dialect.to_integer(self.sql)))
        by_number = f"CASE {self.number} WHEN 0 THEN 0 WHEN 1 THEN 1 END"
        if self.kind.is_number:
            return by_number
        as_usual = [(f"{self.text} = '{value}'", value) for value in (0, 1)]
        words = [(f"{self.word} IN ({self.dialect.strings(w)})", y) for y, w in enumerate((FALSE_WORDS, TRUE_WORDS))]
        return case(*as_usual, *words, otherwise=by_number)

    def which_of(self, names: Sequence[str]) -> str:
        """The position of the cell's outcome among those that a user named, else NULL."""
        words = [name.strip().lower() for name in names]
        truths = [_truth(word) for word in words if _truth(word) is not None]
        exact_case, literal = len(set(words)) < len(words), len(set(truths)) < len(truths)
        are_plain_words = all(as_number(word) is None and _truth(word) is None for word in words)
        if are_plain_words and self.kind.is_textual and not exact_case:
            return self.dialect.position(self.word, [f"LOWER({self.dialect.string(name.strip())})" for name in names])
        return case(*((self.equals(name, exact_case, literal), place) for place, name in enumerate(names)))

    def equals(self, value: str, exact_case: bool = False, literal: bool = False) -> str:
        """Whether the cell holds a named outcome. Unless `literal`, 1, true and yes are one outcome."""
        word = value.strip().lower()
        number, truth = as_number(value), _truth(word)
        if self.kind is Kind.BOOLEAN or self.kind.is_number:
            number = truth if number is None else number
            return "1 = 0" if number is None else f"{self.number} = {self.dialect.number(number)}"
        if truth is not None and not literal and (len(word) > 1 or number is not None):  # a lone F may be a class
            return f"{self.yes_or_no} = {truth}"
        if number is not None:
            return f"{self.number} = {self.dialect.number(number)}"
        if exact_case:
            return f"{self.dialect.trim(self.text)} = {self.dialect.string(value.strip())}"
        return f"{self.word} = LOWER({self.dialect.string(value.strip())})"

    @property
    def _zero_or_one(self) -> str:
        if self.dialect.casts_booleans:
            return self.dialect.to_integer(self.sql)
        return case((self.sql, 1), (f"NOT {self.sql}", 0))


def _truth(word: str) -> int | None:
    return 1 if word in TRUE_WORDS else 0 if word in FALSE_WORDS else None


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
