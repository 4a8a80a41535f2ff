"""`[[hypothesis]]`: a claim about a cut, to be locked before its holdout is seen."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ambang_pipelines.study.horizons import HorizonSetting
from ambang_pipelines.study.toml import SettingsSection


class Hypothesis(SettingsSection):
    """On the signals of `cut` and `band`, `estimand` at `horizon` has this `sign`.

    The acceptance rule: on at least `min_rows` rows of the holdout, the intervals lie beyond
    `min_effect`. `alpha` is two-sided, and is divided by the number of hypotheses tried. The last
    three estimands are the edge test's questions. With `against`, the claim is about the gap
    between the cut and the same cut with those values in place of its own.
    """

    name: str = Field(min_length=1)
    horizon: HorizonSetting
    estimand: Literal["spearman", "gate_mean_bps", "mean_bps", "confidence", "calls", "gate"]
    sign: Literal["positive", "negative"]
    cut: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    against: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    band: tuple[float, ...] = ()
    min_effect: float = Field(0.0, ge=0)
    min_rows: int = Field(30, ge=2)
    alpha: float = Field(0.05, gt=0, le=0.2)

    @property
    def direction(self) -> int:
        """The sign as a number: 1 or −1."""
        return 1 if self.sign == "positive" else -1

    @field_validator("cut", "against", mode="before")
    @classmethod
    def _cells_as_text(cls, cut: Any) -> dict[str, list[str]]:
        if not isinstance(cut, dict):
            raise ValueError('name each column with its value, as in cut = { model = "gpt" }.')
        cells = {
            name: values if isinstance(values, list | tuple) else [values]
            for name, values in cut.items()
        }
        if any(not values or isinstance(values[0], dict | list) for values in cells.values()):
            raise ValueError('give each column a value, or a list of them: ["gpt", "claude"].')
        return {name: sorted({cell_text(v) for v in cells[name]}) for name in sorted(cells)}

    @field_validator("band")
    @classmethod
    def _band_on_unit_scale(cls, band: tuple[float, ...]) -> tuple[float, ...]:
        if band and not (len(band) == 2 and 0 <= band[0] <= band[1] <= 1):
            raise ValueError("give its two ends on the 0 to 1 scale, as in [0.8, 0.9].")
        return band

    @model_validator(mode="after")
    def _pairs_other_calls(self) -> Self:
        if self.against and self.estimand not in ("calls", "gate"):
            raise ValueError(
                'against compares what calls earn: make the estimand "calls" or "gate".'
            )
        for column, values in self.against.items():
            if column not in self.cut or set(values) & set(self.cut[column]):
                raise ValueError(
                    f'against needs other values of "{column}" in cut, as in '
                    'cut = { prompt = "v2" } and against = { prompt = "v1" }.'
                )
        return self

    @model_validator(mode="after")
    def _counts_open_trades(self) -> Self:
        if self.horizon.is_own and self.estimand not in ("confidence", "calls", "gate"):
            raise ValueError(
                f'{self.estimand} would leave out the trades that are still open. At "own", make '
                'the estimand "calls", "gate" or "confidence".'
            )
        return self

    @model_validator(mode="after")
    def _effect_on_its_scale(self) -> Self:
        if self.estimand == "spearman" and self.min_effect >= 1:
            raise ValueError("min_effect is in the estimand's unit, and ρ is never above 1.")
        return self


def cell_text(value: object) -> str:
    """Returns a value as cuts name its cell.

    A whole number reads the same from any type of column.
    """
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
