"""Public logs of real predictions reach an answer by one command, with three `--set` at most.

Each expected markout is a ratio of two prices that were looked up in the files.
"""

import pandas as pd
import pytest

from ambang_pipelines import read_table

pytestmark = [pytest.mark.whole_run, pytest.mark.filterwarnings("ignore:UNVERIFIED")]

UTC = "signals.timezone=UTC"
QUICK = "audit.resamples=100"
GOLD_AND_BITCOIN = "logs/goldbtc_predictions.csv", "logs/goldbtc_prices.csv"


@pytest.fixture
def audit(ambang, real, tmp_path):
    def audit(log, bars, *sets):
        assert len(sets) <= 3
        options = [word for each in sets for word in ("--set", each)]
        result = ambang("audit", real / log, "--bars", real / bars, "--out", tmp_path, *options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return audit


def check(study, priced, symbol, posted, horizon, bps):
    """`priced` is the least share of the calls that have a markout at this horizon."""
    markouts = read_table(study, "markouts").query("horizon == @horizon")
    assert (markouts.status == "ok").mean() > priced
    days = markouts.posted_at.dt.tz_localize(None)
    row = markouts[(markouts.symbol == symbol) & (days >= pd.Timestamp(posted))]
    assert row.sort_values("posted_at").adjusted_bps.iloc[0] == pytest.approx(1e4 * bps)
    assert "too_short" not in set(read_table(study, "edge").query("source.isna()").verdict)


def test_chances_of_a_rise_in_crypto_with_the_logs_own_prices(audit, tmp_path):
    log = "logs/athena_crypto.csv"
    audit(log, log, UTC, "signals.columns.confidence=ai_score", QUICK)
    # A short, from the next quote at 06:29 to the first after 10:29.
    check(tmp_path, 0.75, "ETH/USDT", "2026-07-15 03:34", "4h", 1 - 1931.25 / 1885.61)


def test_a_news_score_that_times_the_index(audit, tmp_path):
    log = "logs/finbert_sp500_2008_2024.csv"
    symbol, score = "signals.constants.symbol=^GSPC", "signals.columns.confidence=sent_mean"
    audit(log, log, symbol, score, "bars.prices=raw")
    check(tmp_path, 0.8, "^GSPC", "2023-03-06 12:00", "1d", 3992.01 / 3986.37 - 1)


def test_forecast_returns(audit, tmp_path):
    dates, forecast = "signals.where=date = date::DATE", "signals.columns.confidence=pred_ret_5"
    audit("logs/top10_history.parquet", "logs/top10_closes.csv.gz", dates, forecast, QUICK)
    check(tmp_path, 0.85, "SNDK", "2026-03-02 12:00", "5d", 618.89 / 565.41 - 673.61 / 676.74)


def test_price_targets_with_a_column_of_polled_prices_for_each_asset(audit, tmp_path):
    said = audit(*GOLD_AND_BITCOIN, UTC, "bars.timezone=UTC", QUICK)
    assert "other markets to ../gold" in " ".join(said.split())
    # Gold's target is below its price, and bitcoin's above. Both run from 10:33 to 14:43.
    gold = 1 - 5127.2001953125 / 5285.7001953125
    check(tmp_path / "gold", 0.7, "GOLD", "2026-03-03 09:36", "4h", gold)
    check(tmp_path / "bitcoin", 0.8, "BITCOIN", "2026-03-03 09:36", "4h", 66841 / 66501 - 1)


def test_language_models_decisions_with_daily_closes(audit, tmp_path):
    audit("llm-desk/decisions.csv", "llm-desk-daily/closes.csv", UTC, QUICK)
    check(tmp_path, 0.99, "AMZN", "2026-04-09", "1d", 238.38 / 233.65 - 677.72 / 678.17)
