"""Every speed and memory figure, each beside its peer, as Markdown.

    make bench
    make bench ARGS="--scale 1 --folder /big/disk --study my-study"

The studies are synthetic. The large one takes some 30 GB of disk.
"""

import argparse
import platform
import shutil
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from ambang_pipelines.stats.pool import cores
from ambang_pipelines_tests.benchmarks import (
    factor,
    ingest,
    logging_calls,
    markouts,
    runs,
    statistics,
    strategy,
    study,
)
from ambang_pipelines_tests.benchmarks.processes import Cost, beside, python

Row = tuple[str, str, str, str]
PARTS = ("statistics", "typical", "real", "factor", "log", "other")


def made(folder: Path, scale: int) -> Path:
    home = folder / f"scale-{scale}"
    shutil.rmtree(home, ignore_errors=True)
    study.write_study(home, scale)
    runs.write_golden(home)
    return home


def statistics_rows() -> Iterator[Row]:
    seconds = statistics.measure()
    scipy, arch = seconds.pop("scipy"), seconds.pop("arch")
    for how, ours in seconds.items():
        yield f"Statistics, {how}", f"{ours:.2f} s", f"scipy {scipy:.1f} s", faster(ours, scipy)
    ours = next(iter(seconds.values()))
    yield "Statistics, beside arch", f"{ours:.2f} s", f"arch {arch:.1f} s", faster(ours, arch)


def study_rows(folder: Path, scale: int) -> Iterator[Row]:
    typical = made(folder, 1)
    timed = ingest.time_ingest(typical / "bars")
    ours, peer = timed.ours, timed.duckdb
    yield (
        f"Ingest of {timed.n_bars:,} bars",
        f"{ours:.1f} s",
        f"DuckDB {peer:.1f} s",
        times(ours, peer),
    )

    first, stored = runs.run(typical)
    yield "A first run", str(first), "", f"stores {stored} bar files"
    seconds = markouts.measure(typical)
    ours = seconds.pop("ours")
    for name, peer in seconds.items():
        yield "Markouts", f"{ours:.2f} s", f"{name} {peer:.2f} s", times(ours, peer)

    fixed, own = markouts.measure_own(typical).values()
    yield "Markouts at own", f"{own:.2f} s", f"at 1d {fixed:.2f} s", times(own, fixed)

    again, stored = runs.run(typical)
    result = f"{times(again.seconds, first.seconds)}; stores {stored} bar files"
    yield "A run with nothing changed", str(again), "the first", result
    later, earlier = runs.one_more_day(typical, study.add_a_day(typical, 1))
    result = times(later.cpu_seconds, earlier.cpu_seconds, "CPU")
    yield "A quick run with one more day", str(later), f"the first {earlier}", result

    whole, script = runs.whole_process(typical)
    result = faster(whole.seconds, script.seconds)
    yield "Markouts and statistics, whole process", str(whole), f"script {script}", result

    (one, its_tables), (two, their_tables) = (runs.on_dask(typical, n) for n in (1, 2))
    assert its_tables == their_tables
    yield "Two Dask workers", str(two), f"one {one}", faster(two.seconds, one.seconds)

    if scale > 1:
        shutil.rmtree(typical)
        large, _ = runs.run(made(folder, scale))
        result = times(large.seconds, first.seconds)
        yield f"A first run at {scale} times the size", str(large), f"typical {first}", result


def factor_rows(folder: Path) -> Iterator[Row]:
    small, large = (factor.write_study(folder / f"factor-{n}", n) for n in (200, 2000))
    works = {
        "`evaluate`, with `ic` and `quantiles`": lambda: runs.evaluated(small, "ic", "quantiles"),
        "a whole run": lambda: runs.from_nothing(small),
    }
    for work, (ours, peer) in beside(lambda: factor.alphalens(small), works).items():
        result = times(ours.cpu_seconds, peer.cpu_seconds, "CPU")
        yield f"A factor of 100,000 signals, {work}", str(ours), f"alphalens {peer}", result
    yield page_row("A factor of 100,000 signals", small)
    tenth, million = (runs.from_nothing(each, "--quick") for each in (small, large))
    result = times(million.cpu_seconds, tenth.cpu_seconds, "CPU")
    yield "A million signals, quick", str(million), f"100,000 {tenth}", result


def real_rows(folder: Path, real: Path) -> Iterator[Row]:
    """A study of the user's own, copied so that it is left as it is."""
    copy = Path(shutil.copytree(real, folder / "real", copy_function=shutil.copyfile))
    for each in [copy, *copy.rglob("*/")]:
        each.chmod(0o755)
    works = {
        "`evaluate`": lambda: runs.evaluated(copy),
        "quick": lambda: runs.from_nothing(copy, "--quick"),
        "whole": lambda: runs.from_nothing(copy),
        "nothing changed": lambda: runs.again(copy),
    }
    for work, (ours, peer) in beside(imports, works).items():
        result = times(ours.cpu_seconds, peer.cpu_seconds, "CPU")
        yield f"{real.name}, {work}", str(ours), f"importing Dagster and pandas {peer}", result
    yield page_row(real.name, copy)


def page_row(name: str, study: Path) -> Row:
    whole, seconds, n_bytes = runs.with_page(study)
    ours, share = f"{seconds:.2f} CPU s, {n_bytes / 1e6:.1f} MB", seconds / whole.cpu_seconds
    return f"{name}, the page", ours, f"its whole run {whole}", f"{share:.0%} of the CPU"


def imports() -> Cost:
    return python("-c", "import dagster, pandas")


def log_rows(folder: Path) -> Iterator[Row]:
    for n_lines in logging_calls.LENGTHS:
        ours, peer = logging_calls.measure(folder, n_lines)
        work, beside = f"`log_call` after {n_lines:,} calls", f"an append with fsync {peer}"
        yield work, str(ours), beside, times(ours.median, peer.median)


def other_rows() -> Iterator[Row]:
    seconds = strategy.measure()
    ours, peer = seconds["decide_s"] + seconds["grade_s"], seconds["plain_loop_s"]
    work = f"{seconds['snapshots']:,} snapshots, decided and graded"
    yield work, f"{ours:.1f} s", f"a loop with no receipts {peer:.1f} s", times(ours, peer)
    ours, peer = python("-m", "ambang_pipelines", "--help"), imports()
    yield "`ambang --help`", str(ours), f"importing Dagster and pandas {peer}", ""


def faster(ours: float, peer: float) -> str:
    return f"{peer / ours:,.1f}× faster"


def times(ours: float, peer: float, measure: str = "time") -> str:
    return f"{ours / peer:.2f}× its {measure}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, default=10, help="of the large study; 1 skips it")
    parser.add_argument("--folder", type=Path, help="where the studies are made, and then removed")
    parser.add_argument("--study", type=Path, help="a real study, to time beside the imports")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    options = parser.parse_args()
    libraries = ", ".join(f"{n} {version(n)}" for n in ("pandas", "duckdb", "scipy", "numba"))
    print(f"{cores()} cores, Python {platform.python_version()}, {libraries}\n")
    print("| Work | Ambang | Peer | Result |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        real = real_rows(folder, options.study) if options.study else ()
        typical, factors = study_rows(folder, options.scale), factor_rows(folder)
        parts = (statistics_rows(), typical, real, factors, log_rows(folder), other_rows())
        for part, rows in zip(PARTS, parts, strict=True):
            for row in rows if part in options.only else ():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
