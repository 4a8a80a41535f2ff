"""A message names the setting that helps, where the file has one."""

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import read_cells
from ambang_pipelines.study.inputs import InputSettings, Reading


@pytest.mark.parametrize(
    ("reading", "mend"),
    [(InputSettings(path="a.csv"), r"with where under \[posts\]"), (Reading(), "remove the row")],
)
def test_a_blank_cell_is_met_with_where(tmp_path, reading, mend):
    (tmp_path / "a.csv").write_text("ticker,equity\nV,\nTOTAL,100\n")
    with pytest.raises(InputError, match=mend):
        read_cells(tmp_path, "a.csv", reading, "posts").column("equity").numbers().required()


def test_a_field_inside_a_nested_list_is_met_with_records(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"day": 1, "calls": [{"symbol": "V"}]}\n{"day": 2}\n')
    with pytest.raises(InputError, match='set records = "calls"'):
        read_cells(tmp_path, "a.jsonl", Reading(), "signals").match({"symbol": []}, ["symbol"])
