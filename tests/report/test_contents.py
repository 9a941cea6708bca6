import io
import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import logloss
from logloss.analyses.reporting.held import MOST_STUDIES
from tests.web import samples
from tests.web.samples import command_in, loss, section, text_of

ONE, TWO = samples.payments(3000), samples.two_models(1500)
SECTIONS = [
    "Loss against baseline", "Trend", "Segments", "Model comparison", "Reliability", "Decomposition", "Ranking",
    "What changed", "Worst slices", "Worst rows", "Audit",
]  # fmt: skip


def test_two_models_get_every_section_and_are_never_pooled(report):
    result, html = report(TWO, by="country")
    assert result.sections == SECTIONS
    assert "On 1,500 shared events, sharp is better than blunt." in result.conclusion
    assert f"{loss(TWO):.4f}" not in section(html, "Loss against baseline")
    for _, rows in TWO.groupby("model"):
        assert f"{loss(rows):.4f}" in section(html, "Decomposition")
        assert f"{metrics.roc_auc_score(rows.y, rows.p):.4f}" in section(html, "Ranking")
        assert f"{loss(rows[rows.country == 'DE']):.4f}" in section(html, "Segments")
        assert f"{loss(rows[rows.date < '2026-03-09']):.4f}" in section(html, "Trend")
        assert f"{-np.log(np.where(rows.y, rows.p, 1 - rows.p)).min():.4f}" in section(html, "Worst rows")
    assert not re.search(r"<script|<img|src=\"|url\(|href=\"http", html)
    assert "secret-" not in html


@pytest.mark.usefixtures("no_charts")
class TestContents:
    def test_forecast_columns_are_models_too(self, report):
        wide = ONE.assign(other=0.5)
        result, html = report(wide, prob=["other", "p"])
        assert [(m["model"], m["log_loss"]) for m in result.models] == [
            ("p", pytest.approx(loss(wide))),
            ("other", pytest.approx(np.log(2))),
        ]
        assert "p is better than other" in section(html, "Model comparison")
        assert result.counts["scored"] == 2 * len(wide)
        with pytest.raises(logloss.InputError, match="With --prob other: Nothing to score"):
            report(wide.assign(other=np.nan), prob=["other", "p"])

    @pytest.mark.parametrize("names", [(1.1, 1.10001), ("1.1", "1.10"), (True, False), ("a'b", None)])
    def test_models_of_any_type_are_kept_apart(self, report, names):
        models = TWO.assign(model=TWO.model.map(dict(zip(("sharp", "blunt"), names, strict=True))))
        _, html = report(models.drop(columns="date"), by="model")
        for _, rows in TWO.groupby("model"):
            assert f"{loss(rows):.4f}" in section(html, "Decomposition")

    def test_keep_shows_a_column_of_the_worst_rows(self, report):
        worst = ONE.event_id[np.argmin(np.where(ONE.y, ONE.p, 1 - ONE.p))]
        rows = section(report(ONE, keep="event_id", every="month", by="country")[1], "Worst rows")
        assert worst in rows
        assert "2026" not in rows
        assert "DE" not in rows

    def test_a_drift_is_in_the_conclusion_and_is_explained(self, report):
        frame = samples.payments(24_000)
        late = (frame.date >= "2026-05-11") & (frame.country == "DE")
        result, html = report(frame.assign(p=frame.p.where(~late, 1 - frame.p)), by="country")
        assert "in country DE, the first in the week of 11 May 2026" in result.conclusion
        assert "11 May to 24 May 2026" in section(html, "What changed")
        assert "country DE" in section(html, "Worst slices")

    @pytest.mark.parametrize(
        ("source", "options", "title", "reason"),
        [
            (ONE.drop(columns="date"), {}, "Trend", "No time column"),
            (ONE.assign(date="01/02/2026"), {}, "Trend", "--date-format"),
            (ONE, {}, "Segments", "--by"),
            (ONE.assign(y=1), {}, "Ranking", "only one outcome"),
            (TWO.drop(columns="event_id"), {}, "Model comparison", "--id"),
            (ONE.head(1), {}, "Ranking", "only one outcome"),
        ],
    )
    def test_a_section_that_cannot_be_made_is_left_out_with_the_reason(self, report, source, options, title, reason):
        result, html = report(source, **options)
        assert result.counts["scored"] == len(source)
        assert reason in result.left_out[title]
        assert reason in section(html, "Audit")
        assert f"<h2>{title}</h2>" not in html
        assert len(re.findall(r"\.(?: [A-Z]|$)", result.conclusion)) in (2, 3)

    @pytest.mark.parametrize("histogram", [False, True])
    def test_a_rollup_gives_what_its_sums_allow(self, report, tmp_path, histogram):
        logloss.rollup(TWO, by=["model", "country"], into=tmp_path / "daily.parquet", histogram=histogram)
        result, html = report(tmp_path / "daily.parquet", by="country")
        for name, rows in TWO.groupby("model"):
            assert f"{loss(rows):.4f} for {name}" in result.conclusion
        assert f"{loss(TWO[(TWO.model == 'blunt') & (TWO.country == 'DE')]):.4f}" in section(html, "Segments")
        assert {"Worst rows", "Worst slices", "Model comparison"} <= result.left_out.keys()
        assert ("Reliability" in result.sections) is histogram

    def test_a_certain_miss_is_infinite(self, report):
        result, _ = report({"p": [0.0, 0.5, 0.9], "y": [1, 0, 1]})
        assert "an infinite loss: 1 forecast gave no chance" in result.conclusion

    def test_picked_rows_are_the_same_in_every_section(self, report):
        snapshots = ONE.assign(market_id=ONE.index % 100, y=ONE.index % 2)
        last = snapshots.groupby("market_id").tail(1)
        result, html = report(snapshots, id="market_id", pick="last")
        assert result.models[0]["log_loss"] == pytest.approx(loss(last))
        assert f"{loss(last):.4f}" in section(html, "Decomposition")

    def test_the_command_repeats_the_report(self, cli, tmp_path):
        name = "-it's $HOME.csv"
        ONE.assign(y=ONE.y.map({1: "-bad", 0: "good"})).to_csv(tmp_path / name, index=False)
        (tmp_path / "own.toml").write_text('keep = ["country"]\nskip-invalid = true\n')
        options = "--positive=-bad --by country --last 30d --as-of 2026-05-01 --baseline 30% --config own.toml"
        where = shlex.quote("country <> 'O''Land'")
        assert cli(f"report {shlex.quote('./' + name)} {options} --where {where} --output first.html").code == 0
        first = (tmp_path / "first.html").read_text(encoding="utf-8")
        assert "--since 2026-04-01" in command_in(first)
        assert cli(command_in(first).removeprefix("logloss ")).code == 0
        config = "<dt>Config</dt><dd>own.toml set keep, skip_invalid</dd>"
        assert config in first
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == first.replace(config, "")

    def test_a_frame_is_repeated_in_python(self, report, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        _, html = report(ONE, by="country", since="2026-04-01")
        eval(command_in(html), {"logloss": logloss, "data": ONE})
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == html

    def test_standard_input_is_read_once(self, cli, tmp_path, monkeypatch):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TWO.to_csv(index=False).encode())))
        run = cli("report - --by country")
        assert run.out.startswith("Wrote the report to report.html")
        assert "Model comparison" in text_of((tmp_path / "report.html").read_text(encoding="utf-8"))

    @pytest.mark.parametrize("load", ["postgres"], indirect=True)
    def test_a_database_without_its_password(self, report, load):
        keywords = load(TWO.head(2000).to_dict("list"))
        url = keywords.pop("source")
        result, html = report(url + ("&" if "?" in url else "?") + "password=hunter2", by="country", **keywords)
        assert result.sections == SECTIONS
        assert "hunter2" not in html
        assert command_in(html).startswith("logloss report ")


