"""The golden cases: as a blocking check on the markouts, and as a table."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.golden.check import GoldenFile, check_golden
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.assets import declare, incremental, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.published import record_failure
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn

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
    markouts: pd.DataFrame,
    golden_file: InputFiles,
    horizons: dg.ResourceParam[Sequence[Horizon]],
    draft: dg.ResourceParam[bool],
) -> dg.AssetCheckResult:
    study = golden_file.study
    with as_failure(study.folder):
        try:
            comparison = check_golden(study, markouts, horizons, draft=draft)
        except CheckFailed as failure:
            record_failure(study.build, failure.problem)
            return dg.AssetCheckResult(
                passed=False,
                description=failure.problem.splitlines()[0],
                metadata={"details": dg.MetadataValue.md(f"```\n{failure}\n```")},
            )
    counts = {result: comparison.count(result) for result in ("passed", "expired")}
    if draft:
        # A warning does not block, and a draft must not show as a pass.
        return dg.AssetCheckResult(
            passed=False,
            severity=dg.AssetCheckSeverity.WARN,
            description="UNVERIFIED: this is a draft run.",
            metadata=counts,
        )
    return dg.AssetCheckResult(
        passed=True, description=f"{counts['passed']:,} cases pass.", metadata=counts
    )


@dg.asset(**declare(GOLDEN_CASES, group=GROUP))
@incremental
def golden_cases(markouts: pd.DataFrame, golden_file: InputFiles, draft: bool) -> pd.DataFrame:
    file = GoldenFile.of(golden_file.study)
    comparison = file.check(markouts, file.study.horizons, draft=draft)
    warn(*file.warnings(comparison))
    return comparison.cases


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    return [golden_file, golden_cases] if study.signals else []
