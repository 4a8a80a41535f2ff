import pytest

from ambang_pipelines.audit.analyses.positions.trades import read_trades
from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.planted import CALENDAR, Planted

POSITIONS = "symbol,side,opened_at,entry_price,closed_at,exit_price\nZA,long,2025-03-03,10,"
FILLS = "symbol,side,filled_at,quantity,price\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trades.csv").write_text(text)
        study = load_study(Planted(tmp_path).set(more='[positions]\npath = "trades.csv"').folder)
        return read_trades(study, study.positions, CALENDAR)

    return read


def test_a_brokers_export_is_read_oldest_first(read):
    fills = read(
        "Date;Ticker;Action;Shares;Price\n2025-03-04;brk-b;Buy to Cover;1;12,5\n"
        "2025-03-03;NA;SOLD;-2;11,5\n2025-03-03;NA;Bought;2;10,5\n"
    )
    columns = ["symbol", "direction", "quantity", "price", "closes_only", "source_line"]
    assert fills[columns].to_numpy().tolist() == [
        ["NA", "BULLISH", 2, 10.5, False, 4],
        ["NA", "BEARISH", 2, 11.5, False, 3],
        ["BRK.B", "BULLISH", 1, 12.5, True, 2],
    ]


def test_a_date_and_a_time_in_two_columns_are_one_time(read):
    fills = read("date,time,symbol,side,qty,price\n2025-03-03,15:30:00Z,ZA,buy,1,10\n")
    assert str(fills["filled_at"][0]) == "2025-03-03 15:30:00+00:00"


def test_with_no_side_the_sign_of_the_quantity_is_the_side(read):
    positions = read("ticker,qty,entry_time,entry_price\nZA,-3,2025-03-03T15:00Z,10\n")
    assert positions[["direction", "quantity"]].to_numpy().tolist() == [["BEARISH", 3]]
    assert positions["closed_at"].isna().all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POSITIONS + "2025-03-02,11", 'line 2: "closed_at" .* is before the opening'),
        (POSITIONS + ",11", 'line 2: "closed_at" is blank beside an exit price'),
        (POSITIONS + "2025-03-04,", 'line 2: "exit_price" must be a price'),
        ("symbol,side,opened_at,entry_price,exit_price\nZA,long,2025-03-03,1,2", "for closed_at"),
        ("symbol,opened_at,entry_price\nZA,2025-03-03,1", "no column for side"),
        ("symbol,filled_at,quantity,price\nZA,2025-03-03,1,1", "no column for side"),
        (FILLS + "ZA,hold,2025-03-03,1,1", 'line 2: "side" .* is not buy, sell'),
        (FILLS + "ZA,buy,2025-03-03,0,1", '"quantity" .* is zero'),
        (FILLS + "ZA,buy,2025-03-03,1,-1", '"price" .* is not above zero'),
        (FILLS + ",buy,2025-03-03,1,1", '"symbol" is blank'),
        (FILLS + "ZA,buy,1970-01-01,1,1", "outside the XNYS calendar"),
        (FILLS + "ZA,buy,2025-03-03 10:00,1,1", r"timezone = .* under \[positions\]"),
    ],
)
def test_a_bad_row_stops_the_read_and_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text + "\n")
