"""Every Python and shell example in the docs runs, and every link leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("vignettes/*.md"))]
WITH_DATA = {"bulk.md", "scanpy.md"}  # test_vignettes.py runs these.
RUNNERS = {"python": [sys.executable], "sh": ["sh", "-e"]}


def examples(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize(
    ("page", "language"),
    [
        (page, language)
        for page in PAGES
        for language in RUNNERS
        if page.name not in WITH_DATA and examples(page, language)
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples(page, language, tmp_path):
    (tmp_path / "example").write_text(examples(page, language))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(
        [*RUNNERS[language], "example"],
        cwd=tmp_path,
        env=os.environ | path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
