"""Pictures of one source at one horizon."""

import pandas as pd

from ambang_pipelines.audit.advice.learning import FEWEST_CALLS
from ambang_pipelines.audit.advice.tables import FLAT, LEARNED_GATE
from ambang_pipelines.display.axis import dates, percent, spanning
from ambang_pipelines.display.charts import Dot, Line, Plot, line_over_time
from ambang_pipelines.wording import count

REPLAY_LEGEND = {
    "line": "every call",
    "line accent": "above the gate chosen in advance",
    "line weak": "the benchmark",
}
_MOST_BANDS = 5
_STYLES = {FLAT: "line", LEARNED_GATE: "line accent"}


def replay_plot(title: str, sessions: pd.DataFrame) -> Plot:
    flat = sessions[sessions["rule"] == FLAT]
    lines = [line_over_time(flat["session"], flat["benchmark_equity"] - 1, "line weak")]
    lines += _by_rule(sessions, sessions["equity"] - 1)
    return _over_time(title, "The account's return so far, beside the benchmark's.", flat, lines)


def drawdown_plot(title: str, sessions: pd.DataFrame) -> Plot:
    lines = _by_rule(sessions, -sessions["drawdown"])
    return _over_time(f"Drawdown: {title}", "How far it stood below its peak.", sessions, lines)


def sweep_plot(title: str, gates: pd.DataFrame) -> Plot:
    x = spanning(gates["gate"], "gate")
    y = spanning([0, *gates["net_bps"]], "net bps a call")
    lines = [Line([(x.low, 0), (x.high, 0)], "rule"), Line(_points(gates, "gate", "net_bps"))]
    return Plot(title, "What each gate earned.", x, y, lines, _dots(gates, "gate", "net_bps"))


def map_plot(title: str, levels: pd.DataFrame, *, claims: bool) -> Plot:
    """With `claims`, a confidence is meant as a chance, and that is drawn too."""
    bands, stated = like_bands(levels), levels["confidence"].agg(["min", "max"]).tolist()
    x = spanning(stated, "stated confidence")
    rates = [0.4, 0.6, *bands["hit_rate"], *levels["calibrated"], *stated * claims]
    y = spanning(rates, "right", percent)
    lines = [Line([(x.low, 0.5), (x.high, 0.5)], "rule")]
    lines += [Line([(each, each) for each in stated], "line dashed")] if claims else []
    lines += [Line(_points(levels, "confidence", "calibrated"), "line accent")]
    dots, sizes = _dots(bands, "confidence", "hit_rate"), bands["n"].tolist()
    note = f"{min(sizes):,} to {max(sizes):,} calls a dot" if max(sizes) > 2 * min(sizes) else ""
    return Plot(
        title, "The chance of being right at each confidence.", x, y, lines, dots, note=note
    )


def like_bands(levels: pd.DataFrame) -> pd.DataFrame:
    """Rows of `recalibration`, joined into bands of about as many calls. No level is split."""
    levels = levels.sort_values("confidence")
    n = levels["n"]
    wanted = min(max(n.sum() // FEWEST_CALLS, 1), _MOST_BANDS)
    band = (wanted * (n.cumsum() - n / 2) / n.sum()).astype(int)
    sums = levels[["confidence", "hit_rate"]].mul(n, axis=0).assign(n=n).groupby(band).sum()
    return sums[["confidence", "hit_rate"]].div(sums["n"], axis=0).assign(n=sums["n"])


def _by_rule(sessions: pd.DataFrame, values: pd.Series) -> list[Line]:
    return [
        line_over_time(rows["session"], values[rows.index], _STYLES[str(rule)])
        for rule, rows in sessions.groupby("rule")
    ]


def _over_time(title: str, says: str, sessions: pd.DataFrame, lines: list[Line]) -> Plot:
    x = dates(sessions["session"])
    y = spanning([0, *(value for line in lines for _, value in line.points)], "", percent)
    return Plot(title, says, x, y, [Line([(x.low, 0), (x.high, 0)], "rule"), *lines])


def _points(rows: pd.DataFrame, x: str, y: str) -> list[tuple[float, float]]:
    return [*rows[[x, y]].dropna().itertuples(index=False, name=None)]


def _dots(rows: pd.DataFrame, x: str, y: str) -> list[Dot]:
    return [
        Dot(at, value, "dot" if n >= FEWEST_CALLS else "dot weak", count(n, "call"))
        for at, value, n in rows[[x, y, "n"]].itertuples(index=False, name=None)
    ]
