"""Rows of several models that are added together, among which a bad one could hide."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from logloss.queries.query import Query
from logloss.queries.rows.cells import Cell
from logloss.scan.base import Scan
from logloss.scan.rows import RowScan
from logloss.schema import Column
from logloss.settings.roles import CONVENTIONAL_NAMES, conventional
from logloss.sums import Floats, Sums


def model_columns(scan: Scan) -> list[Column]:
    if scan.spec.model is not None and scan.roles.model:
        return [scan.roles.model]
    return conventional(scan.rows.relation.columns, CONVENTIONAL_NAMES["model"])


def model_keys(scan: Scan) -> list[str]:
    """The keys that tell models apart, as opposed to the events that they forecast."""
    segments, models = zip(scan.rows.segments, scan.roles.segments, strict=True), model_columns(scan)
    return ["model", *(key for key, c in segments if c in models or re.search("(?i)model|version", c.title))]


def with_finest_model(scan: Scan) -> Scan:
    """Given both a model's name and its version, watch the one that tells more models apart."""
    columns = model_columns(scan)
    free = [column for column in columns if column not in scan.roles.segments]
    if len(columns) < 2 or not free:
        return scan
    return _with_model(scan, free[int(np.argmax(_count_values(scan, free)))] if free[1:] else free[0])


def has_several_models(fine: Sums) -> bool:
    return "model" in fine.keys and len(fine.regroup(["model"])) > 1


def needs_model_series(scan: Scan) -> bool:
    """Unless the segments are just the models, each model has a series of its own."""
    return scan.roles.model is not None and scan.roles.segments != (scan.roles.model,)


def is_clustered(scan: Scan, keys: Sequence[str]) -> bool:
    """Events that repeat only because several models forecast them do not repeat in one model's rows."""
    if isinstance(scan, RowScan) and "model" in keys:
        return scan.repeats_within_models
    return bool(scan.clusters)


def may_be_clustered(scan: Scan, keys: Sequence[str]) -> bool:
    """For naming the questions of a read that may itself find the clusters."""
    return scan.clusters_are_open or is_clustered(scan, keys)


def possible_copies(scan: Scan, fine: Sums, sums: Sums) -> Floats:
    """How many times over each row of `sums` may hold the same events, where no id tells whether models share them."""
    ids_tell = scan.clusters or ((scan.roles.ids or scan.roles.events) and not scan.spec.independent)
    if ids_tell or "model" not in fine.keys:
        return np.ones(len(sums))
    models, largest = fine.regroup(list(dict.fromkeys([*sums.keys, "model"]))), np.zeros(len(sums))
    np.maximum.at(largest, models.grouping(list(sums.keys))[1], models["n"])
    return np.divide(sums["n"], largest, out=np.ones(len(sums)), where=largest > 0)


def titled_keys(scan: Scan, sums: Sums) -> dict[str, Any]:
    """The keys under their columns' names, the model first."""
    model = {scan.roles.model.title: sums.keys["model"]} if scan.roles.model and "model" in sums.keys else {}
    return model | scan.titled(sums.keys)


def titled_key(scan: Scan, keys: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    """One series' key."""
    titles = scan.rows.keys | ({"model": scan.roles.model.title} if scan.roles.model else {})
    return {titles[key]: value for key, value in zip(keys, values, strict=True)}


def _count_values(scan: Scan, columns: Sequence[Column]) -> Sequence[int]:
    if not isinstance(scan, RowScan):
        return [len(_with_model(scan, column).sums([], ["model"], may_be_empty=True)) for column in columns]
    cells = {f"model_{place}": Cell.of(column, scan.rows.dialect).key for place, column in enumerate(columns)}
    query = Query(scan.rows.relation.sql).derive("models", cells, scan.rows.inside_window)
    found = scan.engine.probe(query.group("kinds", list(cells), {}).sql(list(cells), limit=10_000))
    return [len({row[place] for row in found}) for place in range(len(columns))]


def _with_model(scan: Scan, column: Column) -> Scan:
    return scan.with_rows(scan.rows.with_roles(model=column))
