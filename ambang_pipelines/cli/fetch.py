"""`ambang fetch`."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.cli.progress_bar import showing_progress
from ambang_pipelines.wording import count


@app.command()
def fetch(
    study: StudyArgument,
    vendor: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="VENDOR",
            help="alpaca, ccxt, massive or yfinance. [default: vendor under [fetch], or yfinance]",
        ),
    ] = None,
) -> None:
    """Download the bars, splits and dividends that the study needs.

    Only what the study does not hold yet is asked for, so a fetch that stops goes on from there.
    An empty folder gets the finest bars that the vendor has for the whole log, and ambang.toml
    gets the settings that fit. Keys come from the environment: APCA_API_KEY_ID and
    APCA_API_SECRET_KEY for alpaca, and MASSIVE_API_KEY for massive.
    """
    from ambang_pipelines.study import load_study
    from ambang_pipelines.study.paths import match_files

    fetch_bars(study, vendor)
    loaded = load_study(study)
    has_golden = not loaded.signals or match_files(loaded.folder, loaded.audit.golden)
    first_look = f"`ambang run {study} --draft` for a first look, then `ambang golden {study}`."
    out.print(f"Next: `ambang run {study}`." if has_golden else f"Next: {first_look}")


def fetch_bars(study: str | Path, vendor: str | None = None) -> None:
    """Fetch and say what came, by default from the study's vendor or else one that needs no key.

    This may change `ambang.toml`, so load the study again afterwards.
    """
    from ambang_pipelines.downloads.needs import require_something_to_fetch, study_needs
    from ambang_pipelines.market.fetch.download import fetch as download
    from ambang_pipelines.signals.read import signals_before_bars
    from ambang_pipelines.stats.pool import threads
    from ambang_pipelines.store.lock import study_lock
    from ambang_pipelines.study import load_study

    loaded = load_study(study)
    own = loaded.fetch and (loaded.fetch.vendor or (loaded.fetch.exchange and "ccxt"))
    name = vendor or own or "yfinance"
    require_something_to_fetch(loaded)
    with (
        study_lock(loaded.build.parent),
        threads(loaded.compute.threads) as pool,
        showing_progress("Reading the signals and the bars held") as bar,
    ):
        now, has_log = datetime.now(UTC), loaded.signals and loaded.signals.path
        signals = signals_before_bars(loaded) if has_log else None
        needs_of = partial(study_needs, signals=signals, now=now)
        fetched = download(
            loaded, needs_of, name, now=now, choose=True, pool=pool, progress=bar.advance
        )

    table = fetched.downloads
    added = f"{count(fetched.n_bars, 'bar')} and {count(fetched.n_actions, 'action')}"
    is_new = fetched.n_bars or fetched.n_actions
    out.print(
        f"Fetched {added} from {fetched.vendor_title}." if is_new else "Nothing new was fetched."
    )
    whole = table.groupby("symbol")["n_missing"].sum() == 0
    if table.empty:
        return
    out.print(
        f"Complete for {whole.sum():,} of {count(len(whole), 'symbol')}, from "
        f"{table['first_session'].min():%Y-%m-%d} to {table['last_session'].max():%Y-%m-%d}."
    )
