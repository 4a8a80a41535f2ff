import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy.stats import bootstrap, spearmanr

from ambang_pipelines import InputError, compute_statistics
from ambang_pipelines.audit.ranks.resampling import Average, Estimate, Resampler, Rho
from ambang_pipelines.audit.ranks.tables import STATISTICS
from ambang_pipelines.store.table import SchemaError
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon


def calls(sessions=120, each=4, skill=0.0, horizon="1d", seed=0):
    """Independent calls, each a cluster of its own, with confidences 0.6, 0.7 and 0.8."""
    rng, n = np.random.default_rng(seed), sessions * each
    confidence = rng.integers(6, 9, n) / 10
    days = pd.bdate_range("2024-01-02 15:00", periods=sessions, normalize=False, tz="UTC")
    return pd.DataFrame(
        {
            "symbol": [f"S{i % each}" for i in range(n)],
            "t0": days.repeat(each),
            "direction": rng.choice(["BULLISH", "BEARISH"], n),
            "confidence": confidence,
            "horizon": horizon,
            "adjusted_bps": rng.normal(0, 100, n) + skill * (confidence - 0.7),
        }
    )


def table(frame, **options):
    return compute_statistics(frame, **{"gate": 0.8, "resamples": 500} | options)


def rows(frame, **options):
    return list(table(frame, **options).itertuples())


def test_estimates_and_counts():
    frame = calls().assign(status="ok")
    frame.loc[:47, "status"] = "missing_exit_bar"
    frame.loc[48:49, ["status", "confidence"]] = [("terminal_print", 0.8), ("terminal_print", 0.6)]
    priced = frame[48:]
    gated = priced.loc[priced.confidence == 0.8, "adjusted_bps"]

    rho, gate = rows(frame)
    assert rho.estimate == approx(spearmanr(priced.confidence, priced.adjusted_bps).statistic)
    assert (rho.n, rho.n_signals, rho.coverage, rho.n_sessions) == (432, 480, 0.9, 108)
    assert (rho.n_clusters, rho.n_terminal_prints, gate.n_terminal_prints) == (432, 2, 1)
    assert (gate.n, gate.estimate) == (len(gated), approx(gated.mean()))
    assert gate.win_rate == (gated > 0).mean()
    assert_frame_equal(STATISTICS.conform(table(frame)), table(frame))


def test_independent_rows_get_scipys_interval():
    frame = calls(each=2)
    _, gate = rows(frame, gate=0, resamples=10_000)
    peer = bootstrap([frame.adjusted_bps], np.mean, method="percentile", rng=0)
    assert (gate.cluster_low, gate.cluster_high) == approx(peer.confidence_interval, abs=0.7)


def test_reposts_do_not_narrow_the_intervals():
    frame = calls()
    reposted = pd.concat(frame.assign(t0=frame.t0 + pd.Timedelta(minutes=m)) for m in (0, 9, 29))
    same = ["estimate", "cluster_low", "cluster_high", "block_low", "block_high", "n_clusters"]
    assert_frame_equal(table(reposted)[same], table(frame)[same])


def test_moves_shared_for_weeks_widen_only_the_block_interval():
    frame = calls(sessions=200)
    frame["adjusted_bps"] += np.random.default_rng(1).normal(0, 150, 10).repeat(80)
    _, gate = rows(frame, gate=0)
    assert gate.block_high - gate.block_low > 3 * (gate.cluster_high - gate.cluster_low)


@pytest.mark.parametrize(
    ("options", "label", "block"),
    [
        ({"skill": 500}, "significantly_positive", 10),
        ({"skill": -500}, "significantly_negative", 10),
        ({"seed": 1}, "inconclusive", 10),
        ({"skill": 500, "sessions": 99}, "too_few_sessions", 10),
        ({"skill": 500, "sessions": 100, "horizon": "5d"}, "significantly_positive", 10),
        ({"skill": 500, "sessions": 119, "horizon": "6d"}, "too_few_sessions", 12),
        ({"skill": 500, "sessions": 400, "horizon": "20d"}, "significantly_positive", 40),
    ],
)
def test_labels(options, label, block):
    assert {(row.label, row.block_sessions) for row in rows(calls(**options))} == {(label, block)}


