"""Reports on some days or segments of a source that has been read once."""

from contextlib import contextmanager
from datetime import date

import pandas as pd
import pytest

import logloss
from logloss.analyses.reporting.held import HeldSource
from logloss.analyses.reporting.report import report_needs
from logloss.opening.open import open_scan
from logloss.render.report.contents import View
from logloss.render.report.page import Page
from logloss.settings.roles import named
from tests.report import logs
from tests.web.samples import loss, section

LOG = logs.rivals()
WIDE = LOG.pivot(index=["event_id", "date", "country", "channel", "y"], columns="model", values="p").reset_index()
MAY = date(2026, 5, 6)


@contextmanager
def holding(source, **options):
    with open_scan(source, options, report_needs(options)) as scan:
        held = HeldSource(scan, options, columns=[named(scan.rows.relation.columns, "by", "channel")])
        held.report()
        yield held, scan.engine


@pytest.fixture(scope="module", params=["long", "wide", "rollup"])
def held(request, tmp_path_factory):
    """Its engine is closed, so any further read fails."""
    source, options = LOG, {}
    if request.param == "wide":
        source, options = WIDE, {"prob": ("champion", "challenger")}
    elif request.param == "rollup":
        source = tmp_path_factory.mktemp("views") / "daily.parquet"
        logloss.rollup(LOG, by=["country", "channel"], histogram=True, into=source)
    with holding(source, by=("country",), **options) as (held, _):
        pass
    return held


def test_the_window_chooses_what_is_shown_and_not_what_is_normal(held):
    whole, narrowed = (Page.of(held.report(view)) for view in (View(), View(since=date(2026, 5, 11))))
    assert narrowed.status == "needs_attention"
    assert narrowed.concerns[0].headline == whole.concerns[0].headline


def test_a_window_inside_an_incident_does_not_date_its_start(held):
    page = Page.of(held.report(View(since=date(2026, 5, 27))))
    assert page.concerns[0].headline.endswith("already in the week of 25 May 2026.")
    assert "or before the days shown" in page.concerns[0].action


def test_a_view_has_the_figures_of_its_rows(held, no_charts):
    report = held.report(View(since=MAY, only={"country": "BR", "channel": "web"}))
    rows = LOG[(LOG.date >= str(MAY)) & (LOG.country == "BR") & (LOG.channel == "web")]
    losses = {model["model"]: model["log_loss"] for model in report.summary.models}
    assert losses == pytest.approx({name: loss(own) for name, own in rows.groupby("model")})
    html = Page.of(report).body()
    assert all(f"{value:.4f}" in section(html, "Decomposition") for value in losses.values())
    assert "The report that this view narrows" in section(html, "Audit")
    if isinstance(report.comparison, str):
        assert "rollup" in report.comparison
        return
    pair, expected = report.comparison.pairs[0], logloss.compare(rows).pairs[0]
    assert pair["difference"] == pytest.approx(losses[pair["model"]] - losses[pair["reference"]])
    assert pair["ci_upper"] == pytest.approx(expected["ci_upper"])


def test_filters_combine_with_another_split(held):
    report = held.report(View(only={"model": "challenger", "country": "BR"}, by=["channel"]))
    rows = LOG[(LOG.model == "challenger") & (LOG.country == "BR")]
    [study] = report.studies
    losses = {group["key"]["channel"]: group["log_loss"] for group in study.segments[0].groups}
    assert losses == pytest.approx({name: loss(own) for name, own in rows.groupby("channel")})
    assert Page.of(report).conclusion[0].startswith("challenger has drift alarms")


def test_a_view_of_nothing_is_refused(held):
    with pytest.raises(logloss.InputError, match="No rows have 'FR' in 'country'"):
        held.report(View(only={"country": "FR"}))
    with pytest.raises(logloss.InputError, match="no rows are dated from 2027-01-01"):
        held.report(View(since=date(2027, 1, 1)))


