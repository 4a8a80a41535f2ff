"""`[fetch]`: download bars as part of every run."""

from typing import Literal

from ambang_pipelines.study.toml import Section


class FetchSettings(Section):
    """The vendor to download from. Keys come from the environment, never from here."""

    vendor: Literal["alpaca", "massive", "yfinance"]
