"""One strategy over time: its verdicts, their power, and its curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.display.axis import Axis, dates, percent, shares, spanning
from ambang_pipelines.display.charts import Chart, Dot, Label, Line, Plot, Tag, line_over_time
from ambang_pipelines.display.preview import Preview, chart_each, counts, some_columns
from ambang_pipelines.monitor.tables import CURRENT_READINGS, CURVES, GATE, VERDICTS, VerdictRow
from ambang_pipelines.monitor.verdict import DEGRADED, OK, spoken
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count

MOST_VERDICTS = 18
_MOST_BUCKETS = 150
_USUAL_POWER = MonitorSettings.model_fields["min_power"].default


def verdict_tag(row: VerdictRow) -> Tag:
    """Returns a ledger row's reading.

    An OK that only a lowered `min_power` allows is drawn as no pass.
    """
    if row.reading != OK:
        return Tag(spoken(row.reading), "bad" if row.reading == DEGRADED else "unknown")
    if row.sharpe_low > 0 or row.power >= _USUAL_POWER:
        return Tag(OK, "good")
    return Tag("OK, with little power", "unknown")


def verdict_timeline(ledger: pd.DataFrame) -> Plot:
    """Returns a chart of a strategy's latest Sharpe ratios, each marked by its verdict."""
    shown = ledger.tail(MOST_VERDICTS)
    figures = shown[["live_sharpe", "sharpe_low", "sharpe_high", "reference_sharpe"]]
    x, y = dates(shown["date"]), spanning([0, *figures.to_numpy(float).ravel()], "Sharpe ratio")
    lines, dots = [Line([(x.low, 0), (x.high, 0)], "rule")], []
    reference = _over_time(shown, "reference_sharpe")
    if reference:
        across = [(x.low, reference[0][1]), *reference, (x.high, reference[-1][1])]
        lines.append(Line(across, "line accent dashed"))
    for row in shown.dropna(subset=["live_sharpe"]).itertuples():
        at, tag = row.date.toordinal(), verdict_tag(row)
        if pd.notna(row.sharpe_low):
            lines.append(Line([(at, row.sharpe_low), (at, row.sharpe_high)], "whisker"))
        tip = f"{row.date:%Y-%m-%d}: {tag.text}, Sharpe {row.live_sharpe:+.2f}"
        dots.append(Dot(at, row.live_sharpe, tip=tip, tone=tag.tone))
    notes = {
        f"The last {len(shown)} of {len(ledger):,} rows.": len(shown) < len(ledger),
        f"{count(len(shown) - len(dots), 'row has', 'rows have')} no Sharpe ratio.": len(dots)
        < len(shown),
    }
    says = f"The live Sharpe ratio and its 95% interval at {count(len(shown), 'verdict')}."
    note = " ".join(text for text, applies in notes.items() if applies)
    return Plot("Verdicts", says, x, y, lines, dots, note=note, height=170)


def power_timeline(ledger: pd.DataFrame, needed: float) -> Plot:
    """Returns the power of the verdicts that `verdict_timeline` shows."""
    shown = ledger.tail(MOST_VERDICTS)
    x, points = dates(shown["date"]), _over_time(shown, "power")
    return Plot(
        "Power",
        "The chance that each verdict would have been DEGRADED, had the edge gone.",
        x,
        shares("chance of catching a lost edge"),
        [Line([(x.low, needed), (x.high, needed)], "rule dashed"), Line(points)],
        [Dot(at, power, tip=f"power {power:.0%}") for at, power in points],
        [Label(x.low, needed + 0.08, f"min_power {needed:.0%}", "label after")],
        note="" if points else "With no reference, there is no power.",
        height=170,
    )


def growth_plot(live: pd.DataFrame) -> Plot:
    """Returns the live curve.

    It is broken where sessions have no mark, and never drawn across them.
    """
    days, gain = live["date"].map(pd.Timestamp.toordinal).to_numpy(), live["growth"].to_numpy() - 1
    x: Axis = dates(live["date"].iloc[[0, -1]])
    benchmark = _benchmark_line(live)
    reach = [0, gain.min(), gain.max(), *(value for _, value in benchmark.points)]
    y = spanning(reach, "return since the first live mark", percent)
    kept, stretch = _extremes(gain), (live["missed_sessions"] > 0).cumsum().to_numpy()
    lines = [Line([(x.low, 0), (x.high, 0)], "rule"), *([benchmark] if benchmark.points else [])]
    for part in np.split(kept, np.flatnonzero(np.diff(stretch[kept])) + 1):
        # A point that is given twice draws a lone mark as a speck.
        lines.append(Line([(days[i], gain[i]) for i in (part[0], *part)]))
    says = f"The live curve over {count(len(live), 'mark')}. It ends at {gain[-1]:+.1%}."
    note = "The faint line is its benchmark." if benchmark.points else ""
    return Plot("Curve", says, x, y, lines, note=note, height=170)


def _benchmark_line(live: pd.DataFrame) -> Line:
    """It starts on the curve, at the first date that they share."""
    shared = live.dropna(subset="benchmark_level")
    if shared.empty:
        return Line([])
    growth = shared["benchmark_level"] * (shared["growth"] / shared["benchmark_level"]).iloc[0]
    return line_over_time(shared["date"], growth - 1, "line weak")


def _over_time(ledger: pd.DataFrame, column: str) -> list[tuple[float, float]]:
    known = ledger[["date", column]].dropna()
    return [(day.toordinal(), value) for day, value in known.itertuples(index=False)]


def _extremes(values: np.ndarray) -> np.ndarray:
    """Returns few enough indices to draw, which keep both ends, and every peak and trough."""
    buckets = np.array_split(np.arange(len(values)), min(len(values), _MOST_BUCKETS))
    picks = [part[pick(values[part])] for part in buckets for pick in (np.argmin, np.argmax)]
    return np.unique([0, *picks, len(values) - 1])


def _verdicts(ledger: pd.DataFrame) -> Chart:
    plot = verdict_timeline(ledger.sort_values("date", kind="stable"))
    return replace(plot, note=f"✓ OK, ? can't tell, × DEGRADED. {plot.note}")


PREVIEWS = {
    CURVES: Preview(
        summary=counts("strategy", "part"),
        charts=chart_each(["strategy"], growth_plot, "part == 'live'"),
    ),
    VERDICTS: Preview(
        summary=counts("strategy", "reading"), charts=chart_each(["strategy"], _verdicts)
    ),
    CURRENT_READINGS: Preview(
        summary=some_columns(
            "strategy", "verdict", "live_sharpe", "power", "retired", "gate_passed"
        )
    ),
    GATE: Preview(
        lambda f: {"failing_criteria": (~f["passed"]).sum()},
        lambda f: f.loc[~f["passed"], ["strategy", "criterion", "value", "required"]],
    ),
}
