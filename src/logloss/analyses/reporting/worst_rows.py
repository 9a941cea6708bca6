"""Every model's costliest rows, fetched once, and the worst of them in any part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logloss.analyses.command import result_of
from logloss.analyses.reporting.part import PartScan
from logloss.analyses.reporting.store import IN_WINDOW
from logloss.analyses.scoring.fields import scan_for_scores
from logloss.analyses.scoring.results import RowsResult
from logloss.analyses.scoring.rows_sql import row_cost, shown_label
from logloss.queries.query import Query
from logloss.queries.rows.status import IS_SCORED
from logloss.scan.counts import Counts
from logloss.scan.rows import RowScan
from logloss.sums import Sums, product_name
from logloss.table import Table, unclashed

WORST_ROWS = 10
_MANY_TIMES = 100  # as many rows as are wanted


def costliest(scan: RowScan, keys: Sequence[str], most: int) -> tuple[Query, list[str]]:
    """A query for so many rows of each model, with these keys. Its "sums" are each of one row."""
    rows, dialect = scan.rows, scan.rows.dialect
    figures = {"prob": "p", "loss": "row_loss", "cost": "row_cost"}
    if rows.weighted:
        figures["weight"] = "weight"
    if rows.baseline:
        figures["baseline_loss"] = rows.baseline.row_loss()
    is_listed = f"{IS_SCORED} AND copies > 0" if rows.roles.trials else IS_SCORED
    query = scan.query.derive("listed_rows", {"row_loss": rows.forecasts[0].row_loss()}, is_listed)
    query = query.derive("costs", {"row_cost": row_cost(rows), "shown_label": shown_label(rows)})
    query = query.derive("figures", {f"shown_{name}": value for name, value in figures.items()})
    # With one key to sort by, an engine need keep only the top of each partition. Ties are settled afterwards.
    apart = dialect.partition(_ranked_apart(keys))
    query = query.derive("cost_ranks", {"cost_rank": f"ROW_NUMBER() OVER ({apart} ORDER BY shown_cost DESC)"})
    by = [*keys, "shown_label", "cost_rank"]
    query = query.where("costliest", f"cost_rank <= {most}")
    return query.group("worst_rows", by, {f"row_{name}": f"MAX(shown_{name})" for name in figures}), by


def reread_costliest(scan: RowScan, keys: Sequence[str], most: int, sums: Sums) -> Sums:
    """The answer to `costliest`. Ranking takes longer than reading, so the sums first rule out most rows."""
    rows, sums = scan.rows, sums.regroup(_ranked_apart(keys))
    sums = sums.take(sums["scored"] > 0)
    if len(sums) and sums["scored"].min() > _MANY_TIMES * most and not rows.weighted and not rows.roles.trials:
        mean = sums["loss"] / sums["weight"]
        spread = np.sqrt(np.maximum(sums[product_name("loss", "loss")] / sums["weight"] - mean**2, 0))
        is_high = f"loss > {rows.dialect.number(float(np.min(mean + spread)))} OR {rows.forecasts[0].certain_miss}"
        found = scan.fetch_sums(*costliest(scan.continued(scan.query.where("high_losses", is_high)), keys, most))
        if len(found) == most * len(sums):
            return found
    return scan.fetch_sums(*costliest(scan, keys, most))


def _ranked_apart(keys: Sequence[str]) -> list[str]:
    return [key for key in keys if key in ("model", IN_WINDOW)]


@dataclass(frozen=True)
class Costliest:
    rows: Sums  # from `costliest`
    kept: dict[str, str]  # the titles of the --keep columns, by key

    def of(self, part: PartScan) -> RowsResult | str:
        """The rows held are the costliest of all, so those in a part are its costliest too."""
        rows = self.rows.take(part.mask(self.rows))
        if not len(rows):
            return "None of the costliest rows of the whole source is among these."
        figures = {name.removeprefix("row_"): values for name, values in rows.values.items()}
        ties = [str(key) for key in rows.key_rows([*self.kept, "shown_label"])]
        order = sorted(range(len(rows)), key=lambda at: (-figures["cost"][at], -figures["loss"][at], ties[at]))
        rows = rows.take(np.array(order[:WORST_ROWS]))

        fine = scan_for_scores(part)
        total = math.inf if fine["certain_misses"].any() and part.spec.clip is None else float(fine["loss"].sum())
        own: dict[str, Any] = {"prob": rows["row_prob"], "label": rows.keys["shown_label"], "loss": rows["row_loss"]}
        own["share"] = [cost / total if 0 < total < math.inf else None for cost in rows["row_cost"].tolist()]
        own |= {name: rows[f"row_{name}"] for name in ("weight", "baseline_loss") if name in figures}
        theirs = {unclashed(title, own): rows.keys[key] for key, title in self.kept.items()}
        return result_of(RowsResult, part, Counts.of(fine), {"rows": Table(theirs | own), "worst": WORST_ROWS}, "rows")
