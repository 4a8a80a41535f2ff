"""A small synthetic study in which every status, and every turn of the method, occurs."""

import exchange_calendars
import numpy as np
import pandas as pd

NEW_YORK = "America/New_York"
ACTIONS = [
    ("DIV", "2024-11-20", "dividend", 1.5),
    ("DIV", "2024-11-20", "dividend", 0.25),
    ("DIV", "2024-12-18", "dividend", 1.0),
    ("SPL", "2024-11-21", "dividend", 2.0),
    ("SPL", "2024-11-22", "split", 4),
    ("SPL", "2024-11-22", "dividend", 0.5),
    ("SPY", "2024-12-10", "dividend", 1.75),
]
# Each signal's note in the file is what it is there for.
SIGNALS = {
    "plain": ("DIV", "2024-11-11 11:07:31", "buy"),
    "evening": ("DIV", "2024-11-08 17:30:00", "buy"),
    "bearish": ("DIV", "2024-11-12 09:30:00", "sell"),
    "dividend": ("DIV", "2024-11-19 10:00:00", "buy"),
    "split": ("SPL", "2024-11-20 14:00:00", "sell"),
    "half day": ("DIV", "2024-11-29 12:30:00", "buy"),
    "benchmark dividend": ("SPL", "2024-12-09 10:15:00", "buy"),
    "late": ("SPL", "2024-11-11 15:40:00", "buy"),
    "thin": ("THIN", "2024-11-11 10:01:30", "buy"),
    "no bars": ("NONE", "2024-11-12 10:00:00", "buy"),
    "hole": ("HOLE", "2024-11-12 10:00:00", "buy"),
    "no benchmark": ("SPL", "2024-12-05 11:20:00", "buy"),
    "delisted": ("GONE", "2024-11-14 10:00:00", "sell"),
    "reused": ("BACK", "2024-11-12 08:00:00", "buy"),
    "recent": ("DIV", "2024-12-19 10:00:00", "buy"),
    "future": ("DIV", "2024-12-23 10:00:00", "buy"),
    "hold": ("DIV", "2024-11-12 12:00:00", "hold"),
}


def minute_bars():
    """Random walks from an hour before each open to an hour after each close, in New York time."""
    schedule = exchange_calendars.get_calendar(
        "XNYS", start="2024-11-04", end="2024-12-20"
    ).schedule
    hour = pd.Timedelta(hours=1)
    days = [
        pd.date_range(day.open - hour, day.close + hour, freq="min")
        for day in schedule.itertuples()
    ]
    times = days[0].append(days[1:]).tz_convert(NEW_YORK)
    to_close = np.concatenate([np.arange(len(day))[::-1] - 60 for day in days])
    regular = np.concatenate([np.arange(len(day)) >= 60 for day in days]) & (to_close > 0)
    kept = {
        "SPY": (times < "2024-12-05 11:00") | (times > "2024-12-05 11:50"),
        "DIV": slice(None),
        "SPL": slice(None),
        "THIN": np.random.default_rng(1).random(len(times)) < 0.3,
        "HOLE": times.normalize() != "2024-11-13",
        "GONE": times < "2024-11-18 16:30",
        "BACK": (times < "2024-11-13") | (times > "2024-11-22"),
    }
    steps = {
        "SPL": np.where(times < "2024-11-22", 4, 1),
        "BACK": np.where(times < "2024-11-13", 1, 9),
    }
    frames = []
    for seed, (symbol, keep) in enumerate(kept.items()):
        walk = 100 * np.exp(np.random.default_rng(seed).normal(0, 2e-4, (len(times), 2)).cumsum())
        prices = (walk.reshape(-1, 2) * np.reshape(steps.get(symbol, 1), (-1, 1))).round(2)
        columns = {"open": prices[:, 0], "close": prices[:, 1], "regular": regular}
        frame = pd.DataFrame({"symbol": symbol, "timestamp": times, **columns})
        frames.append(frame.assign(volume=np.where(regular, 5000, 50))[keep])
    return pd.concat(frames, ignore_index=True)


def write_study(folder, minutes, *, resolution="minute", prices="raw", audit=""):
    """`audit` holds more lines for that section."""
    regular = minutes[minutes["regular"]]
    by_day = regular.groupby(["symbol", regular["timestamp"].dt.date])
    daily = by_day.agg(open=("open", "first"), close=("close", "last")).reset_index()
    daily["close"] += 0.03
    tables = {"minute": minutes.drop(columns="regular"), "daily": daily}
    tables["closes"] = daily.drop(columns="open")

    def save(name, bars, basis):
        before = (bars["symbol"] == "SPL") & (bars["timestamp"].astype(str) < "2024-11-22")
        scale = np.where(before & (basis != "raw"), 4, 1)
        scaled = {field: bars[field] / scale for field in ("open", "close") if field in bars}
        (folder / name).mkdir(parents=True)
        bars.assign(**scaled).to_parquet(folder / name / "all.parquet")

    save("bars", tables[resolution], prices)
    official = '[daily_bars]\npath = "daily"\nprices = "split_adjusted"' * ("official" in audit)
    if official:
        save("daily", daily, "split_adjusted")
    pd.DataFrame(ACTIONS, columns=["symbol", "ex_date", "type", "value"]).to_csv(
        folder / "actions.csv", index=False
    )
    signals = pd.DataFrame(SIGNALS.values(), columns=["symbol", "posted_at", "direction"])
    signals.assign(confidence=np.linspace(0.5, 0.99, len(signals)), why=list(SIGNALS)).to_csv(
        folder / "signals.csv", index=False
    )
    horizons = '["1h", "close", "1d", "8d"]' if resolution == "minute" else '["1d", "8d"]'
    (folder / "ambang.toml").write_text(
        f'[signals]\npath = "signals.csv"\ntimezone = "{NEW_YORK}"\n'
        f'[bars]\npath = "bars"\nprices = "{prices}"\n'
        f'resolution = "{"minute" if resolution == "minute" else "daily"}"\n{official}\n'
        '[actions]\npath = "actions.csv"\ndividends = "as_paid"\n'
        f"[audit]\nhorizons = {horizons}\nresamples = 100\ncutoff = 2024-12-20\n{audit}\n"
    )
    return folder
