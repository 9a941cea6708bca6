"""From a source's rows to clean ones: typed, each with a status, and with a loss if it is scored.

The columns that later steps can read:

    status, y                       see status.py; y is 0 or 1, or the true class
    weight, unit                    only if `weighted`; unit is the row's share of one of `n`
    copies, counted                 only with --trials; see trials.py
    loss, exact_loss, brier         finite; `loss` is under the clip in force
    p, z, q, error                  the forecast, its logit, what it gave the outcome, and 1 - q
    bounded_z                       with two outcomes, a logit that is always finite
    entropy                         with classes, the loss that the forecast expects of itself
    baseline_..., rival_1_...       the same for the other forecasts in the row
    segment_0..., period, model     keys
    id_0..., cluster_0..., market   keys
    moment, day                     when the forecast was made
    written_day                     that day as text, for counting rows where `day` cannot be trusted
    resolved, arrived_day           when its question closed, and when its outcome became known
    kept_0..., place                for showing rows

Only a scored row's numbers mean anything.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from logloss.limits import MAGNITUDE
from logloss.queries.query import Query, case, merged
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.columns import SourceRows, numbered
from logloss.queries.rows.forecasts import BOUNDED_LOGIT
from logloss.queries.rows.labels import outcome_columns
from logloss.queries.rows.observations import reduce_observations
from logloss.queries.rows.pick import pick
from logloss.queries.rows.rules import status_of_row
from logloss.queries.rows.trials import split_by_outcome
from logloss.schema import Kind

_STEP_NAMES = ("parsed", "prepared", "weighed", "reduced", "normalised")


@dataclass(frozen=True)
class CleanRows(SourceRows):
    @cached_property
    def query(self) -> Query:
        query = self._parsed()
        if self.roles.class_column:
            query = reduce_observations(query, self, [*self.key_columns, *self.flaws, *self._times(), *self._weight()])
        if self.spec.every:
            start = "day" if self.spec.every == "day" else self.dialect.period_start("day", self.spec.every)
            query = query.derive("dated", {"period": start})
        query = query.derive("judged", {"status": status_of_row(self)} | self._nameless_events())
        if self.spec.pick != "all":
            query = pick(query, self)
        query = query.derive("losses", merged([forecast.losses() for forecast in self.all_forecasts]))
        scores = merged([forecast.scores() for forecast in self.all_forecasts])
        query = query.ending(self.dialect.fence).derive("scores", scores)
        return query.derive("bounded", {"bounded_z": BOUNDED_LOGIT}) if self.spec.binary else query

    def _parsed(self) -> Query:
        raw = {name: Cell.of(column, self.dialect).sql for column, name in reversed(self.raw_names.items())}
        query = Query(self.relation.sql).derive(
            "source_cells", raw | {"place": "ROW_NUMBER() OVER ()"}, self.inside_window
        )
        if self.roles.trials:
            query = split_by_outcome(query, self.cell(self.roles.label), self.cell(self.roles.trials))
        steps = [merged(step) for step in zip_longest(*(f.steps() for f in self.all_forecasts), fillvalue={})]
        keys = {name: self.cell(column).key for name, column in self.key_columns.items()}
        flaws = {name: self.cell(column).sql for name, column in self.flaws.items()}
        steps[0] |= outcome_columns(self) | keys | flaws | self._times() | self._weight()
        if (time := self.roles.time) and time.kind is not Kind.DATE:  # so that a text is parsed only once
            steps[1]["day"] = self.dialect.day_of_column("moment", self.spec.timezone)
        cheap = self.spec.binary and not any(cell.kind.is_textual for cell in self._parsed_cells)
        for name, columns in zip(_STEP_NAMES, steps, strict=False):
            query = query.derive(name, columns).ending("" if cheap and name == "parsed" else self.dialect.fence)
        return query

    @property
    def _parsed_cells(self) -> list[Cell]:
        return [self.cell(self.roles.label), *(cell for forecast in self.all_forecasts for cell in forecast.cells)]

    def _nameless_events(self) -> dict[str, str]:
        """Rows with a blank id are not one event. Their forecasts tell them apart, unless they are copies."""
        candidates = numbered("cluster_candidate", self.roles.events)
        return {f"{name}_if_blank": case((f"{name} IS NULL", "q")) for name in candidates}

    def _times(self) -> dict[str, str]:
        columns: dict[str, str] = {}
        if self.roles.time:
            time = self.time(self.cell(self.roles.time))
            columns |= {"moment": time.moment, "day": time.day, "time_text": time.cell.text}
            columns["written_day"] = time.written_day
        if self.roles.resolved_at:
            time = self.time(self.cell(self.roles.resolved_at))
            columns |= {"resolved": time.moment, "resolved_text": time.cell.text}
        if self.roles.arrived_at:
            columns["arrived_day"] = self.time(self.cell(self.roles.arrived_at)).day
        return columns

    def _weight(self) -> dict[str, str]:
        if not self.roles.weight:
            return {}
        cell = self.cell(self.roles.weight)
        valid = f"{cell.number} BETWEEN 0 AND {self.dialect.number(MAGNITUDE)}"
        return {"weight": case((valid, cell.number)), "weight_text": cell.text, "unit": "1"}
