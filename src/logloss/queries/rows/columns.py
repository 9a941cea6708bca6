"""Which of a source's columns clean rows are made from, and the names that they go by on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

from logloss.queries.dialects import Dialect
from logloss.queries.query import merged
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.classes import LongForecast, WideForecast
from logloss.queries.rows.forecasts import BinaryForecast, Forecast
from logloss.queries.rows.times import Time, has_clock
from logloss.scales import Scale
from logloss.schema import Column, Kind, Relation
from logloss.settings.roles import Roles
from logloss.settings.spec import Spec
from logloss.settings.window import Window

#: A column that an engine may add: an instant before which each row was surely made. It lets a window skip partitions.
MADE_BEFORE = "logloss_made_before"
_EPSILONS = {Kind.FLOAT32: 2.0**-23, Kind.FLOAT64: 2.0**-52}


@dataclass(frozen=True)
class SourceRows:
    """A relation with its roles and options: all that the rules for a row may ask about."""

    relation: Relation
    roles: Roles
    spec: Spec
    dialect: Dialect
    kept: tuple[Column, ...] = ()  # further columns to carry, as kept_0 and so on
    live: bool = False  # --last and --maturity count back from the day on which the SQL runs

    def with_roles(self, **changes: Any) -> Self:
        return replace(self, roles=replace(self.roles, **changes))

    def with_spec(self, **changes: Any) -> Self:
        return replace(self, spec=replace(self.spec, **changes))

    @property
    def weighted(self) -> bool:
        return self.roles.weight is not None or self.spec.averages

    @property
    def unit(self) -> str:
        """A row's share of one of `n`."""
        return "unit" if self.spec.averages else "1"

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(numbered("id", self.roles.ids))

    @property
    def segments(self) -> list[str]:
        return list(numbered("segment", self.roles.segments))

    @property
    def keys(self) -> dict[str, str]:
        """The columns that make a group, each with the name that users see."""
        segments = {name: column.title for name, column in numbered("segment", self.roles.segments).items()}
        return segments | ({"period": "period"} if self.spec.every else {})

    @property
    def series(self) -> tuple[str, ...]:
        """The columns shared by one model's forecasts of one id within one segment."""
        return (*self.ids, *self.segments, *(["model"] if self.roles.model else []))

    @property
    def pick_keys(self) -> tuple[str, ...]:
        """The columns shared by the forecasts among which --pick chooses."""
        return (*self.series, "period") if self.spec.every else self.series

    @property
    def observation_keys(self) -> tuple[str, ...]:
        """What the rows of one long multi-class forecast share. That includes the time where an id has several."""
        repeated = self.spec.pick != "all" or self.roles.resolved_at is not None
        return (*self.series, "moment") if repeated and self.roles.time else self.series

    @property
    def flaws(self) -> dict[str, Column]:
        """The columns that tell what shaping the source found wrong with a row."""
        return numbered("flaw", [flaw.column for flaw in self.relation.flaws])

    @cached_property
    def key_columns(self) -> dict[str, Column]:
        """The clean columns that hold a source column's value as it is."""
        roles = self.roles
        groups = {"segment": roles.segments, "id": roles.ids, "cluster": roles.clusters, "kept": self.kept}
        columns = merged(numbered(name, group) for name, group in groups.items())
        columns |= numbered("cluster_candidate", roles.events)
        return columns | {name: column for name, column in (("model", roles.model), ("market", roles.market)) if column}

    @cached_property
    def forecasts(self) -> list[Forecast]:
        """The model's forecast, then any rivals'."""
        return [self._forecast(f"rival_{i}_" if i else "", f) for i, f in enumerate(self.roles.forecasts)]

    @cached_property
    def baseline(self) -> Forecast | None:
        if not self.roles.baseline:
            return None
        return self._forecast("baseline_", self.roles.baseline, self.spec.baseline_scale)

    @property
    def all_forecasts(self) -> list[Forecast]:
        return self.forecasts + ([self.baseline] if self.baseline else [])

    def cell(self, column: Column) -> Cell:
        """A source cell as any step before the reduction of long rows sees it."""
        return Cell(self.raw_names[column], column, self.dialect)

    def time(self, cell: Cell) -> Time:
        return Time(cell, self.spec.timezone, dict(self.roles.date_formats).get(cell.column, ()))

    def recent_day(self, day: date) -> str:
        """A date that was counted back from --as-of."""
        days = (self.spec.as_of - day).days
        return self.dialect.days_ago(days, self.spec.timezone) if self.live else self.dialect.date(day)

    @property
    def has_known_days(self) -> bool:
        """Whether `day` can be trusted. Dates held as text need their spelling looked at first."""
        time = self.roles.time
        return time is not None and (self.roles.needs_time or time.kind.is_time)

    @property
    def are_slow_to_make(self) -> bool:
        """Whether they take a join or a grouping by id, which costs more than holding them for several questions."""
        return self.spec.outcomes is not None or self.spec.pick != "all" or self.roles.class_column is not None

    @property
    def day_key(self) -> str | None:
        """What tells the rows' days apart with no look at the source. A local file is looked at instead."""
        if self.has_known_days:
            return "day"
        time = self.roles.time
        if not time or time.kind not in (Kind.TEXT, Kind.INTEGER) or self.dialect.rereads_cheaply:
            return None
        return None if has_clock(self.spec.date_format or "") else "written_day"

    @property
    def inside_window(self) -> str | None:
        time, window = self.roles.time, self.spec.window
        if not time or not window:
            return None
        spell = self.recent_day if self.live and window.last is not None else None
        return window_on(self.relation, self.time(Cell.of(time, self.dialect)), window, spell)

    @cached_property
    def raw_names(self) -> dict[Column, str]:
        roles = self.roles
        single = {"outcome": roles.label, "class": roles.class_column, "weight": roles.weight, "time": roles.time}
        single |= {"model": roles.model, "market": roles.market, "resolved": roles.resolved_at}
        single |= {"predicted": roles.predicted, "trials": roles.trials, "arrived": roles.arrived_at}
        several = {"forecast": sum(roles.forecasts, ()), "baseline": roles.baseline, "segment": roles.segments}
        several |= {"id": roles.ids, "cluster": roles.clusters, "event": roles.events, "kept": self.kept}
        several |= {"flaw": tuple(self.flaws.values())}
        named = single | merged(
            numbered(role, group) if group[1:] else dict(zip([role], group, strict=False))
            for role, group in several.items()
        )
        return {column: f"raw_{name}" for name, column in reversed(named.items()) if column}

    def _forecast(self, prefix: str, columns: Sequence[Column], scale: Scale | None = None) -> Forecast:
        clip = self.spec.clip
        if clip == "sklearn":
            clip = min(_EPSILONS.get(column.kind, _EPSILONS[Kind.FLOAT64]) for column in columns)
        common = (prefix, [self.cell(column) for column in columns], scale or self.spec.scale, clip)
        if self.roles.class_column:
            return LongForecast(*common, self.observation_keys)
        if self.spec.classes:
            return WideForecast(*common)
        return BinaryForecast(*common, is_confidence=bool(self.roles.predicted) and not prefix)


def window_on(relation: Relation, time: Time, window: Window, spell: Callable[[date], str] | None = None) -> str:
    """The condition that keeps a query to the window, and lets it skip the other partitions."""
    inside, loaded = time.inside(window, spell), loaded_since(relation, window, time.zone, time.cell.dialect)
    return f"({inside}) AND ({loaded})" if loaded else inside


def loaded_since(relation: Relation, window: Window, zone: str, dialect: Dialect) -> str | None:
    """A condition that skips the partitions loaded before the window, if the engine has added `MADE_BEFORE`."""
    for column in relation.columns:
        if column.name == MADE_BEFORE and window.since:
            return Time(Cell.of(column, dialect), zone).inside(Window(window.since))
    return None


def numbered(name: str, columns: Sequence[Column]) -> dict[str, Column]:
    return {f"{name}_{index}": column for index, column in enumerate(columns)}
