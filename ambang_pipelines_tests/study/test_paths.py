import ntpath
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from ambang_pipelines.study import paths


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (r"c:\bars\AAA.csv", "../bars/AAA.csv"),
        (r"D:\bars\AAA.csv", "D:/bars/AAA.csv"),
        (r"\\nas\bars\AAA.csv", "//nas/bars/AAA.csv"),
    ],
)
def test_a_file_on_another_drive_is_named_in_full(monkeypatch, file, name):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))
    assert paths.shown(PureWindowsPath(r"C:\study"), PureWindowsPath(file)) == name
