"""Made-up reports in the layouts of MetaTrader 4 and 5, each with two closed trades and an open."""
# ruff: noqa: E501


def row(cells):
    """A cell may start with its attributes, up to a >."""
    cells = (cell if ">" in cell else f">{cell or '&nbsp;'}" for cell in cells.split("|"))
    return "<tr>" + "".join(f"<td {cell}</td>" for cell in cells) + "</tr>\n"


def page(*rows):
    head = '<!DOCTYPE html>\n<html><head><meta charset="utf-16"><title>Report</title></head>\n'
    return f"{head}<body><div><table>\n{''.join(map(row, rows))}</table></div></body></html>\n"


HIDDEN = 'class="hidden" colspan="8">a comment'
VERSION_4 = page(
    "colspan=2>Account: 7|colspan=12>Currency: USD",
    "colspan=14><b>Closed Transactions:</b>",
    "Ticket|Open Time|Type|Size|Item|Price|S / L|T / P|Close Time|Price|Commission|Taxes|Swap|Profit",
    "10|2025.03.03 02:00:00|balance|colspan=10>Deposit|10 000.00",
    "11|2025.03.03 03:30:00|buy|0.10|xauusdm|2 900.10|0.00|0.00|2025.03.03 05:30:00|2 920.00|0|0|0|199",
    "12|2025.03.03 04:30:00|sell|0.20|xauusdm|2 910.00|2 950.00|0.00|2025.03.03 06:30:00|2 930.00|0|0|0|-400",
    "13|2025.03.03 04:40:00|buy limit|0.20|xauusdm|2 800.00|0.00|0.00|2025.03.03 05:00:00|2 915.00|colspan=4>cancelled",
    "colspan=10>|0.00|0.00|0.00|-201.00",
    "colspan=14><b>Open Trades:</b>",
    "Ticket|Open Time|Type|Size|Item|Price|S / L|T / P||Price|Commission|Taxes|Swap|Profit",
    "14|2025.03.03 07:30:00|buy|0.10|xauusdm|2 940.00|0.00|0.00||2 950.00|0|0|0|100",
)  # fmt: skip
VERSION_5 = page(
    "colspan=14><b>Trade History Report</b>",
    "colspan=4>Account:|colspan=10>7 (USD, demo, Hedge)",
    "colspan=14><b>Positions</b>",
    "Time|Position|Symbol|Type|Volume|Price|S / L|T / P|Time|Price|Commission|Swap|colspan=2>Profit",
    f"2025.03.03 03:30:00|11|XAUUSD.m|buy|{HIDDEN}|0.10|2 900.10|||2025.03.03 05:30:00|2 920.00|0|0|colspan=2>199",
    f"2025.03.03 04:30:00|12|XAUUSD.m|sell|{HIDDEN}|0.20 / 0.20|2 910.00|2 950.00||2025.03.03 06:30:00|2 930.00|0|0|colspan=2>-400",
    "colspan=14><b>Orders</b>",
    "Open Time|Order|Symbol|Type|Volume|Price|S / L|T / P|Time|colspan=2>State|colspan=3>Comment",
    "2025.03.03 03:30:00|11|XAUUSD.m|buy|0.10 / 0.10|market|||2025.03.03 03:30:00|colspan=2>filled|colspan=3>",
    "colspan=14><b>Deals</b>",
    "Time|Deal|Symbol|Type|Direction|Volume|Price|Order|Commission|Fee|Swap|Profit|Balance|Comment",
    "2025.03.03 03:30:00|21|XAUUSD.m|buy|in|0.10|2 900.10|11|0|0|0|0|10 000.00|",
    "colspan=14><b>Open Positions</b>",
    "Time|Position|Symbol|Type|Volume|Price|S / L|T / P|Market Price|Swap|Profit|colspan=3>Comment",
    "2025.03.03 07:30:00|14|XAUUSD.m|buy|0.10|2 940.00|||2 950.00|0|100|colspan=3>",
)  # fmt: skip
