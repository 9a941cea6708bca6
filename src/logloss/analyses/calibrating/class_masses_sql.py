"""Multi-class rows under a temperature map, with a column for each class or, for many classes, one list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from logloss.analyses.calibrating.binary_sql import row_for_each_class
from logloss.calibrator.classes import bias_sql, log_mass_sql, slope_sql, weight_sql
from logloss.calibrator.maps import Map
from logloss.queries.query import Query, add_up, case, indicator, piecewise
from logloss.queries.rows.status import IS_SCORED
from logloss.scan.rows import RowScan


@dataclass(frozen=True)
class ClassMasses:
    """`ClassRows` that also have `held_out`. A class that long data has no row for gets no share."""

    scan: RowScan
    masses: Sequence[str]
    floor: float = 1e-16

    @property
    def shares(self) -> list[str]:
        return [f"share_{index}" for index in range(len(self.masses))]

    def rows(self) -> Query:
        return self.scan.query.where("scored_observations", IS_SCORED).ending(self.scan.rows.dialect.fence)

    def least_and_zeros(self) -> tuple[str, str]:
        """Of each of the `rows`: its least mass above 0, and whether any is 0."""
        least = f"LEAST({', '.join(case((f'{mass} > 0', mass), otherwise=1) for mass in self.masses)})"
        return least, add_up([indicator(f"{mass} = 0") for mass in self.masses])

    def mapped(self, maps: Sequence[Map], place: str) -> Query:
        """The `rows` under the map at their place.

        `after_q` is the true class's new share and `true_log` its log mass. `mean_log` and `log_variance` are the
        moments of the log masses under the new shares.
        """
        dialect = self.scan.rows.dialect
        query = self.rows().derive("map_places", {"map_place": place})
        query = query.derive("map_slopes", {"map_slope": slope_sql(maps, "map_place", dialect)})
        for name, columns in self._steps(maps).items():
            query = query.derive(name, columns).ending(dialect.fence)
        return query

    def class_rows(self, mapped: Query, only_top: bool) -> Query:
        """As `row_for_each_class`, on the new shares."""
        return row_for_each_class(mapped, self.scan.rows, self.shares, only_top)

    def _steps(self, maps: Sequence[Map]) -> Mapping[str, Mapping[str, str]]:
        dialect, shares = self.scan.rows.dialect, self.shares
        logs, weights = {}, {}
        for index, mass in enumerate(self.masses):
            log = log_mass_sql(mass, self.floor, dialect)
            weight = weight_sql(f"log_{index}", "map_slope", bias_sql(maps, index, "map_place", dialect))
            if self.scan.roles.class_column:
                log, weight = (case((f"{mass} IS NOT NULL", value), otherwise=0) for value in (log, weight))
            logs[f"log_{index}"], weights[f"weight_{index}"] = log, weight
        pairs = list(zip(shares, logs, strict=True))
        return {
            "class_logs": logs,
            "class_weights": weights,
            "weight_totals": {"weight_total": add_up(list(weights))},
            "class_shares": {share: f"{own} / weight_total" for share, own in zip(shares, weights, strict=True)},
            "true_shares": {
                "after_q": _of_true_class(shares),
                "true_log": _of_true_class(list(logs)),
                "mean_log": add_up([f"{share} * {log}" for share, log in pairs]),
            },
            "log_variances": {
                "log_variance": add_up([f"{share} * ({log} - mean_log) * ({log} - mean_log)" for share, log in pairs])
            },
        }


@dataclass(frozen=True)
class ListedMasses(ClassMasses):
    """For maps without biases, of which only the top label is judged. An engine plans one list far sooner."""

    def rows(self) -> Query:
        return super().rows().derive("mass_lists", {"masses": f"[{', '.join(self.masses)}]"})

    def least_and_zeros(self) -> tuple[str, str]:
        return "LIST_MIN(LIST_FILTER(masses, LAMBDA item: item > 0))", indicator("LIST_CONTAINS(masses, 0)")

    def class_rows(self, mapped: Query, only_top: bool) -> Query:
        came_true = indicator("truth + 1 = LIST_POSITION(weights, LIST_MAX(weights))")
        return mapped.derive(
            "top_labels", {"class_index": "0", "mass": "LIST_MAX(weights) / weight_total", "y": came_true}
        )

    def _steps(self, maps: Sequence[Map]) -> Mapping[str, Mapping[str, str]]:
        weight = weight_sql("item", "map_slope", "0")

        def each(values: str, work: str) -> str:
            return f"LIST_TRANSFORM({values}, LAMBDA item: {case(('item IS NOT NULL', work))})"

        def mean(value: str) -> str:
            return f"LIST_SUM({each('logs', f'{weight} * {value}')}) / weight_total"

        return {
            "class_logs": {"logs": each("masses", log_mass_sql("item", self.floor, self.scan.rows.dialect))},
            "class_weights": {"weights": each("logs", weight)},
            "weight_totals": {"weight_total": "LIST_SUM(weights)"},
            "true_shares": {
                "after_q": "weights[truth + 1] / weight_total",
                "true_log": "logs[truth + 1]",
                "mean_log": mean("item"),
            },
            "log_variances": {"log_variance": mean("(item - mean_log) * (item - mean_log)")},
        }


def _of_true_class(columns: Sequence[str]) -> str:
    return piecewise("truth", [str(index) for index in range(1, len(columns))], columns)
