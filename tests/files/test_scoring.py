"""The readers under `score`. Four forecasts, whose loss is worked out by hand."""

import json
from datetime import date
from math import log

import duckdb
import pandas as pd
import pytest

import logloss
from tests.files.reading import save, save_workbook

ROWS = [(0.7, 1), (0.2, 0), (0.9, 0), (0.4, 1)]
LOSS = -(log(0.7) + log(0.8) + log(0.1) + log(0.4)) / 4
FRAME = pd.DataFrame(ROWS, columns=["p", "y"])


def overall(source, **options):
    return logloss.score(source, **options).to_dict()["overall"]


@pytest.mark.parametrize(
    "make",
    [
        lambda path: save(path, "Title;\n;\np;y\n0,7;1\n0,2;0\n;\np;y\n0,9;0\n0,4;1\n"),
        lambda path: b"70%\tyes\n20%\tno\n90%\tno\n40%\tyes",
        lambda path: save(path, json.dumps(FRAME.to_dict("records"))),
        lambda path: save_workbook(path, A=[["Title"], ["p", "y"], *ROWS]),
        lambda path: FRAME.to_parquet(),
        lambda path: FRAME,
    ],
    ids=["csv", "pasted", "json", "xlsx", "parquet", "pandas"],
)
def test_every_form_gives_the_same_loss(tmp_path, make):
    result = overall(make(tmp_path / "in"))
    assert (result["n"], result["log_loss"]) == (4, pytest.approx(LOSS, abs=1e-12))


@pytest.mark.parametrize("options", [{"since": "2026-01-03"}, {"where": "date > '2026-01-02'"}])
def test_a_window_over_partitions(tmp_path, options):
    for day in (1, 2, 3):
        save(tmp_path / f"date=2026-01-0{day}" / "part.csv", f"p,y\n0.{day},1\n")
    assert overall(tmp_path, **options)["log_loss"] == pytest.approx(-log(0.3))


def test_encoding_and_sheet_reach_the_outcomes(tmp_path):
    forecasts = tmp_path / "forecasts.parquet"
    pd.DataFrame({"id": ["café"], "p": [0.8]}).to_parquet(forecasts)
    text = save(tmp_path / "outcomes.csv", "id,y\ncafé,1\n".encode("cp1252"))
    book = save_workbook(tmp_path / "outcomes.xlsx", A=[["id", "y"], ["café", 0]], B=[["id", "y"], ["café", 1]])
    for options in ({"outcomes": text, "encoding": "cp1252"}, {"outcomes": book, "sheet": "B"}):
        assert logloss.score(forecasts, id="id", **options).to_dict()["overall"]["log_loss"] == pytest.approx(-log(0.8))
    with pytest.raises(logloss.InputError, match="--encoding applies to"):
        logloss.score(forecasts, id="id", outcomes=book, sheet="B", encoding="cp1252")


@pytest.mark.parametrize(
    ("cell", "date_format", "says"),
    [
        ("46027", None, "day numbers, such as 46027 for 2026-01-05"),
        ("46027.5", "%s", "day numbers"),
        ("20260105", "%s", "not Unix time"),
    ],
)
def test_other_numbers_are_not_taken_for_unix_time(cell, date_format, says):
    with pytest.raises(logloss.InputError, match=says):
        logloss.score(f"date,p,y\n{cell},0.7,1\n".encode(), every="day", date_format=date_format)


@pytest.mark.parametrize(
    ("name", "write", "says"),
    [
        ("in.xls", FRAME.to_html, "a web page"),
        ("in.tar.gz", FRAME.to_csv, "Unpack it"),
        ("in.pkl", FRAME.to_pickle, "Save it as Parquet"),
    ],
)
def test_a_form_that_is_not_read_is_named(tmp_path, name, write, says):
    write(tmp_path / name)
    with pytest.raises(logloss.InputError, match=says):
        logloss.score(tmp_path / name)


def test_each_file_with_the_same_header_is_still_mended_and_checked(tmp_path):
    save(tmp_path / "a.csv", "name,p,y\na,0.7,1\nb,0.2,0\n")
    save(tmp_path / "b.csv", 'name,p,y\nc,"0,9",0\r\nd,0.4,1\ne,0.5\n')
    assert overall(tmp_path)["log_loss"] == pytest.approx(LOSS)
    save(tmp_path / "c.csv", "name,p,y\nf,0.5,1\nSubtotal,0.5,1\n")
    with pytest.raises(logloss.InputError, match=r"c\.csv has a row that sums up"):
        logloss.score(tmp_path)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_the_last_nanosecond_of_a_day_is_in_that_day(tmp_path, zone):
    times = pd.to_datetime(["2025-12-31 23:59:59.999999999"] * 3 + ["2026-01-01 00:00:00.000000000"]).tz_localize(zone)
    FRAME.assign(timestamp=times).to_parquet(path := tmp_path / "log.parquet")
    expected = [(date(2025, 12, 31), 3), (date(2026, 1, 1), 1)]
    assert [(each["key"]["period"], each["n"]) for each in logloss.score(path, every="day").groups] == expected

    names = {"prob": "p", "label": "y", "time": "timestamp", "every": "day", "query": f"FROM '{path}'"}
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        for typed in (False, True):
            printed = connection.sql(logloss.sql(dialect="duckdb", typed=typed, **names).sql)
            assert printed.select("period, n").order("period").fetchall() == expected


def test_one_time_with_a_zone_does_not_lend_it_to_the_next():
    times = ["2026-03-01 22:00:00 America/New_York", "2026-03-01 22:00:00", "2026-03-01T22:00:00-05", "2026-03-01"]
    groups = logloss.score(FRAME.assign(timestamp=times), every="day").groups
    assert [(each["key"]["period"], each["n"]) for each in groups] == [(date(2026, 3, 1), 2), (date(2026, 3, 2), 2)]
