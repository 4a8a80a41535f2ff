"""The golden cases: as a blocking check on the markouts, and as a table."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.golden.check import GoldenFile, check_golden, golden_file_of
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.assets import declare, incremental, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing

GROUP = "markouts"

golden_file = user_files("golden_file", "Returns that were computed outside Ambang.")


# Dagster takes a check that yields its result, though its annotations don't say so.
@dg.asset_check(  # type: ignore[arg-type]
    asset="markouts",
    additional_ins={"golden_file": dg.AssetIn()},
    blocking=True,
    description="The markouts reproduce golden.csv, which was computed outside the pipeline.",
    op_tags={TABLES: MARKOUTS.name},
)
def golden(
    markouts: StoredTable,
    golden_file: InputFiles,
    study: dg.ResourceParam[WorkingTables],
) -> Iterator[dg.AssetCheckResult]:
    """The state of the whole study, whichever horizons this run has."""
    settings = golden_file.study
    with as_failure(settings.folder):
        try:
            comparison = check_golden(study, [])
        except CheckFailed as failure:
            yield dg.AssetCheckResult(
                passed=False,
                description=failure.problem.splitlines()[0],
                metadata={"details": dg.MetadataValue.md(f"```\n{failure}\n```")},
            )
            # Dagster's own error would name the check, and not the case.
            raise
        uncovered = golden_file_of(study).uncovered()
    counts = {result: comparison.count(result) for result in ("passed", "expired")}
    said = [f"{count(counts['passed'], 'case passes', 'cases pass')}."]
    if uncovered:
        said.append(f"No case prices {listing(uncovered)}.")
    if study.draft:
        said.insert(0, "UNVERIFIED: this is a draft run.")
    yield dg.AssetCheckResult(
        # A draft's warning does not block, and does not show as a pass.
        passed=not study.draft,
        severity=dg.AssetCheckSeverity.WARN if study.draft else dg.AssetCheckSeverity.ERROR,
        description=" ".join(said),
        metadata=counts | {"rescaled": len(comparison.rescaled)},
    )


@dg.asset(**declare(GOLDEN_CASES, group=GROUP))
@incremental
def golden_cases(
    markouts: pd.DataFrame,
    bar_files: pd.DataFrame,
    golden_file: InputFiles,
    draft: bool,
    kept: dict[type, Any],
) -> pd.DataFrame:
    file: GoldenFile = kept.get(GoldenFile) or GoldenFile.of(golden_file.study, bar_files)
    comparison = file.check(markouts, file.study.horizons, draft=draft)
    warn(*file.warnings(comparison))
    return comparison.cases


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    return [golden_file, golden_cases] if study.signals else []
