"""The dashboard: what it reads, and in Chromium over a file, a rollup and PostgreSQL."""

import os
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import duckdb
import numpy as np
import pandas as pd
import pytest

import logloss
from logloss.analyses.monitoring.reference import Reference
from logloss.engines.base import Engine
from logloss.web.dashboard.board import Dashboard
from logloss.web.dashboard.source import StartedWith
from logloss.web.forms import FormFields
from tests.web import samples
from tests.web.asking import downloaded, fits

expect = pytest.importorskip("playwright.sync_api", reason="needs the playwright package").expect
INCIDENT = "2026-05-11"


def two_models_and_an_incident(rows=9800, weeks=14):
    """From the eleventh week on, the challenger's forecasts for BR are back to front."""
    random = np.random.default_rng(2)
    events = samples.payments(rows, weeks).assign(
        date=lambda frame: pd.to_datetime(frame.date).dt.date,
        country=random.choice(["BR", samples.MARKUP], rows),
        channel=random.choice(["app", "web"], rows),
        shop=[f"shop {number}" for number in random.integers(0, 40, rows)],
    )
    is_hit = (events.country == "BR") & (events.date.astype(str) >= INCIDENT)
    challenger = events.assign(p=events.p.where(~is_hit, 1 - events.p))
    return pd.concat([events.assign(model="champion"), challenger.assign(model="challenger")], ignore_index=True)


ROWS = two_models_and_an_incident()
HIT = ROWS[(ROWS.model == "challenger") & (ROWS.country == "BR") & (ROWS.date.astype(str) >= INCIDENT)]
HIT_VIEW = {"only.model": "challenger", "only.country": "BR", "since": INCIDENT}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("dashboard") / "rows.parquet"
    ROWS.to_parquet(path)
    return path


@pytest.fixture
def queries(monkeypatch):
    """Every query that is run, with its engine."""
    seen, record = [], Engine.record
    monkeypatch.setattr(Engine, "record", lambda engine, sql: (seen.append((engine, sql)), record(engine, sql)))
    return seen


@pytest.fixture
def no_charts(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("logloss.render.report.page.inline_svg", lambda panel: "")


def shown(board, **fields):
    answer = board.answer(FormFields(fields))
    return answer.get("error") or samples.text_of(answer["html"])


def figure(rows):
    return f"{samples.loss(rows):.4f}"


def view_of(page):
    return dict(parse_qsl(urlsplit(page.url).query))


@pytest.mark.usefixtures("no_charts")
def test_narrowing_reads_nothing_and_every_read_keeps_the_window_and_the_connection(file, queries):
    with closing(Dashboard(StartedWith(str(file), {"since": "2026-03-09"}))) as board:
        shown(board)
        reads = len(queries)
        assert figure(HIT[HIT.channel == "app"]) in shown(board, **HIT_VIEW, by="channel")
        assert len(queries) == reads
        assert figure(HIT[HIT.shop == "shop 7"]) in shown(board, **HIT_VIEW, **{"only.shop": "shop 7"})
        assert len(queries) > reads
        assert "start logloss serve with a wider window" in shown(board, since="2026-03-02")
        assert "Scored rows run from 2026-03-09 to 2026-06-07." in shown(board, since="2026-07-01")
        assert "“From” is after “Through”" in shown(board, since="2026-05-02", until="2026-04-02")
    assert all("2026-03-09" in sql for _, sql in queries)
    assert len({engine for engine, _ in queries}) == 1


@pytest.mark.usefixtures("no_charts")
def test_a_database_file_stays_writable_and_its_changes_show(tmp_path):
    path = tmp_path / "private" / "log.duckdb"
    path.parent.mkdir()
    with duckdb.connect(path) as writer:
        writer.execute("CREATE TABLE log AS SELECT 0.7::DOUBLE AS p, 1 AS y")
    with closing(Dashboard(StartedWith(str(path), {"table": "log"}))) as board:
        assert "0.3567" in shown(board)
        with duckdb.connect(path) as writer:
            writer.execute("INSERT INTO log VALUES (0.2, 0)")
        os.utime(path, (0, 0))  # a clock may be too coarse to tell the two writes apart
        assert "0.2899" in shown(board)
        path.unlink()
        assert shown(board).startswith("There is no file log.duckdb.")


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("load", ["postgres"], indirect=True)
def test_postgres_is_signed_in_to_once_left_no_transaction_and_may_drop_the_connection(load):
    ours = "FROM pg_stat_activity WHERE application_name = 'logloss'"
    table = load.table(HIT)
    with closing(Dashboard(StartedWith(load.source, {"table": table}))) as board:
        assert figure(HIT) in shown(board)
        [session] = load.run(f"SELECT pid, state {ours}")
        assert session["state"] == "idle"
        load.run(f"DELETE FROM {table} WHERE channel = 'web'")
        left = HIT[HIT.channel == "app"]
        assert figure(left) in shown(board, read_again="yes")
        assert load.run(f"SELECT pid, state {ours}") == [session]
        load.run(f"SELECT pg_terminate_backend(pid, 5000) {ours}")
        assert figure(left[left.shop == "shop 7"]) in shown(board, **{"only.shop": "shop 7"})


@pytest.mark.usefixtures("no_charts")
def test_a_column_that_was_not_fetched_at_first_can_be_filtered_by(tmp_path):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect(tmp_path / "log.db")) as writer:
        HIT.astype({"date": str}).to_sql("log", writer, index=False)
    with closing(Dashboard(StartedWith(f"sqlite:///{tmp_path}/log.db", {"table": "log"}))) as board:
        assert figure(HIT[HIT.shop == "shop 7"]) in shown(board, **{"only.shop": "shop 7"})
        assert tmp_path.name not in shown(board)


