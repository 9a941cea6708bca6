"""Figures as people read them."""

import math
from collections.abc import Mapping
from typing import Any

UNDEFINED = "-"


def figure(value: float | None, signed: bool = False) -> str:
    """A loss or the like: four decimals, or three significant digits if it is tiny or huge."""
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinite"
    sign = "+" if signed else ""
    return f"{value:{sign}.4f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:{sign}.3g}"


def percent(share: float | None, signed: bool = False) -> str:
    if share is None or math.isinf(share):
        return figure(share)
    sign = "+" if signed else ""
    if abs(share) >= 1e4 or 0 < abs(share) < 1e-8:
        return f"{share * 100:{sign}.2g}%"
    # Only a certainty may read as 0% or 100%.
    gap = min(abs(share), abs(1 - share))
    decimals = 1 if gap == 0 or gap >= 0.01 else min(1 - math.floor(math.log10(gap * 100)), 6)
    return f"{share:{sign}.{decimals}%}"


def count(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:,.0f}"


def span(lower: float | None, upper: float | None, show: Any = figure) -> str:
    return UNDEFINED if lower is None or upper is None else f"{show(lower)} to {show(upper)}"


def cell(value: Any) -> str:
    """A user's own value, such as a segment."""
    if isinstance(value, bool):
        return str(value).lower()
    return "(blank)" if value is None else str(value)


def key_name(key: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {cell(value)}" for name, value in key.items()) or "all rows"


def level(confidence: float) -> str:
    return f"{confidence * 100:g}%"


def is_undecided_off_zero(pair: Mapping[str, Any]) -> bool:
    """Whether a comparison has no verdict though its interval excludes zero, which wants explaining."""
    excludes_zero = pair["ci_lower"] is not None and (pair["ci_lower"] > 0 or pair["ci_upper"] < 0)
    return pair["verdict"] == "undecided" and bool(excludes_zero)
