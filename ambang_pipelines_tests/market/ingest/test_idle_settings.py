"""A stated setting either acts on some file, or is named as having no effect."""

import pytest

from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, closes, minutes, wall

ZONED = minutes(WEEK[:1])
NAIVE = ZONED.assign(timestamp=wall(ZONED["timestamp"]))
NEW_YORK = 'timezone = "America/New_York"\n'
WIDE = f"date,XYZ,SPY\n{WEEK[0]},10,500\n"


@pytest.mark.parametrize(
    ("content", "settings", "idle"),
    [
        (ZONED, NEW_YORK, ["timezone"]),
        (NAIVE, f'{NEW_YORK}stamp = "open"\nencoding = "utf-8"', []),
        (NAIVE, f"{NEW_YORK}ignore_offsets = true", ["ignore_offsets"]),
        (ZONED[["timestamp", "close"]], 'resolution = "quotes"\nstamp = "close"', ["stamp"]),
        (closes(10, 11), f'{DAILY}{NEW_YORK}stamp = "close"', ["timezone", "stamp"]),
        (closes(10, 11), f'{DAILY}sheet = "Prices"\ndate_order = "dmy"', ["date_order", "sheet"]),
        (closes(10, 10.1), f'{DAILY}real_moves = ["XYZ {WEEK[1]}"]', ["real_moves"]),
        (closes(10, 5), f'{DAILY}real_moves = ["xyz {WEEK[1]}"]', []),
        (WIDE, f'{DAILY}constants = {{ symbol = "ABC" }}', ["constants"]),
    ],
)
def test_a_setting_with_no_effect_is_named(folder, content, settings, idle):
    warnings = folder.ingest({"bars/XYZ.csv": content}, settings).warnings
    assert [warning.split()[0] for warning in warnings] == idle
    assert all("has no effect" in warning for warning in warnings)
