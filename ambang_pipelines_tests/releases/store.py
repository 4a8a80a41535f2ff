"""Store a small synthetic study with today's code, for every later release to open.

    python -m ambang_pipelines_tests.releases.store

Run it just before a release that has a new format, and then raise `RELEASED`. The archive of a
released format is never made again.
"""

import shutil
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import time_machine

from ambang_pipelines import log_call
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.store.records import FORMAT, Records
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.forward.bot import at, note_calls
from ambang_pipelines_tests.planted import DAYS, Planted, calls, walks
from ambang_pipelines_tests.strategy.endpoint import saying, serving
from ambang_pipelines_tests.strategy.examples import DIP, line, write_lines
from ambang_pipelines_tests.studies import command, edit

RELEASED = 3
SESSIONS = 110
MORE = """
[[hypothesis]]
name = "confidence ranks"
horizon = "1d"
estimand = "spearman"
sign = "positive"

[[hypothesis]]
name = "the calls pay"
horizon = "1d"
estimand = "calls"
sign = "positive"

[[monitor]]
name = "gated"
since = 2021-01-05
reference_sharpe = 1.0

[[monitor]]
name = "falling"
path = "curve.csv"
since = 2021-01-04
reference_sharpe = 1.1

[strategies]
path = "strategies"
snapshots = "snapshots.jsonl"
review = { base_url = "URL", model = "stand-in", retries = 0 }
"""
TWIN = """[[monitor]]
name = "twin"
path = "curve.csv"
since = 2021-03-01
reference_sharpe = -9.0

[strategies]"""


def write_inputs(study: Path, url: str) -> None:
    rng, closes = np.random.default_rng(1), walks(SESSIONS, [1, 1], seed=1).round(4)
    # The last call is still open at 10d, so the edge test shows later prices than the markouts.
    sessions = np.r_[1 : SESSIONS - 15, SESSIONS - 8]
    signals = calls(sessions, "ZA", rng.integers(5, 11, len(sessions)) / 10)
    equity = 100 * np.cumprod(1 + rng.normal(-0.005, 0.01, SESSIONS))
    curve = pd.DataFrame({"date": DAYS[:SESSIONS], "equity": equity.round(2)})
    # The first call enters at the close before it, where its session opens.
    spy, stock, _ = 1e4 * (closes.iloc[2] / closes.iloc[0] - 1)
    golden = signals[:1][["symbol", "posted_at", "direction"]].assign(
        horizon="1d", status="ok", t0="", t0_price_raw="", t0_price="", signed_bps=stock
    )
    files = {"curve": curve, "golden": golden.assign(adjusted_bps=stock - spy)}
    planted = Planted(study).write(closes, signals, **files)
    planted.set(
        more=MORE.replace("URL", url),
        horizons='["close", "1d", "10d"]',
        signals="logged_live = true",
    )
    (study / "README.md").write_text("All of this study's data is synthetic.\n")
    (study / "strategies").mkdir()
    (study / "strategies/dip.toml").write_text(DIP)
    now = line(3, 99.0) | {"taken_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
    write_lines(study, [line(0), line(1, 104.0), line(2, 103.0, rsi14=80), now])


def store(archive: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, serving() as endpoint:
        endpoint.answer = lambda _: saying({"action": "lower", "delta": -5, "reason": "Thin."})
        (study := Path(scratch, "study")).mkdir()
        write_inputs(study, endpoint.url)
        done("preregister", study)
        # The last call is seen ahead, and the others are vouched for. One more is then logged.
        note_calls(study, at(SESSIONS - 9))
        with time_machine.travel(at(SESSIONS - 8)):
            log_call(study, "ZA", "buy", confidence=0.9)
        done("run", study)
        signals = pd.read_csv(study / "signals.csv", dtype=str)
        signals.drop(index=1).to_csv(study / "signals.csv", index=False)
        done("amend", study, "--log", "--why", "A call was logged by mistake.")
        done("run", study)
        edit(study / "ambang.toml", "reference_sharpe = 1.0", "reference_sharpe = 0.9")
        done("amend", study, "--why", "A lower reference.")
        edit(study / "ambang.toml", "[strategies]", TWIN)
        done("amend", study, "twin", "--why", "A second view of the falling curve.")
        done("amend", study, "twin", "--why", "Its RETIRE is lifted.")
        done("run", study)
        require_every_kind(study)
        done("freeze", study, "--out", Path(scratch, "evidence"))
        # Both hold paths of the machine, and neither holds a result.
        shutil.rmtree(study / ".dagster")
        (study / "build/ambang.duckdb").unlink()
        shutil.make_archive(str(archive), "xztar", scratch, owner="root", group="root")


def require_every_kind(study: Path) -> None:
    """Of those that this study's assets declare. A feature with a new kind must be added above."""
    specs = Graph.of(load_study(study)).external
    kinds = {kind for spec in specs for kind in spec.metadata.get("kinds", "").split()}
    empty = [kind for kind in sorted(kinds) if not Records(study / "records").read(kind)]
    assert not empty, f"The sample has no record of {empty}."


def done(*args) -> None:
    result = command(*args, env={"AMBANG_TRUST": "1"})
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    if FORMAT <= RELEASED:
        sys.exit(f"Format {FORMAT} is released, and its archive stays as it is.")
    store(Path(__file__).with_name(f"format-{FORMAT}"))
