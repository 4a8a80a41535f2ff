"""Accepting changes to the log, or to the prices of its forward calls."""

from collections.abc import Iterator

from ambang_pipelines.audit.forward.outcomes import void_outcomes
from ambang_pipelines.audit.forward.tables import REPRICINGS
from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import collapse, known_prices
from ambang_pipelines.signals.sightings.amending import accept_log, note_repricing
from ambang_pipelines.signals.sightings.log import Log
from ambang_pipelines.signals.sightings.logged import read_with_logged
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import RAW_SIGNALS, SIGNALS
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import open_published, why_behind_records, why_out_of_date
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count, listing, printable


def amend_forward_record(study: Study, why: str, *, log: bool, prices: bool) -> list[str]:
    """Appends the amendments that are asked for and needed, and returns what to tell the user."""
    if not why.strip():
        raise InputError("--why is empty.", "Say what changed and why: it shows for good.")
    if study.signals is None:
        raise InputError("ambang.toml has no [signals], so there is no log to amend.")
    with study_lock(study.folder):
        # The prices go first: they are read from tables that an amendment puts out of date.
        return [
            *(_accept_prices(study, why.strip()) if prices else ()),
            *(_accept_log(study, why.strip()) if log else ()),
        ]


def _accept_log(study: Study, why: str) -> Iterator[str]:
    amendments = accept_log(_log_of(study), Records(study.records), why)
    if amendments.empty:
        yield "The log is as it was seen, or as already amended. There is nothing to accept."
    for row in amendments.fillna({"renamed": ""}).itertuples():
        accepted = [f"the rename of {printable(row.renamed)}"] if row.renamed else []
        for n, fate in ((row.n_changed, "changed"), (row.n_removed, "removed")):
            if n:
                accepted.append(count(n, f"{fate} call"))
        yield f"Accepted on record: {listing(accepted)}."
        yield "Each forward call still counts as it was first seen. Now run the study."


def _accept_prices(study: Study, why: str) -> Iterator[str]:
    call_ids = _current_tables(study).read(REPRICINGS)["call_id"].drop_duplicates()
    if call_ids.empty:
        yield "The bars give each forward call the return on record. There is nothing to accept."
        return
    records = Records(study.records)
    note_repricing(records, len(call_ids), why)
    void_outcomes(records, call_ids)
    yield f"Accepted on record: the next run prices {count(len(call_ids), 'forward call')} anew."


def _log_of(study: Study) -> Log:
    assert study.signals
    if study.signals.strategy:
        raw, signals = map(_current_tables(study).read, (RAW_SIGNALS, SIGNALS))
        return Log(raw, signals, sources_of(signals, study.signals.source), study)
    with collecting_warnings(silent=True):
        prices = known_prices(study)
        read, logged = read_with_logged(study, Records(study.records))
        signals = collapse(read.raw, study, prices)
    return Log(read.raw, signals, sources_of(signals, study.signals.source), study, logged, prices)


def _current_tables(study: Study) -> Tables:
    tables = open_published(study.folder)
    why = why_out_of_date(tables) or why_behind_records(tables)
    if why:
        raise InputError(
            f"An amendment accepts what the last run showed, and that is out of date: {why}",
            "Run `ambang run` first, and then amend.",
        )
    return tables
