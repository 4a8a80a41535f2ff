import pandas as pd
import pytest

from ambang_pipelines.audit.ids import places_of


@pytest.mark.parametrize(
    ("ids", "among", "places"),
    [
        ("abc", "abc", [0, 1, 2]),
        ("abcabc", "abc", [0, 1, 2, 0, 1, 2]),
        ("abcacb", "abc", [0, 1, 2, 0, 2, 1]),
        ("abcab", "abc", [0, 1, 2, 0, 1]),
        ("abx", "ab", [0, 1, -1]),
        ("a", "", [-1]),
        ("", "ab", []),
    ],
)
def test_each_id_is_found_in_any_order(ids, among, places):
    found = places_of(*(pd.Series([*letters], dtype="str") for letters in (ids, among)))
    assert found.tolist() == places
