"""The currency that each exchange quotes in, and the one that a cell names."""

import pandas as pd

QUOTED_IN = {
    calendar: currency
    for currency, calendars in {
        "USD": "XNYS", "CAD": "XTSE", "MXN": "XMEX", "BRL": "BVMF", "GBP": "XLON", "CHF": "XSWX",
        "EUR": "XAMS XBRU XDUB XETR XFRA XHEL XLIS XMAD XMIL XPAR XWBO", "DKK": "XCSE",
        "NOK": "XOSL", "SEK": "XSTO", "PLN": "XWAR", "TRY": "XIST", "ILS": "XTAE", "ZAR": "XJSE",
        "INR": "XBOM", "THB": "XBKK", "MYR": "XKLS", "SGD": "XSES", "IDR": "XIDX", "HKD": "XHKG",
        "CNY": "XSHG", "TWD": "XTAI", "KRW": "XKRX", "JPY": "XTKS", "AUD": "XASX", "NZD": "XNZE",
    }.items()
    for calendar in calendars.split()
}  # fmt: skip
# Where shares are quoted in hundredths: pence, cents and agorot.
MINOR_UNITS = {"XLON": "GBX", "XJSE": "ZAC", "XTAE": "ILA"}
# No dividend is this small a share of the price, unless it is in pounds and the price in pence.
LEAST_YIELD = 0.001
# A bare $ or ¥ is several currencies.
_SIGNS = {"US$": "USD", "R$": "BRL", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "GBp": "GBX"}


def is_exchange_rate(symbol: str) -> bool:
    """Returns whether this is a pair of two currencies, as in `EUR/USD`, or Yahoo's `JPY=X`."""
    base, _, quote = symbol.partition("/")
    return symbol.endswith("=X") or {base, quote} <= {*QUOTED_IN.values(), "CNH"}


def currency_in(text: pd.Series) -> pd.Series:
    """`0.5 USD`, `usd` and `US$0.5` are USD. A cell that names no currency is ""."""
    named = text.str.extract(r"(US\$|R\$|[€£₹₩]|(?:^|[^A-Za-z])[A-Za-z]{3}(?:[^A-Za-z]|$))")[0]
    return named.str.strip(" .,0123456789").replace(_SIGNS).str.upper().fillna("")
