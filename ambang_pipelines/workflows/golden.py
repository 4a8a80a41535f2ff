"""The golden file against the markouts: the check that every result stands behind."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.golden import Comparison, compare_golden, describe_mismatches
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.inputs.golden import read_golden
from ambang_pipelines.schemas.golden import GOLDEN_CASES
from ambang_pipelines.schemas.statuses import PRICED
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.wording import count, listing


def check_golden(
    study: Study, markouts: pd.DataFrame, horizons: Sequence[str], *, draft: bool
) -> Comparison:
    """Compare the cases of `horizons`, or raise `CheckFailed`.

    A draft may go without a golden file or a priced case, but never past a failing one.
    """
    name = study.audit.golden
    cases = _read_cases(study)
    if cases is None or not cases[cases["horizon"].isin(study.horizons)].status.isin(PRICED).any():
        lack = "does not exist" if cases is None else "has no priced case for this study's horizons"
        if not draft:
            raise CheckFailed(
                f"{name} {lack}, so nothing vouches for the arithmetic.",
                f"`ambang golden {study.folder}` writes a worksheet of cases for you to compute. "
                "For a first look, `ambang run --draft` goes on and stamps everything UNVERIFIED.",
            )
    if cases is None:
        return Comparison(GOLDEN_CASES.empty(), ())

    read = cases[cases["horizon"].isin(horizons)]
    comparison = compare_golden(read, markouts, pinned=study.audit.cutoff is not None)
    if comparison.mismatches:
        raise CheckFailed(
            f"{name}: {comparison.count('failed'):,} of {count(len(read), 'golden case')} failed, "
            f"so nothing downstream was written.\n{describe_mismatches(comparison.mismatches)}",
            "Find out which side is wrong: `ambang explain` works a signal step by step.",
        )
    return comparison


def golden_warnings(study: Study, comparison: Comparison) -> list[str]:
    """What the cases of a whole study leave unchecked."""
    cases = _read_cases(study)
    if cases is None:
        return []
    name, compared = study.audit.golden, comparison.cases
    expired = compared["line"][compared["result"] == "expired"]
    covered = set(compared["horizon"][compared["status"].isin(PRICED)])
    uncovered = [horizon for horizon in study.horizons if horizon not in covered]
    unread = sorted(set(cases["horizon"]) - set(study.horizons))
    notes = {
        f"{name}: the pending cases on lines {listing(expired)} have matured, and no longer "
        "check anything. Compute their values, or delete them.": len(expired),
        f"{name} has no priced case for {listing(uncovered)}. Add one.": uncovered,
        f"{name} has cases for {listing(unread)}, which this study does not mark.": unread,
    }
    return [note for note, applies in notes.items() if applies]


def _read_cases(study: Study) -> pd.DataFrame | None:
    return read_golden(study) if match_files(study.folder, study.audit.golden) else None
