"""What a report is made of. `blocks.html.jinja` has a macro for each kind of block."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ambang_pipelines.display.charts import Chart, Tag
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.traces import Traces


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    terms: dict[str, str]


@dataclass(frozen=True)
class Figure:
    """Charts side by side. `legend` pairs a style of `charts.css`, or a tone, with its meaning."""

    charts: Sequence[Chart | Traces]
    caption: str = ""
    legend: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """A source and a horizon, where None fits any. What `is_first` shows as the page opens."""

    source: str | None
    horizon: str | None
    is_first: bool


@dataclass(frozen=True)
class Grid:
    """A table as it is shown. `styles` holds each column's class.

    On a phone it scrolls sideways, unless its rows become `cards`. `n_more` rows are not shown.
    With `choices`, one for each row, it follows what the reader chooses.
    """

    heads: Sequence[str]
    styles: Sequence[str]
    rows: Sequence[Sequence[str | Tag]]
    note: str = ""
    cards: bool = False
    n_more: int = 0
    choices: Sequence[Choice] = ()


@dataclass(frozen=True)
class Fold:
    """What a screen folds away, and print leaves out."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


@dataclass(frozen=True)
class When:
    """Blocks that show only under one choice."""

    choice: Choice
    blocks: Sequence["Block"]


Block = Finding | Text | Heading | Bullets | Terms | Figure | Grid | Fold | When


@dataclass(frozen=True)
class Section:
    """One with no blocks has nothing to say, and is left out of the page."""

    anchor: str
    title: str = ""
    lead: str = ""
    blocks: Sequence[Block] = ()

    @property
    def answer(self) -> Finding | None:
        """Its first finding, which stays in view when the section is folded."""
        for block in self.blocks:
            if isinstance(block, Finding):
                return block
            if isinstance(block, When) and block.choice.is_first:
                return replace(self, blocks=block.blocks).answer
        return None


@dataclass(frozen=True)
class Chapter:
    """Its first `n_open` sections are in view, and the rest are folded."""

    anchor: str
    title: str
    sections: Sequence[Section] = ()
    n_open: int = 0
