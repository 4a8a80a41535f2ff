"""The settings that only some steps read.

A step names the *scopes* that it reads, and is computed again only when those change, or a setting
that is in no scope. The settings that it is handed lack the other scopes, so a step that reads one
without naming it fails, and is never reused wrongly.
"""

from collections.abc import Collection
from typing import TypeVar

from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study

THRESHOLD, COST, RESAMPLING, CUTS = "gate", "cost", "resampling", "cuts"
PAIRING, MONITORS, HYPOTHESES = "pairing", "monitors", "hypotheses"

OF_AUDIT = {
    THRESHOLD: ("gate",),
    COST: ("cost_bps",),
    RESAMPLING: ("resamples", "approximate_above", "block_sessions", "cluster_seed", "block_seed"),
    CUTS: ("cuts", "bands", "periods", "groups", "anchors"),
    PAIRING: ("compare",),
}
OF_STUDY = {MONITORS: ("monitor",), HYPOTHESES: ("hypothesis",)}
EVERY_SCOPE = (*OF_AUDIT, *OF_STUDY)
# A record is bound to these, so a step that keeps one reads them all.
BOUND = (THRESHOLD, COST, RESAMPLING, HYPOTHESES)

Settings = TypeVar("Settings", AuditSettings, Study)


def within(settings: Settings, scopes: Collection[str]) -> Settings:
    """Returns a copy of the settings that has none of the other scopes' fields."""
    if isinstance(settings, Study):
        audit = within(settings.audit, scopes)
        copy, fields = settings.model_copy(update={"audit": audit}), OF_STUDY
    else:
        copy, fields = settings.model_copy(), OF_AUDIT
    for scope in fields.keys() - set(scopes):
        for name in fields[scope]:
            del vars(copy)[name]
    return copy
