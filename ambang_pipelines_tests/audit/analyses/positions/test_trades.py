import pytest

from ambang_pipelines.audit.analyses.positions.matching import read_positions
from ambang_pipelines.audit.analyses.positions.trades import read_trades
from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.planted import CALENDAR, Planted

POSITIONS = "symbol,side,opened_at,entry_price,closed_at,exit_price\nZA,long,2025-03-03,10,"
FILLS = "symbol,side,filled_at,quantity,price\n"


@pytest.fixture
def read(tmp_path):
    def read(*texts):
        for n, text in enumerate(texts):
            (tmp_path / f"trades{n}.csv").write_text(text)
        study = load_study(Planted(tmp_path).set(more='[positions]\npath = "trades*.csv"').folder)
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
        ("symbol,qty,opened_at,entry_price\nZA,0,2025-03-03,1", '"qty" .* is zero'),
        (FILLS + "ZA,buy,2025-03-03,,", '"quantity" is blank'),
        (FILLS + "ZA,Cancel Sell,2025-03-03,1,", "together with the trade that it cancels"),
        (FILLS + "ZA,buy,2025-03-03,1,1\nZA,buy,2025-03-03,-1,1", "line 3.*unlike that of other"),
        (FILLS + "ZA,buy,2025-03-03,1,-1", '"price" .* is not above zero'),
        (FILLS + ",buy,2025-03-03,1,1", '"symbol" is blank'),
        (FILLS + "ZA,buy,1970-01-01,1,1", "outside the XNYS calendar"),
        (FILLS + "ZA,buy,2025-03-03 10:00,1,1", r"timezone = .* under \[positions\]"),
    ],
)
def test_a_bad_row_stops_the_read_and_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text + "\n")


@pytest.mark.parametrize(
    ("word", "meaning"),
    [
        ("Market buy", ["BULLISH", False, False]),
        ("Stop limit sell", ["BEARISH", False, False]),
        ("BUY - MARKET", ["BULLISH", False, False]),
        ("Reinvest Shares", ["BULLISH", False, False]),
        ("YOU BOUGHT PROSHARES SHORT QQQ (PSQ)", ["BULLISH", False, False]),
        ("YOU SOLD SHORT SALE ZA INC", ["BEARISH", False, True]),
        ("Close long", ["BEARISH", True, False]),
        ("Close short", ["BULLISH", True, False]),
    ],
)
def test_brokers_words_for_a_side(read, word, meaning):
    fills = read(f"Action,Time,Ticker,No. of shares,Price / share\n{word},2025-03-04,ZA,2.5,100\n")
    assert fills[["direction", "closes_only", "says_short"]].iloc[0].tolist() == meaning


def trades_in(fills):
    return list(
        zip(fills["filled_at"].dt.tz_convert(CALENDAR.zone).dt.day, fills["price"], strict=True)
    )


def test_a_trade_booked_late_has_the_date_it_is_as_of(read):
    fills = read(
        FILLS + "ZA,Buy,03/19/2025 as of 03/14/2025,1,$3\n"
        "ZA,Sell,03/18/2025,1,$2\nZA,Buy,03/18/2025,1,$1\n"
    )
    assert trades_in(fills) == [(18, 1), (18, 2), (14, 3)]


def test_each_file_has_its_own_order(read):
    fills = read(
        FILLS + "ZA,buy,2025-03-04,1,3\nZA,sell,2025-03-03,1,2\nZA,buy,2025-03-03,1,1\n",
        FILLS + "ZA,buy,2025-03-06,1,5\nZA,sell,2025-03-05,1,4\n",
        FILLS + "ZA,buy,2025-03-07,1,7\nZA,sell,2025-03-07,1,6\n",
    )
    assert fills["price"].tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_a_file_by_symbol_may_list_the_newest_first(read):
    fills = read(
        FILLS + "ZA,buy,2025-03-04,1,3\nZA,sell,2025-03-03,1,2\nZA,buy,2025-03-03,1,1\n"
        "ZB,buy,2025-03-07,1,9\n"
    )
    assert fills.query("symbol == 'ZA'")["price"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ("ZA,buy,2025-03-03,0,,", "a fill of zero shares"),
        ("ZA,buy,2025-03-03,5,9,Cancelled", "an order that was not filled"),
        ("ZA,Dividend (Ordinary),2025-03-03,5,0.2,", "no trade of shares"),
        (",Bank Interest,2025-03-03,,,", "no trade of shares"),
        (",,Transactions Total,,,", "a total, units or a footer"),
    ],
)
def test_a_row_that_trades_no_shares_is_left_out_and_counted(read, caplog, row, kind):
    fills = read(f"{FILLS.strip()},status\nZA,buy,2025-03-04,1,10,filled\n{row}\n")
    assert trades_in(fills) == [(4, 10)]
    assert caplog.messages == [f"trades0.csv, line 3 is {kind}. Such rows are left out (1 row)."]


