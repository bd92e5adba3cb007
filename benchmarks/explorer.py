"""The report: its size, what writing it takes, and how soon it answers in Chromium and Firefox."""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inputs import cached, simulated
from measure import PYMCP, command, parser, row, table

import pymcp

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "web"))
from conftest import Page, start_chromium, start_firefox

# Each gives the milliseconds until the browser has drawn the answer.
_PAINTED = "requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"
_OPEN = f"""
const [done] = arguments, start = 0;
(function check() {{
  if (!document.querySelector("nav a")) return setTimeout(check);
  {_PAINTED}
}})();
"""
_TYPE = f"""
const [text, done] = arguments, start = performance.now();
const field = document.querySelector("#search");
field.value = text;
field.dispatchEvent(new Event("input"));
{_PAINTED}
"""
_ENTER = f"""
const [done] = arguments, start = performance.now();
addEventListener("hashchange", () => {{ {_PAINTED} }}, {{ once: true }});
const enter = new KeyboardEvent("keydown", {{ key: "Enter", bubbles: true }});
document.querySelector("#search").dispatchEvent(enter);
"""


def inferred(cache: Path, n_genes: int, n_regulators: int | None) -> Path:
    def write(draft: Path) -> None:
        data = pymcp.read_expression(simulated(cache, n_genes, 200))
        regulators = data.genes[:n_regulators] if n_regulators else None
        pymcp.infer(data, regulators=regulators).write(draft)

    return cached(cache / f"network-{n_regulators or n_genes}x{n_genes}.h5", write)


def edge_table(cache: Path, n_genes: int) -> Path:
    names, rng = np.array([f"G{number}" for number in range(n_genes)]), np.random.default_rng(0)
    edges = pd.DataFrame({"source": names, "target": np.roll(names, 1)})
    edges["weight"] = rng.random(n_genes)
    return cached(cache / f"edges-{n_genes}.csv", lambda draft: edges.to_csv(draft, index=False))


def responses(page: Page, report: Path) -> tuple[str, str, str]:
    """Give the median of five openings, and the median and slowest of a few searches."""
    openings, typings, views = [], [], []
    for _ in range(5):
        page.open("about:blank")
        page.open(report)
        openings.append(page.driver.execute_async_script(_OPEN))
    hub = page.run("return document.querySelector('.chips a').firstChild.textContent")
    for text in (hub, "g", "G19999", "g123", "G7777", "absent", "G15000"):
        typings.append(page.driver.execute_async_script(_TYPE, text))
        views.append(page.driver.execute_async_script(_ENTER))
    suggested, shown = (
        f"{statistics.median(ms):.0f} ({max(ms):.0f}) ms" for ms in (typings, views)
    )
    return f"{statistics.median(openings) / 1000:.2f} s", suggested, shown


def main() -> None:
    options = parser(__doc__, ["square", "regulators", "table"]).parse_args()
    cases: dict[str, tuple[str, Any, list[str]]] = {
        "square": ("20,000 genes", lambda: inferred(options.cache, 20_000, None), []),
        "regulators": ("1,500 × 20,000", lambda: inferred(options.cache, 20_000, 1_500), []),
        "table": (
            "60,000 edges and genes",
            lambda: edge_table(options.cache, 60_000),
            ["--directed"],
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        reports = {}
        table("Writing a report", "Network", "pymcp report", "CPU time", "Page")
        for name in options.only:
            label, network, flags = cases[name]
            reports[label] = Path(folder, f"{name}.html")
            usage = command(PYMCP, "report", network(), "-o", reports[label], *flags)
            size = reports[label].stat().st_size / 1e6
            row(label, usage, f"{usage.cpu_seconds:.1f} s", f"{size:.1f} MB")
        table("Using it", "Network", "Browser", "Opening", "Suggestions", "A gene's view")
        for browser, start in {"Chromium": start_chromium, "Firefox": start_firefox}.items():
            with start(folder) as driver:
                page = Page(driver, Path(folder))
                page.resize(1280)
                for label, report in reports.items():
                    row(label, browser, *responses(page, report))


if __name__ == "__main__":
    main()
