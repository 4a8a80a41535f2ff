"""The peer for a factor: alphalens-reloaded's full tear sheet, from the same two files."""

import sys
from itertools import count
from pathlib import Path

if __name__ == "__main__":
    import matplotlib

    matplotlib.use("Agg")

    import pandas as pd
    from alphalens import tears, utils
    from matplotlib import pyplot

    folder, sheets = Path(sys.argv[1]), count()
    # With no screen nothing would be drawn, so each sheet is saved, as a report is.
    pyplot.show = lambda: pyplot.savefig(folder / f".sheet-{next(sheets)}.png")
    closes = pd.read_csv(folder / "closes.csv", index_col="date", parse_dates=True)
    rows = pd.read_csv(folder / "factor.csv")
    rows["date"] = pd.to_datetime(rows["posted_at"].str[:10]).astype(closes.index.dtype)
    factor = rows.set_index(["date", "symbol"])["factor"]
    data = utils.get_clean_factor_and_forward_returns(factor, closes, periods=(1, 5))
    tears.create_full_tear_sheet(data)
