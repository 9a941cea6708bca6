"""All the checks that some rules call for, from one read of a scan."""

from dataclasses import replace
from typing import Any

import numpy as np

from logloss.analyses.command import result_of
from logloss.analyses.monitoring.coverage import coverage
from logloss.analyses.monitoring.drift_findings import reference_findings
from logloss.analyses.monitoring.drift_gate import no_drift
from logloss.analyses.monitoring.feed import Feed
from logloss.analyses.monitoring.freshness import fresh, newest_day
from logloss.analyses.monitoring.history import (
    History,
    gate_terms,
    period_questions,
    window_clusters,
    with_history_keys,
)
from logloss.analyses.monitoring.keyed_table import keyed_table
from logloss.analyses.monitoring.limit_gates import Groups, limit_levels, limits
from logloss.analyses.monitoring.one_check import FAIL, INCONCLUSIVE, PASS, Check, Record
from logloss.analyses.monitoring.outcome_gate import outcomes_in
from logloss.analyses.monitoring.pooling import may_be_clustered
from logloss.analyses.monitoring.results import CheckRecord, CheckResult
from logloss.analyses.monitoring.rules import Rules, same_name
from logloss.analyses.monitoring.watch import Watch
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import score_totals
from logloss.analyses.scoring.findings import clipping_matters, findings_of
from logloss.analyses.scoring.maturity import between
from logloss.analyses.scoring.misreadings import hard_labels, looks_inverted
from logloss.render import words
from logloss.result import Finding
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.questions import Question
from logloss.scan.rows import RowScan
from logloss.settings.window import Window
from logloss.sums import Sums

#: The gravest first.
_EXIT_CODES = {FAIL: 1, INCONCLUSIVE: 3, PASS: 0}
_FIELDS = [name for name in CheckRecord.__annotations__ if name not in ("key", "scope")]


def run_gate(scan: Scan, rules: Rules, shown: Window | None, *, live: bool = True) -> CheckResult:
    """A gate that is not `live` is judged as at its newest row."""
    history = _read(scan, rules, shown)
    scan, counts, hidden = history.scan, Counts.of(history.inside), 0
    feed = _feed(history, rules)
    own = _models_named(history, [rules.candidate])
    key = {scan.roles.model.title: own[0]} if scan.roles.model and own else {}
    drifts, findings = _drift(history, rules, feed, key, live=live)
    if counts.scored:
        pairs, from_pairs = _candidate(history, rules)
        groups = Groups(history, rules, key)
        ages = fresh(scan, _of_models(history.inside, own), rules.most_days, key) if live else ()
        checks = [*limits(groups, rules), *drifts, *pairs, *ages]
        checks += [check for check in coverage(feed, rules) if check.status != PASS or not _has(pairs, "coverage")]
        checks += outcomes_in(feed)
        evidence = Evidence(scan, history.inside, history.scores())
        findings = [*findings_of(evidence, [looks_inverted, hard_labels, clipping_matters]), *findings, *from_pairs]
        hidden = groups.hidden
    else:  # though young rows can give an early warning
        checks = [check for check in drifts if check.status == FAIL]
        checks.append(Check("has_data", INCONCLUSIVE, history.explain_emptiness(), n=0))

    status = next(status for status in _EXIT_CODES if any(each.status == status for each in checks))
    table = keyed_table([vars(each) for each in checks], _FIELDS)
    fields = {"status": status, "checks": table, "hidden_groups": hidden} | history.account()
    settings = history.settings() | rules.settings() | {"as_of": scan.spec.as_of}
    result = result_of(CheckResult, scan, counts, fields, "checks", findings, settings)
    return replace(result, exit_code=_EXIT_CODES[status])


def _read(scan: Scan, rules: Rules, shown: Window | None) -> History:
    dated = scan.dated() if scan.roles.time else None
    scan, by = (dated, ["day"]) if dated else (scan, [])
    if dated and not scan.spec.every and isinstance(scan, RowScan) and scan.may_have_clusters:
        weeks = {"period": scan.rows.dialect.period_start("day", "week")}
        scan = scan.continued(scan.query.derive("weeks", weeks))
    scan = with_history_keys(scan, shown)
    has_periods = bool(scan.spec.every)
    terms = gate_terms(scan, drift=rules.watches_drift and has_periods)
    questions: list[Question] = [score_totals(scan, by, terms)]
    if rules.watches_drift and has_periods:
        questions += period_questions(scan)
    for keys in limit_levels(scan, rules):
        groupings = [keys, [*keys, "period"]] if dated else [keys]
        questions += [window_clusters(scan, each) for each in groupings if may_be_clustered(scan, each)]
    return History.read(scan.foreseeing(*questions), rules.normal, shown, by, terms, may_be_empty=True)


def _feed(history: History, rules: Rules) -> Feed:
    """With a candidate, other models' gaps are no concern of the gate's."""
    models = _models_named(history, [rules.candidate, rules.reference])
    window, past = _of_models(history.inside, models), _of_models(history.fine, models)
    if newest := newest_day(window, history.scan.spec.as_of):
        past = past.take(between(past, None, history.window.until))
    return Feed(history.scan, window, past, newest)


def _drift(
    history: History, rules: Rules, feed: Feed, candidate: Record, *, live: bool
) -> tuple[list[Check], list[Finding]]:
    spec = history.scan.spec
    if not rules.watches_drift or not history.fine["scored"].any():
        return [], []
    if not spec.every:
        message = (
            "Drift needs to know when each forecast was made. Name that column with --time, or give --time none "
            "and check without drift."
        )
        return [Check("no_drift", INCONCLUSIVE, message)] if live and not spec.timeless else [], []
    watch = Watch.of(history)
    today = history.last_day if live else min(history.last_day, feed.newest or history.last_day)
    return no_drift(watch, today, rules.most_days, candidate), reference_findings(watch)


def _candidate(history: History, rules: Rules) -> tuple[list[Check], list[Finding]]:
    if rules.candidate is None:
        return [], []
    from logloss.analyses.monitoring.candidate_gate import candidate_checks

    return candidate_checks(history, rules)


def _models_named(history: History, names: list[str | None]) -> list[Any]:
    """The values that the model column has for these models, if they have rows of their own."""
    roles = history.scan.roles
    if not roles.model or len(roles.forecasts) > 1:
        return []
    models, found = list(dict.fromkeys(history.inside.keys["model"])), []
    for name in filter(None, names):
        found += ([m for m in models if words.cell(m) == name] or [m for m in models if same_name(m, name)])[:1]
    return found


def _of_models(sums: Sums, models: list[Any]) -> Sums:
    return sums.take(np.array([model in models for model in sums.keys["model"]], bool)) if models else sums


def _has(checks: list[Check], name: str) -> bool:
    return any(check.name == name for check in checks)
