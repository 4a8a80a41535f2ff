"""The conventions in force, so that a reader could arrive at the same numbers."""

from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.blocks import Section, Terms
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import to_times
from ambang_pipelines.market.tables import ADJUSTMENTS, BAR_FILES
from ambang_pipelines.monitor.tables import CURRENT_READINGS
from ambang_pipelines.signals.words import DERIVATIONS
from ambang_pipelines.stats.sharpe import SEED
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count, listing

_CLOSES = {
    "closing_minute": "the bar stamped at the close, which holds the auction, or else the one "
    "before it",
    "last_regular_minute": "the last bar before the close, never the auction's",
    "official": "the close of the daily bar",
}
_ENTRIES = {
    "minute": "The open of the first {regular}minute that starts after the post, or of a bar up "
    "to {reach} later",
    "quotes": "The first {regular}quote after the post, within {reach}",
    "daily": "The first session's open after the post",
    "closes": "The first session's close after the post",
}
_LONG_ENTRY = "The open of the first {regular}bar that starts after the post"
_PRICES = {
    "raw": "Raw as given",
    "split_adjusted": "Already adjusted for splits",
    "adjusted": "Already adjusted for splits and dividends",
}
_RETURNS = (
    "What a call made, before or after a cost, is the edge test's estimate. Unweighted is the same "
    "with calm and wild symbols weighing alike. A simple average is the mean of the priced calls' "
    "returns. Tables are in basis points: 1 bps is 0.01%."
)
_IMMATURE = {"pending": "are left out", "terminal_print": "are priced at their last bar"}


def conventions(results: Results, manifest: Manifest) -> Section:
    study = results.study
    terms = _audit(results) if study.signals else {}
    if study.monitor:
        terms["Sharpe intervals"] = f"95%, from circular blocks of returns (seed {SEED})."
    periods = results.read(CURRENT_READINGS).set_index("strategy")["periods_per_year"]
    for monitor in study.monitor:
        if monitor.name in periods:
            terms[f"Monitor {monitor.name}"] = _monitor(monitor, periods[monitor.name])
    if rules := study.strategies:
        review = f"reviewed by {rules.review.model}" if rules.review else "not reviewed"
        terms["Receipts"] = (
            f"From {rules.snapshots or 'snapshots of the bars'}, {review}, and due within "
            f"{rules.max_horizon_hours:g} hours. LONG and SHORT are right if the price moves their "
            "way by more than half of atr14, and NO_TRADE if it moves no further than that."
        )
    fingerprint = f", fingerprint {manifest.fingerprint}" if manifest.fingerprint else ""
    terms["Made by"] = f"Ambang {manifest.code_version}{fingerprint}."
    return Section("conventions", "Conventions", blocks=[Terms(terms)])


def _audit(results: Results) -> dict[str, str]:
    audit = results.study.audit
    bars = BarStore.of(results.study.build, results.read(BAR_FILES)).open()
    used = Conventions.of(audit, bars)
    cutoff, entry = to_times([used.cutoff])[0], _ENTRIES.get(bars.resolution, _LONG_ENTRY)
    applied = results.read(ADJUSTMENTS)["type"].value_counts()
    actions = listing(count(applied[k], k) for k in ("split", "dividend") if k in applied)
    is_continuous = used.calendar.is_continuous
    prices = f"{_PRICES[bars.prices]}. Ambang applied {actions or 'no split or dividend'}."
    if is_continuous and not actions:
        prices = "As given."
    regular = "" if is_continuous else "regular-hours "
    where = results.study.signals and results.study.signals.where
    limits = {"from": audit.start, "to": audit.end, "where": where}
    chosen = " ".join(f"{word} {value}" for word, value in limits.items() if value)
    close = "The close of the daily bar."
    if bars.resolution == "minute" and is_continuous:
        close = "The last bar before midnight, UTC."
    elif bars.resolution == "minute":
        close = f"{used.session_close}: {_CLOSES[used.session_close]}."
    elif used.has_long_bars:
        close = f"The close of the last bar of {bars.resolution} that has ended by then."
    elif used.is_intraday:
        close = f"The first quote from then on, within {count(audit.exit_minutes, 'minute')}."
    own = (
        " They are the log's own, so nothing else vouches for them."
        if results.study.has_own_prices
        else ""
    )
    stated = "which is assumed for this market" if audit.assumes_cost else "as stated"
    assumed = [f"{row.text} {row.remedy}" for row in results.read(ASSUMPTIONS).itertuples()]
    signals = results.study.signals
    derived = signals and DERIVATIONS.get(signals.means)
    return {
        "Signals": f"Those {chosen}." if chosen else "All of them, with no filter.",
        "Benchmark": f"{used.benchmark}, subtracted once over each signal's own window."
        if used.has_benchmark
        else "None. Returns are plain, so in a rising market any buy tends to look right.",
        "Calendar": f"{audit.calendar}. Horizons in days count its sessions."
        + (
            " A session is a UTC day, and minutes and hours run on past midnight."
            if is_continuous
            else ""
        ),
        "Horizons": f"{', '.join(results.horizons)}."
        + (
            " Each call is judged at its own alone."
            if signals and "horizon" in signals.columns
            else ""
        ),
        **({"Confidence": derived} if derived else {}),
        "Entry": f"{entry.format(regular=regular, reach=count(audit.entry_minutes, 'minute'))}.",
        "Session close": close,
        "Prices": prices + own,
        "Cutoff": f"{cutoff:%Y-%m-%d %H:%M} UTC, "
        f"{f'with cutoff = {audit.cutoff}' if audit.cutoff else 'where the bars end'}. "
        f"Signals whose horizon runs past it {_IMMATURE[audit.immature]}.",
        "Cost": f"{audit.cost_bps:g} bps for a round trip, {stated}.",
        **({"Assumed": " ".join(assumed)} if assumed else {}),
        "Threshold": f"The {Phrases.of(results.study).above(audit.gate)} (gate = {audit.gate:g}).",
        "Returns": _RETURNS,
        "Intervals": f"Percentiles of {audit.resamples:,} resamples: of clusters, which span "
        f"{count(audit.cluster_minutes, 'minute')} (seed {audit.cluster_seed}), and of blocks of "
        f"at least {count(audit.block_sessions, 'session')} (seed {audit.block_seed}).",
    }


def _monitor(monitor: MonitorSettings, periods: float) -> str:
    source = monitor.path or "The forward calls above the threshold, at the close, less the cost"
    return (
        f"{source}, live since {monitor.since}. {periods:.4g} returns a year, and a risk-free rate "
        f"of {100 * monitor.risk_free:g}%. A verdict takes {monitor.min_days} returns, and OK "
        f"takes {monitor.min_power:.0%} power or an interval above zero."
    )
