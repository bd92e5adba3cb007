"""The examples in docstrings write files, so they run in a folder of their own."""

import pytest


@pytest.fixture(autouse=True)
def _examples_folder(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("MPLBACKEND", "agg")
