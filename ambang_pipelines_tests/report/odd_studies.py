"""Studies at the edges of what a report must show. Most are made from the small study."""

import numpy as np
import pandas as pd

from ambang_pipelines import evaluate
from ambang_pipelines.evaluation.result import Evaluation
from ambang_pipelines.report.page import render_report
from ambang_pipelines.signals.tables import SOURCES
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import CheckingEvaluator, edit

SCRIPT = "<script>document.title='ran'</script>"
MARKUP = "<!--notice--> $x^2$ </svg>&amp; {{ 7 * 7 }}"
REASONING = 'Momentum & "𝛽" say </script><img src=x><b>buy</b>,\u2028<!-- \\ ${1}'
LONG_NAME = "research-desk/large-language-model/temperature-0.7/prompt-{:03}/with-news/final-2026"
MONITOR = '[[monitor]]\nname = "modest"\npath = "equity/modest.csv"\nsince = 2025-01-02\n'


def crowded(folder):
    """Names full of markup, hundreds of cells, many horizons and many monitors, as a draft."""
    signals = pd.read_csv(folder / "signals.csv", dtype=str)
    signals["source"] = signals["source"].map({"scout": SCRIPT, "parrot": MARKUP})
    signals["desk"] = [f"{'w' * 70}{i % 230}" for i in range(len(signals))]
    signals.to_csv(folder / "signals.csv", index=False)
    settings = folder / "ambang.toml"
    edit(settings, 'cuts = ["source"]', 'cuts = ["source", "desk"]')
    edit(settings, "resamples = 600", "resamples = 100")
    edit(settings, '"5d"]', '"5d", "10m", "30m", "2d", "3d", "90d"]')
    edit(settings, '"broken"', f'"{SCRIPT}"')
    others = "".join(MONITOR.replace('"modest"', f'"{"long" * 20}{i}"') for i in range(12))
    settings.write_text(f"{settings.read_text()}\n{others}")
    (folder / "golden.csv").unlink()


def unpriced(folder):
    """Every signal names a symbol that has no bars."""
    _change_signals(folder, symbol="ZNONE")


def no_equities(folder):
    _change_signals(folder, asset_class="crypto")


def one_confidence(folder):
    _change_signals(folder, confidence="0.5")


def curve_only(folder):
    (folder / "ambang.toml").write_text(MONITOR)


def rules_only(folder):
    (folder / "ambang.toml").write_text(
        '[bars]\npath = "bars"\n[actions]\npath = "actions.csv"\n'
        '[audit]\nbenchmark = "ZMKT"\n[strategies]\npath = "strategies"\n'
    )


def _change_signals(folder, **values):
    signals = pd.read_csv(folder / "signals.csv", dtype=str)
    signals.assign(**values).to_csv(folder / "signals.csv", index=False)
    edit(folder / "ambang.toml", '"1h", "close", "1d", "5d"', '"close"')
    (folder / "golden.csv").unlink()


def report_of(folder):
    """Returns the study's report, made with no Dagster run."""
    study = load_study(folder)
    draft = not (folder / "golden.csv").exists()
    evaluation = Evaluation(CheckingEvaluator(study, draft, Records(study.records)))
    return evaluation.save_report(folder / "report.html")


def save(results, folder, **manifest):
    """Returns the file of these results' report."""
    page = render_report(results, Manifest(draft=results.draft, **manifest))
    (folder / "report.html").write_text(page)
    return folder / "report.html"


def coins():
    """Two sources' calls for 40 days, on hourly bars. The last day's are open, and SOL has none."""
    hours = pd.date_range("2025-03-01", periods=40 * 24, freq="h", tz="UTC")
    rng = np.random.default_rng(0)
    bars = pd.concat(
        pd.DataFrame({"timestamp": hours, "symbol": pair, "open": level, "close": level})
        for pair in ("BTC/USD", "ETH/USD")
        for level in [100 * np.exp(rng.normal(0, 0.004, len(hours)).cumsum())]
    )
    posted = hours[::6] + pd.Timedelta(minutes=7)
    calls = pd.DataFrame(
        {
            "posted_at": posted,
            "symbol": ["SOL", *["BTC", "ETH"] * len(posted)][: len(posted)],
            "direction": rng.choice(["buy", "sell"], len(posted)),
            "confidence": rng.choice([0.6, 0.7, 0.9], len(posted)),
            "source": rng.choice([SCRIPT, MARKUP], len(posted)),
            MARKUP: REASONING,
        }
    )
    settings = {"calendar": "24/7", "benchmark": "none", "cost_bps": 0, "resamples": 100}
    return evaluate(calls, bars, bars={"stamp": "open"}, horizons=["1d"], **settings)


def at_a_cost_of(results, cost_bps):
    """Returns the results with the figures of `following` at another cost."""
    study = results.study
    more = cost_bps - study.audit.cost_bps

    def load(table):
        frame = results.read(table)
        if table.name != "following":
            return frame
        return frame.assign(**(frame[["net_bps", "low_bps", "high_bps"]] - more))

    audit = study.audit.model_copy(update={"cost_bps": cost_bps})
    return Results(study.model_copy(update={"audit": audit}), load)


def with_more_calls(results, times):
    """Returns the results with each call so many times, under ids of its own."""

    def load(table):
        frame = results.read(table)
        if table.name not in ("signals", "entries", "sources", "markouts", "trades"):
            return frame
        ids = frame["signal_id"]
        copies = [frame.assign(signal_id=ids.str[:-4] + f"{n:04x}") for n in range(times)]
        return pd.concat(copies, ignore_index=True)

    return Results(results.study, load)


def with_more_sources(results, n_sources):
    """Returns the results with each source's figures under many names, which differ only inside."""
    sources = sorted(results.read(SOURCES)["source"].unique())
    names = pd.DataFrame(
        {
            "source": [sources[n % len(sources)] for n in range(n_sources)],
            "name": [LONG_NAME.format(n) for n in range(n_sources)],
        }
    )

    def load(table):
        frame = results.read(table)
        if table.name == "answers":
            first = names.groupby("source")["name"].first()
            return frame.assign(subject=frame["subject"].map(first))
        if "source" not in frame or table.name == "warnings":
            return frame
        own = names.drop_duplicates("source") if "signal_id" in frame else names
        frame = frame.merge(own, "left", "source")
        return frame.assign(source=frame["name"]).drop(columns="name")

    return Results(results.study, load)
