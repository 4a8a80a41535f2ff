"""A synthetic study at `own`, through every table, the page, `explain` and the worksheet."""

import numpy as np
import pandas as pd
import pytest
import time_machine

from ambang_pipelines.cli.explain.lookup import explain
from ambang_pipelines.cli.golden.cases import write_worksheet
from ambang_pipelines.errors import AmbangError
from ambang_pipelines.evaluation.result import evaluate
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.published import open_published
from ambang_pipelines.study import load_study
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines_tests.audit.trades.desk import CALENDAR, FIRST, before
from ambang_pipelines_tests.benchmarks.validity import trades as validity
from ambang_pipelines_tests.studies import command, evaluated, of_frames

COLUMNS = {"stop": "sl", "take_profit": "tp", "closed_at": "closed", "size": "qty"}
SETTINGS = """\
[signals]
path = "signals.csv"
key = ["posted_at", "symbol", "sl"]
columns = {{ stop = "sl", take_profit = "tp", closed_at = "closed", size = "qty" }}

[bars]
path = "bars.csv"
resolution = "daily"
prices = "raw"

[audit]
benchmark = "none"
horizons = {horizons}
resamples = 100
"""
# Two calls share a time, a symbol and a side. The first takes its profit, and the second stops out.
GOLDEN = f"""\
symbol,posted_at,direction,horizon,status,t0_price_raw,signed_bps,adjusted_bps
XYZ,{before(0).isoformat()},BULLISH,own,ok,100,1000,1000
XYZ,{before(0).isoformat()},BULLISH,own,ok,100,-100,-100
"""
PRICES = [(100, 103, 98, 102), (102, 111, 101, 108), (108, 109, 104, 105), (105, 106, 99, 100)]


def bars():
    rows = pd.DataFrame(PRICES, columns=["open", "high", "low", "close"])
    return rows.assign(symbol="XYZ", date=CALENDAR.dates[FIRST : FIRST + len(rows)].astype(str))


def log():
    rows = [
        (before(0), 95, 110, None, 1, 0.9),
        (before(0), 99, 110, None, 3, 0.6),
        (before(1), None, None, before(2), 2, 0.7),
        (before(2), 90, None, None, 2, 0.8),
        (before(3), 120, None, None, 2, 0.8),
    ]
    calls = pd.DataFrame(rows, columns=["posted_at", "sl", "tp", "closed", "qty", "confidence"])
    return calls.assign(symbol="XYZ", direction="BULLISH")


def write(folder, horizons='["own", "1d"]', calls=None, sessions=None):
    (log() if calls is None else calls).to_csv(folder / "signals.csv", index=False)
    bars()[:sessions].to_csv(folder / "bars.csv", index=False)
    (folder / "ambang.toml").write_text(SETTINGS.format(horizons=horizons))
    return folder


def pooled(table, **values):
    rows = table[table["source"].isna()]
    return rows[(rows[list(values)] == pd.Series(values)).all(axis=1)].iloc[0]


def test_every_table_is_made_and_own_leads(tmp_path):
    made = evaluated(write(tmp_path, '["1d", "own"]'), *all_tables())
    endings = made.endings[made.endings["source"].isna()]
    assert endings.set_index("ending")["n"].to_dict() == dict.fromkeys(
        ["stop", "take_profit", "closed", "open", "beyond_stop"], 1
    )
    assert sorted(made.trades["r_multiple"].dropna()) == pytest.approx([-1, 2])
    assert "logged" in set(made.portfolio["rule"])
    assert made.answers.set_index("question").loc["calls", "horizon"] == "own"
    assert made.advice["horizon"].tolist() == ["own"]
    assert set(made.headline_tests.query("horizon == 'own'")["verdict"]) == {"undefined"}

    # σ is 2% throughout. The values are 100, 300, 204 and 216, and the last trade is open.
    sizes = np.array([100 / 200, 300 / 200, 204 / (604 / 3), 216 / (820 / 4)])
    earned = np.array([0.02 + 8 / 102, -0.01, 6 / 102, -3 / 108 - 5 / 105])
    test = pooled(made.edge, question="calls", horizon="own")
    assert test["n_calls"] == 4
    assert test["estimate_bps"] == pytest.approx(1e4 * sizes @ earned / sizes.sum())
    assert test["mean_bps"] == pytest.approx(1e4 * earned.mean())


