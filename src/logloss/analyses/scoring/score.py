"""How good the forecasts are."""

from typing import Annotated, Any, Unpack

from logloss.analyses.command import command, result_of
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import groups_table, scan_for_scores, score_clusters, score_totals, scores_by
from logloss.analyses.scoring.findings import score_findings
from logloss.analyses.scoring.maturity import pending_questions
from logloss.analyses.scoring.results import ScoreResult
from logloss.analyses.scoring.rolling import score_rolling
from logloss.opening.open import open_scan
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.settings.options import Option, Options


@command
def score(
    source: Any = None,
    *,
    rolling: Annotated[str | None, Option("30d", "score each day, or each --every, as --last would then")] = None,
    **options: Unpack[Options],
) -> ScoreResult:
    """Score forecasts: log loss with its interval, Brier score, and skill against a baseline.

    A forecast's loss is -ln of the probability that it gave to what happened, so lower is better.
    Skill is 1 - loss / the baseline's loss, so higher is better.

    Examples:
      logloss score predictions.parquet --last 30d --by country
      logloss score calls.csv --scale percent --baseline market
      logloss score postgresql://localhost/ml --table predictions --every week
      logloss score predictions.parquet --rolling 30d --every day

    In Python:
      >>> import logloss
      >>> result = logloss.score({"p": [0.7, 0.2, 0.9], "y": [1, 0, None]})
      >>> round(result.overall["log_loss"], 4), result.counts["pending"]
      (0.2899, 1)
    """
    if rolling is not None:
        return score_rolling(source, options, rolling)
    with open_scan(source, options) as scan:
        return score_scan(scan)


def score_scan(scan: Scan) -> ScoreResult:
    clusters = score_clusters(scan), score_clusters(scan, list(scan.rows.keys))
    scan = scan.foreseeing(score_totals(scan), *clusters, *pending_questions(scan))
    fine = scan_for_scores(scan)
    overall = scores_by(scan, fine)
    grouped = scores_by(scan, fine, list(scan.rows.keys)) if scan.rows.keys else overall
    groups, hidden = groups_table(scan, grouped.sums, grouped.fields)
    fields = {"overall": overall.first, "groups": groups, "hidden_groups": hidden}
    findings = score_findings(Evidence(scan, fine, overall))
    return result_of(ScoreResult, scan, Counts.of(fine), fields, "groups" if scan.rows.keys else "overall", findings)
