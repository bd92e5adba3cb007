"""The form, described for the page that draws it."""

from typing import Any

from pymcp.methods import METHODS
from pymcp.settings.edges import Selection
from pymcp.settings.inputs import Reading, TruthReading
from pymcp.settings.record import Records, merged
from pymcp.web.fields import kind_of, request_records
from pymcp.workflows.job import method_records

_ALWAYS_SHOWN = ("regulators", "covariates", "known")


def _section(title: str, records: Records) -> dict[str, Any]:
    fields = [
        {
            "name": record.name,
            "kind": kind_of(record),
            "help": record.help,
            "default": record.default,
            "choices": list(record.rule.choices or ()),
            "needs": record.needs,
        }
        for record in records.values()
    ]
    return {"title": title, "fields": fields}


def _sections(own: Records) -> list[dict[str, Any]]:
    """Sort the options of a job under headings. One that no heading claims goes under the last."""
    of_methods = method_records()
    left = {name: each for name, each in request_records().items() if name not in of_methods} | own
    if "known" not in own:
        left = {name: each for name, each in left.items() if name not in TruthReading.records()}
    headings = {
        "": _ALWAYS_SHOWN,
        "Reading the files": merged(Reading, TruthReading),
        "Tuning the method": [name for name in own if name in of_methods],
        "Which edges to keep": Selection.records(),
        "More options": list(left),
    }
    sections = []
    for title, names in headings.items():
        if records := {name: left.pop(name) for name in names if name in left}:
            sections.append(_section(title, records))
    return sections


def describe_methods() -> list[dict[str, Any]]:
    return [
        {"name": name, "summary": method.summary, "sections": _sections(method.settings.records())}
        for name, method in METHODS.items()
    ]
