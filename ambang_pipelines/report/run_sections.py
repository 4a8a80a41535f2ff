"""What the run says of itself: its warnings, and what it can't say."""

from collections.abc import Iterable

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.display.blocks import Bullets, Section
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, text
from ambang_pipelines.wording import percent


def warnings_table(by_table: Iterable[tuple[str, Iterable[str]]]) -> pd.DataFrame:
    """Returns the `warnings` table of the warnings that came with each table."""
    rows = dict.fromkeys((table, message) for table, messages in by_table for message in messages)
    return WARNINGS.typed(pd.DataFrame(list(rows), columns=list(WARNINGS.columns)))


def warning_texts(results: Results) -> list[str]:
    return list(dict.fromkeys(results.read(WARNINGS)["message"]))


def limits(results: Results) -> Section:
    study, markouts = results.study, results.read(MARKOUTS)
    audit, signals = study.audit, study.signals is not None
    is_unpriced = markouts["adjusted_bps"].isna()
    unpriced = max(markouts["horizon"][is_unpriced].value_counts(), default=0)
    costs = (
        f"The only cost is a flat {percent(audit.cost_bps, exact=True)} a round trip."
        if audit.cost_bps
        else "No cost is counted."
    )
    benchmark = benchmark_name(results)
    applying = {
        "Whether any of it will last. It describes these dates, and no others.": True,
        f"Anything about unpriced calls: {unpriced:,} at the horizon that has most. They need "
        "not be like the rest.": unpriced,
        f"What trading would have paid. {costs} Returns ignore spread, impact, borrowing and "
        "the size of a position.": signals,
        "Whether a call that no run saw before its entry existed at its timestamp.": signals,
        "Whether a model had already seen these dates in training. Set trained_until under "
        "[signals].": signals and not study.trained_until,
        f"Every style that a result may be a bet on. Only {benchmark} is subtracted, and only a "
        "few styles are looked for.": signals and benchmark,
        "Whether a result is a bet on the whole market. No benchmark is subtracted.": signals
        and not benchmark,
        "Whether the bars are right. The golden cases use the same bars.": signals,
        "That there is no edge. No evidence means only that none showed.": signals,
        "That a strategy works because it is not DEGRADED. With low power, a dead one would "
        "read the same.": study.monitor,
        "What the rules would have earned. A receipt is graded right or wrong, with no costs "
        "and no sizes.": study.strategies,
        "How much else was tried outside this study before these settings were chosen.": True,
    }
    items = [text for text, applies in applying.items() if applies]
    return Section("limits", blocks=[Bullets(items)])


WARNINGS = Table(
    "warnings",
    "One row per warning of the published run.",
    {"source": text("The table whose step gave it."), "message": text("The warning.")},
)
