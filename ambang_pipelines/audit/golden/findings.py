"""Whether golden cases vouch for the run."""

from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.parts import UNVERIFIED, Tables
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count, listing

_SUBJECT = "Golden"


def verification(study: Study, tables: Tables) -> Finding:
    """A run with a failing case publishes nothing, so that is never the answer."""
    if tables.manifest.draft:
        detail = "This is a draft run: it vouches for no number, and it appended no verdict."
        if study.signals:
            detail += " `ambang golden` writes the cases to compute; then run without --draft."
        return Finding(_SUBJECT, f"{UNVERIFIED}.", detail, tone="bad")
    if not study.signals:
        detail = "They check the pricing of signals, and this study has none."
        return Finding(_SUBJECT, "No golden cases apply.", detail)

    cases = tables.read(GOLDEN_CASES)
    passed = cases[cases["result"] == "passed"]
    covered = set(passed["horizon"][passed["status"].isin(PRICED)])
    passes = count(len(passed), "golden case passes", "golden cases pass")
    detail = "They vouch for the arithmetic, not for the conclusion."
    if expired := len(cases) - len(passed):
        detail += f" {count(expired, 'other has', 'others have')} expired."
    if uncovered := [horizon for horizon in study.horizons if horizon not in covered]:
        answer = f"In part: {passes}, but none prices {listing(uncovered)}."
        return Finding(_SUBJECT, answer, detail, tone="unknown")
    return Finding(_SUBJECT, f"Verified: {passes}.", detail, tone="good")
