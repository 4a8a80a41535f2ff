"""The golden cases as a blocking asset check."""

import dagster as dg

from ambang_pipelines.defs.resources import StudyResource
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.published import record_failure


@dg.asset_check(
    asset="markouts",
    blocking=True,
    description="The markouts reproduce golden.csv, which was computed outside the pipeline.",
)
def golden(context: dg.AssetCheckExecutionContext, study: StudyResource) -> dg.AssetCheckResult:
    with study.working(context.log) as run:
        try:
            comparison = run.verify(run.horizons)
        except CheckFailed as failure:
            record_failure(run.folder, failure.problem)
            return dg.AssetCheckResult(
                passed=False,
                description=failure.problem.splitlines()[0],
                metadata={"details": dg.MetadataValue.md(f"```\n{failure}\n```")},
            )
    counts = {result: comparison.count(result) for result in ("passed", "expired")}
    if run.draft:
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