def test_the_size_is_bounded_whatever_the_groups_and_names(report):
    index = np.arange(1200)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(index // 3, "D")
    long_names = {f"by{n}": [f"{at % 40}{'<' * 300}" for at in index] for n in range(7)}
    frame = samples.payments(1200).assign(date=days, **long_names)
    frame = pd.concat([frame.assign(model=f"{model}{'<' * 300}") for model in range(MOST_STUDIES + 1)])
    _, html = report(frame, by=list(long_names), every="day", keep=list(long_names))
    assert len(html.encode()) < 3_000_000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report in.csv", "is not a probability"),
        ("report in.csv --time note", "is not a date"),
        ("report in.csv --keep nothing", "no column 'nothing'"),
        ("report in.csv --output out.pdf", "ends in .html"),
        ("report data.html --skip-invalid --output data.html", "it is an input"),
    ],
)
def test_a_fault_stops_the_report_and_leaves_files_alone(cli, tmp_path, line, message):
    text = "p,y,note\n0.7,1,a\n1.2,0,b\n"
    for name in ("data.html", "report.html"):
        (tmp_path / name).write_text(text)
    run = cli(line, text)
    assert run.code == 2
    assert message in run.err
    assert (tmp_path / "report.html").read_text() == (tmp_path / "data.html").read_text() == text


def test_a_rollup_gives_the_rows_figures_and_says_what_it_cannot(report, tmp_path):
    logloss.rollup(TWO, by="country", histogram=True, into=tmp_path / "daily.parquet")
    result, markup = report(tmp_path / "daily.parquet", by="country")
    losses = {model["model"]: model["log_loss"] for model in result.models}
    assert losses == pytest.approx({name: loss(rows) for name, rows in TWO.groupby("model")}, abs=1e-10)
    assert list(result.left_out) == ["Model comparison", "Worst slices", "Worst rows"]
    assert result.sections == [title for title in SECTIONS if title not in result.left_out]
    assert "rollup" in section(markup, "Audit")