@pytest.mark.usefixtures("no_charts")
def test_a_reference_before_the_window_shows_the_incident_and_stays_out_of_the_figures(file):
    options = {"since": INCIDENT, "reference_window": "2026-03-02..2026-04-26"}
    with closing(
        Dashboard(StartedWith(str(file), options, (), Reference.of(None, options["reference_window"])))
    ) as board:
        said = shown(board, **{"only.model": "challenger", "only.country": "BR"})
        assert "Drift · challenger" in said
        assert figure(HIT) in said
        assert "with a wider window" in shown(board, since="2026-03-02")


def narrow_to_the_incident(page):
    """The window starts with the incident, so a reference from inside it would hide the alarm."""
    page.get_by_label("Only model").select_option("challenger")
    page.get_by_label("Only country").select_option("BR")
    page.get_by_label("From", exact=True).fill(INCIDENT)
    page.get_by_label("Segment by").select_option("channel")
    board = page.locator("#board")
    expect(board).to_contain_text(figure(HIT[HIT.channel == "app"]))
    expect(board.locator(".conclusion")).to_contain_text(figure(HIT))
    expect(board.locator(".attention")).to_contain_text("Drift · challenger")
    expect(page.get_by_role("combobox", name="Window")).to_have_value("dates")
    assert view_of(page) == HIT_VIEW | {"by": "channel"}


def test_a_file_is_narrowed_by_controls_and_clicks_and_a_link_restores_the_view(page, showing, file):
    with showing(file, "--by", "country") as server:
        page.goto(server.address)
        board = page.locator("#board")
        board.locator("figure", has_text="Log loss by week").locator("[data-narrow]").last.hover()
        expect(page.get_by_role("tooltip")).to_contain_text("loss")

        board.locator(".attention [data-narrow]", has_text="BR").first.click()
        expect(page.get_by_label("Only country")).to_have_value("BR")
        expect(page.get_by_label("Only model")).to_have_value("challenger")
        page.go_back()
        expect(page.get_by_label("Only country")).to_have_value("")
        board.get_by_text("Figures by country").click()
        board.locator("tr[data-narrow]:visible", has_text=samples.MARKUP).first.press("Enter")
        expect(page.get_by_label("Only country")).to_have_value(samples.MARKUP)
        assert page.locator("img").count() == 0

        page.get_by_role("button", name="Show everything").click()
        narrow_to_the_incident(page)
        assert figure(HIT) in downloaded(page, "Download report")[1]
        link = page.url
        page.get_by_role("tab", name="Calculator").click()
        page.goto("about:blank")
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(link)
        expect(board.get_by_text(figure(HIT)).first).to_be_visible()
        expect(page.get_by_label("From", exact=True)).to_have_value(INCIDENT)
        expect(page.get_by_label("Only country")).to_have_value("BR")
        assert fits(page)


def test_a_rollup_in_the_browser(page, showing, file, tmp_path):
    logloss.rollup(file, by=["model", "country", "channel"], into=tmp_path / "daily.parquet")
    with showing(tmp_path / "daily.parquet") as server:
        page.goto(server.address)
        narrow_to_the_incident(page)
        page.locator(".strip i[data-narrow]").first.hover()
        expect(page.get_by_role("tooltip")).to_contain_text(f"{INCIDENT} · alarm")
        page.get_by_label("From", exact=True).press_sequentially("0525")
        expect(page.get_by_label("From", exact=True)).to_have_value("2026-05-25")
        page.get_by_role("combobox", name="Window").select_option("Latest 7 days")
        expect(page.locator("#board .conclusion")).to_contain_text(figure(HIT[HIT.date.astype(str) >= "2026-06-01"]))


@pytest.mark.parametrize("load", ["postgres"], indirect=True)
def test_postgres_in_the_browser(page, showing, load):
    with showing(load.source, "--table", load.table(ROWS)) as server:
        page.goto(server.address)
        narrow_to_the_incident(page)
        page.get_by_label("Filter by another column").select_option("shop")
        page.get_by_label("Only shop").select_option("shop 7")
        expect(page.locator("#board .conclusion")).to_contain_text(figure(HIT[HIT.shop == "shop 7"]))
