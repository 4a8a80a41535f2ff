import pandas as pd
import pytest
import time_machine

from ambang_pipelines import read_table
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor import assets
from ambang_pipelines.monitor.tables import CURVES, VERDICTS
from ambang_pipelines.store.published import open_published
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, returns_with
from ambang_pipelines_tests.studies import edit, materialize


@pytest.mark.whole_run
def test_a_study_of_one_curve_runs(ambang, tmp_path):
    result = ambang("run", Desk(tmp_path).settle().mark(returns_with(-1.33, 61)).folder)
    assert result.exit_code == 0
    assert "Can't tell yet. This is no pass" in result.stdout
    assert "marks have stopped arriving" in result.stderr
    assert len(open_published(tmp_path).read(VERDICTS)) == 3


@pytest.mark.whole_run
def test_a_curve_that_crashes_during_a_run_leaves_no_verdict_current(ambang, tmp_path, monkeypatch):
    def record_while_it_crashes(*arguments, **options):
        desk.mark([*returns, -0.3])
        return record(*arguments, **options)

    returns, record = returns_with(8, 130), assets.record_verdicts
    desk = Desk(tmp_path).settle(max_drawdown=0.2).mark(returns)
    with time_machine.travel(desk.now):
        with monkeypatch.context() as patch:
            patch.setattr(assets, "record_verdicts", record_while_it_crashes)
            result = ambang("run", tmp_path, "--quick")
        assert (result.exit_code, "curve files changed during" in result.stderr) == (0, True)
        assert "curve files changed during" in (tmp_path / "build/report.html").read_text()
        with pytest.warns(UserWarning, match="out of date"):
            assert read_table(tmp_path, "gate")["passed"].all()
    assert "max_drawdown" in desk.failing()
    with time_machine.travel(desk.now):
        assert ambang("run", tmp_path, "--quick").exit_code == 0
        assert not read_table(tmp_path, "current_readings")["gate_passed"].item()


def test_the_ledger_of_a_file_is_behind_the_markouts_too(small):
    edit(small / "ambang.toml", 'name = "gated"', 'name = "gated"\npath = "equity/modest.csv"')
    study = load_study(small)
    assert "ledger" in Graph.of(study).behind(MARKOUTS)


def test_the_gated_curve_is_the_mean_of_the_gated_close_markouts_less_the_cost(small_reference):
    tables = open_published(small_reference)
    closes = tables.read(MARKOUTS).query("horizon == 'close'")
    means = closes.query("confidence >= 0.85").groupby("session")["adjusted_bps"].mean() - 10
    curve = tables.read(CURVES).query("strategy == 'gated'").set_index("date")["period_return"]
    assert (curve == 0).any()
    assert pd.DatetimeIndex(means.dropna().index).isin(curve.index).all()
    assert curve.tolist() == pytest.approx(
        (means.reindex(curve.index, fill_value=0) / 1e4).tolist()
    )


@pytest.mark.whole_run
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"close", ', "", 'Add "close" to horizons'),
        ('name = "gated"', 'name = "gated"\ncalendar = "24/7"', "Leave calendar out"),
        ("since = 2025-01-02", "since = 1925-01-02", "outside the XNYS calendar"),
    ],
)
def test_a_gated_curve_that_cannot_be_drawn_says_what_to_do(small, old, new, message):
    edit(small / "ambang.toml", old, new)
    with pytest.raises(InputError, match=message):
        materialize(small, "curves")
