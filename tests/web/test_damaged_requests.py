"""Seeded damage to what the page sends. Each request gets an answer or a reason, and the server's log stays empty."""

import gzip
import io
import json
import os
import random

import pytest

from tests.web import samples
from tests.web.asking import ask

#: Raise it for a longer hunt.
ROUNDS = int(os.environ.get("LOGLOSS_DAMAGE_ROUNDS", "1"))
ODD = [
    "", " ", "0", "-1", "100", "1e999", "1e-320", "nan", "inf", "70%", "%", "0,7", "yes", "NA", "=1+1", '"', "'", "\\",
    "\0", "\r", "\t", ";", "|", "\ud800", "\ufeff", "\u0667", "²", "9" * 400, "0001-01-01", "9999-12-31", "2026-02-30",
    "p", "y", "date", "line", samples.MARKUP,
]  # fmt: skip
PASTED = ["70,1\n20,0\n90,0\n40,1\n", "name\tforecast\toutcome\nRain\t70%\tyes\nSnow\t0\tyes\n", "0,7;1\n0,2;\n"]


@pytest.fixture(scope="module")
def watched(serving, tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "rows.csv"
    samples.payments(60, weeks=2).to_csv(path, index=False)
    with serving(path) as server:
        yield server
        assert server.stop()[1] == ""


def reply(server, path, body):
    response = ask(server, path, body)
    assert response.status == 200, (path, body)
    assert "Traceback" not in response.text, (path, body)
    assert str(server.temporary) not in response.text, (path, body)
    return json.loads(response.text)


def damaged(dice, whole, pieces):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(whole) + 1)
        whole = whole[:at] + dice.choice(pieces) + whole[at + dice.choice([0, 0, 1, 5, len(whole) // 2]) :]
    return whole


def with_odd_field(dice, fields):
    return fields | {dice.choice(list(fields)): dice.choice(ODD)}


def test_pasted_text_and_controls(watched):
    dice, scored = random.Random(1), 0
    for turn in range(30 * ROUNDS):
        text = damaged(dice, dice.choice(PASTED), [*ODD, ",", "\n"])
        fields = {"text": text, "scale": dice.choice(["percent", "probability"]), "clip": "none", "baseline": "50"}
        fields = fields if turn % 4 else with_odd_field(dice, fields)
        scored += reply(watched, "/calculator/figures", fields).get("scored", False)
        if turn % 8 == 0:
            reply(watched, f"/calculator/{('csv', 'diagram', 'report')[turn % 3]}", fields)
    assert 3 * ROUNDS < scored < 15 * ROUNDS  # one damaged line withholds the verdict, so about a seventh are scored


def test_bodies_and_fields_of_the_wrong_kind(watched):
    dice = random.Random(2)
    for path in ("/calculator/figures", "/contract", "/upload/report", "/upload/remove", "/dashboard"):
        for body in (b"", b"[]", b"null", b'{"text": 1}', b'{"text": null}', b"\xff\xfe{", b"[" * 5000):
            assert "Reload the page" in reply(watched, path, body)["error"]
    for _ in range(40 * ROUNDS):
        reply(watched, "/contract", with_odd_field(dice, {"prob": "60", "price": "55", "fee": "1"}))
    for _ in range(8 * ROUNDS):
        reply(
            watched,
            "/dashboard",
            with_odd_field(dice, dict.fromkeys(["since", "until", "last", "by", "only.country"], "")),
        )


def files():
    frame, sheet = samples.payments(40, weeks=2), io.BytesIO()
    frame.to_excel(sheet, index=False)
    text = frame.to_csv(index=False).encode()
    lines = frame.to_json(orient="records", lines=True).encode()
    packed = gzip.compress(text, mtime=0)
    return {".csv": text, ".jsonl": lines, ".gz": packed, ".parquet": frame.to_parquet(), ".xlsx": sheet.getvalue()}


def test_uploads(watched):
    dice, pieces = random.Random(3), [text.encode(errors="replace") for text in ODD] + [b"\xff", b"\n", b","]
    outcomes = set()
    for ending, content in list(files().items()) * 3 * ROUNDS:
        named = ending if dice.random() < 0.8 else dice.choice([".csv", ".json", ".parquet", ".xlsx"])
        key = reply(watched, f"/upload?name=a{named}", damaged(dice, content, pieces))["key"]
        fields = {"key": key, "prob": "p", "label": "y", "by": "country", "time": "date", "skip_invalid": "on"}
        fields |= {dice.choice(["positive", "sheet", "model", "keep"]): dice.choice(ODD)} if dice.random() < 0.3 else {}
        outcomes.add(all("html" in reply(watched, f"/upload/{step}", fields) for step in ("columns", "report")))
        assert reply(watched, "/upload/remove", fields) == {"removed": True}
    assert outcomes == {True, False}
    assert watched.uploads() == []
