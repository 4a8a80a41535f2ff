"""Splits and dividends: as they are listed, and against the prices."""
# Each case stays on its line, as in a table.
# ruff: noqa: E501

import pytest

from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, closes

SPLIT_ADJUSTED = DAILY + 'prices = "split_adjusted"\n'
ELSEWHERE = {"bars/a.csv": closes(10, symbol="SPY")}
SPLIT, DIVIDEND = ("XYZ", "2024-03-08", "split", 4), ("XYZ", "2024-03-07", "dividend", 0.82)


def actions(*rows):
    lines = (",".join(map(str, row)) for row in rows)
    return {"actions.csv": "\n".join(["symbol,ex_date,type,value", *lines])}


def study(prices, *rows):
    return {"bars/a.csv": closes(*prices)} | actions(*rows)


LISTS = {
    "other words": {"a.csv": "Ticker;Date;Action;Amount\nxyz;2024-03-08;Stock Split;4:1\nXYZ;2024-03-07;CASH DIVIDEND;0,82"},
    "a column for each": {"a.csv": "symbol,date,dividend,split\nXYZ,2024-03-07,0.82,\nXYZ,2024-03-08,0,4-for-1"},
    "a file for each": {"splits.csv": "symbol,date,ratio\nXYZ,2024-03-08,4", "dividends.csv": "symbol,date,amount\nXYZ,2024-03-07,0.82"},
    "yahoo": {"XYZ.splits.csv": "Date,Stock Splits\n2024-03-08 09:30:00-05:00,4.0", "XYZ.dividends.csv": "Date,Dividends\n2024-03-07 09:30:00-05:00,0.205"},
    "massive": {
        "a.csv": "ticker,execution_date,split_from,split_to,adjustment_type\nXYZ,2024-03-08,1,4,forward_split",
        "b.csv": "ticker,ex_dividend_date,pay_date,cash_amount,split_adjusted_cash_amount\nXYZ,2024-03-07,2024-04-01,0.82,0.205",
    },
    "alpaca": {"a.csv": "symbol,new_rate,old_rate,ex_date\nXYZ,4,1,2024-03-08", "b.csv": "symbol,rate,ex_date\nXYZ,0.82,2024-03-07"},
    "lean": {"factor_files/xyz.csv": "20240306,0.998,0.25,410\n20240307,1,0.25,409\n20501231,1,1,0"},
}  # fmt: skip


@pytest.mark.parametrize("case", LISTS)
@pytest.mark.parametrize("place", ["listed", "bars"])
def test_actions_as_saved_under_their_own_path_or_among_the_bars(folder, case, place):
    files = {f"{place}/z/{name}": text for name, text in LISTS[case].items()}
    section = '[actions]\npath = "listed"' if place == "listed" else ""
    assert folder.ingest(ELSEWHERE | files, DAILY + section).listed == [DIVIDEND, SPLIT]


@pytest.mark.parametrize("place", ["listed", "bars"])
def test_a_footer_below_the_actions_is_named_in_every_run(folder, place):
    text = actions(DIVIDEND, SPLIT)["actions.csv"] + "\nABC splits two for one next week\n"
    section = '[actions]\npath = "listed"' if place == "listed" else ""
    for files in (ELSEWHERE | {f"{place}/z.csv": text}, {}):
        found = folder.ingest(files, DAILY + section)
        assert found.listed == [DIVIDEND, SPLIT]
        assert any(f"{place}/z.csv, line 4 is a total" in said for said in found.warnings)


HISTORY = "Date,Close,Dividends,Stock Splits\n2024-03-06,100,0,0\n2024-03-07,100,0.205,0\n2024-03-08,100,0,4"


def test_bars_carry_their_actions(folder):
    assert folder.ingest({"bars/XYZ.csv": HISTORY}, DAILY).listed == [DIVIDEND, SPLIT]


@pytest.mark.parametrize(("cash", "warned"), [(0.821, False), (0.9, True)])
def test_an_action_in_two_places_counts_once(folder, cash, warned):
    listed = (*DIVIDEND[:3], cash)
    found = folder.ingest({"bars/XYZ.csv": HISTORY} | actions(listed, SPLIT), DAILY)
    assert found.listed == [listed, SPLIT]
    assert (
        any("0.9 in actions.csv and 0.82 in bars/XYZ.csv" in each for each in found.warnings)
        == warned
    )


def test_exact_repeats_count_once_and_two_dividends_both_count(folder):
    special = (*DIVIDEND[:3], 3)
    found = folder.ingest(ELSEWHERE | actions(SPLIT, DIVIDEND, special, SPLIT, DIVIDEND), DAILY)
    assert found.listed == [DIVIDEND, special, SPLIT]


def test_an_empty_file_is_reported(folder):
    found = folder.ingest({"bars/a.csv": closes(100), "actions.csv": ""}, DAILY)
    assert "actions.csv: the file is empty" in found.warnings[0]


def test_a_list_with_no_rows_is_empty(folder):
    assert folder.ingest(ELSEWHERE | actions(), DAILY).listed == []


