import pandas as pd
import pytest

from ambang_pipelines.audit.ids import each_signal_once, places_of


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


@pytest.mark.parametrize(
    ("ids", "horizons", "expected"),
    [
        ("abab", "1155", [0, 1]),
        ("abba", "1155", [0, 1]),
        ("abc", "115", [0, 1, 2]),
        ("aabb", "1515", [0, 2]),
        ("aba", "155", [0, 1]),
        ("", "", []),
    ],
)
def test_each_signal_is_taken_at_its_first_row(ids, horizons, expected):
    markouts = pd.DataFrame({"signal_id": [*ids], "horizon": [*horizons]}, dtype="str")
    assert each_signal_once(markouts).index.tolist() == expected
