"""What a report is made of. `blocks.html.jinja` has a macro for each kind of block."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ambang_pipelines.display.charts import Chart, Tag
from ambang_pipelines.display.finding import Finding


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

    On a phone it scrolls sideways, unless its rows become `cards`. `n_more` rows are not shown.
    """

    heads: Sequence[str]
    styles: Sequence[str]
    rows: Sequence[Sequence[str | Tag]]
    note: str = ""
    cards: bool = False
    n_more: int = 0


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
    title: str = ""
    lead: str = ""
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    sections: Sequence[Section] = ()
    why_absent: str = ""
    folded: bool = False
