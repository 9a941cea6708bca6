"""Segments, windows, periods and the ways in which people write dates."""

from datetime import UTC, date, datetime, timedelta

import pytest

import logloss


def sizes(result):
    return {tuple(group["key"].values()): group["n"] for group in result.to_dict()["groups"]}


def dated(times, **options):
    return logloss.score({"date": times, "p": [0.5] * len(times), "y": [1] * len(times)}, **options)


def test_small_groups_are_hidden_but_stay_in_the_total():
    columns = {"shop": ["10", "9", "9", "10", None, None, "x"], "p": [0.5] * 7, "y": [1] * 7}
    result = logloss.score(columns, by="SHOP ", min_n=2)
    assert list(sizes(result).items()) == [(("9",), 2), (("10",), 2), ((None,), 2)]
    assert (result.hidden_groups, result.overall["n"]) == (1, 7)


def test_a_window_includes_both_ends():
    days = [date(2026, 3, 31) - timedelta(back) for back in (-1, 0, 30, 31)]
    assert dated(days, last="30d", as_of="2026-03-31").counts["read"] == 2
    assert dated(days, since=days[2], until=days[1]).counts["read"] == 2


def test_the_window_ends_today_by_default():
    today = datetime.now(UTC).date()
    assert dated([today, today - timedelta(2), today - timedelta(9)], last="1w").counts["read"] == 2


LATE_SUNDAY = datetime(2026, 3, 29, 22, 30)  # in Berlin, whose clocks went forward that day, it is Monday


@pytest.mark.parametrize(
    "time", [LATE_SUNDAY, LATE_SUNDAY.replace(tzinfo=UTC), "2026-03-29 22:30", "2026-03-29T18:30:00-04:00"]
)
def test_days_begin_in_the_stated_zone(time):
    assert sizes(dated([time], every="week")) == {("2026-03-23",): 1}
    assert sizes(dated([time], every="week", timezone="Europe/Berlin", since="2026-03-30")) == {("2026-03-30",): 1}


@pytest.mark.parametrize("day", [date(2026, 3, 1), "2026-03-01", "1 Mar 2026"])
@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_a_date_is_that_day_in_any_zone(day, zone):
    assert sizes(dated([day], every="month", timezone=zone)) == {("2026-03-01",): 1}


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", " %d %b %Y"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d %I:%M %p"),
    ],
)
def test_dates_that_read_one_way(spelling):
    written = [datetime(2026, *day, 15).strftime(spelling) for day in ((2, 1), (3, 14))]
    assert sizes(dated(written, every="day")) == {("2026-02-01",): 1, ("2026-03-14",): 1}


def test_bad_clocks_do_not_hide_the_date_that_decides():
    written = ["01/02/2026 10:00", "14/03/2026 --:--", "14/03/2026 10:00", "14/03/2026 24:30"]
    assert sizes(dated(written, every="day", skip_invalid=True)) == {("2026-02-01",): 1, ("2026-03-14",): 1}


def test_the_whole_column_decides_between_day_and_month():
    assert sizes(dated(["01/02/2026"] * 5000 + ["03/14/2026"], every="month"))[("2026-01-01",)] == 5000


@pytest.mark.parametrize(
    ("written", "options", "words"),
    [
        (["01/02/2026"], {}, "--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"),
        (["14/03/2026", "03/14/2026"], {}, "mixes"),
        (["01/02/2026 --:--", "01/02/2026 10:00", "01/02/2026 24:00"], {"skip_invalid": True}, "'%d/%m/%Y %H:%M' or"),
        (["14/03/0000", "14/03/2026", "14/03/9999", "03/14/2026"], {"skip_invalid": True}, "mixes"),
        (["01/02/26"], {"date_format": "%d/%m/%Y"}, "does not fit"),
        (["46023"], {}, "day numbers"),
    ],
)
def test_dates_are_never_guessed(written, options, words):
    with pytest.raises(logloss.InputError, match=words):
        dated(written, every="day", **options)


@pytest.mark.parametrize(
    ("written", "form"), [("01/02/2026", "%d/%m/%Y"), (1769904000, "%s"), ("2026-01-02", "%Y-%d-%m")]
)
def test_a_given_format_decides(written, form):
    assert sizes(dated([written], every="day", date_format=form)) == {("2026-02-01",): 1}


def test_a_stray_date_is_refused_before_every_day_up_to_it_is_rolled():
    with pytest.raises(logloss.Error, match="from 2026-01-01 to 9999-12-31"):
        logloss.score({"date": ["2026-01-01", "9999-12-31"], "p": [0.5, 0.5], "y": [0, 1]}, rolling="30d")


def test_ids_that_differ_only_in_two_counters_are_not_taken_for_repeats():
    ids = [f"store{a:03}-item{b:03}-day0001" for a in range(30) for b in range(30)]
    table = {"event_id": ids, "p": [0.3] * 900, "y": [0, 0, 1] * 300}
    assert logloss.score(table).settings["cluster"] == "none"


def test_an_event_is_the_cluster_when_the_id_is_finer():
    table = {"event_id": [*range(60)] * 2, "take": [1] * 60 + [2] * 60, "p": [0.3] * 120, "y": [0, 0, 1] * 40}
    assert logloss.score(table, id=["event_id", "take"]).overall["clusters"] == 60
