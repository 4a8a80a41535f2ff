import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"risk_free": 4}, "For 4%, write 0.04"),
        ({"max_drawdown": 20}, "For a fall of 20%, write 0.2"),
        ({"max_drawdown": -0.2}, "For a fall of 20%, write 0.2"),
        ({"min_power": 80}, "min_power"),
        ({"backtest": "b.csv"}, "Keep one"),
        ({"path": None, "where": "a = 1"}, "this monitor has no path"),
        ({"sequental": True}, 'Did you mean "sequential"'),
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load_study(Desk(tmp_path).settle(**settings).folder)


@pytest.mark.parametrize("backtest", ["b.csv", {"path": "b.csv", "return_unit": "percent"}])
def test_the_backtest_and_the_old_ledger_are_inputs(tmp_path, backtest):
    Desk(tmp_path).settle(reference_sharpe=None, backtest=backtest, import_ledger="old.jsonl")
    assert load_study(tmp_path).monitor[0].input_paths() == ["curve.csv", "b.csv", "old.jsonl"]
