"""The golden cases, beside what the pipeline computed."""

from ambang_pipelines.store.table import Table, instant, integer, number, text

GOLDEN_CASES = Table(
    "golden_cases",
    "One row per golden case, with what was expected and what was computed.",
    {
        "line": integer("The case's line in the golden file."),
        "symbol": text("The ticker."),
        "posted_at": instant("When the call was made."),
        "direction": text("The side of the call."),
        "horizon": text("The horizon."),
        "status": text("The expected status."),
        "result": text("How it came out.", among=["passed", "failed", "expired"]),
        "expected_bps": number("The expected adjusted_bps.", null=True),
        "actual_bps": number("The computed adjusted_bps.", null=True),
        "note": text("The case's own note.", null=True),
    },
    key=("line",),
)
