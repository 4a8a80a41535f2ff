"""Rules that cost nothing, on each source's own symbols and times."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.why.habits import SESSIONS_BACK
from ambang_pipelines.audit.why.moves import Moves
from ambang_pipelines.audit.why.tables import BASELINES, FREE_RULES, WEEK


def find_baselines(moves: Moves, markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns the `baselines` table. A rule has no side where its move is unknown, or zero."""
    run_up = np.sign(moves.share("run_up_bps"))
    week = np.sign(sum(x for _, x, _ in moves.days("last_close", SESSIONS_BACK[WEEK])))
    sides = dict(zip(FREE_RULES, (np.ones(len(run_up)), run_up, -run_up, week, -week), strict=True))
    sources, found = moves.sources, []
    for horizon, priced in markouts[["signal_id", "adjusted_bps"]].groupby(
        markouts["horizon"], sort=False
    ):
        own = joined(moves.calls[["signal_id"]], priced, "adjusted_bps")["adjusted_bps"].to_numpy()
        for rule, side in sides.items():
            agrees = side * moves.side
            is_known = ~np.isnan(own) & (np.abs(agrees) > 0)
            terms = {"agreement": agrees > 0, "mean_bps": agrees * own, "own_bps": own}
            means = {
                name: sources.means(np.where(is_known, x, np.nan)) for name, x in terms.items()
            }
            key = {"source": sources.names, "horizon": horizon, "rule": rule}
            found.append(pd.DataFrame(key | {"n_calls": sources.counts(is_known)} | means))
    baselines = BASELINES.stack(found)
    return baselines[baselines["n_calls"] > 0]
