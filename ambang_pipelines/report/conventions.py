"""The conventions in force, so that a reader could arrive at the same numbers."""

from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.blocks import Section, Terms
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import to_times
from ambang_pipelines.market.tables import ADJUSTMENTS, BAR_FILES
from ambang_pipelines.monitor.tables import CURRENT_READINGS
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import DERIVATIONS
from ambang_pipelines.stats.sharpe import SEED
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings
from ambang_pipelines.study.horizons import OWN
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
    "daily": "The first daily open after the post",
    "closes": "The first daily close after the post",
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
    """Returns the terms of the audit. One that does not apply to the study is left out."""
    study, audit, signals = results.study, results.study.audit, results.study.signals
    assert signals
    used = Conventions.of(audit, BarStore.of(study.build, results.read(BAR_FILES)).open())
    limits = {"from": audit.start, "to": audit.end, "where": signals.where}
    chosen = " ".join(f"{word} {value}" for word, value in limits.items() if value)
    horizons = ", ".join(f"{OWN} (as traded)" if name == OWN else name for name in results.horizons)
    alone = " Each call is judged at its own alone." if "horizon" in signals.columns else ""
    stated = "which is assumed for this market" if audit.assumes_cost else "as stated"
    threshold = f"The {Phrases.of(study).above(audit.gate)} (gate = {audit.gate:g})."
    has_confidence = states_confidence(results.read(ENTRIES))
    terms = {
        "Calls": f"Those {chosen}." if chosen else "All of them, with no filter.",
        "Benchmark": _benchmark(used),
        "Calendar": _calendar(used),
        "Horizons": f"{horizons}.{alone}",
        "Confidence": DERIVATIONS.get(signals.means) if has_confidence else None,
        "Entry": _entry(used, audit),
        "Session close": _close(used, audit),
        "Prices": _prices(results, used),
        "Cutoff": _cutoff(used, audit),
        "Cost": f"{audit.cost_bps:g} bps for a round trip, {stated}.",
        "Assumed": " ".join(
            f"{row.text} {row.remedy}" for row in results.read(ASSUMPTIONS).itertuples()
        ),
        "Threshold": threshold if has_confidence else None,
        "Returns": _RETURNS,
        "Intervals": f"Percentiles of {audit.resamples:,} resamples: of clusters, which span "
        f"{count(audit.cluster_minutes, 'minute')} (seed {audit.cluster_seed}), and of blocks of "
        f"at least {count(audit.block_sessions, 'day')} (seed {audit.block_seed}).",
    }
    return {term: text for term, text in terms.items() if text}


def _benchmark(used: Conventions) -> str:
    if used.has_benchmark:
        return f"{used.benchmark}, subtracted once over each call's own window."
    return "None. Returns are plain, so in a rising market any buy tends to look right."


def _calendar(used: Conventions) -> str:
    if used.calendar.is_continuous:
        return f"{CONTINUOUS}. A day is a UTC day, and minutes and hours run on past midnight."
    return f"{used.calendar.name}. In this page, a day is a trading day: one of its sessions."


def _entry(used: Conventions, audit: AuditSettings) -> str:
    regular = "" if used.calendar.is_continuous else "regular-hours "
    entry = _ENTRIES.get(used.resolution, _LONG_ENTRY)
    return f"{entry.format(regular=regular, reach=count(audit.entry_minutes, 'minute'))}."


def _close(used: Conventions, audit: AuditSettings) -> str:
    if used.resolution == "minute" and used.calendar.is_continuous:
        return "The last bar before midnight, UTC."
    if used.resolution == "minute":
        return f"{used.session_close}: {_CLOSES[used.session_close]}."
    if used.has_long_bars:
        return f"The close of the last bar of {used.resolution} that has ended by then."
    if used.is_intraday:
        return f"The first quote from then on, within {count(audit.exit_minutes, 'minute')}."
    return "The close of the daily bar."


def _prices(results: Results, used: Conventions) -> str:
    files, applied = results.read(BAR_FILES), results.read(ADJUSTMENTS)["type"].value_counts()
    basis = files.loc[files["kind"] == "bars", "prices"].iloc[0]
    actions = listing(count(applied[k], k) for k in ("split", "dividend") if k in applied)
    said = f"{_PRICES[basis]}. Ambang applied {actions or 'no split or dividend'}."
    if used.calendar.is_continuous and not actions:
        said = "As given."
    if results.study.has_own_prices:
        said += " They are the log's own, so nothing else vouches for them."
    return said


def _cutoff(used: Conventions, audit: AuditSettings) -> str:
    why = f"with cutoff = {audit.cutoff}" if audit.cutoff else "where the bars end"
    return (
        f"{to_times([used.cutoff])[0]:%Y-%m-%d %H:%M} UTC, {why}. "
        f"Calls whose horizon runs past it {_IMMATURE[audit.immature]}."
    )


def _monitor(monitor: MonitorSettings, periods: float) -> str:
    source = monitor.path or "The forward calls above the threshold, at the close, less the cost"
    return (
        f"{source}, live since {monitor.since}. {periods:.4g} returns a year, and a risk-free rate "
        f"of {100 * monitor.risk_free:g}%. A verdict takes {monitor.min_days} returns, and OK "
        f"takes {monitor.min_power:.0%} power or an interval above zero."
    )
