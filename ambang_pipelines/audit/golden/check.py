"""The golden file against the markouts: the check that every result stands behind."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.golden.cases import read_golden
from ambang_pipelines.audit.golden.comparison import Comparison, compare_golden, describe_mismatches
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.wording import count, listing


@dataclass(frozen=True, eq=False)
class GoldenFile:
    """A study's golden cases. They are None where the file does not exist."""

    study: Study
    cases: pd.DataFrame | None

    @classmethod
    def of(cls, study: Study) -> "GoldenFile":
        exists = match_files(study.folder, study.audit.golden)
        return cls(study, read_golden(study) if exists else None)

    def check(self, markouts: pd.DataFrame, horizons: Sequence[str], *, draft: bool) -> Comparison:
        """Compare the cases of `horizons`, or raise `CheckFailed`.

        A draft may go without a golden file or a priced case, but never past a failing one.
        """
        audit, cases = self.study.audit, self.cases
        if not (draft or self._covered()):
            lack = "does not exist" if cases is None else "has no priced case at these horizons"
            raise CheckFailed(
                f"{audit.golden} {lack}, so nothing vouches for the arithmetic.",
                f"`ambang golden {self.study.folder}` writes a worksheet of cases for you to "
                "compute. For a first look, add --draft to `ambang run`: it goes on, and stamps "
                "everything UNVERIFIED.",
            )
        if cases is None:
            return Comparison(GOLDEN_CASES.empty(), ())

        read = cases[cases["horizon"].isin(horizons)]
        comparison = compare_golden(read, markouts, pinned=audit.cutoff is not None)
        if faults := comparison.mismatches:
            failed = f"{comparison.count('failed'):,} of {count(len(read), 'golden case')} failed"
            raise CheckFailed(
                f"{audit.golden}: {failed}, so nothing downstream was written.\n"
                + describe_mismatches(faults),
                f"Find out which side is wrong: `ambang explain {self.study.folder} "
                f"golden:{faults[0].line}` works that case step by step.",
            )
        return comparison

    def warnings(self, comparison: Comparison) -> list[str]:
        """What the cases leave unchecked, given their comparison over every horizon."""
        if self.cases is None:
            return []
        name, horizons, compared = self.study.audit.golden, self.study.horizons, comparison.cases
        expired = compared["line"][compared["result"] == "expired"]
        uncovered = [horizon for horizon in horizons if horizon not in self._covered()]
        unread = sorted(set(self.cases["horizon"]) - set(horizons))
        notes = {
            f"{name}: pending cases have matured, and no longer check anything "
            f"(line {listing(expired)}). Compute their values, or delete them.": len(expired),
            f"{name} has no priced case for {listing(uncovered)}. Add one.": uncovered,
            f"{name} has cases for {listing(unread)}, which this study does not mark.": unread,
        }
        return [note for note, applies in notes.items() if applies]

    def _covered(self) -> set[str]:
        """The study's horizons that have a priced case."""
        if self.cases is None:
            return set()
        priced = self.cases["horizon"][self.cases["status"].isin(PRICED)]
        return set(priced) & set(self.study.horizons)


def check_golden(
    study: Study, markouts: pd.DataFrame, horizons: Sequence[str], *, draft: bool
) -> Comparison:
    """Compare the markouts with the study's cases at these horizons, or raise `CheckFailed`."""
    return GoldenFile.of(study).check(markouts, horizons, draft=draft)
