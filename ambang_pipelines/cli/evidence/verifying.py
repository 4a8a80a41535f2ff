"""Verifying an evidence package. It is only read, so it may lie anywhere.

1. Every file must match its hash, and every record its chain.
2. The golden cases must pass on the package's markouts.
3. The statistics and the headline, computed again from those markouts, must be the package's.
4. Given the inputs: they must match their hashes, and give its markouts and its placebo again.
"""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ambang_pipelines.audit.golden.check import GoldenFile
from ambang_pipelines.audit.markouts.chain import (
    reprice_signals,
)
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks.headline import judge_study
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.audit.ranks.statistics import find_statistics
from ambang_pipelines.audit.ranks.tables import HEADLINE, HEADLINE_TESTS, PLACEBO, STATISTICS
from ambang_pipelines.cli.evidence.package import Package, hash_inputs, load_package
from ambang_pipelines.cli.inputs import market_from_files
from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.store.files import sha256_of
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study, load_study
from ambang_pipelines.study.paths import shown
from ambang_pipelines.wording import count, listing

# Another processor may round a long sum differently. Nothing else may differ.
TOLERANCE = 1e-9


def verify(folder: Path, inputs: Path | None = None) -> Iterator[str]:
    """A line for each check as it passes. The first that fails raises `CheckFailed`."""
    package = load_package(folder)
    _require_same(package.files, _hash_files(folder, package), "The package was changed.")
    yield f"{count(len(package.files), 'file')} match their hashes."

    records = Records(folder / "records")
    rows = sum(len(records.read(kind)) for kind in records.kinds())
    yield f"The records hold {count(rows, 'row')}, in unbroken chains."

    study, tables = load_study(folder), package.open_tables(folder)
    if study.signals:
        yield from _recompute_statistics(study, tables)
    if inputs is not None:
        yield from _recompute_markouts(study, tables, package, inputs)
    if not study.signals:
        yield "The study has no audit, so there are no statistics or markouts to recompute."
    elif inputs is None:
        yield "The placebo and the markouts were not recomputed: that takes --inputs STUDY."


def _recompute_statistics(study: Study, tables: Tables) -> Iterator[str]:
    markouts = tables.read(MARKOUTS)
    packaged = study.model_copy(
        update={"audit": study.audit.model_copy(update={"golden": "golden"})}
    )
    passed = GoldenFile.of(packaged).check(markouts, study.horizons, draft=False).count("passed")
    yield f"{count(passed, 'golden case')} pass."
    with threads() as pool:
        statistics, resamples = find_statistics(markouts, study.horizons, study.audit, pool)
    judged = judge_study(statistics, resamples, tables.read(PLACEBO), study.horizons)
    _require_equal(STATISTICS, tables, statistics)
    yield f"The statistics recompute from the markouts: {count(len(statistics), 'row')} agree."
    for table, computed in zip((HEADLINE, HEADLINE_TESTS), judged, strict=True):
        _require_equal(table, tables, computed)
    yield f"The headline recomputes from them and the placebo: {judged[0]['verdict'].item()}."


def _recompute_markouts(
    study: Study, tables: Tables, package: Package, inputs: Path
) -> Iterator[str]:
    if not inputs.is_dir():
        raise InputError(f"--inputs: {inputs} is not a folder.", "Name the study's folder.")
    found = hash_inputs(study.at(inputs.resolve()))
    _require_same(package.inputs, found, f"{inputs} does not hold the inputs that were frozen.")
    yield f"{count(len(found), 'input file')} match their hashes."
    if study.signals is None:
        return

    from_receipts = study.signals.strategy
    with tempfile.TemporaryDirectory() as scratch, threads() as pool:
        study = study.at(inputs.resolve(), build=Path(scratch, "build"))
        # Receipts depend on when they were written, so they are taken as the package has them.
        signals = tables.read(SIGNALS) if from_receipts else study_signals(study)
        market, horizons = market_from_files(study, pool).market, study.horizons
        markouts = MARKOUTS.conform(reprice_signals(signals, market, horizons, study.audit))
        _require_equal(MARKOUTS, tables, markouts)
        yield f"The markouts recompute from the inputs: {count(len(markouts), 'row')} agree."
        gate, conventions = study.audit.gate, market.conventions
        placebo, _ = find_placebo(markouts, horizons, gate, conventions, market.map_symbols)
    _require_equal(PLACEBO, tables, placebo)
    yield "So does the placebo."


def _hash_files(folder: Path, package: Package) -> dict[str, str]:
    """The listed files, and any other that could pass for a table or a record."""
    files = {folder / name for name in package.files}
    files |= {
        file for part in ("tables", "records", "golden") for file in folder.glob(f"{part}/[!.]*")
    }
    return {shown(folder, file): sha256_of(file) for file in files if file.is_file()}


def _require_same(frozen: Mapping[str, str], found: Mapping[str, str], problem: str) -> None:
    faults = {
        "Changed": [name for name in frozen if name in found and found[name] != frozen[name]],
        "Missing": [name for name in frozen if name not in found],
        "Added": [name for name in found if name not in frozen],
    }
    lines = [f"{fault}: {listing(sorted(names), 20)}" for fault, names in faults.items() if names]
    if lines:
        raise CheckFailed("\n".join([problem, *lines]))


def _require_equal(table: Table, tables: Tables, computed: pd.DataFrame) -> None:
    """Compare the package's own columns: a later release may compute more."""
    key = list(table.key)
    frozen = tables.read(table).set_index(key).sort_index()
    again = table.typed(computed).set_index(key).sort_index()
    if not frozen.index.equals(again.index):
        odd = frozen.index.symmetric_difference(again.index)
        raise CheckFailed(f"{table.name} does not recompute: the rows {listing(odd)} differ.")
    for name in frozen.columns.intersection(again.columns):
        was, now = frozen[name], again[name]
        if was.dtype.kind == "f":
            same = np.isclose(was, now, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
        else:
            same = ((was == now).fillna(False) | (was.isna() & now.isna())).to_numpy(bool)
        if not same.all():
            row = frozen.index[~same][0]
            name_of_row = " ".join(np.atleast_1d(row))
            rows = count(int((~same).sum()), "row")
            raise CheckFailed(
                f"{table.name} does not recompute: {name} differs in {rows}. "
                f"For {name_of_row} the package has {was[row]}, and this release gets {now[row]}."
            )
