"""Set up all that the tests need, and run them: linters, the manual, R's checks, and pytest.

On Debian and its relatives, R and the browsers come from the system's packages, through sudo, and
Firefox's driver from conda-forge, through micromamba. Elsewhere the parts that need them run only
if they are installed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import BIN, ROOT, VENV, install, run
from manual import build_manual

SYSTEM_PACKAGES = """
    chromium chromium-driver firefox-esr pandoc qpdf python3-dev python3-venv libffi-dev r-base-dev
    r-bioc-biobase r-bioc-delayedarray r-bioc-deseq2 r-bioc-edger r-bioc-hdf5array
    r-bioc-singlecellexperiment
    r-cran-data.table r-cran-igraph r-cran-knitr r-cran-lintr r-cran-matrix r-cran-readr
    r-cran-reticulate r-cran-rmarkdown r-cran-seurat r-cran-testthat
""".split()
R_ENVIRONMENTS = VENV / "r-environments"


def install_system_packages() -> None:
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", *SYSTEM_PACKAGES]
    if subprocess.run(query, capture_output=True, text=True).stdout.split() == ["installed"] * len(
        SYSTEM_PACKAGES
    ):
        return
    apt = [
        *["sudo"] * bool(os.geteuid()),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    run(*apt, "update")
    run(*apt, "install", "-y", "--no-install-recommends", *SYSTEM_PACKAGES)


def install_geckodriver() -> None:
    """Debian has Firefox, but not the program that drives it. The tests look beside Python."""
    driver, folder = BIN / "geckodriver", VENV / "geckodriver"
    if driver.exists() or shutil.which("geckodriver") or not shutil.which("micromamba"):
        return
    run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", "geckodriver")
    shutil.copy(folder / "bin/geckodriver", driver)


def check_r_package() -> None:
    """Build the tarball, and set up and check it outside the checkout, as a user would get it."""
    lint = "quit(status = length(print(lintr::lint_dir(exclusions = list('.venv')))) > 0)"
    run("Rscript", "-e", lint)
    os.environ.pop("RETICULATE_PYTHON", None)
    os.environ.pop("VIRTUAL_ENV", None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        variables = {"R_LIBS": folder, "WORKON_HOME": R_ENVIRONMENTS}
        run("R", "CMD", "build", "--no-build-vignettes", ROOT / "r-wrapper", folder=folder)
        [tarball] = folder.glob("*.tar.gz")
        run("R", "CMD", "INSTALL", tarball, folder=folder, **variables)
        run("Rscript", "-e", "pymcp::installPymcp()", folder=folder, **variables)
        run("R", "CMD", "build", ROOT / "r-wrapper", folder=folder, **variables, PYMCP_EXAMPLES=1)
        # The build has just made the vignettes; tests/test_vignettes.py runs their code.
        check = "R", "CMD", "check", "--no-manual", "--no-vignettes", tarball
        run(*check, folder=folder, **variables, PYMCP_EXAMPLES=1)
        print((folder / "pymcp.Rcheck/tests/testthat.Rout").read_text().split("test_check")[-1])
        if "WARNING" in (folder / "pymcp.Rcheck/00check.log").read_text():
            sys.exit("R CMD check gave warnings")
    os.environ["RETICULATE_PYTHON"] = str(R_ENVIRONMENTS / "r-pymcp/bin/python")


install_system_packages()
has_r = shutil.which("Rscript") is not None
install("test", *["test-r"] * has_r)
install_geckodriver()
run(BIN / "ruff", "check")
run(BIN / "ruff", "format", "--check")
run(BIN / "mypy")
run(BIN / "lint-imports")
build_manual()
if has_r:
    check_r_package()
else:
    print("R is not installed, so the R package is not tested")
run(BIN / "pytest", "-q", "-n", "2", *sys.argv[1:])
