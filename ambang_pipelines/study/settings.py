"""A study: its folder and the sections of its `ambang.toml`."""

from collections import Counter
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import PrivateAttr, ValidationInfo, field_serializer, field_validator, model_validator

from ambang_pipelines.errors import InputError
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.bars import BarSettings, DailyBarSettings, bar_minutes
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.study.inputs import (
    ActionSettings,
    DatabaseSettings,
    InputSettings,
    SignalSettings,
    TrainedUntil,
)
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.study.operations import ComputeSettings, ScheduleSettings
from ambang_pipelines.study.paths import Databases, Inputs, match_files
from ambang_pipelines.study.positions import PositionSettings
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.study.to_do import require_answers
from ambang_pipelines.study.toml import SettingsSection, parse_toml, read_toml_text

SETTINGS_FILE = "ambang.toml"


class DatabaseInput(NamedTuple):
    """An input that may be in a database, with the `asset` that stands for its files."""

    asset: str
    section: str
    settings: DatabaseSettings


class Study(SettingsSection):
    """Everything a run is told. A section that is left out turns its part off."""

    signals: SignalSettings | None = None
    bars: BarSettings | None = None
    daily_bars: DailyBarSettings | None = None
    actions: ActionSettings | None = None
    posts: InputSettings | None = None
    positions: PositionSettings | None = None
    fetch: FetchSettings | None = None
    audit: AuditSettings = AuditSettings()
    hypothesis: tuple[Hypothesis, ...] = ()
    monitor: tuple[MonitorSettings, ...] = ()
    strategies: StrategySettings | None = None
    schedule: ScheduleSettings = ScheduleSettings()
    compute: ComputeSettings = ComputeSettings()

    _folder: Path = PrivateAttr(default_factory=Path)
    _build: Path | None = PrivateAttr(default=None)
    _frames: Mapping[str, Any] | None = PrivateAttr(default=None)
    _databases: Databases = PrivateAttr(default_factory=dict)
    _handed: dict[str, tuple[object, Any]] = PrivateAttr(default_factory=dict)
    _opening_comment: str = PrivateAttr(default="")

    def in_memory(self, inputs: Inputs) -> Self:
        """Returns these settings for such inputs, with no folder and no earlier run."""
        study = self.at(inputs.folder, inputs.folder / "<no build>", inputs.databases)
        study._frames, study._handed = inputs.frames, inputs.handed
        return study

    @property
    def inputs(self) -> Inputs:
        return Inputs(
            self._folder, self._frames or {}, databases=self._databases, handed=self._handed
        )

    @property
    def name(self) -> str:
        """That of its folder, or with none, of its log."""
        if self._frames is None or not (self.signals and self.signals.path):
            return self._folder.name
        return Path(self.signals.path).name.strip("<>")

    @property
    def synthetic_note(self) -> str:
        """The comment that opens the settings, if it speaks of synthetic data.

        A report travels without its study, and must not pass for one of real trading.
        """
        return self._opening_comment if "synthetic" in self._opening_comment.lower() else ""

    def at(
        self, folder: Path, build: Path | None = None, databases: Databases | None = None
    ) -> Self:
        """Returns these settings, for the files in `folder`.

        `build` takes the tables somewhere else.

        It and its copies read each database once, or never if its rows are among `databases`.
        """
        study = self.model_copy(update={"bars": self.bars.fitted_to(folder)} if self.bars else {})
        study._folder, study._build = folder, build
        study._databases = {} if databases is None else databases
        return study

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def build(self) -> Path:
        return self._build or self._folder / "build"

    @property
    def records(self) -> Path:
        return self._folder / "records"

    @property
    def horizons(self) -> tuple[Horizon, ...]:
        """The audit's horizons, as these bars can mark them."""
        return self.audit.horizons_on(self.bars.resolution if self.bars else "minute")

    @property
    def has_own_prices(self) -> bool:
        """Whether the bars are a column of the log."""
        if not (self.bars and self.signals and self.signals.path):
            return False
        return self.inputs.are_the_same(self.bars.path, self.signals.path)

    @property
    def trained_until(self) -> TrainedUntil:
        return self.signals.trained_until if self.signals else None

    @property
    def decides_each_bar(self) -> bool:
        """Whether each intraday bar gets a snapshot. Otherwise each session does."""
        rules, minutes = self.strategies, bar_minutes(self.bars.resolution) if self.bars else 0
        if not (rules and minutes):
            return False
        return rules.every == "bar" if rules.every else bool(rules.symbols) and minutes > 1

    @field_serializer("signals", mode="wrap", when_used="json")
    def _with_horizons(self, signals: SignalSettings | None, dump: Any) -> Any:
        """The horizons decide which calls with their own are priced, so they join the version."""
        own = signals and "horizon" in signals.columns
        return dump(signals) | {"horizons": self.horizons} if own else dump(signals)

    def bar_files(self) -> list[Path]:
        """Returns every file of bars."""
        return self._match([bars.path for bars in (self.bars, self.daily_bars) if bars])

    def other_files(self) -> list[Path]:
        """Returns every other input that exists now."""
        return self._match([path for paths in self.input_paths().values() for path in paths])

    def input_paths(self) -> dict[str, list[str]]:
        """Returns the paths of the inputs but the bars, by the asset that stands for them."""

        def of(*sections: InputSettings | SignalSettings | PositionSettings | None) -> list[str]:
            return [section.path for section in sections if section and section.path]

        # What `ambang fetch` asked for tells a delisting from the end of a download.
        downloads = [f"{path}/.downloads.json" for path in of(self.bars, self.daily_bars)]
        rules = self.strategies
        paths = {
            "signal_files": of(self.signals, self.posts),
            "market_files": of(self.actions) + downloads,
            "golden_file": [self.audit.golden] if self.signals else [],
            "position_files": of(self.positions),
            "curve_files": [path for monitor in self.monitor for path in monitor.input_paths()],
            "rule_files": [rules.path] if rules else [],
            "snapshot_files": [rules.snapshots] if rules and rules.snapshots else [],
            "field_files": [rules.fields] if rules and rules.fields else [],
        }
        return {name: listed for name, listed in paths.items() if listed}

    def database_inputs(self) -> list[DatabaseInput]:
        """Returns the signals, the positions and each curve, where they have a path."""
        named: list[tuple[str, str, DatabaseSettings | None]] = [
            ("signal_files", "signals", self.signals),
            ("position_files", "positions", self.positions),
        ]
        for monitor in self.monitor:
            named += [
                ("curve_files", "monitor", monitor),
                ("curve_files", "monitor.backtest", monitor.backtest),
                ("curve_files", "monitor.benchmark", monitor.benchmark),
            ]
        return [
            DatabaseInput(asset, section, settings)
            for asset, section, settings in named
            if settings and settings.path
        ]

    def _match(self, paths: list[str]) -> list[Path]:
        return sorted({file for path in paths for file in match_files(self._folder, path)})

    @field_validator("hypothesis")
    @classmethod
    def _at_marked_horizons(
        cls, claims: tuple[Hypothesis, ...], info: ValidationInfo
    ) -> tuple[Hypothesis, ...]:
        audit, bars = info.data.get("audit"), info.data.get("bars")
        marked = audit.horizons_on(bars.resolution) if audit and bars else ()
        return tuple(c.model_copy(update={"horizon": c.horizon.among(marked)}) for c in claims)

    @model_validator(mode="after")
    def _sections_fit(self) -> Self:
        signals, strategies = self.signals, self.strategies
        names = Counter(monitor.name for monitor in self.monitor)
        faults = {
            "there is nothing to do. Add [signals], [[monitor]] or [strategies].": not (
                signals or self.monitor or strategies
            ),
            '[signals] needs bars to price them. Add [bars] with path = "bars"; '
            "`ambang fetch` can fill that folder.": signals and not self.bars,
            "[signals] takes either a path or a strategy. Set one of them.": signals
            and bool(signals.path) == bool(signals.strategy),
            "strategy under [signals] needs a [strategies] section.": signals
            and signals.strategy
            and not strategies,
            "[strategies] needs snapshots, or [bars] to derive them from. For a watchlist, add "
            '[bars] with path = "bars" and resolution = "daily".': strategies
            and not (strategies.snapshots or self.bars),
            "a [[monitor]] with no path follows the gated signals, and there is no [signals]. "
            "Give it the path of its curve.": not signals
            and any(not monitor.path for monitor in self.monitor),
            "a [[monitor]]'s benchmark is a symbol, and there is no [bars]. Add bars, or give its "
            'closes: benchmark = { path = "closes.csv" }.': not self.bars
            and any(m.benchmark_name and m.benchmark and m.benchmark.symbol for m in self.monitor),
            "two [[monitor]] sections share a name. Give each its own.": any(
                n > 1 for n in names.values()
            ),
            "[posts], [positions] and [[hypothesis]] need [signals].": not signals
            and (self.posts or self.positions or self.hypothesis),
            'session_close = "official" needs daily bars. Add [daily_bars] with their path.': (
                self.audit.session_close == "official"
                and self.bars
                and self.bars.resolution == "minute"
                and not self.daily_bars
            ),
            'session_close = "official" needs one-minute bars. Remove it.': (
                self.audit.session_close == "official"
                and self.bars
                and self.bars.resolution not in ("minute", "daily")
            ),
        }
        for message, at_fault in faults.items():
            if at_fault:
                raise ValueError(message)
        return self


def study_folder(path: str | Path) -> Path:
    """Returns the study that `path` names: its folder, or its settings file."""
    folder = Path(path).expanduser().resolve()
    folder = folder.parent if folder.name == SETTINGS_FILE else folder
    if not (folder / SETTINGS_FILE).is_file():
        raise InputError(
            f"{path} is not a study: it has no {SETTINGS_FILE}.",
            f"Make one with `ambang init {path} --signals FILE`, or try `ambang demo`.",
        )
    return folder


def load_study(path: str | Path) -> Study:
    """Read and validate the study at `path`."""
    folder = study_folder(path)
    text = read_toml_text(folder / SETTINGS_FILE)
    study = parse_toml(text, folder / SETTINGS_FILE, Study)
    require_answers(SETTINGS_FILE, text)
    opening = takewhile(lambda line: line.startswith("#"), text.splitlines())
    study._opening_comment = " ".join(line.lstrip("# ") for line in opening)
    return study.at(folder)