def test_a_study_with_no_other_horizon_has_a_page(tmp_path):
    settings = {"columns": COLUMNS, "key": ["posted_at", "sl"]}
    result = evaluate(log(), bars(), signals=settings, horizons=["own"], benchmark="none")
    result.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "How did the trades end?" in page
    assert "do not apply to it" in page and 'id="ranking"' not in page


def test_a_golden_case_may_be_any_of_the_calls_that_it_fits(tmp_path):
    (write(tmp_path) / "golden.csv").write_text(GOLDEN)
    cases = evaluated(tmp_path, "golden_cases", draft=False).golden_cases
    assert cases["result"].tolist() == ["passed", "passed"]
    told = explain(load_study(tmp_path), "golden:3").text
    assert "the stop was hit" in told
    assert "(99 / 100 − 1) = -100.000" in told

    (tmp_path / "golden.csv").write_text(GOLDEN.replace("-100", "-101"))
    with pytest.raises(AmbangError, match="signed_bps"):
        evaluated(tmp_path, "trades", draft=False)


def test_the_worksheet_has_each_cases_terms(tmp_path):
    sheet = write_worksheet(load_study(write(tmp_path)))
    terms = pd.read_csv(sheet.folder / "trades.csv")
    assert terms["case"].tolist() == list(range(1, len(sheet.cases) + 1))
    assert terms[["stop", "take_profit", "closed_at"]].notna().any().all()
    assert "## 7. The horizon `own`" in (sheet.folder / "README.md").read_text()


def test_a_forward_trade_is_recorded_a_piece_at_a_time_and_for_good(tmp_path):
    def run(day):
        write(tmp_path, '["own"]', log()[:1], day)
        with time_machine.travel(before(day).to_pydatetime()):
            return evaluated(tmp_path, "sightings", *(["edge_ahead"] if day else []))

    run(0)
    assert run(1).forward_pieces["stock"].tolist() == pytest.approx([0.02])
    assert run(2).forward_pieces["stock"].tolist() == pytest.approx([0.02, 8 / 102])

    bars().replace({111: 109}).to_csv(tmp_path / "bars.csv", index=False)
    with time_machine.travel(before(4).to_pydatetime()):
        test = pooled(evaluated(tmp_path, "edge_ahead").edge_ahead, question="calls")
    assert test["estimate_bps"] == pytest.approx(1e4 * (0.02 + 8 / 102))
    assert (test["n_sessions"], test["n_no_exit"]) == (2, 0)


def test_the_logs_own_fills_are_shown_and_move_no_return():
    calls = log()[2:3].assign(bought=50.0, sold=60.0)
    columns = {"closed_at": "closed", "entry_price": "bought", "exit_price": "sold"}
    options = {"resolution": "daily", "benchmark": "none", "horizons": ["own"]}
    trade = of_frames(calls, bars(), columns=columns, **options)[0].trades.iloc[0]
    assert trade[["logged_bps", "signed_bps"]].tolist() == pytest.approx([2000, 1e4 * 6 / 102])


def test_a_claim_that_would_leave_out_the_open_trades_is_refused():
    with pytest.raises(ValueError, match="still open"):
        Hypothesis(name="pays", horizon="own", estimand="mean_bps", sign="positive")


def test_winning_most_trades_earns_no_yes_and_foresight_does():
    *unskilled, skilled = (rows.iloc[0] for rows in validity.judge(None, 0))
    assert [study["won"] > 0.8 for study in unskilled] == [True, False, True]
    assert not any(study["either"] for study in unskilled)
    assert skilled["either"]


@pytest.mark.whole_run
def test_own_is_backfilled_on_dask(ambang, tmp_path):
    from distributed import LocalCluster

    (write(tmp_path, '["1d"]') / "golden.csv").write_text(GOLDEN)
    assert ambang("run", tmp_path, "--draft").exit_code == 0
    file = write(tmp_path, '["1d", "own"]') / "ambang.toml"
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        file.write_text(f'{file.read_text()}\n[compute]\ndask = "{cluster.scheduler_address}"\n')
        done = command("run", tmp_path, "--horizon", "own", env={"AMBANG_TRUST": "1"})
    assert done.returncode == 0, done.stderr
    markouts = open_published(tmp_path).read(all_tables()["markouts"])
    own = markouts.loc[markouts["horizon"] == "own", "signed_bps"].dropna()
    assert sorted(own) == pytest.approx([-100, 1e4 * 6 / 102, 1000])
