"""What a folded table leaves out."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.choices import Choices

COLUMNS = (g.of_all("Source", "source"), g.decimal("Low", "low"), g.decimal("High", "high"))
ROWS = pd.DataFrame({"source": [None, "gpt"], "low": np.nan, "high": [np.nan, 1.5]})


def test_a_column_goes_only_if_it_has_no_value_at_all():
    (fold,) = g.folded("Tests", EDGE, ROWS, COLUMNS)
    (grid,) = fold.blocks
    assert (grid.heads, grid.rows) == (["Source", "High"], [["all", "—"], ["gpt", "+1.50"]])


def test_a_lone_source_is_not_listed_beside_its_own_total():
    def listed(*sources):
        (fold,) = Choices(sources, ["1d"], "1d").folded("Tests", EDGE, ROWS, COLUMNS)
        return [row[0] for row in fold.blocks[0].rows]

    assert (listed(), listed("gpt", "grok")) == (["all"], ["all", "gpt"])
