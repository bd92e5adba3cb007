"""The vignettes run on the public data, print what they show, and draw their figures.

Their downloads aren't run: the same files are made from ../shared. A block marked `text` is output.
With PYMCP_REDRAW=1, the new figures replace those of the pages.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import pandas as pd
import pytest

pytestmark = pytest.mark.shared
ROOT = Path(__file__).parents[1]


def blocks(page, opening):
    return re.findall(rf"^```{opening}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def check(page, program, code, **variables):
    Path("vignette").write_text(code, "utf-8")
    run = subprocess.run(
        [program, "vignette"], env=os.environ | variables, capture_output=True, encoding="utf-8"
    )
    assert run.returncode == 0, run.stderr
    print(run.stdout)  # A failure then shows what the page should say.
    for figure in re.findall(r"^!\[.*\]\((.*)\)$", page.read_text("utf-8"), re.M):
        drawn = Path(Path(figure).name)
        assert drawn.exists()
        if os.environ.get("PYMCP_REDRAW"):
            shutil.copy(drawn, page.parent / figure)
    shown = [" ".join(output.split()) for output in blocks(page, "text")]
    assert shown
    for output in shown:
        assert output
        assert output in " ".join(run.stdout.split())


@pytest.fixture
def public(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shared / "data"


@pytest.fixture
def pbmc(public):
    shutil.copy(public / "pbmc3k/regulators.txt", "tfs.txt")
    pd.read_table(public / "collectri.tsv.gz").to_csv("collectri.csv", index=False)
    adata = anndata.read_h5ad(public / "pbmc3k/counts.h5ad")
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.remove_categories("unassigned")
    adata.obs.to_csv("cell_types.csv")
    adata.write_h5ad("pbmc3k.h5ad")


@pytest.fixture
def fission(public):
    pd.read_table(public / "fission/counts.tsv.gz").to_csv("counts.csv", index=False)
    samples = pd.read_table(public / "fission/samples.tsv")
    samples.drop(columns="size_factor").to_csv("samples.csv", index=False)


@pytest.fixture(scope="module")
def r_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    command = "R", "CMD", "INSTALL", "--no-docs", "-l", folder, ROOT / "r-wrapper"
    subprocess.run(command, check=True, capture_output=True)
    return str(folder)


@pytest.mark.parametrize(("name", "files"), [("scanpy", "pbmc"), ("bulk", "fission")])
def test_in_python(name, files, request):
    request.getfixturevalue(files)
    page = ROOT / f"vignettes/{name}.md"
    check(page, sys.executable, "".join(blocks(page, "python")))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.usefixtures("pbmc")
@pytest.mark.parametrize(
    "page", sorted(ROOT.glob("r-wrapper/vignettes/*.Rmd")), ids=lambda page: page.stem
)
def test_in_r(page, public, r_library):
    supply = (ROOT / "tests/r/vignette_data.R").read_text() + f"{page.stem}(r'({public})')\n"
    # Chunks with options are knitr's set-up and the downloads.
    code = supply + "".join(blocks(page, r"\{r \w+\}"))
    check(page, "Rscript", code, R_LIBS=r_library, RETICULATE_PYTHON=sys.executable)
