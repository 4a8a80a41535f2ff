"""`[strategies]`: where the rules and the snapshots are."""

from ambang_pipelines.study.toml import Section


class StrategySettings(Section):
    """With no `snapshots`, they are derived from the bars."""

    path: str
    snapshots: str | None = None

    def input_paths(self) -> list[str]:
        """Every file setting that the strategies read."""
        return [path for path in (self.path, self.snapshots) if path]
