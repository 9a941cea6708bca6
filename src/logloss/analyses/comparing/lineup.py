"""The models in a source. Where each has rows of its own, finding them is the first of a comparison's two reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logloss import limits
from logloss.analyses.comparing.lineup_sql import NamedRows, event_keys, most_repeats, one_row_each
from logloss.analyses.comparing.model_names import find_models
from logloss.analyses.comparing.options import CompareOptions
from logloss.analyses.scoring.maturity import rows_of
from logloss.errors import InputError, listing, plural
from logloss.queries.aggregate import Term, add_up_terms
from logloss.queries.rows.clean import CleanRows
from logloss.queries.rows.columns import numbered
from logloss.queries.rows.forecasts import REFERENCE_CLIP
from logloss.queries.terms import CERTAIN_MISSES, COUNT_TERMS
from logloss.scan.questions import Memory, Totals
from logloss.scan.rows import RowScan
from logloss.settings.roles import Finder, NoColumn, inventory
from logloss.stats.histogram import Mask
from logloss.sums import Sums

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Lineup:
    scan: RowScan  # of the source, with the clusters of one model's rows
    names: list[str]
    #: The source's rows, counted by group and model. None where each model has a column.
    row_counts: Sums | None = None
    was_wide: bool = False  # each model's column has been turned into rows

    @property
    def is_wide(self) -> bool:
        return self.row_counts is None

    def clipped(self) -> "Lineup":
        rows = self.scan.rows.with_spec(clip=REFERENCE_CLIP)
        return replace(self, scan=RowScan(self.scan.engine, rows, known_clusters=self.scan.clusters))


def find_lineup(scan: RowScan, options: CompareOptions, also_by: Sequence[str], row_counts: Sums | None) -> Lineup:
    if len(scan.roles.forecasts) == 1:
        rows = NamedRows.of(_with_models_and_ids(scan.rows, needs_id=options.events != "separate"))
        if row_counts is None or options.models or not all(map(_is_name, row_counts.keys["model"])):
            return _count_rows(RowScan(scan.engine, rows), options, also_by)
        scan, names = RowScan(scan.engine, rows, known_clusters=scan.clusters), sorted(set(row_counts.keys["model"]))
        _check_models(scan, names, row_counts)
        return Lineup(scan, names, row_counts)
    scan = _with_chosen_columns(scan, options.models)
    if options.events == "shared":
        return Lineup(scan, [forecast[0].title for forecast in scan.roles.forecasts])
    rows = NamedRows.of(one_row_each(scan.rows, needs_id=options.events == "any"))
    try:
        return replace(_count_rows(RowScan(scan.engine, rows), replace(options, models=()), also_by), was_wide=True)
    except InputError:
        scan.sums([], may_be_empty=True)  # an invalid cell is better told by its own row and column
        raise


def _is_name(value: object) -> bool:
    """Whether it is text, and not blank."""
    return isinstance(value, str) and bool(value.strip())


def _with_chosen_columns(scan: RowScan, models: Sequence[str]) -> RowScan:
    scan.spec.refuse("model", because="each --prob is a model already")
    forecasts = {forecast[0].title: forecast for forecast in scan.roles.forecasts}
    if len(forecasts) < len(scan.roles.forecasts):
        raise InputError("--prob names one column twice. Give each model's column once.")
    if models:
        chosen = tuple(forecasts[name] for name in find_models(list(forecasts), models))
        scan = RowScan(scan.engine, scan.rows.with_roles(forecasts=chosen), known_clusters=scan.known_clusters)
    if len(scan.roles.forecasts) > limits.MODEL_COLUMNS:
        raise InputError(
            f"--prob names {len(scan.roles.forecasts):,} models, and the limit is {limits.MODEL_COLUMNS}. "
            "Name fewer, or give each model rows of its own and use --model."
        )
    return scan


def _with_models_and_ids(rows: CleanRows, *, needs_id: bool) -> CleanRows:
    roles, find = rows.roles, Finder(rows.relation.columns, rows.spec)
    if not roles.model:
        raise InputError(
            "Where are the models? Repeat --prob for each model's column, or name the column that holds the "
            f"models' names with --model. {inventory(rows.relation.columns)}"
        )
    [model] = find.required("model")
    try:
        ids = find.required("id") if needs_id and not roles.needs_id else roles.ids
    except NoColumn as error:
        raise InputError(f"{error} If each event went to just one model, at random, add --events separate.") from None
    if model in (*roles.segments, *ids, *roles.clusters):
        raise InputError(f"{model.title!r} names the models, so it cannot be in --by, --id or --cluster too.")
    return rows.with_roles(
        model=model,
        ids=ids,
        needs_id=needs_id or roles.needs_id,
        events=tuple(column for column in roles.events if (column,) != ids),
        found=tuple(dict.fromkeys([*roles.found, *find.found])),
    )


def _count_rows(scan: RowScan, options: CompareOptions, also_by: Sequence[str]) -> Lineup:
    """One statement counts the rows and looks for repeats. Only then is it known whose faults matter."""
    rows = scan.rows
    counted_rows = _quick_to_count(rows) if options.events == "shared" else rows
    by = list(dict.fromkeys([*rows.keys, "model", *also_by]))
    questions = [Totals([*COUNT_TERMS, Term("n", counted_rows.unit, 0), CERTAIN_MISSES], by)]
    if rows.day_key and not rows.dialect.rereads_cheaply:
        questions.append(Totals(COUNT_TERMS, [rows.day_key, "model"]))
    clusters, candidates = _possible_clusters(rows, paired=options.events != "separate")
    answers = scan.fetch_together(
        [(add_up_terms(counted_rows.query, each.terms, each.by, rows.dialect), each.by) for each in questions]
        + [(most_repeats(counted_rows, keys[:1] if keys != rows.ids else keys), ["model"]) for keys in candidates]
    )
    found = set(answers[0].keys["model"])
    names = sorted(filter(_is_name, found))
    if options.models and names:
        names = find_models(names, options.models)
        answers = [_others_set_aside(sums, names) for sums in answers]
    elif rows.spec.skip_invalid:
        answers = [_nameless_invalid(sums, names) for sums in answers]
    if len(names) < len(found):
        rows = replace(NamedRows.of(rows), chosen=tuple(names))
    counted, repeats = answers[: len(questions)], answers[len(questions) :]
    repeated = [keys for keys, sums in zip(candidates, repeats, strict=True) if (sums["most"] > 1).any()]

    memory = Memory(list(zip(questions, counted, strict=True)))
    scan = RowScan(scan.engine, rows, known_clusters=next(iter(repeated), clusters), memory=memory)
    row_counts = scan.sums(questions[0].terms, questions[0].by)
    _check_models(scan, names, row_counts)
    return Lineup(scan, names, row_counts)


def _quick_to_count(rows: CleanRows) -> CleanRows:
    """Without the slow steps that the pairing will take anyway, and whose counts it gives."""
    if rows.spec.averages and not rows.roles.class_column:
        return rows.with_spec(pick="all")
    if not rows.spec.needs_id and not rows.spec.skip_invalid:
        return rows.with_roles(needs_id=False)  # the pairing stops at a blank id
    return rows


def _possible_clusters(rows: CleanRows, *, paired: bool) -> tuple[Keys, list[Keys]]:
    """The clusters unless something repeats within a model, and what may repeat, coarsest first."""
    roles, spec = rows.roles, rows.spec
    if roles.clusters:
        return tuple(numbered("cluster", roles.clusters)), []
    if spec.independent:
        return (event_keys(rows) if spec.averages else ()), []  # forecasts that were averaged are still one unit
    candidates: list[Keys] = [("market",)] if roles.market and (roles.market,) != roles.ids else []
    events = {
        (name, f"{name}_if_blank"): column for name, column in numbered("cluster_candidate", roles.events).items()
    }
    candidates += [keys for keys, column in events.items() if column in roles.ids]
    if spec.averages:
        return rows.ids, candidates
    # Where models are paired, an id can repeat only across groups.
    if rows.ids and (rows.keys or not paired):
        candidates.append(rows.ids)
    return (), candidates + [keys for keys, column in events.items() if column not in roles.ids]


def _others_set_aside(sums: Sums, names: Sequence[str]) -> Sums:
    chosen = is_among(sums, names)
    values = {name: np.where(chosen, column, 0) for name, column in sums.values.items()}
    if "set_aside" in sums:
        values["set_aside"] = np.where(chosen, sums["set_aside"], rows_of(sums))
    return Sums(sums.keys, values)


def _nameless_invalid(sums: Sums, names: Sequence[str]) -> Sums:
    """A row with no outcome yet stays pending, as it does with any other fault."""
    named = is_among(sums, names)
    values = {name: np.where(named, column, 0) for name, column in sums.values.items()}
    if "invalid" in sums:
        values["pending"] = sums["pending"]
        values["invalid"] = np.where(named, sums["invalid"], rows_of(sums) - sums["pending"])
    return Sums(sums.keys, values)


def is_among(sums: Sums, names: Sequence[str]) -> Mask:
    """For each row of sums, whether it is one of these models'."""
    wanted = set(names)
    return np.array([name in wanted for name in sums.keys["model"]], bool)


def _check_models(scan: RowScan, names: Sequence[str], row_counts: Sums) -> None:
    column = scan.roles.model.title if scan.roles.model else ""
    if nameless := row_counts["scored"][~is_among(row_counts, names)].sum():
        raise InputError(
            f"In {plural(nameless, 'row')}, the model in {column!r} is blank. "
            "Fill it in, choose models with --models, or add --skip-invalid to leave such rows out."
        )
    if len(names) < 2:
        raise InputError(
            f"{column!r} holds only the model {listing(names)}, and compare needs two. "
            "Check --model and any filter, or use logloss score."
        )
    if len(names) > limits.MODELS:
        raise InputError(
            f"{column!r} names more than {limits.MODELS:,} models, which is the limit. "
            "Check --model, or choose some with --models."
        )
