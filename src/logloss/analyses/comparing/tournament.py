"""--events any: forecasters who chose their own questions, ranked with each question's difficulty taken out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from logloss import limits
from logloss.analyses.comparing.clashes import Clashes, MeetingScan, event_titles
from logloss.analyses.comparing.design import Design, Differences, Pairs, Plan, group_keys, lowest_first
from logloss.analyses.comparing.lineup import Lineup
from logloss.analyses.comparing.lineup_sql import event_keys
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.comparing.tournament_answers import Answers, Standings
from logloss.analyses.scoring.fields import Scores, scan_for_scores, score_totals
from logloss.errors import InputError, listing
from logloss.queries.query import case, indicator
from logloss.queries.rows.status import IS_SCORED, Status, status_in
from logloss.queries.together import Grouped
from logloss.scan.counts import Counts
from logloss.scan.rows import Reading, RowScan
from logloss.stats.histogram import Mask
from logloss.stats.intervals import Spread, has_enough_events
from logloss.sums import Floats, Indices, Sums

#: With fewer independent questions in common with the field, a forecaster's place is provisional.
LEAST_QUESTIONS = 10

Key = tuple[Any, ...]


@dataclass(frozen=True)
class AnyEvents(Design):
    groups: Mapping[Key, Answers]  # by the group's keys, and all of them under ()
    _standings: dict[tuple[Key, str], Standings] = field(default_factory=dict, repr=False)

    def differences(self, pairs: Pairs) -> Differences:
        spread = self._spread(pairs.model.sums, self.lineup.names.index(self.reference))
        either_late = pairs.model.fields["joined_late"] | pairs.reference.fields["joined_late"]
        comparable = _has_enough_questions(spread) & ~either_late
        trusted = np.where(comparable, pairs.either_has_enough(spread.units), np.nan)
        mean = pairs.difference(f"adjusted_{self.options.measure}")
        # Raw Brier scores are of different questions, so their difference would mislead.
        briers = mean if self.options.metric == "brier" else np.full(len(mean), np.nan)
        found = Differences.of(mean, spread, trusted, self.scan.spec.confidence)
        return replace(found, fields={"brier_difference": briers}, comparable=comparable)

    def _own_fields(self, scores: Scores) -> dict[str, Any]:
        sums, size = scores.sums, len(self.lineup.names)

        def adjusted(measure: str) -> Floats:
            return self._each(sums, lambda key: [self._standings_of(key, measure).adjusted]).ravel()

        fields = {f"adjusted_{measure}": adjusted(measure) for measure in ("log_loss", self.options.measure)}
        value, spread = fields[f"adjusted_{self.options.measure}"], self._spread(sums, None)
        joined_late = self._each(sums, lambda key: [self.groups[key].joined_late(size)])[0] == 1
        settled = _has_enough_questions(spread) & ~joined_late
        tested = np.where(settled & np.isfinite(value), value * has_enough_events(sums, spread.units), np.nan)
        lower, upper = spread.interval(tested, self.scan.spec.confidence)
        coverage = np.nan_to_num(self._each(sums, lambda key: [self.groups[key].coverage(size)])[0])
        return fields | {
            "adjusted_ci_lower": lower,
            "adjusted_ci_upper": upper,
            "coverage": coverage,
            "joined_late": joined_late,
            "provisional": ~settled,
        }

    def _ranking_keys(self, fields: Mapping[str, Any]) -> list[Floats]:
        kind, value = lowest_first(fields[f"adjusted_{self.options.measure}"], fields)
        return [fields["provisional"].astype(np.float64), kind, value]

    def _standings_of(self, key: Key, measure: str) -> Standings:
        if (key, measure) not in self._standings:
            self._standings[key, measure] = Standings(self.groups[key], measure, len(self.lineup.names))
        return self._standings[key, measure]

    def _spread(self, sums: Sums, reference: int | None) -> Spread:
        def of_group(key: Key) -> list[Floats]:
            spread = self._standings_of(key, self.options.measure).spread(reference)
            return [spread.error, spread.skew, spread.units]

        return Spread(*self._each(sums, of_group, 3))

    def _each(self, sums: Sums, figures: Callable[[Key], Sequence[Floats | Mask]], count: int = 1) -> Floats:
        """For each row of sums, its model's item in each of the `count` arrays that `figures` gives for its group."""
        keys, group_of_row = sums.grouping(group_keys(sums))
        place = {name: index for index, name in enumerate(self.lineup.names)}
        models = np.array([place[name] for name in sums.keys["model"]], np.intp)
        found = np.full((count, len(sums)), np.nan)
        for key, rows in zip(keys, _rows_of_each(group_of_row), strict=False):
            if key in self.groups:
                found[:, rows] = np.array(figures(key))[:, models[rows]]
        return found


