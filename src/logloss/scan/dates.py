"""How a text column spells its dates. A spelling is used only if no other one could be meant."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta

from logloss.engines.base import Engine
from logloss.errors import InputError
from logloss.queries import probes
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import loaded_since
from logloss.scan.probing import probe_each
from logloss.schema import Column, Relation
from logloss.settings.spec import Spec

_FIRST_CELLS = 2000
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S", ", %I:%M:%S %p")
_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
_THREE_NUMBERS = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d\d){1,2}\b")
_UNAMBIGUOUS = (
    *("%Y%m%d", "%Y.%m.%d", "%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d/%b/%Y", "%d%b%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%b. %d, %Y"),
    *("%a, %d %b %Y", "%a %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SPREADSHEET_DAY = re.compile(r"[34]\d{4}([.,]\d+)?")  # from 1982 to 2036


def with_date_formats(engine: Engine, rows: CleanRows) -> CleanRows:
    known = dict(rows.roles.date_formats)
    for column in (rows.roles.time, rows.roles.resolved_at, rows.roles.arrived_at):
        if column and column not in known:
            is_dated = column != rows.roles.time  # the time comes first, and the others are looked at in its window
            inside = rows.with_roles(date_formats=tuple(known.items())).inside_window if is_dated else None
            relation = replace(rows.relation, sql=_within(rows.relation.sql, inside))
            known[column] = date_formats(engine, relation, column, rows.spec)
    return rows.with_roles(date_formats=tuple(known.items()))


def date_formats(engine: Engine, relation: Relation, column: Column, spec: Spec) -> tuple[str, ...]:
    """The spellings that a column needs besides ISO 8601."""
    if column.kind.is_time:
        return ()
    cell, given = Cell.of(column, engine.dialect), spec.date_format
    rows = _within(relation.sql, loaded_since(relation, spec.window, spec.timezone, engine.dialect))
    times = probes.times(rows, cell)
    looks = [probes.first_times(times, engine.dialect, _FIRST_CELLS)]
    if given is None:
        looks.append(probes.days_and_months(times, engine.dialect, looks[0] if engine.shares_rows else None))
    answers = probe_each(engine, looks)
    first = next(answers)
    examples = _few_of_each_shape(text.strip() for text, is_iso in first if not is_iso)
    if given in (None, "%s") and examples:
        _check_are_no_day_numbers(column, [text.strip() for text, is_iso in first if not is_iso], given)
    if given is not None:
        if examples and given != "%s" and not any(_fits(text, given) for text, _ in first):
            raise InputError(f"--date-format {given!r} does not fit {examples[0]!r} in {column.title!r}.")
        return (given,) if examples or any(_fits(text, given) for text, _ in first) else ()
    return _spellings(column, examples, (text for pairs in answers for pair in pairs for text in pair))


def days_written(texts: Sequence[str | None], column: Column, spec: Spec) -> list[date | None]:
    """The day of each `written_day` that a column holds."""
    distinct = sorted({text for text in texts if text})
    forms: Sequence[str]
    if spec.date_format:
        forms = (spec.date_format, "%Y-%m-%d", "%Y/%m/%d")
    else:
        forms = _spellings(column, _few_of_each_shape(distinct), distinct)
    days = {text: moment.date() for text in distinct if (moment := _moment(text, forms))}
    return [days.get(text or "") for text in texts]


def _spellings(column: Column, examples: list[str], texts: Iterable[str]) -> tuple[str, ...]:
    """Those that fit the examples. The other texts are looked at only to tell the day from the month."""
    unambiguous = _fitting(_UNAMBIGUOUS, examples)
    month_first = _fitting(map(_swapped, _DAY_FIRST), examples)
    day_first = tuple(dict.fromkeys([*_fitting(_DAY_FIRST, examples), *map(_swapped, month_first)]))
    if not day_first:
        return unambiguous
    month_first = tuple(map(_swapped, day_first))
    only_day, only_month, either = _two_readings(set(texts), day_first)
    if only_day and only_month:
        raise InputError(
            f"{column.title!r} mixes day-first dates ({only_day!r}) with month-first ones ({only_month!r}). "
            "Correct them, or say which are right with --date-format."
        )
    if either and not only_day and not only_month:
        form = next(form for text in (either, *examples) for form in day_first if _moment(text, [form, _swapped(form)]))
        raise InputError(
            f"{either!r} in {column.title!r} reads both day first and month first. "
            f"Say which with --date-format '{form}' or --date-format '{_swapped(form)}'."
        )
    return unambiguous + (month_first if only_month else day_first)


def _two_readings(texts: Iterable[str], day_first: Sequence[str]) -> tuple[str, str, str]:
    """An example, if there is one, of a date that reads only day first, only month first, and both ways.

    Only its first two numbers count: it stands for all that begin so, whatever is wrong with its year or its clock.
    """
    only_day = only_month = either = ""
    separators = {form[len("%d")] for form in day_first}
    for text in sorted(texts, reverse=True):
        found = _THREE_NUMBERS.match(text)
        if not found or found[2] not in separators:
            continue
        in_leap_year = f"{found[1]} {found[3]} 2000"
        dmy, mdy = _moment(in_leap_year, ["%d %m %Y"]), _moment(in_leap_year, ["%m %d %Y"])
        if dmy and not mdy:
            only_day = text
        elif mdy and not dmy:
            only_month = text
        elif dmy != mdy:
            either = text
    return only_day, only_month, either


def _check_are_no_day_numbers(column: Column, texts: list[str], given: str | None) -> None:
    """As Unix time, these would all fall in 1970."""
    if all(_SPREADSHEET_DAY.fullmatch(text) for text in texts):
        day = _SPREADSHEET_EPOCH + timedelta(int(texts[0][:5]))
        raise InputError(
            f"{column.title!r} holds a spreadsheet's day numbers, such as {texts[0]} for {day}. "
            "Format that column as dates, and save the file again."
        )
    if given == "%s" and all(len(text) == 8 and _fits(text, "%Y%m%d") for text in texts):
        raise InputError(f"{column.title!r} holds dates such as {texts[0]}, not Unix time. Leave out --date-format.")


def _within(relation: str, condition: str | None) -> str:
    return f"(SELECT * FROM {relation} AS source WHERE {condition})" if condition else relation


def _few_of_each_shape(texts: Iterable[str]) -> list[str]:
    shapes: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        shapes.setdefault(re.sub(r"\d", "0", re.sub(r"[^\W\d]", "a", text)), []).append(text)
    return [text for alike in list(shapes.values())[:40] for text in alike[:3]]


def _fitting(forms: Iterable[str], examples: list[str]) -> tuple[str, ...]:
    """Two-digit years come first, since an engine's %Y would read 26 as the year 26."""
    fitting: list[str] = []
    for form in (day + clock for day in forms for clock in _CLOCKS):
        years = [form] if form.startswith("%Y") else [form.replace("%Y", "%y"), form]
        if any(_fits(text, year) for year in years for text in examples):
            fitting += years
    return tuple(fitting)


def _fits(text: str, form: str) -> bool:
    return _moment(text, [form]) is not None


def _moment(text: str, forms: Iterable[str]) -> datetime | None:
    for form in forms:
        with suppress(ValueError, re.error):
            if 1600 <= (moment := datetime.strptime(text.strip(), form)).year <= 2400:
                return moment
    return None


def _swapped(form: str) -> str:
    return form.translate(str.maketrans("dm", "md"))