def test_one_interval_is_not_enough():
    def between(low, high):
        return np.repeat([low, high], 50)

    estimate = Estimate(-0.05, 900, 500, 200, True, between(-0.0987, -0.0078), between(-0.12, 0.02))
    assert estimate.label() == "inconclusive"
    assert (estimate - 0.03).label() == "significantly_negative"


@pytest.mark.parametrize(
    "chosen",
    [[7], [7, 900], range(0, 2000, 80), range(400, 600)],
    ids=["one row", "two rows", "25 sessions", "one stretch of 50 sessions"],
)
def test_a_few_lucky_rows_in_a_long_study_get_no_label(chosen):
    frame = calls(sessions=500).assign(confidence=0.6)
    frame.loc[chosen, "confidence"] = 0.9
    frame.loc[chosen, "adjusted_bps"] += 1000
    for row in rows(frame):
        assert min(row.cluster_low, row.block_low) > 0
        assert row.label == "too_few_sessions"


def test_undefined_resamples_are_counted():
    frame = calls()
    frame.loc[7, "confidence"] = 1.0
    rho, gate = rows(frame, gate=1, resamples=2000)
    assert (rho.cluster_undefined, rho.block_undefined) == (0, 0)
    assert (gate.cluster_undefined, gate.block_undefined) == approx((2000 / np.e,) * 2, rel=0.12)


@pytest.mark.parametrize(
    "change", [{"confidence": 0.5}, {"adjusted_bps": np.nan}, {"status": "pending"}]
)
def test_nothing_to_estimate_is_undefined(change):
    found = table(calls().assign(**change))
    assert found["label"].tolist() == ["undefined"] * 2
    assert found[["estimate", "win_rate", "cluster_low", "block_high"]].isna().all(axis=None)
    with pytest.raises(SchemaError, match="undefined exactly where"):
        STATISTICS.conform(found.assign(label="inconclusive"))


def test_row_order_threads_and_other_horizons_change_no_bit():
    frame = pd.concat(calls(seed=n).assign(direction="BULLISH") for n in range(3))
    expected = table(frame, resamples=2500, threads=1)
    earlier = calls(horizon="20d")[:300].assign(t0=lambda f: f.t0 - pd.Timedelta(minutes=20))
    shuffled = pd.concat([earlier, frame]).sample(frac=1, random_state=0)
    assert_frame_equal(table(shuffled, resamples=2500, threads=3)[:2], expected, check_exact=True)


@pytest.mark.parametrize(
    "respell",
    [
        lambda f: f.assign(t0=f.t0.dt.tz_convert("Asia/Jakarta").dt.as_unit("s")),
        lambda f: f.assign(t0=f.t0.dt.tz_convert("America/New_York").astype(str)),
        lambda f: f.assign(t0=f.t0.dt.tz_convert("America/New_York").dt.tz_localize(None)),
        lambda f: f.assign(t0=f.t0.dt.as_unit("s").astype("int64")),
        lambda f: f.assign(direction=f.direction.map({"BULLISH": 1, "BEARISH": -1})),
        lambda f: f.assign(direction=f.direction.map({"BULLISH": "Buy", "BEARISH": " short"})),
        lambda f: f.assign(horizon="24H", session=f.t0.dt.date, note=None),
        lambda f: f.astype({"confidence": "float32"}),
        lambda f: f.astype("category"),
        lambda f: f.astype(object),
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.set_index("symbol", drop=False),
    ],
)
def test_other_spellings_of_a_frame_give_the_same_table(respell):
    frame = calls(sessions=60)
    frame.loc[3, "adjusted_bps"] = np.nan
    given = respell(frame)
    untouched = given.copy()
    assert_frame_equal(table(given, gate=0.7), table(frame, gate=0.7), check_exact=True)
    assert_frame_equal(given, untouched)


