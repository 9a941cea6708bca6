"""Where the model does worse than it expects to."""

from typing import Any, Unpack

from logloss import limits
from logloss.analyses.command import command, result_of
from logloss.analyses.monitoring.banding import banded_for_slices
from logloss.analyses.monitoring.keyed_table import keyed_table
from logloss.analyses.monitoring.results import SlicesResult
from logloss.analyses.monitoring.slice_search import MOST_SLICES, Search
from logloss.analyses.monitoring.slice_sources import HistogramSource, RowSource
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import scan_for_scores, score_clusters, score_totals, scores_by
from logloss.analyses.scoring.findings import certain_misses, findings_of, several_models
from logloss.analyses.scoring.maturity import outcomes_pending, pending_questions
from logloss.analyses.scoring.misreadings import hard_labels, looks_inverted
from logloss.errors import InputError
from logloss.opening.open import open_rows
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.settings.options import Options
from logloss.sums import Sums

_FIELDS = ("n", "log_loss", "expected_loss", "excess_loss", "base_rate", "p_value")


@command
def slices(source: Any = None, **options: Unpack[Options]) -> SlicesResult:
    """Search the --by columns, and each pair of them, for slices where the model does worse than it expects to.

    A calibrated model knows its own loss, so a hard slice is not a bad one. Miscalibration that all rows share is
    allowed for; logloss calibration shows that. A number with many values, such as an amount, is searched by its
    ranges. The chance of any false report is at most 5%.

    Examples:
      logloss slices predictions.parquet --by country --by channel --by amount
      logloss slices predictions.parquet --by model_name --by country --last 30d

    In Python:
      >>> import logloss
      >>> outcomes = [1, 0, 0, 0] * 100 + [1, 1, 1, 0] * 50
      >>> log = {"p": [0.25] * 600, "y": outcomes, "country": ["DE"] * 400 + ["BR"] * 200}
      >>> [found["key"] for found in logloss.slices(log, by="country").slices]
      [{'country': 'BR'}]
    """
    with open_rows(source, options) as scan:
        return slices_scan(scan)


def slices_scan(scan: RowScan) -> SlicesResult:
    _check_searchable(scan)
    scan = banded_for_slices(scan)
    whole = RowScan(scan.engine, scan.rows.with_roles(segments=()), scan.query, scan.clusters)
    whole = whole.foreseeing(score_totals(whole), score_clusters(whole), *pending_questions(whole))
    fine = scan_for_scores(whole)
    return _result(scan, whole, fine, Search.of(RowSource(scan)))


def slices_of_cells(scan: Scan, cells: Sums) -> SlicesResult:
    """For independent rows with two outcomes, from their `histogram_terms` by all the scan's keys and `cell`."""
    _check_searchable(scan)
    return _result(scan, scan, scan_for_scores(scan), Search.of(HistogramSource(scan, cells)))


def _result(scan: Scan, whole: Scan, fine: Sums, search: Search) -> SlicesResult:
    overall, rules = scores_by(whole, fine), [looks_inverted, hard_labels, certain_misses]
    if scan.roles.model not in scan.roles.segments:
        rules.append(several_models)
    findings = outcomes_pending(whole, fine) + findings_of(Evidence(whole, fine, overall), rules)
    fields = {
        "slices": keyed_table(search.found, _FIELDS),
        "tested": search.tested,
        "untested": search.untested,
        "more": len(search.found) == MOST_SLICES,
        "overall": overall.first,
    }
    return result_of(SlicesResult, scan, Counts.of(fine), fields, "slices", findings)


def _check_searchable(scan: Scan) -> None:
    if not scan.rows.keys:
        raise InputError("Name the columns to search with --by, as in --by country --by channel.")
    if len(scan.rows.keys) > limits.SLICE_COLUMNS:
        raise InputError(f"slices searches up to {limits.SLICE_COLUMNS} columns. Give fewer --by.")
    if scan.roles.label in scan.roles.segments:
        raise InputError(
            f"{scan.roles.label.title!r} is the outcome, so its slices would be hindsight. Drop that --by."
        )
