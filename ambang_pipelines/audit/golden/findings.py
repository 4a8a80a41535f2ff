"""Whether golden cases vouch for the run."""

from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.parts import UNVERIFIED
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing

_SUBJECT = "Golden"


def verification(results: Results) -> Finding:
    """Returns whether the run is verified. One with a failing case is never published."""
    if results.draft:
        detail = "This is a draft, so it puts no verdict on record. Run without --draft for that."
        if results.study.signals:
            how = "`ambang golden` picks a few returns to work out, and `ambang run` checks them."
            if not results.has_folder:
                how = "Work out a few returns yourself, and give them as golden= to check it."
            detail = "A draft: its arithmetic is not checked yet, and no verdict is on record. "
            detail += how
        return Finding(_SUBJECT, f"{UNVERIFIED}.", detail, tone="unknown")
    if not results.study.signals:
        detail = "They check the pricing of signals, and this study has none."
        return Finding(_SUBJECT, "No golden cases apply.", detail)

    cases = results.read(GOLDEN_CASES)
    passed = cases[cases["result"] == "passed"]
    covered = set(passed["horizon"][passed["status"].isin(PRICED)])
    passes = count(len(passed), "golden case passes", "golden cases pass")
    detail = "They vouch for the arithmetic, not for the conclusion."
    expired = len(cases) - len(passed)
    if expired:
        detail += f" {count(expired, 'other has', 'others have')} expired."
    uncovered = [horizon for horizon in results.study.horizons if horizon not in covered]
    if uncovered:
        answer = f"In part: {passes}, but none prices {listing(uncovered)}."
        return Finding(_SUBJECT, answer, detail, tone="unknown")
    return Finding(_SUBJECT, f"Verified: {passes}.", detail, tone="good")


VERIFIED = "Was the run verified?"


_CASES = (
    g.column("Line", "line", str),
    g.text("Symbol", "symbol"),
    g.day("Posted, UTC", "posted_at", "%Y-%m-%d %H:%M:%S"),
    g.HORIZON,
    g.word("Status", "status"),
    g.decimal("Expected, bps", "expected_bps", "+,.2f"),
    g.decimal("Computed, bps", "actual_bps", "+,.2f"),
    g.word("Result", "result"),
)


def golden_section(results: Results) -> Section:
    lead = (
        "Golden cases are returns worked out apart from Ambang. One that it fails to reproduce "
        "stops the run."
    )
    cases = g.folded("The cases", GOLDEN_CASES, results.read(GOLDEN_CASES), _CASES)
    blocks = [verification(results), *cases]
    return Section("verification", VERIFIED, lead, blocks)
