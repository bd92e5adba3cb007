"""Build the manual as a site in build/manual, from the pages and the docstrings.

Any warning fails it, such as a link to a page or heading that doesn't exist.
"""

from environment import BIN, ROOT, install, run

SITE = ROOT / "build/manual"


def build_manual() -> None:
    strictly = "--fail-on-warning", "--fresh-env", "--quiet"
    run(BIN / "sphinx-build", *strictly, "--conf-dir", "docs", ROOT, SITE)


if __name__ == "__main__":
    install("docs")
    build_manual()
    print(f"Open {SITE / 'index.html'}")
