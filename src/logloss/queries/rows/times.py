"""A time column as moments and days, and the window on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from logloss.queries.query import case
from logloss.queries.rows.cells import Cell
from logloss.schema import Kind
from logloss.settings.window import Window, start_of

#: The `written_day` of a cell that must be parsed in full.
OTHER_SPELLING = "?"
_CLOCK_DIRECTIVES = ("%H", "%I", "%s")
_DAY_SHAPES = ("____-__-__", "20______", "____/__/__", "_/_/____", "_/__/____", "__/_/____", "__/__/____", "__.__.____")


@dataclass(frozen=True)
class Time:
    """A date is that day in any zone. A time without an offset is UTC."""

    cell: Cell
    zone: str
    formats: tuple[str, ...] = ()  # for text that is not ISO 8601

    @property
    def moment(self) -> str:
        """For putting forecasts in order. A date stands for its first instant."""
        cell, dialect = self.cell, self.cell.dialect
        if cell.kind is Kind.DATE:
            return dialect.moment_of_midnight(cell.sql, self.zone)
        if cell.kind is Kind.INSTANT:
            return dialect.moment_of_instant(cell.sql)
        if cell.kind is Kind.TIMESTAMP:
            return cell.sql
        if self.zone == "UTC":
            return self._parsed
        midnight = dialect.moment_of_midnight(dialect.day_of_moment(self._parsed, "UTC"), self.zone)
        return case((self._has_clock, self._parsed), otherwise=midnight)

    @property
    def day(self) -> str:
        cell = self.cell
        if cell.kind is Kind.DATE:
            return cell.sql
        if cell.kind is Kind.TIMESTAMP:
            return cell.dialect.day_of_column(cell.sql, self.zone)
        return cell.dialect.day_of_moment(self.moment, self.zone)

    @property
    def written_day(self) -> str:
        """A text for each day, in the usual spellings. Rows can be counted by it before the spelling is known."""
        text = self.cell.text

        def is_like(*shapes: str) -> str:
            return "(" + " OR ".join(f"{text} LIKE {self.cell.dialect.string(shape)}" for shape in shapes) + ")"

        spellings = [(is_like(*_DAY_SHAPES), text)]
        if self.zone == "UTC":
            ends_plainly = f"RIGHT({text}, 1) IN ({self.cell.dialect.strings(list('0123456789Z'))})"  # not with PST
            is_utc = f"({is_like('%+00', '%+00:00', '%UTC')} OR ({ends_plainly} AND NOT {is_like('%:%+%', '%:%-%')}))"
            spellings.insert(0, (f"{is_like('____-__-_____:%')} AND {is_utc}", f"LEFT({text}, 10)"))
        return case(*spellings, (f"NOT {self.cell.blank}", self.cell.dialect.string(OTHER_SPELLING)))

    def inside(self, window: Window, spell: Callable[[date], str] | None = None) -> str:
        """A plain range on the raw column, so that partitions and indexes prune.

        Rows without a readable time pass too: they must be counted as invalid, not lost.
        `spell` writes a date, where a literal will not do.
        """
        if window.gap:
            before = Window(window.since, window.gap[0] - timedelta(1))
            after = Window(window.gap[1] + timedelta(1), window.until)
            return f"({self.inside(before)}) OR ({self.inside(after)})"
        cell, dialect = self.cell, self.cell.dialect
        if cell.kind is Kind.DATE:
            return _range(cell.sql, window, spell or dialect.date)
        if cell.kind in (Kind.TIMESTAMP, Kind.INSTANT):
            literal = dialect.instant if cell.kind is Kind.INSTANT else dialect.timestamp
            return _range(cell.sql, window, lambda day: literal(start_of(day, self.zone)))
        in_utc, start = self.zone == "UTC", spell or dialect.date
        if cell.kind is not Kind.UNKNOWN and in_utc:
            return _days(self.day, window, start)
        if in_utc and not spell and dialect.strings_suit_any_time:
            return _range(cell.sql, window, lambda day: dialect.string(f"{day} 00:00:00+00:00"))
        # A time in another zone does not prune. So a wider range does that, and the day then decides.
        if cell.kind is Kind.UNKNOWN:  # beside a date, it is read in the session's zone
            rough = _range(dialect.beside_dates(cell.sql), window, start, 1 if in_utc else 2)
        else:
            rough = _days(replace(self, zone="UTC").day, window, start, 1)
        return f"({rough})\n    AND {_days(self.day, window, start)}"

    @property
    def _parsed(self) -> str:
        text, dialect = self.cell.text, self.cell.dialect
        if self.cell.kind is Kind.UNKNOWN:
            return dialect.any_moment(self.cell.sql)
        iso = dialect.parse_iso_moment(text)
        return f"COALESCE({dialect.parse_moment(text, self.formats)}, {iso})" if self.formats else iso

    @property
    def _has_clock(self) -> str:
        clocked = list(filter(has_clock, self.formats))
        colon = f"{self.cell.text} LIKE {self.cell.dialect.string('%:%')}"
        if not clocked:
            return colon
        return f"({colon} OR {self.cell.dialect.parse_moment(self.cell.text, clocked)} IS NOT NULL)"


def has_clock(date_format: str) -> bool:
    return any(directive in date_format for directive in _CLOCK_DIRECTIVES)


def _range(column: str, window: Window, start: Callable[[date], str], spare_days: int = 0) -> str:
    bounds = [f"{column} >= {start(window.since - timedelta(spare_days))}"] if window.since else []
    bounds += [f"{column} < {start(window.until + timedelta(1 + spare_days))}"] if window.until else []
    return f"({' AND '.join(bounds)}) OR {column} IS NULL"


def _days(day: str, window: Window, spell: Callable[[date], str], spare_days: int = 0) -> str:
    """The same for a day that has to be worked out, and so is written only once."""
    since = window.since and spell(window.since - timedelta(spare_days))
    until = window.until and spell(window.until + timedelta(spare_days))
    test = f"BETWEEN {since} AND {until}" if since and until else f">= {since}" if since else f"<= {until}"
    return f"COALESCE({day} {test}, TRUE)"
