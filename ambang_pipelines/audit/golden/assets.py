"""The golden cases: as a blocking check on the markouts, and as a table."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.golden.check import GoldenFile, check_golden, computed_horizons
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.assets import declare, incremental, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.published import record_failure
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing

GROUP = "markouts"

golden_file = user_files("golden_file", "Returns that were computed outside Ambang.")


@dg.asset_check(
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
    horizons: dg.ResourceParam[Sequence[Horizon]],
) -> dg.AssetCheckResult:
    """The state of the whole study, whichever horizons this run has."""
    settings = golden_file.study
    with as_failure(settings.folder):
        try:
            comparison = check_golden(study, horizons)
        except CheckFailed as failure:
            record_failure(settings.build, str(failure))
            return dg.AssetCheckResult(
                passed=False,
                description=failure.problem.splitlines()[0],
                metadata={"details": dg.MetadataValue.md(f"```\n{failure}\n```")},
            )
        uncovered, computed = GoldenFile.of(settings).uncovered(), computed_horizons(study)
    unchecked = [each for each in settings.horizons if each not in (*computed, *uncovered)]
    doubts = {
        "UNVERIFIED: this is a draft run.": study.draft,
        f"No case prices {listing(uncovered)}.": uncovered,
        f"The cases of {listing(unchecked)} were not compared: materialize markouts there.": (
            unchecked
        ),
    }
    said = [doubt for doubt, applies in doubts.items() if applies]
    counts = {result: comparison.count(result) for result in ("passed", "expired")}
    return dg.AssetCheckResult(
        # A warning does not block, and does not show as a pass.
        passed=not said,
        severity=dg.AssetCheckSeverity.WARN if said else dg.AssetCheckSeverity.ERROR,
        description=" ".join([*said, f"{count(counts['passed'], 'case passes', 'cases pass')}."]),
        metadata=counts | {"rescaled": len(comparison.rescaled)},
    )


@dg.asset(**declare(GOLDEN_CASES, group=GROUP))
@incremental
def golden_cases(
    markouts: pd.DataFrame, bar_files: pd.DataFrame, golden_file: InputFiles, draft: bool
) -> pd.DataFrame:
    file = GoldenFile.of(golden_file.study, bar_files)
    comparison = file.check(markouts, file.study.horizons, draft=draft)
    warn(*file.warnings(comparison))
    return comparison.cases


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    return [golden_file, golden_cases] if study.signals else []