def test_clusters_do_not_add_up_so_a_view_reads_them_again():
    log = logs.rivals(3000).assign(customer=lambda log: log.index % 3000 % 200)
    with holding(log, cluster=("customer",)) as (held, _):
        report = held.report(View(since=MAY, only={"channel": "web"}))
    same = {"cluster": "customer", "since": str(MAY), "where": "channel = 'web'"}
    expected = logloss.compare(log, **same)
    assert report.comparison.pairs[0]["ci_upper"] == pytest.approx(expected.pairs[0]["ci_upper"])
    assert report.summary.models[0]["ci_upper"] == pytest.approx(expected.models[0]["ci_upper"])


def test_another_split_of_the_models_comes_from_the_sums(held):
    comparison = held.report(View(since=MAY, only={"country": "BR"}, by=["channel"])).comparison
    if isinstance(comparison, str):
        assert "rollup" in comparison
        return
    rows, models = (LOG, {}) if comparison.settings["model"] else (WIDE, {"prob": ["champion", "challenger"]})
    expected = logloss.compare(rows[(rows.date >= str(MAY)) & (rows.country == "BR")], by="channel", **models)
    assert [pair["key"] for pair in comparison.pairs] == [{}, {"channel": "app"}, {"channel": "web"}]
    for pair, same in zip(comparison.pairs, expected.pairs, strict=True):
        assert {**pair, "key": 0} == pytest.approx({**same, "key": 0})


def test_a_column_on_which_the_models_differ_is_read_again():
    log = logs.rivals(1500)
    log.loc[(log.model == "champion") & (log.index % 5 == 0), "channel"] = "app"
    with holding(log) as (held, _):
        split, only = (held.report(view).comparison for view in (View(by=["channel"]), View(only={"channel": "web"})))
    assert [pair["n"] for pair in split.pairs] == [pair["n"] for pair in logloss.compare(log, by="channel").pairs]
    assert only.pairs[0]["n"] == logloss.compare(log[log.channel == "web"]).pairs[0]["n"]


def test_models_that_share_ids_are_still_clustered_by_their_market():
    log = logs.rivals(600).assign(market_id=lambda log: log.index % 600 % 40)
    with holding(log, id=("event_id",)) as (held, _):
        report = held.report()
    expected = logloss.compare(log, id="event_id")
    assert report.summary.models[0]["clusters"] == 40
    assert report.comparison.pairs[0]["ci_upper"] == pytest.approx(expected.pairs[0]["ci_upper"])


@pytest.mark.parametrize("has_tail", [True, False])
def test_the_worst_of_many_rows_are_those_that_rows_lists(has_tail):
    """Without a tail, too few losses stand out for the others to be ruled out."""
    log = logs.events(21_000)[["p", "y"]].assign(row=lambda log: log.index)
    log = log if has_tail else log.assign(p=0.4 + log.row / 1e7, y=(log.row % 5 > 0).astype(int))
    log.loc[7, "p"] = 1 - log.y[7]
    with open_scan(log, {}, report_needs({}, ["row"])) as scan:
        [study] = HeldSource(scan, {}, ["row"]).report().studies
    assert [row["row"] for row in study.worst.rows] == [
        row["row"] for row in logloss.rows(log, worst=10, keep="row").rows
    ]


def test_copies_of_a_model_do_not_narrow_the_health_checks_interval():
    one = LOG[LOG.model == "champion"]
    with holding(pd.concat([one.assign(model=name) for name in "abc"])) as (held, _):
        pooled = held.report(View(since=MAY)).health
    alone = logloss.score(one, since=MAY).overall
    [skill] = [check for check in pooled.checks if check["name"] == "min_skill" and not check["key"]]
    assert [skill["ci_lower"], skill["ci_upper"]] == pytest.approx(
        [alone["skill_ci_lower"], alone["skill_ci_upper"]], rel=0.01
    )
