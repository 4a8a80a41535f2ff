"""The golden file against the markouts: the check that every result stands behind."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.golden.cases import read_golden
from ambang_pipelines.audit.golden.comparison import Comparison, compare_golden, describe_mismatches
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.store.manifest import part_key
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count, listing

# By these words an alert tells a failed case from any other failed run.
MISMATCH = "so nothing downstream was written"


@dataclass(frozen=True, eq=False)
class GoldenFile:
    """A study's golden cases. They are None where the file does not exist.

    `prices` is what the bars are adjusted for, by the settings or by their layout.
    """

    study: Study
    cases: pd.DataFrame | None
    prices: PriceBasis

    @classmethod
    def of(cls, study: Study, bar_files: pd.DataFrame | None = None) -> "GoldenFile":
        prices = "raw" if bar_files is None else BarStore.of(study.build, bar_files).open().prices
        exists = study.inputs.has(study.audit.golden)
        return cls(study, read_golden(study) if exists else None, prices)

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
        if not (draft or self._covered().intersection(horizons)):
            raise CheckFailed(
                f"{audit.golden} has no priced case at {listing(horizons)}, and no other horizon "
                "is up to date, so nothing was compared.",
                f"Materialize every horizon, or run `ambang run {self.study.folder}`.",
            )

        read = cases[cases["horizon"].isin(horizons)]
        comparison = compare_golden(
            read, markouts, pinned=audit.cutoff is not None, prices=self.prices
        )
        faults = comparison.mismatches
        if faults:
            failed = f"{comparison.count('failed'):,} of {count(len(read), 'golden case')} failed"
            first = f"line {faults[0].line}, {faults[0].case}"
            raise CheckFailed(
                f"{audit.golden}: {failed}, {MISMATCH}. "
                f"The first is {first}.\n" + describe_mismatches(faults),
                f"Find out which side is wrong: `ambang explain {self.study.folder} "
                f"golden:{faults[0].line}` works that case step by step.",
            )
        return comparison

    def warnings(self, comparison: Comparison) -> list[str]:
        """Returns what the cases leave unchecked, given their comparison over every horizon."""
        if self.cases is None:
            return []
        name, horizons, compared = self.study.audit.golden, self.study.horizons, comparison.cases
        expired = compared["line"][compared["result"] == "expired"]
        uncovered = self.uncovered()
        unread = sorted(set(self.cases["horizon"]) - set(horizons))
        rescaled = compared["symbol"][compared["line"].isin(comparison.rescaled)].unique()
        notes = {
            f"{name}: the adjusted bars of {listing(rescaled)} have been rescaled, as after a "
            f"split or a dividend (line {listing(comparison.rescaled)}). No return has moved, "
            "so the cases pass and need no edit.": len(rescaled),
            f"{name}: pending cases have matured, and no longer check anything "
            f"(line {listing(expired)}). Compute their values, or delete them.": len(expired),
            f"{name} has no priced case for {listing(uncovered)}. Add one.": uncovered,
            f"{name} has cases for {listing(unread)}, which this study does not mark.": unread,
        }
        return [note for note, applies in notes.items() if applies]

    def uncovered(self) -> list[str]:
        return [horizon for horizon in self.study.horizons if horizon not in self._covered()]

    def _covered(self) -> set[str]:
        """Returns the study's horizons that have a priced case."""
        if self.cases is None:
            return set()
        priced = self.cases["horizon"][self.cases["status"].isin(PRICED)]
        return set(priced) & set(self.study.horizons)


def _computed_horizons(working: WorkingTables) -> list[str]:
    """Returns the horizons whose markouts are stored and up to date."""
    parts = {h: working.parts.get(part_key(MARKOUTS.name, h)) for h in working.study.horizons}
    return [horizon for horizon, part in parts.items() if part and working.is_current(part)]


def check_golden(working: WorkingTables, horizons: Sequence[str]) -> Comparison:
    """Compare the stored markouts with the study's cases, or raise `CheckFailed`.

    Every horizon that is up to date is compared beside `horizons`: a case that fails at one puts
    the arithmetic of all in doubt.
    """
    horizons = [*dict.fromkeys([*horizons, *_computed_horizons(working)])]
    markouts = working.read(MARKOUTS, working.parts_of(MARKOUTS, horizons))
    return golden_file_of(working).check(markouts, horizons, draft=working.draft)


def golden_file_of(working: WorkingTables) -> GoldenFile:
    """Returns a run's golden file, which is read once. Ask only when its markouts are stored."""
    if GoldenFile not in working.kept:
        # Files are versioned before they are read.
        working.version("golden_file")
        bar_files = working.read(BAR_FILES, working.parts_of(BAR_FILES, ()))
        working.kept[GoldenFile] = GoldenFile.of(working.study, bar_files)
    file: GoldenFile = working.kept[GoldenFile]
    return file
