"""The figures of `calibration`, against scikit-learn and hand arithmetic."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression, isotonic_regression
from sklearn.linear_model import LogisticRegression

import logloss
from tests import reference

FORECASTS = st.one_of(st.integers(0, 10).map(lambda tenth: tenth / 10), st.floats(1e-6, 1 - 1e-6))
ROWS = st.lists(st.tuples(FORECASTS, st.integers(0, 1), st.sampled_from([0.5, 1.0, 7.0])), min_size=2, max_size=40)
SAME = ("n", "log_loss", "brier", "miscalibration", "discrimination", "ece", "slope", "roc_auc", "average_precision")


def overall(p, y, **options):
    return logloss.calibration({"p": p, "y": y}, **options).overall


def same(one, other, names=SAME, **tolerance):
    return {name: one[name] for name in names} == approx({name: other[name] for name in names}, **tolerance)


@given(ROWS.filter(lambda rows: len({y for _, y, _ in rows}) == 2), st.booleans())
def test_ranking_and_isotonic_fit_match_scikit_learn(rows, weighted):
    p, y, w = map(np.array, zip(*rows, strict=True))
    w = w if weighted else np.ones(len(p))
    found = logloss.calibration({"p": p, "y": y, "w": w}, weight="w" if weighted else None, clip=1e-9).overall
    fitted = IsotonicRegression().fit_transform(np.unique(p, return_inverse=True)[1], y, sample_weight=w)
    assert found["roc_auc"] == approx(metrics.roc_auc_score(y, p, sample_weight=w))
    assert found["average_precision"] == approx(metrics.average_precision_score(y, p, sample_weight=w))
    assert found["log_loss"] - found["miscalibration"] == approx(
        np.average(reference.losses(fitted, y), weights=w), abs=1e-9
    )
    assert found["brier"] - found["brier_miscalibration"] == approx(np.average((fitted - y) ** 2, weights=w), abs=1e-9)
    for total, prefix in (("log_loss", ""), ("brier", "brier_")):
        parts = found[f"{prefix}miscalibration"] - found[f"{prefix}discrimination"] + found[f"{prefix}uncertainty"]
        assert parts == approx(found[total], abs=1e-9)


def test_slope_and_intercept_are_a_logistic_regression_with_wald_intervals():
    p, y = reference.sample(3000, centre=-1)
    z = 1.2 * special.logit(p) + 0.3
    model = LogisticRegression(C=np.inf, tol=1e-10).fit(z[:, None], y)
    fitted, x = model.predict_proba(z[:, None])[:, 1], np.c_[np.ones(len(z)), z]
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ (x * (fitted * (1 - fitted))[:, None]))))
    found = overall(special.expit(z), y)
    assert (found["intercept"], found["slope"]) == approx((model.intercept_[0], model.coef_[0, 0]), abs=1e-5)
    reach = found["intercept_ci_upper"] - found["intercept"], found["slope_ci_upper"] - found["slope"]
    assert reach == approx(1.96 * errors, rel=0.04)


def test_copies_of_a_cluster_add_no_certainty():
    p, y = reference.sample(600)
    copies = {"p": np.tile(p, 9), "y": np.tile(y, 9), "user": np.tile(np.arange(600), 9)}
    for bins in (None, 5, 7):
        once, copied = (
            logloss.calibration({"p": p, "y": y}, bins=bins),
            logloss.calibration(copies, cluster="user", bins=bins),
        )
        assert same(once.overall, copied.overall, ["slope_ci_lower", "intercept_ci_upper"], abs=0.015)
        assert same(once.overall, copied.overall, ["chance_miscalibration"], rel=0.15)
        assert [b["ci_lower"] for b in copied.bins] == approx([b["ci_lower"] for b in once.bins], abs=0.02)


@pytest.mark.parametrize("cluster", ["none", "customer"])
def test_groups_that_are_worked_on_in_batches_keep_their_own_figures(monkeypatch, cluster):
    random = np.random.default_rng(0)
    p, shop = random.uniform(0.05, 0.95, 1200), random.integers(0, 12, 1200)
    y = np.where(shop == 5, None, (random.random(1200) < p).astype(int))  # one shop has nothing to score
    rows, options = (
        {"p": p, "y": y, "shop": shop, "customer": np.arange(1200) // 24},
        {"by": "shop", "cluster": cluster},
    )
    at_once = logloss.calibration(rows, **options).groups
    monkeypatch.setattr("logloss.stats.histogram._BATCH_CELLS", 150)
    groups = logloss.calibration(rows, **options).groups
    assert len(groups) == 11
    for group, alike in zip(groups, at_once, strict=True):
        own = shop == group["key"]["shop"]
        outcomes = y[own].astype(int)
        assert group["roc_auc"] == approx(metrics.roc_auc_score(outcomes, p[own]))
        fitted = IsotonicRegression().fit_transform(p[own], outcomes)
        assert group["log_loss"] - group["miscalibration"] == approx(metrics.log_loss(outcomes, fitted))
        assert same(group, alike, (*SAME, "slope_ci_lower", "intercept_ci_upper"))


def test_a_perfect_order_is_exactly_one_or_zero_in_every_group():
    p, shop = np.random.default_rng(0).uniform(0.05, 0.95, 3000), np.arange(3000) % 30
    y = ((p > 0.5) == (shop % 2 == 0)).astype(int)
    groups = logloss.calibration({"p": p, "y": y, "shop": shop}, by="shop").groups
    assert [(group["roc_auc"], group["roc_auc_ci_lower"]) for group in groups] == [(1, None), (0, None)] * 15


def test_each_group_has_the_figures_of_its_own_rows():
    p, y = reference.sample(900)
    g = np.arange(900) % 3
    result = logloss.calibration({"p": p.round(2), "y": y, "g": np.where(np.arange(900) < 5, 9, g)}, by="g", min_n=10)
    assert result.hidden_groups == 1
    assert same(result.overall, overall(p.round(2), y))
    for group in result.groups:
        own = (g == group["key"]["g"]) & (np.arange(900) >= 5)
        assert group.keys() - {"key"} == result.overall.keys()
        assert same(group, overall(p.round(2)[own], y[own]), rel=1e-6)


@pytest.mark.parametrize("centre", [0, -7])
def test_the_grid_is_close_to_exact_on_a_million_rows(centre):
    p, y = reference.sample(1_000_000, centre=centre)
    result = logloss.calibration({"p": p, "y": y})
    order = np.argsort(p)  # once, for all the peers
    grid, p, y = result.overall, p[order], y[order]
    fitted = isotonic_regression(y.astype(float))
    line = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-9).fit(special.logit(p)[:, None], y)
    exact = {
        "miscalibration": (reference.losses(p, y) - reference.losses(fitted, y)).mean(),
        "brier_miscalibration": ((p - y) ** 2 - (fitted - y) ** 2).mean(),
        "ece": np.abs(np.bincount((p * 10).astype(int), y - p)).sum() / len(y),
        "slope": line.coef_[0, 0],
        "roc_auc": metrics.roc_auc_score(y, p),
        "average_precision": metrics.average_precision_score(y, p),
    }
    assert len(result.queries) == 1
    assert same(grid, exact, exact, abs=1e-4)
    assert 0 < abs(grid["roc_auc"] - exact["roc_auc"]) <= grid["roc_auc_bound"] <= 0.002
    assert 2 < len(result.roc) <= 200
    assert min(row["n"] * row["base_rate"] for row in result.bins[3:]) > 20  # no bin is wasted on rare events


@pytest.mark.parametrize("heavy", [1, 10])
def test_a_crowd_at_the_top_is_put_in_order_for_the_average_precision(heavy):
    p, y = reference.sample(210_000, centre=-7)
    random = np.random.default_rng(0)
    z, w = random.normal(0, 1, 600), random.choice([1.0, heavy], len(p))
    p[:600], y[:600] = special.expit(1 + z / 50), random.random(600) < special.expit(z)
    found = logloss.calibration({"p": p, "y": y, "w": w}, weight="w").overall
    assert found["average_precision"] == approx(metrics.average_precision_score(y, p, sample_weight=w), abs=1e-5)


def test_exact_leaves_the_grid_at_any_size(monkeypatch):
    monkeypatch.setattr("logloss.analyses.calibrating.histograms.EXACT_ROWS", 100)
    p, y = reference.sample(40_000)
    found = overall(p, y, exact=True)
    assert (found["roc_auc"], found["roc_auc_bound"]) == (approx(metrics.roc_auc_score(y, p), abs=1e-12), 0)
    assert overall(p, y)["roc_auc_bound"] > 0


@pytest.mark.parametrize("spread", [0.1, 1e-3, 1e-6])
def test_bunched_forecasts_get_one_finer_pass(spread):
    z = np.random.default_rng(1).normal(0, 1, 210_000)
    y = (np.random.default_rng(2).random(len(z)) < special.expit(z)).astype(int)
    result = logloss.calibration({"p": special.expit(spread * z - 2), "y": y})
    assert len(result.queries) == 2
    assert abs(result.overall["roc_auc"] - metrics.roc_auc_score(y, z)) <= result.overall["roc_auc_bound"] <= 0.002


def test_cells_of_one_forecast_add_nothing_to_the_bound():
    p, y = reference.sample(210_000)
    result = logloss.calibration({"p": p.round(1), "y": y})
    assert (result.overall["roc_auc_bound"], len(result.queries)) == (0, 1)
    assert result.overall["roc_auc"] == approx(metrics.roc_auc_score(y, p.round(1)), abs=1e-12)
    assert result.overall["average_precision"] == approx(metrics.average_precision_score(y, p.round(1)), abs=1e-12)


def test_exact_is_refused_past_the_limit(monkeypatch):
    monkeypatch.setattr(logloss.limits, "SUM_ROWS", 1000)
    with pytest.raises(logloss.InputError, match="2,000 distinct forecasts"):
        overall(*reference.sample(2000), exact=True)


@pytest.mark.parametrize("bins", [10, 100, 40, 1000])
@pytest.mark.parametrize("kind", [pa.float64(), pa.float32()])
@pytest.mark.parametrize("whole", [1, 100])
def test_a_forecast_on_an_edge_is_in_the_bin_above(bins, kind, whole):
    edges = pa.array([k * whole / bins for k in range(bins + 1)], kind).to_numpy()
    p = np.concatenate([edges, np.nextafter(edges[1:-1], edges.dtype.type(0))])
    scale = "percent" if whole == 100 else "probability"
    result = logloss.calibration({"p": p, "y": np.arange(len(p)) % 2}, bins=bins, scale=scale)
    assert [row["n"] for row in result.bins] == [2] * bins


def test_bins_have_wilson_intervals_and_empty_ones_stay():
    first, second = logloss.calibration({"p": [0.2] * 10, "y": [1] * 3 + [0] * 7}, bins=2).bins
    assert (first["ci_lower"], first["ci_upper"]) == approx((0.1078, 0.6032), abs=1e-4)
    assert (second["n"], second["base_rate"], second["lower"], second["upper"]) == (0, None, 0.5, 1)


@pytest.mark.parametrize("bins", [None, 2, 7, 10])
def test_rows_without_weight_are_counted_in_their_bins(bins):
    p = [0.01, 0.1, 0.35, 0.6, 0.9, 1]
    result = logloss.calibration({"p": p, "y": [0, 0, 1, 1, 0, 1], "w": [0, 1, 0, 1, 1, 0]}, weight="w", bins=bins)
    for table in (result.bins, result.spread):
        assert [row["n"] for row in table] == np.histogram(p, [0, *(row["upper"] for row in table)])[0].tolist()
    assert "nan" not in str(result).lower()


@pytest.mark.parametrize("rows", [500, 210_000])
def test_default_bins_hold_the_rows_between_their_edges(rows):
    p, y = reference.sample(rows, centre=-2, spread=7)
    bins = logloss.calibration({"p": p, "y": y}).bins
    assert [row["n"] for row in bins] == np.histogram(p, [0, *(row["upper"] for row in bins)])[0].tolist()


@pytest.mark.parametrize(
    ("p", "y", "reason"),
    [
        ([0.2], [1], "one outcome"),
        ([0.9, 0.8, 0.6], [0, 0, 0], "one outcome"),
        ([0.2] * 4, [1, 0, 0, 1], "all the same"),
        ([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], "separate"),
        ([0.1, 0.5, 0.5, 0.9], [1, 1, 0, 0], "separate"),
        ([0.0, 1.0, 1.0], [0, 1, 0], "0 or 1"),
        ([0.0, 0.3, 0.6], [0, 1, 1], "only one outcome"),
    ],
)
def test_undefined_figures_are_null_with_a_reason(p, y, reason):
    result = logloss.calibration({"p": p, "y": y})
    assert result.overall["slope"] is result.overall["intercept"] is None
    assert reason in result.overall["reason"]
    assert "nan" not in (result.to_text("table") + result.to_text("json")).lower()


def test_a_group_without_scored_rows_is_shown_on_request(cli):
    line, csv = "calibration in.csv --by g --min-n 0 --cluster u", "p,y,g,u\n.2,0,a,1\n.7,1,a,2\n.4,,b,3\n"
    assert cli(line, csv).code == 0
    assert cli(line + " --format json").json["groups"][1]["reason"] == "no figures, as no rows were scored"


def test_wild_logits_keep_their_order():
    z = [-math.inf, -1e40, -900, -40, -1, 0, 1, 40, 41, 900, 1e40, math.inf]
    y = [0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1]
    found = overall(z, y, scale="logit")
    assert found["roc_auc"] == approx(metrics.roc_auc_score(y, range(12)))
    assert found["certain_forecasts"] == 2


@pytest.mark.parametrize(
    ("shape", "scale"), [("wide", "probability"), ("wide", "logit"), ("long", "logit"), ("long", "odds")]
)
def test_each_class_is_set_against_the_rest(shape, scale):
    random = np.random.default_rng(3)
    z = random.normal(0, 1.5, (300, 3))
    p, names = special.softmax(z, axis=1), np.array(["Away", "Draw", "Home"])
    y, g = (random.random((300, 1)) > p.cumsum(axis=1)).sum(axis=1), np.arange(300) % 2
    written = {"probability": p, "logit": z + 5, "odds": 1 / p}[scale]
    shared = {"y": names[y], "g": g, "event": np.arange(300), "team": np.arange(300) // 4}
    if shape == "wide":
        source, options = shared | dict(zip(names.tolist(), written.T, strict=True)), {"classes": names.tolist()}
    else:
        source = {name: np.repeat(column, 3) for name, column in shared.items()}
        source, options = (
            source | {"p": written.ravel(), "k": np.tile(names, 300)},
            {"class_column": "k", "id": "event"},
        )
    result = logloss.calibration(source, scale=scale, by="g", cluster="team", **options)
    assert result.overall["log_loss"] == approx(metrics.log_loss(y, p))
    assert result.counts["scored"] == 300
    for k, found in enumerate(result.classes):
        alone = logloss.calibration({"p": p[:, k], "y": y == k, "team": shared["team"], "g": g}, cluster="team", by="g")
        assert found["key"] == {"class": names[k]}
        assert same(found, alone.overall, [*SAME, "slope_ci_lower"], rel=1e-6)
        assert result.groups[3 + k]["key"] == {"g": 1, "class": names[k]}
        assert same(result.groups[3 + k], alone.groups[1], [*SAME, "slope_ci_lower"], rel=1e-6)
    assert "Each class against the rest" in str(result)


def test_a_rollup_gives_the_grid_figures_and_its_bound(tmp_path):
    p, y = reference.sample(4000)
    rows, path = {"p": p, "y": y, "date": np.datetime64("2026-03-02") + np.arange(4000) % 9}, tmp_path / "sums.parquet"
    logloss.rollup(pa.table(rows), into=path, histogram=True)
    stored, exact = logloss.calibration(path, bins=20, every="week"), logloss.calibration(pa.table(rows), bins=20)
    assert 0 < abs(stored.overall["roc_auc"] - exact.overall["roc_auc"]) <= stored.overall["roc_auc_bound"]
    assert same(stored.overall, exact.overall, ["n", "log_loss", "ece"])
    assert [row["n"] for row in stored.bins] == [row["n"] for row in exact.bins]
    assert len(stored.groups) == 2
    for options in ({"exact": True}, {"bins": 7}):
        with pytest.raises(logloss.InputError, match="rollup"):
            logloss.calibration(path, **options)


@pytest.mark.parametrize("command", ["calibration", "calibration --by g", "thresholds --cost-fn 9 --by g"])
def test_the_view_fits_a_terminal(cli, command):
    p, y = reference.sample(400, centre=-3)
    run = cli(f"{command} in.csv", "p,y,g\n" + "".join(f"{a},{b},{b + a > 0.05}\n" for a, b in zip(p, y, strict=True)))
    assert run.code == 0
    assert max(map(len, run.out.splitlines())) <= 80
