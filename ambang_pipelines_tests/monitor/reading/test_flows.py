"""Deposits and withdrawals."""

import re
import tomllib

import numpy as np
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.monitor.reading.files import table

EQUITY = [100_000, 100_100, 105_200, 105_300, 95_400, 95_500]
FLOWS = [0, 0, 5000, 0, -10_000, 0]
IN, OUT = np.clip(FLOWS, 0, None), -np.clip(FLOWS, None, 0)


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"deposits": IN, "withdrawals": OUT}, {}),
        ({"Cash In": IN, "Cash Out": -OUT}, {}),
        ({"deposits": IN, "withdrawals": OUT}, {"flow": "deposits"}),
        ({"deposits": FLOWS, "withdrawals": OUT}, {}),
        ({"deposits": IN, "withdrawals": OUT, "net_flow": FLOWS}, {}),
        ({"ein": IN, "aus": OUT}, {"flow": "ein", "withdrawal": "aus"}),
        ({"cumulative_deposits": IN.cumsum(), "cumulative_withdrawals": OUT.cumsum()}, {}),
    ],
)
def test_withdrawals_count_once_beside_deposits(read, columns, named):
    marks = read(table(equity=EQUITY, **columns), columns=named)
    assert (marks.rows["flow"].tolist(), marks.warnings) == (FLOWS, [])


@pytest.mark.parametrize("named", [{}, {"flow": "withdrawals"}])
def test_withdrawals_alone_are_money_out(read, named):
    marks = read(table(equity=[100, 90], withdrawals=[0, 10]), columns=named)
    assert marks.rows["flow"].tolist() == [0, -10]


def test_withdrawals_of_both_signs_stop(read):
    with pytest.raises(InputError, match=r"line 3.*below zero"):
        read(table(equity=[100, 90, 80], withdrawals=[0, -10, 10]))


@pytest.mark.parametrize("start", [0, 100_000])
def test_a_running_total_is_read_by_its_changes(read, start):
    marks = read(table(equity=EQUITY, net_deposit=start + np.cumsum(FLOWS)))
    assert marks.rows["flow"].tolist() == FLOWS
    assert "is read as a running total" in marks.warnings[0]


def test_a_daily_deposit_is_no_running_total(read):
    marks = read(table(equity=[1000, 1101, 1199, 1302, 1400], deposit=[100] * 5))
    assert (marks.rows["flow"].tolist(), marks.warnings) == ([100] * 5, [])


@pytest.mark.parametrize(
    ("columns", "warning"),
    [
        ({"cash_flow": np.negative(FLOWS)}, 'line 4: the equity does not move with "cash_flow"'),
        ({"flow": IN, "withdrawals": OUT}, 'add withdrawal = "withdrawals"'),
        ({"deposits": [5] * 6}, "If it is a running total"),
    ],
)
def test_a_flow_in_doubt_stops_the_read_until_its_column_is_named(read, columns, warning):
    text = table(equity=EQUITY, **columns)
    with pytest.raises(InputError, match=warning) as stop:
        read(text)
    offered = tomllib.loads(re.search(r"columns = \{.*?\}", stop.value.mend)[0])
    assert warning in read(text, **offered).warnings[0]