def test_an_order_counts_as_it_was_filled(read):
    fills = read(
        f"{FILLS.strip()},filled_qty,fill_price,status\nZA,buy,2025-03-04,9,11,2,10,canceled"
    )
    assert fills[["quantity", "price"]].to_numpy().tolist() == [[2, 10]]


QUIET_MONTH = """\
Statement,Header,Field Name,Field Value
Statement,Data,Period,"March 1, 2025 - March 31, 2025"
Net Asset Value,Header,Asset Class,Prior Total,Current Total,Change
Net Asset Value,Data,Cash,5000,5050,50
"""
TRADES = """\
Trades,Header,DataDiscriminator,Symbol,Date/Time,Quantity,C. Price,T. Price
Trades,Data,Order,ZA,"2025-03-04, 09:30:05 ET","1,000",99,100.5
Trades,Data,Trade,ZA,"2025-03-04, 09:30:05 ET","1,000",99,100.5
Trades,SubTotal,,ZA,,"1,000",,
Trades,Header,DataDiscriminator,Symbol,Date/Time,Quantity,T. Price
Trades,Data,Order,ZA,"2025-03-06, 10:00:00 ET",-10,105
Trades,Data,ClosedLot,ZA,2025-03-04,10,100.5
Codes,Header,Code,Meaning
Codes,Data,O,Opening
"""


def test_a_statement_in_sections_gives_each_trade_once(read, caplog):
    fills = read(QUIET_MONTH, QUIET_MONTH + TRADES)
    assert fills[["direction", "quantity", "price", "source_line"]].to_numpy().tolist() == [
        ["BULLISH", 1000, 100.5, 6],
        ["BEARISH", 10, 105, 10],
    ]
    assert 'trades0.csv has no section "Trades"' in caplog.messages[0]


def test_a_file_with_no_fill_left_gives_none(read):
    assert read(FILLS + "ZA,buy,2025-03-03,0,1\n").empty


def test_a_sale_beside_its_buy_is_not_blamed_on_older_holdings(read, tmp_path, caplog):
    read(FILLS + "ZA,sell,2025-03-03,1,2\nZA,buy,2025-03-03,1,1\n")
    study = load_study(tmp_path)
    read_positions(study, study.positions, {})
    assert "If the buy came first" in caplog.text
    assert "long_only" not in caplog.text


def positions_in(folder, text):
    (folder / "trades.csv").write_text(text)
    study = load_study(Planted(folder).set(more='[positions]\npath = "trades.csv"').folder)
    found = read_positions(study, study.positions, {})
    return found[["direction", "entry_price", "exit_price"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("header", "sides"),
    [
        ("side,positionSide", ["BUY,LONG", "SELL,SHORT", "BUY,SHORT", "SELL,LONG"]),
        ("side", ["Open Long", "Open Short", "Close Short", "Close Long"]),
    ],
)
def test_hedge_mode_holds_a_long_and_a_short_at_once(tmp_path, header, sides):
    fills = zip(sides, [102, 103, 104, 106], range(3, 7), strict=True)
    rows = "".join(f"ZA,{side},{price},1,2025-03-0{day}\n" for side, price, day in fills)
    found = positions_in(tmp_path, f"symbol,{header},price,qty,date\n{rows}")
    assert found == [["BULLISH", 102, 106], ["BEARISH", 103, 104]]


@pytest.mark.parametrize(
    ("column", "option"),
    [
        ("Description", "ZA 3/21/2025 Put $95.00"),
        ("Description", "PUT (ZA) ZA CORP MAR 21 25 $95"),
        ("Description", "ZA 21MAR25 95 P"),
        ("Description", "ZA250321P00095000"),
        ("Asset Category", "Equity and Index Options"),
    ],
)
def test_options_under_a_stocks_ticker_are_counted_and_left_out(tmp_path, column, option):
    fund = "ZA Covered Call Fund as of 3/3/2025"
    text = (
        f"date,symbol,{column},Trans Code,quantity,price\n2025-03-04,ZA,{fund},Buy,2,101\n"
        f"2025-03-05,ZA,{option},STO,2,1.5\n2025-03-07,ZA,{option},BTC,2,1.1\n"
        f"2025-03-10,ZA,{fund},Sell,2,106.05\n"
    )
    with collecting_warnings(silent=True) as said:
        assert positions_in(tmp_path, text) == [["BULLISH", 101, 106.05]]
    assert "option, and not of shares. Such rows are left out (2 rows)" in " ".join(said)
