"""The R package gets its Python sources from a clone without links, as git makes on Windows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
ROOT = Path(__file__).parents[2]


def run(*command, folder, **variables):
    variables = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sources(folder):
    files = [*folder.glob("pymcp/**/*.py"), folder / "pyproject.toml", folder / "README.md"]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Clone the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("with a space")
    run("git", "init", "origin", folder=folder)
    git = "git", f"--git-dir={folder}/origin/.git", f"--work-tree={ROOT}"
    run(*git, "add", "pymcp", "r-wrapper", "README.md", "pyproject.toml", folder=ROOT)
    run(*git, "-c", "user.name=x", "-c", "user.email=x@x.invalid", "commit", "-mx", folder=ROOT)
    run("git", "clone", "-c", "core.symlinks=false", "origin", "clone", folder=folder)
    assert (folder / "clone/r-wrapper/inst/python/pymcp").is_file()
    return folder / "clone"


def test_installing_and_setting_up(clone, tmp_path):
    run("R", "CMD", "INSTALL", "-l", tmp_path, "r-wrapper", folder=clone)
    assert sources(tmp_path / "pymcp/python") == sources(ROOT)
    assert not run("git", "status", "--porcelain", "--ignored", folder=clone)

    # An environment that borrows this one's packages, so that pip has only pymcp to install.
    run(sys.executable, "-m", "venv", "r-pymcp", folder=tmp_path)
    [packages] = tmp_path.glob("r-pymcp/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    setup = "pymcp::installPymcp(extras = NULL)"
    run("Rscript", "-e", setup, folder=tmp_path, R_LIBS=tmp_path, WORKON_HOME=tmp_path)
    assert (packages / "pymcp/r/bridge.py").is_file()


def test_building(clone, tmp_path):
    run("R", "CMD", "build", "--no-build-vignettes", clone / "r-wrapper", folder=tmp_path)
    [tarball] = tmp_path.glob("*.tar.gz")
    run("R", "CMD", "INSTALL", "-l", tmp_path, tarball, folder=tmp_path)
    assert sources(tmp_path / "pymcp/python") == sources(ROOT)
    assert not run("git", "status", "--porcelain", "--ignored", folder=clone)


def test_the_vignettes_are_whole(clone):
    vignettes = list(clone.glob("r-wrapper/vignettes/*.Rmd"))
    assert vignettes
    assert all("VignetteEngine" in vignette.read_text() for vignette in vignettes)
