"""What a study's returns are measured against, as its findings say it."""

from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.display.preview import Preview, tally
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.study.audit import NO_BENCHMARK


@remembered
def benchmark_name(results: Results) -> str | None:
    """Returns the benchmark's symbol, or None where returns are plain."""
    name = benchmark_of(results.study.audit, set(results.read(BAR_FILES)["symbol"]))
    return None if name == NO_BENCHMARK else name


def return_words(results: Results) -> str:
    return "return against the benchmark" if benchmark_name(results) else "plain return"


PREVIEWS = {
    ENTRIES: Preview(
        lambda f: {"symbols": f["symbol"].nunique(), "sessions": f["session"].nunique()}
    ),
    MARKOUTS: Preview(tally("status")),
}
