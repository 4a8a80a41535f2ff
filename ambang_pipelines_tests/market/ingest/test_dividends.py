"""Dividends that their own file puts in doubt."""

import pytest

from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, closes

LONDON = '[audit]\ncalendar = "XLON"'


def fund(close, *, listed):
    if listed:
        actions = f"Symbol,Date,Dividends,Capital Gains\nXYZ,{WEEK[1]},8,6"
        return {"bars/a.csv": closes(100, close), "actions.csv": actions}
    header = "Date,Close,Adj Close,Dividends,Stock Splits,Capital Gains"
    return {"bars/XYZ.csv": f"{header}\n{WEEK[0]},100,86,0,0,0\n{WEEK[1]},{close},{close},8,0,6"}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    ("close", "cash", "said"),
    [(92, 8, "fell by 8 and not by 14"), (89, 14, "fell by 11 and not by 14"), (86.5, 14, "")],
)
def test_a_capital_gain_inside_the_dividend_counts_once(folder, listed, close, cash, said):
    found = folder.ingest(fund(close, listed=listed), DAILY)
    assert found.actions["value"].sum() == cash
    assert [said in each for each in found.warnings] == [True] * bool(said)


def test_adjusted_prices_that_took_the_gain_off_twice_are_reported(folder):
    found = folder.ingest(fund(92, listed=False), DAILY + 'prices = "adjusted"')
    assert "taken off twice" in found.warnings[0]


@pytest.mark.parametrize(
    ("cells", "audit", "applied"),
    [
        ("0.5,CAD", "", False),
        ("0.5 EUR,", "", False),
        ("€0.5,", "", False),
        ("0.5,usd", "", True),
        ("$0.5,", "", True),
        ("0.5,CAD", 'skip_checks = ["currency"]', True),
        ("0.2,USD", LONDON, False),
        ("0.2,GBP", LONDON, False),
        ("20,GBp", LONDON, True),
    ],
)
def test_a_dividend_in_another_currency_is_not_applied(folder, cells, audit, applied):
    listed = f"ticker,ex_dividend_date,cash_amount,currency\nXYZ,{WEEK[1]},{cells}"
    found = folder.ingest({"bars/a.csv": closes(600, 600), "actions.csv": listed}, DAILY + audit)
    assert len(found.actions) == applied
    said = [
        each.startswith("actions.csv, line 2") and "not applied" in each for each in found.warnings
    ]
    assert said == [True] * (not applied)


def test_the_currency_of_a_dividend_that_the_bars_carry(folder):
    text = f"Date,Close,Dividends\n{WEEK[0]},100,0\n{WEEK[1]},100,0.5 EUR"
    found = folder.ingest({"bars/XYZ.csv": text}, DAILY)
    assert (found.listed, "0.5 in EUR, and XNYS quotes in USD" in found.warnings[0]) == ([], True)

    converted = {"actions.csv": f"symbol,ex_date,type,value\nXYZ,{WEEK[1]},dividend,0.55"}
    found = folder.ingest(converted, DAILY)
    assert (found.listed, found.warnings) == ([("XYZ", WEEK[1], "dividend", 0.55)], [])
