"""Dates held as text, read alike on every engine.

The engines' own parsers raise errors, follow session settings or guess. So a pattern proves that a text is a
real date, and only then is it cast. Other spellings are first rewritten as ISO 8601.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from logloss.errors import InputError
from logloss.queries.query import case


class TextReader(Protocol):
    """What a dialect must offer for its text to be read."""

    name: str
    moment_type: str
    instant_type: str
    has_slow_groups: bool

    def cast_time(self, text: str, kind: str) -> str: ...
    def string(self, text: str) -> str: ...
    def trim(self, text: str) -> str: ...
    def matches(self, text: str, pattern: str) -> str: ...
    def substitute(self, text: str, pattern: str, template: str) -> str: ...
    def parse_number(self, text: str) -> str: ...
    def moment_of_instant(self, instant: str) -> str: ...
    def moment_of_unix_seconds(self, seconds: str) -> str: ...
    def hours_before(self, moment: str, hours: int) -> str: ...


_IN_ANY_YEAR = "(0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])|(0?[13-9]|1[0-2])-(29|30)|(0?[13578]|1[02])-31"
_LEAP_YEAR = "[1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00"
_DAY = f"([1-9][0-9]{{3}}-({_IN_ANY_YEAR})|({_LEAP_YEAR})-0?2-29)"
_CLOCK = "[T ]([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"
_FULL_CLOCK = "[T ]([01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{1,6})?"  # which every engine takes as it is
_FULL_OFFSET = "(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])"
_SEPARATOR = r"[^%\w]"
_OFFSET = " ?(Z|UTC|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)"

_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE"),
    *("JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_SHORT_MONTHS = tuple(name[:3] for name in _MONTHS)
#: Each strptime directive's part of the moment, if it gives one, and its pattern.
_DIRECTIVES = {
    "Y": ("year", "[0-9]{4}"),
    "y": ("year", "[0-9]{2}"),
    "m": ("month", "[0-9]{1,2}"),
    "b": ("month", "|".join(_SHORT_MONTHS)),
    "B": ("month", "|".join(_MONTHS)),
    "d": ("day", "[0-9]{1,2}"),
    "H": ("hour", "[0-9]{1,2}"),
    "I": ("hour", "0?[1-9]|1[0-2]"),
    "M": ("minute", "[0-9]{2}"),
    "S": ("second", "[0-9]{2}"),
    "f": ("fraction", "[0-9]{1,9}"),
    "z": ("offset", "Z|[+-][0-9:]{2,5}"),
    "p": ("", "[AP]M"),
    "a": ("", "[A-Z]{3}"),
    "A": ("", "[A-Z]+DAY"),
    "%": ("", "%"),
}
#: Unix time in seconds, or in thousandths, millionths or billionths of one: its range, and its units in a second.
#: Seconds cover the years 1019 to 5138, and the finer units 1973 to 5138.
_UNIX_UNITS = (("-3e10 AND 1e11", "1"), ("1e11 AND 1e14", "1e3"), ("1e14 AND 1e17", "1e6"), ("1e17 AND 1e20", "1e9"))


def iso_moment(dialect: TextReader, text: str) -> str:
    """The usual spellings come first, since they need no rewriting."""
    instant = dialect.cast_time(f"REPLACE({text}, 'Z', '+00:00')", dialect.instant_type)
    return case(
        _as_written(dialect, text),
        (dialect.matches(text, _DAY + _FULL_CLOCK + _FULL_OFFSET), dialect.moment_of_instant(instant)),
        *_rewritten(dialect, f"REPLACE(UPPER({dialect.trim(text)}), '/', '-')"),
    )


def unix_moment(dialect: TextReader, text: str) -> str:
    number = dialect.parse_number(text)
    units = case(*((f"{number} BETWEEN {span}", units) for span, units in _UNIX_UNITS))
    return dialect.moment_of_unix_seconds(f"({number} / {units})")


def formatted_moment(dialect: TextReader, text: str, formats: Sequence[str]) -> str:
    if list(formats) == ["%s"]:
        return unix_moment(dialect, text)
    readings = [_by_format(dialect, f"UPPER({dialect.trim(text)})", form) for form in formats]
    return f"COALESCE({', '.join(readings)})" if readings[1:] else readings[0]


def _as_written(dialect: TextReader, text: str) -> tuple[str, str]:
    return dialect.matches(text, f"{_DAY}({_FULL_CLOCK})?"), dialect.cast_time(text, dialect.moment_type)


def _rewritten(dialect: TextReader, text: str) -> list[tuple[str, str]]:
    """Not every engine takes a time without seconds, with nanoseconds, or with every form of offset."""
    full = dialect.substitute(text, "[T ]([0-9]+:[0-9]+)( ?[-+ZU].*|)$", r" \1:00\2")
    full = dialect.substitute(full, "([.][0-9]{6})[0-9]+", r"\1")
    zoned = dialect.substitute(full, " ?(Z|UTC)$", "+00")
    zoned = dialect.substitute(f"{zoned} || '00'", " ?([+-][0-9]{2}):?([0-9]{2})(00)?$", r"\1:\2")
    instant = dialect.cast_time(zoned, dialect.instant_type)
    return [
        (dialect.matches(text, f"{_DAY}({_CLOCK})?"), dialect.cast_time(full, dialect.moment_type)),
        (dialect.matches(text, _DAY + _CLOCK + _OFFSET), dialect.moment_of_instant(instant)),
    ]


def _by_format(dialect: TextReader, text: str, form: str) -> str:
    pattern, groups = _pattern(form, dialect.name)
    template = f"{groups['year']}-{groups.get('month', 1)}-{groups.get('day', 1)}"
    if "hour" in groups or "offset" in groups:
        template += f" {groups.get('hour', 0)}:{groups.get('minute', '00')}:{groups.get('second', '00')}"
        template += (f".{groups['fraction']}" if "fraction" in groups else "") + groups.get("offset", "")
    iso = dialect.substitute(text, f"^{pattern}$", template)
    if split := _by_splitting(dialect, text, form, template):
        iso = case((f"{text} LIKE '%   %'", iso), otherwise=split)  # wider gaps would shift the fields
    for number, name in enumerate(_MONTHS if "%B" in form else _SHORT_MONTHS if "%b" in form else (), 1):
        iso = f"REPLACE({iso}, '{name}', '{number}')"
    if "%y" in form:  # as strptime has it: 69 is 1969, and 68 is 2068
        iso = dialect.substitute(f"'20' || {iso}", "^20(69|[7-9][0-9])", r"19\1")
    if "%I" in form:
        iso = f"REPLACE({iso}, ' 12:', ' 0:')"
    is_full = "offset" not in groups and "fraction" not in groups
    moment = case(_as_written(dialect, iso)) if is_full else case(*_rewritten(dialect, iso))
    fits = dialect.matches(text, pattern)
    afternoon = [(f"{fits} AND {text} LIKE '%PM%'", dialect.hours_before(moment, -12))] if "%I" in form else []
    return case(*afternoon, (fits, moment))


def _by_splitting(dialect: TextReader, text: str, form: str, template: str) -> str | None:
    """The template filled without a pattern's groups, if those are slow and a separator follows every directive."""
    form = " ".join(form.replace("%-", "%").split())
    fields = re.split(_SEPARATOR, form)
    if not dialect.has_slow_groups or not all(re.fullmatch("(%[^z%])?", field) for field in fields):
        return None
    places = [place for place, field in enumerate(fields, 1) if field and _DIRECTIVES[field[1]][0]]
    marks = "".join(sorted(set(re.findall(_SEPARATOR, form)) - {" "}))
    if " " in form:  # a day or an hour may be padded with one more
        text = f"REPLACE({text}, '  ', ' ')"
    spaced = f"TRANSLATE({text}, {dialect.string(marks)}, '{' ' * len(marks)}')"
    pieces = re.findall(r"\\\d|[^\\]+", template)
    filled = [f"SPLIT_PART({spaced}, ' ', {places[int(p[1]) - 1]})" if p[0] == "\\" else f"'{p}'" for p in pieces]
    return f"({' || '.join(filled)})"


def _pattern(form: str, engine: str) -> tuple[str, dict[str, str]]:
    """A format's regular expression, and the reference to the group that holds each part of the moment."""
    pattern = ""
    groups: dict[str, str] = {}
    for token in re.findall(r"%-?.?|\s+|.", form.strip()):
        if not token.startswith("%"):
            pattern += " +" if token.isspace() else re.sub(r"([][\\^$.|?*+(){}])", r"\\\1", token.upper())
            continue
        part, piece = _DIRECTIVES.get(token[1:].removeprefix("-"), ("", ""))
        if not piece or part in groups:
            known = " ".join(f"%{letter}" for letter in _DIRECTIVES if letter != "%")
            raise InputError(f"On {engine}, --date-format cannot use {token} so. It takes {known}, each once, or %s.")
        if part:
            groups[part] = f"\\{len(groups) + 1}"
        pattern += f"({piece})" if part else piece
    if "year" not in groups:
        raise InputError(f"--date-format {form!r} has no year. Add %Y or %y.")
    return pattern, groups
