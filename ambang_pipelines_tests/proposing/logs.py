"""The days and bars of the synthetic logs."""

import pandas as pd

from ambang_pipelines_tests.cli.test_init_proposals import DAYS, WAVE

DATES = DAYS.strftime("%F")
BARS_OF_V = pd.DataFrame({"date": DATES, "open": 90 + WAVE, "close": 90.5 + WAVE})
