"""The manual's notebook, executed."""

import nbformat
import pytest
from nbclient import NotebookClient

from ambang_pipelines_tests.studies import ROOT


@pytest.mark.whole_run
def test_the_notebook_goes_from_two_frames_to_the_first_screen_and_its_charts():
    notebook = nbformat.read(ROOT / "docs/evaluate.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT / "docs"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    (screen,) = [page for page in pages if 'class="ambang"' in page]
    assert "Promising" in screen and "sage" in screen
    assert screen.count("<figure") >= 2 and "<script" not in screen
