"""A --by column that measures something, as an amount does, is cut into ranges unasked."""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from logloss.analyses.scoring.fields import scan_for_scores, score_totals
from logloss.errors import InputError, plural
from logloss.opening.bands import spreads_of, with_bands
from logloss.opening.edges import DECILES, NumberSpread
from logloss.opening.shaped import Shaped
from logloss.scales import PROBABILITY
from logloss.scan.rows import RowScan
from logloss.schema import Column, Kind

#: Numbers that only name something, so that their ranges mean nothing.
_CODE = re.compile(r"(^|[\W_])(id|code|zip|postcode|mcc|version|key)$", re.IGNORECASE)
_NO_LETTERS = re.compile(r"[\W\d]+")
#: Faults often sit in a tail, so a search cuts those finer.
_SEARCHED_QUANTILES = (0.01, 0.03, *DECILES, 0.97, 0.99)
_FEWEST_VALUES = 21
#: Whole numbers may be codes, such as stores. This many are still listed one by one, and this many searched so too.
_LISTED_CODES, _SEARCHED_CODES = 50, 1000


def banded_for_explain(scan: RowScan) -> RowScan:
    """A server's text seldom holds amounts, so it is read again only if the sums show that it may."""
    columns = _may_be_measured(scan)
    unseen = [] if scan.engine.keeps_order else [column for column in columns if column.kind is Kind.TEXT]
    scan = _in_deciles(scan, [column for column in columns if column not in unseen])
    if not unseen:
        return scan
    scan = scan.foreseeing(score_totals(scan, ["day"]))
    keys = scan_for_scores(scan, ["day"]).keys
    values = {c: set(keys[key]) - {None} for key, c in scan.rows.key_columns.items() if c in unseen and key in keys}
    many = [column for column, texts in values.items() if len(texts) >= _FEWEST_VALUES]
    return _in_deciles(scan, [column for column in many if _are_mostly_numbers(values[column])])


def banded_for_slices(scan: RowScan) -> RowScan:
    """A column that may hold codes is searched both ways, as two segments of one title."""
    spreads = {c: spread for c, spread in _many_valued(scan, _may_be_measured(scan)).items() if spread.is_numeric}
    if not spreads:
        return scan
    rows = with_bands(scan.rows, {column: spread.edges(_SEARCHED_QUANTILES) for column, spread in spreads.items()})
    codes = [column for column, spread in spreads.items() if spread.values <= _SEARCHED_CODES and _is_whole(spread)]
    return scan.with_rows(rows.with_roles(segments=(*rows.roles.segments, *codes)))


def _in_deciles(scan: RowScan, columns: Sequence[Column]) -> RowScan:
    edges = {}
    for column, spread in _many_valued(scan, columns).items():
        is_long = spread.values > _LISTED_CODES
        if spread.is_numeric and (is_long or not _is_whole(spread)):
            edges[column] = spread.edges()
        elif is_long and not _is_whole(spread) and spread.unreadable < spread.sizes.sum():
            raise InputError(
                f"{column.title!r} is not a number in {plural(spread.unreadable, 'row')}, so it has no ranges. "
                f"To leave those out, give --band {shlex.quote(column.title)} --skip-invalid in place of its --by."
            )
    return scan.with_rows(with_bands(scan.rows, edges)) if edges else scan


def _many_valued(scan: RowScan, columns: Sequence[Column]) -> dict[Column, NumberSpread]:
    spreads = spreads_of(scan.engine, scan.rows, columns)
    return {c: spread for c, spread in spreads.items() if spread.values >= _FEWEST_VALUES}


def _may_be_measured(scan: RowScan) -> list[Column]:
    roles = scan.roles
    columns = [c for c in roles.segments if not (c.hidden or _CODE.search(c.title) or c == roles.model)]
    return [c for c in columns if c.kind.is_number or (c.kind is Kind.TEXT and _may_hold_numbers(scan, c))]


def _may_hold_numbers(scan: RowScan, column: Column) -> bool:
    """Where a look costs next to nothing, it spares trying to read every name as a number."""
    if not scan.engine.keeps_order:
        return True
    source = Shaped(scan.rows.relation, scan.spec, scan.rows.dialect)
    cell = source.cell(column)
    first = source.sample(scan.engine, [cell.on_scale(PROBABILITY)], f"NOT {cell.blank}")
    return 2 * sum(number is not None for (number,) in first) >= len(first)


def _are_mostly_numbers(texts: set[str]) -> bool:
    return 2 * sum(bool(_NO_LETTERS.fullmatch(text)) for text in texts) > len(texts)


def _is_whole(spread: NumberSpread) -> bool:
    return not np.any(spread.lowest % 1) and not np.any(spread.highest % 1)
