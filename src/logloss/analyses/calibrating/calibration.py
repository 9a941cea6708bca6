"""Whether forecasts mean what they say, and how well they rank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Unpack

import numpy as np

from logloss import limits
from logloss.analyses.calibrating import reliability
from logloss.analyses.calibrating.diagnosis import diagnose
from logloss.analyses.calibrating.histograms import FirstPass, first_pass
from logloss.analyses.calibrating.next_step import next_step
from logloss.analyses.calibrating.results import CalibrationResult
from logloss.analyses.calibrating.second_pass import second_pass
from logloss.analyses.calibrating.verdicts import verdict_over_classes
from logloss.analyses.command import command, result_of
from logloss.analyses.scoring.evidence import Evidence
from logloss.analyses.scoring.fields import Scores, fields_of, groups_table, scores_by
from logloss.analyses.scoring.findings import DIAGNOSIS_RULES, findings_of
from logloss.errors import InputError
from logloss.opening.open import open_scan
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.settings.options import Option, Options
from logloss.stats.histogram import Mask
from logloss.sums import Sums
from logloss.table import Table, unclashed

ECE_BINS = 10


@command
def calibration(
    source: Any = None,
    *,
    bins: Annotated[int | None, Option("N", "equal-width bins, for the table and ECE", int)] = None,
    exact: Annotated[bool, Option("", "group by distinct forecast, however many rows there are")] = False,
    **options: Unpack[Options],
) -> CalibrationResult:
    """Tell a model that ranks badly from one that is too sure of itself.

    Splits the loss into miscalibration, discrimination and uncertainty, shows how often forecasts came
    true, and gives ROC AUC and average precision. With classes, it judges each and the top label.

    Examples:
      logloss calibration predictions.parquet --by model_name
      logloss calibration calls.csv --scale percent --bins 5
      logloss calibration games.csv --classes home,draw,away --label result

    In Python:
      >>> import logloss
      >>> result = logloss.calibration({"p": [0.1] * 100 + [0.9] * 100, "y": [0, 0, 0, 1] * 25 + [0, 1, 1, 1] * 25})
      >>> result.overall["verdict"], result.overall["roc_auc"]
      ('overconfident', 0.75)
    """
    with open_scan(source, options) as scan:
        return calibration_scan(scan.without_probe(), bins, exact)


def calibration_scan(scan: Scan, bins: int | None = None, exact: bool = False) -> CalibrationResult:
    if bins is not None and not 1 <= bins <= limits.BINS:
        raise InputError(f"--bins takes a count from 1 to {limits.BINS:,}, not {bins}.")
    first = first_pass(scan, list(scan.rows.keys), bins or ECE_BINS)
    evidence = Evidence(first.scan, first.fine, scores_by(first.scan, first.fine))
    return _Figures.of(first, bins, exact).result(evidence, np.ones(len(first.series), np.bool_))


def calibration_by_model(scan: Scan) -> dict[Any, CalibrationResult]:
    """A result for each model that has scored rows, from the reads that one would take. The scan has no groups."""
    first = first_pass(scan, [], ECE_BINS, apart=["model"])
    figures = _Figures.of(first, None, exact=False)
    return {
        model: figures.result(evidence, _is_of(model, first.series)) for model, evidence in _evidence_of_each(first)
    }


@dataclass(frozen=True)
class _Figures:
    """The figures and tables of every series."""

    first: FirstPass
    of_series: dict[str, Any]
    group_totals: Sums
    of_groups: dict[str, Any]
    tables: dict[str, reliability.SeriesRows]
    settings: dict[str, Any]

    @classmethod
    def of(cls, first: FirstPass, bins: int | None, exact: bool) -> "_Figures":
        known = first.closest or first.grid
        planned = reliability.equal_bins(first, bins) if bins else reliability.adaptive_bins(first, known)
        second = second_pass(first, exact, [first.series_keys, list(first.grid.totals.keys)], planned.sql)
        shown = planned if bins or second.closest is known else reliability.adaptive_bins(first, second.closest)
        tables = {"bins": reliability.bin_rows(second, shown, planned), "spread": reliability.spread_rows(first)}
        keys = list(first.scan.rows.keys)
        totals, of_series = diagnose(second, [])
        grouped = diagnose(second, keys) if keys else (totals, of_series)
        return cls(first, of_series, *grouped, tables | reliability.curve_rows(second), {"bins": bins, "exact": exact})

    def result(self, evidence: Evidence, own: Mask) -> CalibrationResult:
        """Of the series that `own` marks."""
        first = self.first
        is_top = _is_top_label(first, first.series)
        summary = self._table(self.of_series, np.arange(len(own)), own & ~is_top)
        groups, hidden = self._groups(top_label=False)
        fields: dict[str, Any] = {"overall": summary.records(1)[0], "groups": groups, "hidden_groups": hidden}
        if first.classes:
            [top_label] = Table(_rows(self.of_series, own & is_top)).records()
            overall = _over_classes(summary, top_label, evidence.overall)
            fields |= {"overall": overall, "classes": summary, "top_label": top_label}
            bins = self.tables["bins"]
            fields["top_label_groups"] = self._groups(top_label=True)[0]
            fields["top_label_bins"] = Table(_rows(bins.columns, (own & is_top)[bins.series]))
        off_in_groups = any(verdict != "no_evidence" for verdict in groups.columns["verdict"])
        fields |= vars(next_step(evidence, first.fine, fields["overall"], off_in_groups))
        fields |= {name: self._table(rows.columns, rows.series, own & ~is_top) for name, rows in self.tables.items()}
        main = "groups" if first.scan.rows.keys else "classes" if first.classes else "overall"
        findings, counts = findings_of(evidence, DIAGNOSIS_RULES), Counts.of(evidence.fine)
        return result_of(CalibrationResult, first.scan, counts, fields, main, findings, self.settings)

    def _table(self, columns: Mapping[str, Any], series: Any, chosen: Mask) -> Table:
        first, rows = self.first, chosen[series]
        if not first.classes:
            return Table(_rows(columns, rows))
        indices = np.array(first.series.keys["class_index"])[series[rows]]
        return Table(_rows(columns, rows), _class_key(first, indices.tolist()))

    def _groups(self, top_label: bool) -> tuple[Table, int]:
        first, totals = self.first, self.group_totals
        if not first.scan.rows.keys:
            return Table({name: [] for name in self.of_groups}, {}), 0
        rows = _is_top_label(first, totals) == top_label
        sized = Sums(totals.keys, {"n": totals["cell_n"]}).take(rows)
        table, hidden = groups_table(first.scan, sized, _rows(self.of_groups, rows))
        if top_label or not first.classes:
            return table, hidden
        names = _class_key(first, sized.take(np.rint(sized["n"]) >= first.scan.spec.min_n).keys["class_index"])
        keys = {unclashed(title, names): column for title, column in (table.keys or {}).items()}
        return Table(table.columns, keys | names), hidden


def _rows(columns: Mapping[str, Any], chosen: Mask) -> dict[str, Any]:
    arrays = {name: np.array(c, object) if isinstance(c, list) else c for name, c in columns.items()}
    return {name: column[chosen] for name, column in arrays.items()}


def _is_top_label(first: FirstPass, totals: Sums) -> Mask:
    return np.asarray(np.array(totals.keys.get("class_index", [-1] * len(totals))) == len(first.classes))


def _is_of(model: Any, sums: Sums) -> Mask:
    return np.array([each == model for each in sums.keys["model"]], np.bool_)


def _class_key(first: FirstPass, indices: Sequence[int]) -> dict[str, list[str]]:
    return {"class": [first.classes[index] for index in indices]}


def _evidence_of_each(first: FirstPass) -> Iterator[tuple[Any, Evidence]]:
    scan, scores = first.scan, scores_by(first.scan, first.fine, ["model"])
    for model in scores.sums.take(scores.sums["weight"] > 0).keys["model"]:
        row, fine = _is_of(model, scores.sums), first.fine.take(_is_of(model, first.fine))
        sums = scores.sums.take(row)
        clustered = None if scores.clustered is None else scores.clustered.take(row)
        yield model, Evidence(scan, fine, Scores(sums, clustered, fields_of(scan, fine, sums, clustered)))


def _over_classes(classes: Table, top_label: Mapping[str, Any], score: Mapping[str, Any]) -> dict[str, Any]:
    """The multi-class score, with one verdict for all the classes."""
    overall = dict.fromkeys(classes.columns) | {name: score[name] for name in ("n", "log_loss", "brier")}
    overall |= {"certain_misses": score["certain_misses"], "partly_off": False}
    overall |= {"reason": "with classes, these figures are given for each class against the rest"}
    return overall | verdict_over_classes({row["key"]["class"]: row for row in classes.records()}, top_label)
