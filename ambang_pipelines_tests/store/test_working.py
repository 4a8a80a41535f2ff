"""A step is served the same frame, whether that was kept from its writing or is read from disk."""

from dataclasses import replace

import pandas as pd
import pytest

from ambang_pipelines.store import working
from ambang_pipelines.store.parts import read_parts
from ambang_pipelines.store.table import text
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.store.test_parts import KINDS, ROWS
from ambang_pipelines_tests.studies import published_hashes

BY_HORIZON = replace(
    KINDS, columns={**KINDS.columns, "horizon": text("G.")}, key=(), by_horizon=True
)


@pytest.fixture
def tables(small):
    return WorkingTables(load_study(small), draft=False)


@pytest.mark.parametrize(
    "own",
    [
        ["a", None],
        [1.5, None],
        [1, 2],
        pd.array([1, 2], "Int64"),
        pd.array([True, False], "boolean"),
        pd.Series(["a", "b"], dtype=object),
        pd.to_datetime([0, 1], unit="s", utc=True).as_unit("s"),
    ],
    ids=lambda own: str(pd.Series(own).dtype),
)
def test_a_column_of_the_users_own_is_served_as_it_is_stored(tables, own):
    table = replace(KINDS, extra_columns=True)
    parts = tables.write(table, table.conform(ROWS.assign(own=own)), ())
    stored = read_parts(tables.folder, table, parts)
    pd.testing.assert_frame_equal(tables.read(table, parts), stored, check_exact=True)


def test_horizons_are_served_in_turn_and_those_not_asked_for_are_left_out(tables):
    rows = pd.concat([ROWS] * 2).assign(horizon=["5d", "1d", "1h", "5d"], n=[1, 2, 3, 4])
    parts = tables.write(BY_HORIZON, BY_HORIZON.conform(rows), ["1d", "close", "5d"])
    assert [(part.horizon, part.rows) for part in parts] == [("1d", 1), ("close", 0), ("5d", 2)]
    served = tables.read(BY_HORIZON, parts)
    assert served["n"].tolist() == [2, 1, 4]
    pd.testing.assert_frame_equal(served, read_parts(tables.folder, BY_HORIZON, parts))
    each = [tables.read_one_of(BY_HORIZON, parts, part)["n"].tolist() for part in parts]
    assert each == [[2], [], [1, 4]]


def test_a_step_that_changes_its_input_changes_no_other_steps(tables):
    parts = tables.write(KINDS, KINDS.conform(ROWS), ())
    first = tables.read(KINDS, parts)
    first.loc[0, "share"] = 9
    assert tables.read(KINDS, parts).loc[0, "share"] == 0.1


@pytest.mark.whole_run
def test_tables_too_large_to_keep_give_the_same_bits(ambang, small, small_reference, monkeypatch):
    monkeypatch.setattr(working, "_CACHED_CELLS", 1)
    assert ambang("run", small).exit_code == 0
    assert published_hashes(small) == published_hashes(small_reference)