@pytest.mark.parametrize(
    ("row", "said"),
    {
        ("XYZ", "2024-03-08", "spinoff", 1): 'neither "split" nor "dividend"',
        ("XYZ", "2024-03-08", "split", 0): "new shares per old",
        ("XYZ", "2024-03-08", "split", "1:0"): "new shares per old",
        ("XYZ", "2024-03-08", "dividend", -1): "cash per share",
        ("XYZ", "2024-03-08", "dividend", "2%"): "cash per share",
        ("XYZ", "2024-03-08", "dividend", ""): "is blank",
        ("XYZ", "soon", "split", 2): "is not a date",
        ("", "2024-03-08", "split", 2): "is blank",
    }.items(),
)
def test_no_unreadable_action_is_skipped(folder, row, said):
    message = folder.stop(ELSEWHERE | actions(DIVIDEND, row), DAILY)
    assert message.startswith("actions.csv, line 3")
    assert said in message


def test_adjusted_prices_declared_raw_stop_and_so_does_the_reverse(folder):
    message = folder.stop(study([125, 125, 125], SPLIT), DAILY)
    assert "the prices show no split" in message
    assert 'set prices = "split_adjusted"' in message
    assert folder.ingest({}, SPLIT_ADJUSTED).warnings == []

    assert 'Set prices = "raw"' in folder.stop(study([500, 500, 131], SPLIT), SPLIT_ADJUSTED)
    assert folder.ingest({}, DAILY).warnings == []


@pytest.mark.parametrize(
    ("prices", "said"),
    {
        (500, 125): "XYZ on 2024-03-07 (500 to 125, like a 4-for-1 split)",
        (1, 9.7): "like a 1-for-10 reverse split",
        (90, 60.3): "like a 3-for-2 split",
    }.items(),
)
def test_a_split_that_is_not_listed_is_reported(folder, prices, said):
    assert said in folder.ingest(study(prices), DAILY).warnings[0]


def test_an_ordinary_crash_and_a_stock_dividend_raise_no_alarm(folder):
    small = ("XYZ", WEEK[2], "split", 1.05)
    assert folder.ingest(study([100, 72, 72], small), DAILY).warnings == []


@pytest.mark.parametrize("days", [WEEK[1:3], ["2024-03-09", "2024-03-11"]])
def test_a_split_listed_on_two_days_stops_at_the_second_row(folder, days):
    prices = [60 if day < days[0] else 30 for day in WEEK]
    message = folder.stop(study(prices, *(("XYZ", day, "split", 2) for day in days)), DAILY)
    assert message.startswith("actions.csv, line 3")
    assert "listed twice" in message


def test_a_split_on_the_wrong_day_or_upside_down_stops(folder):
    assert "They show one on 2024-03-11" in folder.stop(study([400, 400, 400, 100], SPLIT), DAILY)
    assert "write 4" in folder.stop(study([400, 400, 100], (*SPLIT[:3], 0.25)), DAILY)


def test_the_basis_of_dividends_is_asked_for_where_it_matters(folder):
    files = study([114, 114, 114], DIVIDEND, SPLIT)
    assert 'dividends = "as_paid" or "split_adjusted"' in folder.stop(files, SPLIT_ADJUSTED)

    section = SPLIT_ADJUSTED + '[actions]\npath = "actions.csv"\ndividends = '
    assert folder.ingest({}, section + '"as_paid"').listed == [DIVIDEND, SPLIT]
    adjusted = actions((*DIVIDEND[:3], 0.205), SPLIT)
    assert folder.ingest(adjusted, section + '"split_adjusted"').listed == [DIVIDEND, SPLIT]

    assert folder.ingest(actions(DIVIDEND), SPLIT_ADJUSTED).warnings == []
    assert (
        "taken as paid" in folder.ingest(study([456, 456, 114], DIVIDEND, SPLIT), DAILY).warnings[0]
    )


def test_a_layout_with_two_possible_bases_asks_only_if_an_action_turns_on_it(folder):
    text = "date,close,barCount\n" + "".join(f"{day},100,5\n" for day in WEEK)
    assert (
        folder.ingest({"bars/XYZ.csv": text} | actions(SPLIT), DAILY).bars.prices
        == "split_adjusted"
    )
    assert 'prices = "split_adjusted" or "adjusted"' in folder.stop(actions(DIVIDEND), DAILY)


def test_a_setting_that_contradicts_the_layout_is_reported(folder):
    found = folder.ingest(
        {"bars/XYZ.csv": "date,adj_close\n2024-03-05,9"}, DAILY + 'prices = "raw"'
    )
    assert 'say "adjusted"' in found.warnings[0]


@pytest.mark.parametrize(
    ("symbols", "warned"),
    {
        ("XYZ", "ABC"): False,
        ("ABC",): True,
        ("XYZ", "XYZ*"): True,
        ("XYZ", "NYSE:XYZ"): False,
        ("XYZ", "MINE:XYZ"): True,
    }.items(),
)
def test_actions_that_may_be_misspelt_are_reported(folder, symbols, warned):
    found = folder.ingest(study([100], *((symbol, *DIVIDEND[1:]) for symbol in symbols)), DAILY)
    assert any(f"'{symbols[-1]}' match no bars" in each for each in found.warnings) == warned


def test_an_unreadable_action_among_the_bars_stops(folder):
    message = folder.stop({"bars/XYZ.csv": HISTORY.replace("0.205", "tbd")}, DAILY)
    assert message.startswith('bars/XYZ.csv, line 3: "Dividends" ("tbd")')


def test_fetched_dividends_are_as_paid(folder):
    fetched = {"bars/actions-2024-04-01.csv": actions(DIVIDEND, SPLIT)["actions.csv"]}
    found = folder.ingest({"bars/a.csv": closes(114, 114, 114)} | fetched, SPLIT_ADJUSTED)
    assert found.listed == [DIVIDEND, SPLIT]
