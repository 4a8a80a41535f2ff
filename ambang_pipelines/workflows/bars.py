"""From the user's files to the stored bars and the actions."""

import numpy as np
import pandas as pd

from ambang_pipelines.market.bars import FIELDS, Bars
from ambang_pipelines.market.stamps import to_stamps, to_times
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.schemas.actions import ACTIONS
from ambang_pipelines.store.bars import write_bars
from ambang_pipelines.study.paths import require_files, shown
from ambang_pipelines.workflows.run import Run


def ingest(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The tables `bar_files`, `bar_sources` and `actions`."""
    study, files = run.study, []
    for kind in ("bars", "daily_bars"):
        if (settings := getattr(study, kind)) is None:
            continue
        frames = []
        for path in require_files(study.folder, settings.path, kind):
            frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
            frame = frame.rename(columns={"date": "timestamp", "adj_close": "close"})
            frames.append(
                frame if "symbol" in frame else frame.assign(symbol=path.name.split(".")[0])
            )
        for symbol, rows in pd.concat(frames).groupby("symbol"):
            rows = rows.sort_values("timestamp")
            if settings.resolution == "daily":
                at = run.calendar.opens[
                    run.calendar.session_from(pd.to_datetime(rows["timestamp"]))
                ]
            else:
                at = to_stamps(pd.to_datetime(rows["timestamp"], utc=True))
            fields = {name: rows[name].to_numpy(float) for name in FIELDS if name in rows}
            bars = Bars(canonical(str(symbol)), at, **fields)
            files.append(
                {
                    "kind": kind,
                    "symbol": bars.symbol,
                    "file": write_bars(run.folder, bars),
                    "resolution": settings.resolution if "open" in fields else "closes",
                    "prices": settings.prices,
                    "n_bars": len(bars),
                    "n_sessions": len(np.unique(run.calendar.session_at(at))),
                    "n_missing_sessions": 0,
                    "first_at": to_times(at)[0],
                    "last_at": to_times(at)[-1],
                    "downloaded_to": None,
                }
            )
    actions = ACTIONS.empty()
    if study.actions:
        (path,) = require_files(study.folder, study.actions.path, "actions")
        actions = pd.read_csv(path, parse_dates=["ex_date"])
        actions = actions.assign(
            source_file=shown(study.folder, path), source_line=actions.index + 2
        )
    return pd.DataFrame(files), pd.DataFrame(), actions
