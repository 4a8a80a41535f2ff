"""Calls that each have a horizon, and calls that have no confidence."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import InputError, compute_edge, compute_markouts, read_table
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.cli.worksheet_solver import fill_in
from ambang_pipelines_tests.planted import DAYS, Planted, calls, walks
from ambang_pipelines_tests.signals.test_means import log, read
from ambang_pipelines_tests.studies import edit

OWN = {"horizon": "holding"}
CLOSES = walks(70, [1, 1, 1], seed=3)
BARS = {
    symbol: pd.DataFrame(
        {
            "timestamp": DAYS[:70],
            "open": 0.9 * closes.shift().bfill() + 0.1 * closes,
            "close": closes,
        }
    )
    for symbol, closes in CLOSES.items()
}
CLAIM = '[[hypothesis]]\nname = "{0}"\nhorizon = "5d"\nestimand = "{0}"\nsign = "positive"\n'


def book(n=240):
    """The calls for 5d are the bolder."""
    rng = np.random.default_rng(4)
    holding = rng.choice(["1d", "5d"], n)
    sure = (rng.uniform(0.5, 0.8, n) + 0.2 * (holding == "5d")).round(3)
    symbols, sides = rng.choice(["ZA", "ZB", "ZC"], n), rng.choice(["BULLISH", "BEARISH"], n)
    return calls(rng.integers(2, 62, n), symbols, sure, sides, holding=holding)


def own_of(holding, audit=None, name="holding", **settings):
    frame = log(**{name: holding}, side="buy", confidence=0.7)
    return read(frame, audit, columns={"horizon": name}, **settings)


@pytest.mark.parametrize(
    ("calendar", "written", "meant"),
    [
        ("XNYS", ["5 days", "1 Week", "60min", "24h", "EOD", "1mo"], "5d 5d 1h 1d close 21d"),
        ("24/7", ["5d", "1w", "4 hours", "24h", "3 months"], "5d 7d 4h 1d 90d"),
    ],
)
def test_a_horizon_gets_the_studys_name_for_it(calendar, written, meant):
    signals, _ = own_of(written, AuditSettings(calendar=calendar))
    assert signals["own_horizon"].tolist() == meant.split()
    assert signals["holding"].tolist() == written


def test_a_bare_number_has_the_unit_in_its_columns_name_or_is_told():
    signals, told = own_of([1, 4], name="hold_hours")
    assert (signals["own_horizon"].tolist(), "no unit" in told) == (["1h", "4h"], False)
    signals, told = own_of([1, 5])
    assert (signals["own_horizon"].tolist(), "no unit" in told) == (["1d", "5d"], True)


@pytest.mark.parametrize("cell", ["swing", "3M", "0d", "1.5d", "-1d", None])
def test_a_call_with_no_readable_horizon_is_rejected(cell):
    with pytest.raises(InputError, match=r'line 2: "holding".* is (not a horizon|blank)'):
        own_of(["1d", cell])


def test_a_horizon_that_is_not_marked_has_a_stage_and_a_remedy():
    signals, told = own_of(["1d", "10d"])
    assert signals["funnel_stage"].tolist() == ["equities", "other_horizon"]
    assert 'no markout: 10d. Set horizons = ["1d", "10d"]' in told


def test_a_column_is_no_horizon_unless_it_is_named():
    signals, _ = read(log(horizon=["9d"], own_horizon=["9d"], side="buy", confidence=0.7))
    assert signals["funnel_stage"].item() == "equities"
    assert signals[["horizon", "user_own_horizon"]].to_numpy().tolist() == [["9d", "9d"]]


def test_a_key_that_merges_horizons_is_told():
    assert "different horizons in 1 signal" in own_of(["1d", "5d"], key=("symbol",))[1]


def test_a_forecast_is_ranked_among_those_for_its_own_horizon():
    frame = log(forecast=[0.01, 0.05, 0.02, 0.04], holding=["1d", "5d"] * 2)
    signals, _ = read(frame, means="forecast_return", columns=OWN)
    assert signals["confidence"].tolist() == [0.5, 0.5, 0.75, 0.25]


def test_each_call_is_marked_at_its_own_horizon_alone():
    frame = calls([10, 10], "ZA", 0.7, holding=["1d", "3d"])
    marked = compute_markouts(frame, BARS, resolution="daily", columns=OWN)
    assert marked["horizon"].tolist() == ["1d", "3d"]
    stock, entry = CLOSES["ZA"].to_numpy(), BARS["ZA"]["open"].iloc[10]
    np.testing.assert_allclose(marked["signed_bps"], 1e4 * (stock[[11, 13]] / entry - 1))


def test_the_edge_at_a_horizon_is_that_of_a_log_of_its_calls():
    frame, options = book(), {"resolution": "daily", "gate": 0.75}
    together = compute_edge(frame, BARS, columns=OWN, **options)
    alone = compute_edge(frame[frame["holding"] == "5d"], BARS, horizons=["5d"], **options)
    figures = ["n_calls", "n_sessions", "t", "estimate_bps"]
    assert alone["t"].notna().all()
    np.testing.assert_allclose(together.loc[together["horizon"] == "5d", figures], alone[figures])


def test_a_log_with_no_confidence_gets_the_calls_question_alone():
    frame, options = book(), {"resolution": "daily", "horizons": ["1d"]}
    with pytest.warns(UserWarning, match="state no confidence.*name it: columns"):
        bare = compute_edge(frame.drop(columns="confidence"), BARS, **options)
    bare, full = (
        each.set_index("question") for each in (bare, compute_edge(frame, BARS, **options))
    )
    assert bare.loc[["confidence", "gate"], "verdict"].tolist() == ["undefined"] * 2
    pd.testing.assert_series_equal(bare.loc["calls"], full.loc["calls"])


def test_an_empty_column_is_no_confidence_unless_a_setting_expects_one():
    frame = log(side=["buy", "sell"], confidence=None)
    assert read(frame)[0]["confidence"].isna().all()
    with pytest.raises(InputError, match="is blank"):
        read(frame, confidence_scale=10)


def test_ratings_that_are_read_as_bare_calls_are_told_of_scores():
    assert 'means = "score"' in read(log(rating=["buy", "overweight", "sell"]))[1]
    assert 'means = "score"' not in read(log(rating=["buy", "hold", "sell"]))[1]


def write(folder, frame, signals, claims):
    planted = Planted(folder).write(CLOSES, frame)
    more = "".join(map(CLAIM.format, claims))
    planted.set('cuts = ["symbol"]', more, signals=signals, horizons='["1d", "5d"]')
    edit(folder / "ambang.toml", "confidence_scale = 1\n", "")
    return planted


def from_lock_to_package(ambang, folder):
    """What the run printed, and what `explain` says of a golden case."""
    said = {}
    for name, *rest in (
        ["preregister", folder],
        ["golden", folder],
        ["run", folder],
        ["explain", folder, "golden:2"],
        ["freeze", folder, "--out", folder.parent / "package"],
        ["verify", folder.parent / "package", "--inputs", folder],
    ):
        result = ambang(name, *rest)
        assert result.exit_code == 0, result.output
        said[name] = " ".join(result.output.split())
        if name == "golden":
            fill_in(next(folder.glob("*/cases.csv")).parent, folder / "golden.csv")
    return said


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "study").mkdir()
    return tmp_path / "study"


@pytest.mark.whole_run
def test_targets_with_their_own_horizons_from_lock_to_package(ambang, folder):
    frame = book()
    frame.loc[:4, "holding"] = "3d"
    frame["target"] = 80 + 40 * frame.pop("confidence")
    settings = 'means = "price_target"\ncolumns = { horizon = "holding" }'
    write(folder, frame.drop(columns="direction"), settings, ["confidence", "spearman"])
    (folder / "actions.csv").write_text("symbol,ex_date,type,value\nZA,2021-02-01,dividend,0.5\n")
    edit(folder / "ambang.toml", "[audit]", '[actions]\npath = "actions.csv"\n[audit]')
    said = from_lock_to_package(ambang, folder)

    assert "ten percentile points bolder" in said["run"]
    assert "confident" not in said["run"]
    assert "reference_price" in said["explain"]
    funnel = read_table(folder, "funnel").set_index("stage")["n"]
    assert funnel[["other_horizon", "equities"]].tolist() == [5, 235]
    assert len(read_table(folder, "markouts")) == 235
    assert read_table(folder, "forecast_slopes")["n"].sum() == 235
    judged = read_table(folder, "hypotheses")[["n", "estimate", "post_hoc"]]
    assert judged["estimate"].notna().all()

    # The calls at 3d come in once it is marked, and dropping 5d hides no verdict.
    edit(folder / "ambang.toml", '["1d", "5d"]', '["1d", "3d"]')
    assert ambang("run", folder, "--quick").exit_code == 0
    assert (read_table(folder, "markouts")["horizon"] == "3d").sum() == 5
    pd.testing.assert_frame_equal(read_table(folder, "hypotheses")[list(judged)], judged)


@pytest.mark.whole_run
def test_bare_calls_from_lock_to_package(ambang, folder):
    write(folder, book().drop(columns="confidence"), "", ["calls", "mean_bps", "gate"])
    said = from_lock_to_package(ambang, folder)

    assert "The calls state no confidence" in said["run"]
    assert "Set gate" not in said["run"]
    page = (folder / "build" / "report.html").read_text()
    assert 'id="calls"' in page and 'id="edge-confidence"' not in page
    assert "Set gate" not in page
    assert " nan" not in page + said["run"] + said["explain"]
    judged = read_table(folder, "hypotheses").set_index("name")
    assert judged.loc[["calls", "mean_bps"], "estimate"].notna().all()
    assert judged.loc["gate", "note"] == "The log states no confidence."
