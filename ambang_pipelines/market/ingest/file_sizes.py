"""Vendors that keep bars of several sizes in one folder, and name the size in each file's path."""

import re

from ambang_pipelines.market.ingest.file_symbols import BINANCE, FREQTRADE, symbol_by_position
from ambang_pipelines.market.pairs import pair_of

_LEAN = r"(?:^|/)(?P<size>minute|hour|daily)/(?:\w+/\d{8}_trade|\w+)\.(?:zip|csv)$"
_MINUTES = {"s": 0, "m": 1, "h": 60, "d": 1440, "w": 7 * 1440, "M": 30 * 1440, "mo": 30 * 1440}
_LEAN_MINUTES = {"minute": 1, "hour": 60, "daily": 1440}


def minutes_in_name(name: str) -> int | None:
    """The length of the bars in a file of Binance, freqtrade or LEAN's crypto. Else None."""
    if not pair_of(symbol_by_position(name) or ""):
        return None
    if found := re.search(_LEAN, name):
        return _LEAN_MINUTES[found["size"]]
    found = re.search(BINANCE, name) or re.search(FREQTRADE, name)
    return int(found["n"]) * _MINUTES[found["unit"]] if found else None