def test_sessions_and_clusters_are_the_callers_if_given():
    frame = calls(sessions=1).assign(t0=pd.date_range("2024-01-02 23:00Z", periods=4, freq="2h"))
    assert rows(frame)[0].n_sessions == 2
    assert rows(frame, timezone="Australia/Sydney")[0].n_sessions == 1
    [rho, _] = rows(frame.assign(session="2024-01-03", cluster_id=[1, 1, 1, 2]))
    assert (rho.n_sessions, rho.n_clusters) == (1, 2)


def spoil(column, value):
    return lambda f: f.assign(**{column: f[column].astype(object).mask(f.index == 5, value)})


@pytest.mark.parametrize(
    ("spoiled", "message"),
    [
        (lambda f: f.to_dict(), "are a dict, not a pandas DataFrame"),
        (lambda f: f.drop(columns=["t0", "horizon"]), "no column t0 and horizon"),
        (lambda f: pd.concat([f, f.symbol], axis=1), "has symbol twice"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.assign(confidence=8), "8 out of 10 is 0.8"),
        (lambda f: f.assign(status="OK"), 'Did you mean "ok"'),
        (lambda f: f.assign(status="ok", adjusted_bps=np.nan), "has no adjusted_bps"),
        (lambda f: f.assign(cluster_id=None), '"cluster_id" is missing'),
        (spoil("confidence", None), r'"confidence" is missing in 1 row \(index 5'),
        (spoil("confidence", "high"), 'line 6: "confidence" ."high". is not a number'),
        (lambda f: f.assign(adjusted_bps=np.inf), "not a finite number"),
        (spoil("direction", "HOLD"), "leave neutral rows out"),
        (spoil("horizon", "1w"), '"1w" is not a horizon'),
        (spoil("t0", "2024-13-03 10:00Z"), "is not a time"),
    ],
)
def test_a_bad_frame_is_refused_with_the_mend(spoiled, message):
    with pytest.raises(InputError, match=message):
        table(spoiled(calls(sessions=3)))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"gate": 8}, "gate=8: .* write 0.8"),
        ({"gate": np.nan}, "gate=nan"),
        ({"resamples": 5}, "resamples=5"),
        ({"threads": 0}, "threads=0"),
        ({"threads": "two"}, "threads='two'"),
        ({"timezone": "New York"}, 'no time zone "New York"'),
    ],
)
def test_a_bad_argument_is_refused(option, message):
    with pytest.raises(InputError, match=message):
        table(calls(sessions=3), **option)


def test_numpy_numbers_are_arguments_too():
    found = table(calls(), gate=np.float64(0.8), resamples=np.int64(500), threads=np.int64(2))
    assert_frame_equal(found, table(calls()))


def test_dagster_is_not_imported():
    script = (
        "import sys; from ambang_pipelines import compute_statistics;"
        "sys.exit('dagster' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_paired_difference_cancels_what_two_cells_share():
    frame = calls(each=2).assign(session=lambda f: f.t0, cluster_id=lambda f: f.t0)
    first = (frame.symbol == "S0").to_numpy()
    returns = frame.adjusted_bps[first].to_numpy().repeat(2) + 5 * first
    resampler = Resampler.over(frame, Horizon("1d"), AuditSettings(resamples=500))
    a, b, rho = resampler.estimate(
        [Average(returns, first), Average(returns, ~first), Rho(y=np.where(first, returns, np.nan))]
    )
    assert a.intervals()["block_high"] - a.intervals()["block_low"] > 20
    assert list((a - b).intervals().values()) == approx([5] * 4)
    assert rho.n == 120
    assert rho.value == approx(spearmanr(frame.confidence[first], returns[first]).statistic)
