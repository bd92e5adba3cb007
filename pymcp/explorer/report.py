"""Writing the page."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Any

from pymcp.evaluation.evaluate import evaluate
from pymcp.explorer import figures, wording
from pymcp.explorer.contents import direction_is_assumed, gene_table, page_contents
from pymcp.explorer.excerpt import excerpt
from pymcp.explorer.results import LAYOUTS, read_result
from pymcp.io.files import FilePath, check_writable, is_path, writing
from pymcp.messages import InputError, counted
from pymcp.networks.reading import load_network
from pymcp.pl.axes import check_plot_extra
from pymcp.settings.judging import Reporting
from pymcp.settings.public import public
from pymcp.version import __version__

_STYLES = ["base.css", "report.css"]
# They are joined into one script, in which each may use those before it.
_SCRIPTS = ["elements", "address", "data", "table", "picture", "search", "gene", "lists", "main"]


def _text(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)


def _allowing(code: str) -> str:
    """Name a script or a stylesheet in the page's policy, which lets nothing else run or load."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def _render(**values: Any) -> str:
    from jinja2 import Environment, StrictUndefined

    style = _text(*_STYLES)
    script = _text(*(f"scripts/{name}.js" for name in _SCRIPTS))
    policy = (
        f"default-src 'none'; img-src data:; style-src {_allowing(style)}; "
        f"script-src {_allowing(script)}; base-uri 'none'; form-action 'none'"
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, keep_trailing_newline=True
    )
    environment.filters["counted"] = counted
    template = environment.from_string(_text("report.html"))
    return template.render(style=style, script=script, policy=policy, version=__version__, **values)


@public(Reporting)
def report(network: Any, path: FilePath, **options: Any) -> None:
    """Write one offline page in which every gene of a network can be looked up.

    It has each gene's best partners as a picture and a table, the best edges, the hubs, and how
    the network was made.

    Parameters
    ----------
    network
        A `Network` or its file.
    path
        The ``.html`` file to write.
    {options}

    Returns
    -------
    None.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.report(pymcp.infer(pymcp.simulate(50, 200).expression), "report.html")
    """
    settings = Reporting.of(options)
    if Path(path).suffix.lower() not in (".html", ".htm", ""):
        raise InputError(
            f"a report is a web page, so end {path} in .html; a browser can print it as a PDF"
        )
    check_writable(path)
    check_plot_extra("jinja2")
    file_name = Path(network).name if is_path(network) else ""
    network = load_network(network)
    result = None if settings.truth is None else evaluate(network, settings.truth)

    chosen = excerpt(network, settings.top)
    genes = gene_table(network, chosen)
    tables = {"genes": genes}
    for option in filter(options.__contains__, LAYOUTS):
        tables[option] = read_result(options[option], option, genes["gene"].to_numpy(object))
    contents, numbers = page_contents(network, chosen, tables, settings.top)

    page = _render(
        title=file_name if settings.title is None else settings.title,
        network=network,
        n_genes=len(genes),
        n_linked=int((genes["edges"] > 0).sum()),
        n_edges=chosen.n_counted,
        direction_is_assumed=direction_is_assumed(network),
        method_summary=wording.method_summary(network),
        parameters=wording.parameter_facts(network),
        accuracy=result and wording.accuracy_facts(result.summary()),
        accuracy_figures=result and figures.accuracy_figures(network, result),
        figures=figures.degree_figures(genes["edges"].to_numpy()) + figures.fit_figures(network),
        contents=contents,
        numbers=numbers,
    )
    with writing(path) as draft:
        draft.write_text(page, "utf-8", errors="replace")  # A file's name need not be Unicode.
