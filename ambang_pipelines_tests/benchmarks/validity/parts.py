"""The benchmark's parts, and running one of them.

A round is one study of each of a part's scenarios, or a batch of them, seeded by its number.
So the figures do not depend on the processes, and a run that was stopped goes on from its file.
"""

import math
import multiprocessing
import sys
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from ambang_pipelines_tests.benchmarks.validity import (
    advice,
    false_alarms,
    first_screen,
    hit_rate,
    power,
    rank_tables,
    ranks,
    rare_losses,
    styles,
    trades,
    why,
)

Panel = pd.DataFrame | None


@dataclass(frozen=True)
class Part:
    judge: Callable[[Panel, int], Iterable[pd.DataFrame]]
    report: Callable[[pd.DataFrame], str]
    takes_panel: bool = True
    studies_a_round: int = 1


PARTS = {
    "false-alarms": Part(false_alarms.judge_daily, false_alarms.report),
    "flipped": Part(false_alarms.judge_flipped, false_alarms.report),
    "intraday": Part(false_alarms.judge_intraday, false_alarms.report, takes_panel=False),
    "power": Part(power.judge, power.report, True, power.STUDIES_A_ROUND),
    "false-advice": Part(advice.judge_no_skill, advice.report_no_skill),
    "advice": Part(advice.judge_skill, advice.report_skill),
    "rare-losses": Part(rare_losses.judge, rare_losses.report, False, rare_losses.STUDIES_A_ROUND),
    "sold-puts": Part(
        rare_losses.judge_puts, rare_losses.report, True, rare_losses.STUDIES_A_ROUND
    ),
    "first-screen": Part(
        first_screen.judge, first_screen.report, True, first_screen.STUDIES_A_ROUND
    ),
    "habits": Part(why.judge_habits, why.report, True, why.STUDIES_A_ROUND),
    "pairs": Part(why.judge_pairs, why.report, True, why.STUDIES_A_ROUND),
    "plan": Part(why.judge_plans, why.report, True, why.STUDIES_A_ROUND),
    "styles": Part(styles.judge, why.report),
    "own": Part(trades.judge, trades.report, takes_panel=False),
    "hit-rate": Part(hit_rate.judge, hit_rate.report),
    "ranks": Part(ranks.judge, rank_tables.report, takes_panel=False),
}


def run_part(
    name: str, studies: int, panel: Panel, processes: int | None, keep: Path | None
) -> pd.DataFrame:
    """The results of at least so many studies. Those that `keep` holds are not run again."""
    rounds = math.ceil(studies / PARTS[name].studies_a_round)
    market = "synthetic" if panel is None else f"{zlib.crc32(panel.to_numpy().tobytes()):08x}"
    file = keep / f"{name}-{market}.csv" if keep else None
    results = [pd.read_csv(file, dtype={"source": "str"})] if file and file.exists() else []
    to_do = sorted(set(range(rounds)).difference(*(kept["number"] for kept in results)))
    with multiprocessing.get_context("spawn").Pool(processes if to_do else 1) as pool:
        for n, rows in enumerate(pool.imap(partial(_round, name, panel), to_do), start=1):
            results.append(rows)
            if file:
                rows.to_csv(file, mode="a", header=not file.exists(), index=False)
            print(f"{name}: {n:,} of {len(to_do):,} rounds", file=sys.stderr)
    return pd.concat(results, ignore_index=True).query("number < @rounds")


def _round(name: str, panel: Panel, number: int) -> pd.DataFrame:
    return pd.concat(PARTS[name].judge(panel, number)).assign(number=number)
