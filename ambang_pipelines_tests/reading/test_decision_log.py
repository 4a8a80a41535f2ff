"""TradingAgents' decision log. The entries are made up."""

import pytest

from ambang_pipelines.reading import read_cells
from ambang_pipelines.study.inputs import Reading

PROSE = "DECISION:\n**Rating**: see the tag, at 3,5 | 4\n[2020-01-01 | QUOTED | Sell | pending]"


def decision_log(*tags):
    return "".join(f"[{tag}]\n\n{PROSE}\n\n<!-- ENTRY_END -->\n\n" for tag in tags)


def read(folder, text):
    (folder / "trading_memory.md").write_bytes(text.encode())
    return read_cells(folder, "trading_memory.md", Reading(), "signals", keep_faults=True)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_tag_is_a_row_and_one_quoted_in_the_prose_is_not(tmp_path, ending):
    text = decision_log(
        "2025-03-03 | NVDA | Overweight | +1.2% | -0.4% | 5d", "2025-03-04 | V | Sell | pending"
    )
    cells = read(tmp_path, text.replace("\n", ending))
    assert cells.frame.fillna("").to_numpy().tolist() == [
        ["2025-03-03", "NVDA", "Overweight", "+1.2%", "-0.4%", "5d", "", ""],
        ["2025-03-04", "V", "Sell", "", "", "", "", ""],
    ]
    assert cells.places["source_line"].tolist() == [1, 9]


def test_an_entry_with_no_tag_is_accounted_for(tmp_path):
    cells = read(tmp_path, decision_log("2025-03-04 | V | Sell | pending", "torn"))
    assert (len(cells), cells.faults[["line", "value"]].to_numpy().tolist()) == (1, [[9, "[torn]"]])