def plan_tournament(lineup: Lineup, options: CompareOptions) -> Plan:
    """One read, which brings back a few sums for each answer."""
    assert lineup.row_counts is not None
    source, rows = lineup.scan, lineup.scan.rows
    size = Counts.of(lineup.row_counts).scored if rows.spec.pick == "time" else lineup.row_counts["n"].sum()
    if size > limits.SUM_ROWS:
        raise InputError(
            f"--events any would have to fit {size:,.0f} forecasts, and the limit is {limits.SUM_ROWS:,}. "
            "Narrow the rows with --where or --since, choose fewer with --models, or use --events shared."
        )
    clashes = Clashes(rows, same_baseline=False)
    query = clashes.marked({"closed": f"MAX(resolved) OVER ({rows.dialect.partition(event_keys(rows))})"})
    query = query.derive("checked", {"status": case(("clash IS NOT NULL", Status.TIED), otherwise="status")})
    scan: RowScan = MeetingScan(source.engine, rows, query, source.clusters, clashes=clashes)
    of_answers = _answer_sums(scan)
    reading: Reading = scan, [score_totals(scan), *AnyEvents.cluster_questions(scan, options), of_answers]
    return Plan(reading, lambda scan: _fit(lineup, options, scan, scan.answer(of_answers)))


def _fit(lineup: Lineup, options: CompareOptions, scan: RowScan, sums: Sums) -> AnyEvents:
    assert lineup.row_counts is not None
    rows, fine = scan.rows, scan_for_scores(scan)
    answers = Answers.of(sums, lineup.names, event_keys(rows), scan.clusters)
    _check_links(answers, lineup)
    groups = {(): answers}
    if rows.keys:
        keys, group_of_row = sums.grouping(list(rows.keys))
        groups |= {key: answers.take(own) for key, own in zip(keys, _rows_of_each(group_of_row), strict=True)}
    return AnyEvents(lineup, options, scan, _with_all_models(fine, lineup), lineup.row_counts, groups)


def _answer_sums(scan: RowScan) -> Grouped:
    rows = scan.rows
    by = list(dict.fromkeys(["model", *event_keys(rows), *scan.clusters]))
    query = scan.query.where("weighty", f"{IS_SCORED} AND weight > 0" if rows.weighted else IS_SCORED)
    if rows.spec.pick == "time":
        query = query.derive("lead_times", {"lead_time": rows.dialect.seconds_between("moment", "closed")})
        by.append("lead_time")
    weight = "weight" if rows.weighted else "1"
    missed = "0" if rows.spec.clip else indicator(status_in([Status.CERTAIN_MISS]))
    sums = {"weight": weight, "loss": f"{weight} * loss", "brier": f"{weight} * brier", "misses": missed}
    return Grouped(query.group("answers", by, {name: f"SUM({value})" for name, value in sums.items()}), by)


def _with_all_models(fine: Sums, lineup: Lineup) -> Sums:
    """With a row of zeros for each forecaster who has no scored forecast, so that they are still listed."""
    absent = sorted(set(lineup.names) - set(fine.keys["model"]))
    keys = {
        key: [*column, *(absent if key == "model" else (column[0] for _ in absent))]
        for key, column in fine.keys.items()
    }
    return Sums(keys, {name: np.append(column, np.zeros(len(absent))) for name, column in fine.values.items()})


def _check_links(answers: Answers, lineup: Lineup) -> None:
    sets = [[lineup.names[place] for place in members] for members in answers.linked_sets()]
    if len(sets) == 1 and len(sets[0]) > 1:
        return
    if len(sets) == 1:
        raise InputError(f"Only {listing(sets[0])} has a forecast that counts, and compare needs two. Check the rows.")
    outside = [name for names in sets[1:] for name in names]
    if len(sets[0]) == 1:
        remedy = "If events were split among them at random, as in an A/B test, use --events separate."
    else:
        remedy = "Rank one set at a time: name it with --models, or leave the others out with --where."
    raise InputError(
        f"No common question links {listing(outside, 5)} to {listing(sets[0], 5)}, even through others, so a better "
        f"forecaster cannot be told from easier questions. Check {event_titles(lineup.scan.rows)}. {remedy}"
    )


def _has_enough_questions(spread: Spread) -> Mask:
    return np.asarray(np.rint(spread.units) >= LEAST_QUESTIONS)


def _rows_of_each(group_of_row: Indices) -> list[Indices]:
    return np.split(np.argsort(group_of_row, kind="stable"), np.cumsum(np.bincount(group_of_row))[:-1])
