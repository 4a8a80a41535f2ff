"""The golden worksheet: cases with their expected values blank, and all it takes to compute them.

The markouts choose the cases, and not one of their values is written.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ambang_pipelines.audit.golden.comparison import MATCH_ON
from ambang_pipelines.audit.markouts.chain import equity_signals, reprice_signals
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.cli.golden.facts import gather_facts
from ambang_pipelines.cli.golden.instructions import instructions
from ambang_pipelines.cli.golden.telling_cases import telling_cases
from ambang_pipelines.cli.inputs import market_from_files, signals_from_files
from ambang_pipelines.cli.spreadsheet import csv_text
from ambang_pipelines.errors import InputError
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.store.containment import refuse_links
from ambang_pipelines.store.files import sha256_of, write_atomically
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import shown
from ambang_pipelines.wording import count, listing

FOLDER = "worksheet"
CASES = "cases.csv"
INSTRUCTIONS = "README.md"
EXPECTED = ["status", "t0", "t0_price_raw", "t0_price", "signed_bps", "adjusted_bps"]
# The hash of each file as it was written, which tells a file that someone has worked in.
_WRITTEN = ".written.json"


@dataclass(frozen=True, eq=False)
class Worksheet:
    """`unpriced` are the horizons at which no signal of the study has a price."""

    folder: Path
    cases: pd.DataFrame
    unpriced: list[str]


def write_worksheet(study: Study, folder: Path | None = None) -> Worksheet:
    """Write the worksheet, unless someone has worked in the one that is there."""
    if folder is None:
        refuse_links(study.folder, FOLDER)
    folder = (folder or study.folder / FOLDER).resolve()
    _require_apart_from_inputs(study, folder)
    with study_lock(study.folder), threads(study.compute.threads) as pool:
        signals, tables = signals_from_files(study), market_from_files(study, pool)
        market, actions = tables.market, tables.actions
        markouts = reprice_signals(signals, market, study.horizons, study.audit)
        priced = set(markouts["horizon"][markouts["status"].isin(PRICED)])
        if not priced:
            raise InputError(
                f"None of the {count(len(equity_signals(signals)), 'signal')} can be priced "
                "from these bars, so there is nothing for golden cases to vouch for.",
                f"`ambang fetch {study.folder} --from VENDOR` gets the bars that they need.",
            )
        cases = telling_cases(markouts, signals, actions, market.conventions)
        facts = gather_facts(cases, signals, study, market, actions)
        files = {name: csv_text(frame) for name, frame in facts.tables.items()}
        files[CASES] = csv_text(_blank_rows(cases, markouts))
        files[INSTRUCTIONS] = instructions(study, market, facts)
        _replace(folder, {name: text.encode() for name, text in files.items()})
    return Worksheet(folder, cases, [name for name in study.horizons if name not in priced])


def _blank_rows(cases: pd.DataFrame, markouts: pd.DataFrame) -> pd.DataFrame:
    numbered = cases.assign(note=[f"case {n}: {note}" for n, note in enumerate(cases["note"], 1)])
    rows = numbered.merge(markouts[MATCH_ON].drop_duplicates(), "left")
    return rows.reindex(columns=["symbol", "posted_at", "direction", "horizon", *EXPECTED, "note"])


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    before = _hashes_written(folder)
    there = {
        shown(folder, file): sha256_of(file)
        for file in [*(folder / name for name in files), *folder.glob("*/case-*.csv")]
        if file.is_file()
    }
    ours = {name for name, found in there.items() if found in (before.get(name), hashes.get(name))}
    worked_in = sorted((there.keys() - ours) & files.keys())
    if worked_in:
        raise InputError(
            f"{folder} holds work that a new worksheet would overwrite: {listing(worked_in)}.",
            "Write the new one elsewhere with --out DIR, or move this one away.",
        )
    refuse_links(folder, *files, *ours)
    for name, data in files.items():
        write_atomically(folder / name, data)
    for name in ours - files.keys():
        (folder / name).unlink()
    write_atomically(folder / _WRITTEN, json.dumps(hashes).encode())


def _hashes_written(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _WRITTEN).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return {}


def _require_apart_from_inputs(study: Study, folder: Path) -> None:
    for name in ("signals", "bars", "daily_bars", "actions", "posts", "positions"):
        path = getattr(getattr(study, name), "path", None)
        if path and folder.is_relative_to((study.folder / Path(path).expanduser()).resolve()):
            raise InputError(
                f"{folder} lies under the path of [{name}], so a run would read the worksheet.",
                "Write it elsewhere with --out DIR.",
            )
