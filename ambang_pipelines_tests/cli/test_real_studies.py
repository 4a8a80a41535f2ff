"""The reference values were computed from the method by a separate program."""

import pandas as pd
import pytest
from pytest import approx

from ambang_pipelines import compute_markouts, read_table
from ambang_pipelines.audit.ranks.findings import rank_findings
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import command, copy_study, published_hashes, record_bytes

# ok, pending, missing_t0_bar, missing_exit_bar; then rho, the gate's n and its mean.
LLM_DESK = {
    "1h": ([1597, 2493, 1443, 0], -0.0295, 433, -9.56),
    "close": ([1597, 2493, 1443, 0], 0.0368, 433, 4.07),
    "1d": ([1429, 2568, 1443, 93], 0.1041, 396, 44.28),
    "5d": ([989, 2913, 1443, 188], 0.1456, 297, 176.04),
}


@pytest.mark.parametrize("horizon", LLM_DESK)
def test_the_desks_counts_and_estimates(desk, horizon):
    counts, rho, gate_n, gate_mean = LLM_DESK[horizon]
    status = read_table(desk, "markouts").query("horizon == @horizon")["status"]
    names = ["ok", "pending", "missing_t0_bar", "missing_exit_bar"]
    assert [(status == name).sum() for name in names] == counts

    rows = read_table(desk, "statistics").set_index(["horizon", "estimand"]).loc[horizon]
    assert rows.loc["spearman", "estimate"] == approx(rho, abs=5e-5)
    assert rows.loc["gate_mean_bps", "estimate"] == approx(gate_mean, abs=5e-3)
    assert rows.loc["gate_mean_bps", "n"] == gate_n
    assert set(rows["label"]) == {"too_few_sessions"}


def test_the_desk_passes_its_golden_cases_and_gets_ledger_rows(desk):
    assert read_table(desk, "golden_cases")["result"].tolist() == ["passed"] * 28
    # No run saw the gated calls in time, so they make no curve.
    assert set(read_table(desk, "verdicts")["strategy"]) == {"claude", "gpt"}


def test_the_headline_claims_nothing_on_the_desk(desk):
    assert read_table(desk, "headline")["verdict"].tolist() == ["too_short"]
    said = rank_findings(Results(load_study(desk), open_published(desk).read))
    assert {(each.answer, each.tone) for each in said} == {("Can't tell.", "unknown")}
    assert "The bars are too short for a placebo" in said[0].detail


def test_the_desk_gets_verdicts_from_its_seventeen_sessions_and_is_called_overconfident(desk):
    pooled = read_table(desk, "edge").query("source.isna() and horizon in ('1h', 'close')")
    assert set(zip(pooled["verdict"], pooled["n_calls"], strict=True)) == {
        ("no_evidence", 1597),
        ("no_evidence", 433),
    }
    assert pooled.query("question == 'gate'")["mean_bps"].tolist() == approx(
        [-9.56, 4.07], abs=5e-3
    )
    said = read_table(desk, "answers").set_index("question")
    assert said.loc["calibration", "verdict"] == "overconfident"
    assert (
        "+0.146 pooled, +0.016 within buys and −0.036 within sells"
        in (desk / "build/report.html").read_text()
    )


@pytest.mark.whole_run
def test_a_second_run_in_another_zone_appends_and_changes_nothing(desk, tmp_path):
    desk = copy_study(desk, tmp_path / "desk")
    hashes, records = published_hashes(desk), record_bytes(desk)
    (desk / "build").rename(desk / ".first-build")
    result = command("run", desk, env={"TZ": "Asia/Jakarta"})
    assert result.returncode == 0, result.stderr
    assert (published_hashes(desk), record_bytes(desk)) == (hashes, records)

    sql = "select min(t0) as t0 from markouts"
    shown = command("query", desk, sql, "--format", "csv", env={"TZ": "Asia/Jakarta"})
    assert shown.stdout == "t0\n2026-04-09T13:30:00Z\n"


@pytest.mark.whole_run
def test_extended_hours_and_dividends(ambang, copy_real):
    study = copy_real("extended-2025")
    result = ambang("run", study)
    assert result.exit_code == 0, result.output
    assert read_table(study, "golden_cases")["result"].tolist() == ["passed"] * 40
    funnel = pd.Series(dict(read_table(study, "funnel").to_numpy()))
    expected = {"rows": 15, "duplicates": 1, "non_directional": 1, "not_equity": 1, "equities": 12}
    assert funnel[funnel > 0].to_dict() == expected
    # Its bar of 16:00 closes at 425.18, and that of 15:59 at 441.77.
    assert "MSFT 2025-01-29 (-376 bps)" in result.stderr


def test_daily_closes_price_nearly_every_real_decision(real):
    signals = pd.read_csv(real / "llm-desk" / "decisions.csv")
    signals = signals.assign(confidence=signals["confidence"] / 10)
    closes = pd.read_csv(real / "llm-desk-daily" / "closes.csv")
    markouts = compute_markouts(signals, closes, resolution="daily", timezone="UTC")
    priced = markouts[markouts["status"] == "ok"].groupby("horizon").size()
    assert priced["1d"] > 5_400
    assert priced["5d"] > 5_400
