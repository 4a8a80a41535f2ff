"""What a report is made of. `blocks.html.jinja` has a macro for each kind of block."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from ambang_pipelines.display.charts import Chart, Tag
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.report.findings_tmp import Findings
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    terms: dict[str, str]


@dataclass(frozen=True)
class Figure:
    """Charts side by side. `legend` pairs a style of `charts.css`, or a tone, with its meaning."""

    charts: Sequence[Chart]
    caption: str = ""
    legend: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Grid:
    """A table as it is shown. `styles` holds each column's class.

    On a phone it scrolls sideways, unless its rows read well `stacked`.
    """

    heads: Sequence[str]
    styles: Sequence[str]
    rows: Sequence[Sequence[str | Tag]]
    note: str = ""
    stacked: bool = False


@dataclass(frozen=True)
class Fold:
    """What a screen can fold away. It is always printed."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


Block = Finding | Text | Heading | Bullets | Terms | Figure | Grid | Fold


@dataclass(frozen=True)
class Section:
    """With no blocks, `lead` says why there are none."""

    anchor: str
    title: str
    lead: str = ""
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Part:
    anchor: str
    title: str
    sections: Sequence[Section] = ()
    why_absent: str = ""


@dataclass(frozen=True, eq=False)
class Results:
    """What every section is made from."""

    study: Study
    tables: Tables
    findings: Findings
    _read: dict[Table, pd.DataFrame] = field(default_factory=dict)

    @property
    def horizons(self) -> list[str]:
        """Shortest first."""
        return sorted(self.study.horizons, key=lambda name: Horizon.parse(name).order)

    def read(self, table: Table) -> pd.DataFrame:
        """The table, with its horizons from the shortest."""
        if table not in self._read:
            frame = self.tables.read(table)
            if table.by_horizon and self.horizons != list(self.study.horizons):
                places = {horizon: i for i, horizon in enumerate(self.horizons)}
                frame = frame.sort_values("horizon", key=lambda h: h.map(places), kind="stable")
            self._read[table] = frame
        return self._read[table]

    def charted(self, most: int) -> tuple[list[str], str]:
        """The horizons that get a chart each, and a sentence for the caption if that is not all."""
        horizons = self.horizons
        if len(horizons) <= most:
            return horizons, ""
        spread = [horizons[i * (len(horizons) - 1) // (most - 1)] for i in range(most)]
        return spread, f" {most} of the {len(horizons)} horizons are drawn."
