"""Sphinx's settings for the site, which scripts/manual.py builds.

The whole checkout is the source folder, so that the pages' links work both there and on the site.
"""

import re
from pathlib import Path

from sphinx.application import Sphinx

import pymcp

project = "pymcp"
release = pymcp.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "index"
include_patterns = [
    "*.md",
    "docs/*.md",
    "docs/*.rst",
    "vignettes/*.md",
    "r-wrapper/vignettes/*.Rmd",
]
source_suffix = {".md": "markdown", ".Rmd": "markdown", ".rst": "restructuredtext"}
myst_heading_anchors = 3
myst_title_to_header = True
highlight_language = "text"

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]  # A line may name several.
napoleon_use_rtype = False

html_theme = "furo"
html_title = f"pymcp {release}"
html_show_copyright = False
html_copy_source = False


def as_markdown(app: Sphinx, page: str, source: list[str]) -> None:
    """Show R Markdown's chunks as plain R, but for those that knitr hides."""
    if Path(app.env.doc2path(page)).suffix == ".Rmd":
        shown = re.sub(r"(?ms)^```\{r[^\n]*include = FALSE\}$.*?^```$", "", source[0])
        source[0] = re.sub(r"(?m)^```\{r.*\}$", "```r", shown)


def setup(app: Sphinx) -> None:
    app.connect("source-read", as_markdown)
