"""Two equity curves: one with a modest edge, and one that loses from the start."""

from ambang_pipelines.cli.demo.noise import bell
from ambang_pipelines.cli.demo.sessions import DAYS

# The mean daily return in parts per million, against a deviation of 8,000.
CURVES = {"modest": 500, "broken": -1_700}


def curve_csv(name: str) -> str:
    cents, lines = 10_000_000, []
    for day, noise in zip(DAYS, bell(f"{name} curve", len(DAYS), 8_000).tolist(), strict=True):
        lines.append(f"{day},{cents // 100}.{cents % 100:02}\n")
        cents += cents * (CURVES[name] + noise) // 1_000_000
    return "date,equity\n" + "".join(lines)
