"""Telling an account's own curve from the columns beside it."""

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Ambiguity
from ambang_pipelines_tests.monitor.reading.files import by_day


def two_curves(names, first, second):
    rows = (f"2026-03-0{2 + n},{first[n]},{second[n]}" for n in range(3))
    return "|".join([f"date,{names}", *rows])


RETURNS, EQUITIES = ([0.02, 0.01, -0.01], [0.01, 0, -0.02]), ([100, 104, 108], [100, 103, 101])


@pytest.mark.parametrize(
    ("names", "values", "column"),
    [
        ("return,strategy_return", RETURNS, "period_return"),
        ("returns,strategy", RETURNS, "period_return"),
        ("Return,Net Return", RETURNS, "period_return"),
        ("equity,equity_after_fees", EQUITIES, "equity"),
        ("value,portfolio", EQUITIES, "equity"),
        ("balance,marginBalance", EQUITIES, "equity"),
    ],
)
def test_a_column_that_is_likelier_the_strategys_own_is_asked_about(read, names, values, column):
    text = two_curves(names, *values)
    with pytest.raises(Ambiguity, match="the strategy's own") as asked:
        read(text)
    assert read(text, **asked.value.setting).rows[column].tolist() == values[1]
    (field,) = asked.value.setting["columns"]
    assert read(text, columns={field: names.split(",")[0]}).rows[column].tolist() == values[0]


@pytest.mark.parametrize("other", [EQUITIES[0], ["a", "b", "c"], [1, 2, 3], [100] * 3])
def test_a_copy_or_a_label_with_such_a_name_raises_no_question(read, other):
    marks = read(two_curves("equity,strategy", EQUITIES[0], other))
    assert marks.rows["equity"].tolist() == EQUITIES[0]


@pytest.mark.parametrize(
    ("returns", "costs", "unit"),
    [
        (RETURNS[0], [0.001, "", 0.002], None),
        (["2%", "1%", "-1%"], ["-0.1%", 0, "-0.2%"], None),
        ([2, 1, -1], [0.1, 0, 0.2], "percent"),
    ],
)
def test_returns_beside_their_costs_must_say_if_they_have_paid_them(read, returns, costs, unit):
    text = two_curves("return,trading_cost", returns, costs)
    with pytest.raises(Ambiguity, match='may be before "trading_cost"') as asked:
        read(text, return_unit=unit)
    net = read(text, return_unit=unit, **asked.value.setting).rows["period_return"]
    assert net.tolist() == pytest.approx([0.019, 0.01, -0.012])
    as_given = read(text, return_unit=unit, columns={"return": "return"}).rows["period_return"]
    assert as_given.tolist() == RETURNS[0]
    with pytest.raises(InputError, match="no return to take it from"):
        read(text, columns={"cost": "trading_cost"})


@pytest.mark.parametrize(
    ("names", "costs"),
    [
        ("net_return,cost", [0.001] * 3),
        ("return,fees", [4.5, 0, 2]),
        ("return,cost", [0] * 3),
        ("return,return_before_costs", [0.021, 0.011, -0.001]),
    ],
)
def test_net_returns_and_costs_in_money_raise_no_question(read, names, costs):
    assert read(two_curves(names, RETURNS[0], costs)).rows["period_return"].tolist() == RETURNS[0]


def test_a_balance_does_not_hide_the_losses_of_open_positions(read):
    text = two_curves("balance,unrealizedPnl", EQUITIES[0], [0, -1.1, -9])
    with pytest.raises(Ambiguity, match='may leave out "unrealizedPnl"') as asked:
        read(text)
    assert read(text, **asked.value.setting).rows["equity"].tolist() == [100, 102.9, 99]
    assert by_day(read(text.replace("-1.1", ""), **asked.value.setting)) == [(2, 100), (4, 99)]
    assert read(text, columns={"equity": "balance"}).rows["equity"].tolist() == EQUITIES[0]


def test_the_account_is_the_equity_where_value_is_only_its_holdings(read):
    rows = "|2026-03-02,1000,900,100|2026-03-03,990,945,45"
    assert by_day(read(f"date,account,value,cash{rows}")) == [(2, 1000), (3, 990)]
    holdings = [(2, 900), (3, 945)]
    assert by_day(read(f"date,account,value,cash{rows}", columns={"equity": "value"})) == holdings
    assert by_day(read(f"date,total_buying_power,equity,cash{rows}")) == holdings
