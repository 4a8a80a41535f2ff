"""Studies at the edges of what a report must show, each made from the small study."""

import pandas as pd

from ambang_pipelines_tests.studies import edit, materialize

SCRIPT = "<script>document.title='ran'</script>"
MARKUP = "<!--notice--> $x^2$ </svg>&amp; {{ 7 * 7 }}"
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


def run_steps(folder):
    materialize(folder, "report", draft=not (folder / "golden.csv").exists())
