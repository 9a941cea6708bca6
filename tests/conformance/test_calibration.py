"""Calibration, thresholds and recalibration on every engine."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from scipy import special
from sklearn import metrics

import logloss
from logloss.analyses.calibrating import histograms
from tests import reference
from tests.calibration.samples import NAMES, long, over_classes, stretched, ten_days, wide

P, Y = reference.sample(240)
INDEX = np.arange(240)


def test_exact_figures_with_weights_clusters_and_extremes(load):
    p, y, w = np.r_[P[:-4], 0, 1, 1e-300, 1 - 1e-12], np.r_[Y[:-4], 0, 1, 0, 1], 1.0 + INDEX % 3
    columns = {
        "p": [*p, 0.5, None],
        "y": [*y, None, 1],
        "w": [*w, 1, 1],
        "g": np.arange(242) % 2,
        "u": np.arange(242) // 3,
    }
    options = {"weight": "w", "by": "g", "cluster": "u"}
    result, local = logloss.calibration(**load(columns), **options), logloss.calibration(pa.table(columns), **options)
    assert result.overall["roc_auc"] == approx(metrics.roc_auc_score(y, p, sample_weight=w))
    assert result.overall["average_precision"] == approx(metrics.average_precision_score(y, p, sample_weight=w))
    assert result.groups[1]["slope_ci_lower"] == approx(local.groups[1]["slope_ci_lower"])
    assert [row["ci_upper"] for row in result.bins] == approx([row["ci_upper"] for row in local.bins])


def test_the_grid_and_its_finer_pass(load, monkeypatch):
    monkeypatch.setattr(histograms, "EXACT_ROWS", 0)
    p = np.r_[0.31 + P[:-3] / 1000, 0.3, 0.7, 0.29]
    result = logloss.calibration(**load({"p": p, "y": Y}), bins=100)
    assert (
        abs(result.overall["roc_auc"] - metrics.roc_auc_score(Y, p)) <= result.overall["roc_auc_bound"] + 1e-12 < 0.002
    )
    assert {row["lower"]: row["n"] for row in result.bins if row["n"]} == {0.29: 1, 0.3: 1, 0.31: 237, 0.7: 1}


def test_long_classes_against_the_rest(load):
    z = np.random.default_rng(0).normal(0, 2, (80, 3))
    y = (z + np.random.default_rng(1).gumbel(size=z.shape)).argmax(axis=1)
    columns = {"event": INDEX // 3, "k": list("abc") * 80, "p": z.ravel(), "y": np.repeat(np.array(list("abc"))[y], 3)}
    result = logloss.calibration(**load(columns), class_column="k", id="event", scale="logit")
    expected = metrics.roc_auc_score(y, special.softmax(z, axis=1), multi_class="ovr", average=None)
    assert [row["roc_auc"] for row in result.classes] == approx(expected)
    assert result.top_label["base_rate"] == approx(np.mean(z.argmax(axis=1) == y))


def test_wide_classes_in_clusters_take_two_reads(load):
    p, y = over_classes(120)
    table, options = wide(p, y, user=np.arange(120) // 2), {"classes": NAMES.tolist(), "cluster": "user"}
    result, local = logloss.calibration(**load(table), **options), logloss.calibration(table, **options)
    assert result.top_label == approx(local.top_label) and result.classes[1]["ece"] == approx(local.classes[1]["ece"])
    assert load.dialect == "duckdb" or len(result.queries) == 2


def test_thresholds_and_the_cheapest(load):
    columns = {"p": pa.array([0.1, 0.3, 0.3, 0.7, 0.7, 0.9], pa.float32()), "y": [0, 0, 1, 1, 0, 1]}
    result = logloss.thresholds(**load(columns), threshold=[0.25, 0.75], cost_fp=1, cost_fn=4)
    assert [(row["tp"], row["fp"], row["cost"]) for row in result.thresholds] == [(3, 2, 2), (1, 0, 8)]
    assert (result.cheapest["threshold"], result.cheapest["cost"]) == (approx(0.3), 2)


def test_costs_from_columns(load):
    columns = {
        "p": [0.9, 0.3, 0.4, 0.6],
        "y": [1, 1, 0, 0],
        "amount": [10, 500, None, None],
        "fee": ["", "", "2", "$7"],
    }
    result = logloss.thresholds(**load(columns), threshold=0.5, cost_fp="fee", cost_fn="amount")
    assert (result.thresholds[0]["cost"], result.cheapest["threshold"], result.cheapest["cost"]) == (507, 0.3, 9)


def test_a_map_is_fitted_judged_and_applied(load, tmp_path):
    columns = {"p": np.r_[P[:-2], 0, 1], "y": np.r_[Y[:-2], 0, 1]}
    dated = columns | {"date": pa.array(np.datetime64("2026-03-01") + INDEX // 24), "market_id": INDEX // 2}
    for rows, method in ((columns, "isotonic"), (dated, "platt")):
        source = load(rows)
        result = logloss.recalibrate(**source, method=method, save=tmp_path / "map.json")
        assert result.held_out == approx(logloss.recalibrate(pa.table(rows), method=method).held_out)
    logloss.recalibrate(**source, apply=tmp_path / "map.json", output=tmp_path / "out.csv")
    written = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    assert written["calibrated_prob"] == approx(result.calibrator(written["p"]), rel=1e-9)


@pytest.mark.parametrize("load", ["postgres"], indirect=True)
def test_classes_in_clusters_are_repaired(load):
    table = wide(*over_classes(150, factor=1.3), date=ten_days(150), customer=np.arange(150) // 3)
    options = {"classes": NAMES.tolist(), "cluster": "customer"}
    held_out = logloss.recalibrate(load.source, table=load.table(table), **options).held_out
    assert held_out == approx(logloss.recalibrate(table, **options).held_out)
    assert held_out["clusters"] == held_out["n"] / 3


def test_maps_by_segment_agree_as_sql_and_as_a_callable(load):
    g = np.array(["it's", "a", None] * 200, object)
    table = pa.table(stretched(600, g=g, date=ten_days(600)))
    name = load.table(table)
    result, local = logloss.recalibrate(load.source, table=name, by="g"), logloss.recalibrate(table, by="g")
    assert len(result.calibrator.segments) == 3
    assert [group["difference"] for group in result.groups] == approx([group["difference"] for group in local.groups])
    rows = pa.Table.from_pylist(load.run(f"SELECT source.*, {result.sql} AS repaired FROM {name} AS source"))
    assert rows["repaired"].to_pylist() == approx(result.calibrator(rows["p"], rows.to_pydict()), rel=1e-9)


@pytest.mark.parametrize(
    ("shape", "options", "added"),
    [(wide, {"classes": NAMES.tolist()}, "calibrated_draw"), (long, {"class_column": "side", "id": "event"}, None)],
    ids=["wide", "long"],
)
def test_classes_are_repaired(load, tmp_path, shape, options, added):
    p, y = over_classes(150, factor=1.3, biases=(0, 1, 0))
    table = shape(p, y, date=ten_days(150))
    source = {"source": load.source, "table": load.table(table)}
    result = logloss.recalibrate(**source, save=tmp_path / "map.json", **options)
    assert result.held_out == approx(logloss.recalibrate(table, **options).held_out)
    expected = np.sort(result.calibrator(p)[:, 1] if added else result.calibrator(p).ravel())
    column = added or "calibrated_prob"
    assert sorted(row[column] for row in load.run(result.sql)) == approx(expected)
    logloss.recalibrate(**source, apply=tmp_path / "map.json", output=tmp_path / "out.parquet")
    assert np.sort(pq.read_table(tmp_path / "out.parquet")[column]) == approx(expected)
