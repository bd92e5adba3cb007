"""Finding listed names among the genes, however the list and the data each spell them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from pymcp.data.names import ORIGINAL_NAME, Names

# Only these have versions. The clones AC012345.1 and AC012345.2 are different genes.
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+", re.IGNORECASE)


def _without_version(name: str) -> str:
    match = _VERSIONED.fullmatch(name)
    return match[1] if match else name


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "": str,
    ", without the version": _without_version,
    ", in another letter case": lambda name: _without_version(name).casefold(),
}


@dataclass
class Matches:
    """What became of each listed name."""

    places: dict[str, list[int]] = field(default_factory=dict)  # All the rows of its gene.
    routes: dict[str, list[str]] = field(default_factory=dict)  # Inexact matches, by their way.
    ambiguous: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)


def _places(identifiers: Iterable[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, identifier in enumerate(identifiers):
        places[identifier].append(place)
    return places


def match_names(
    listed: Iterable[str], genes: Names, annotations: Mapping[str, Names] | None = None
) -> Matches:
    """Look for names among the genes, and then in their ``annotations``.

    What isn't found as it is written is tried without its version, then in another letter case.
    A name is taken where it leads to one gene only, and stands for all that gene's repeated rows.
    """
    annotations = annotations or {}
    originals = annotations.get(ORIGINAL_NAME, genes)
    exact = _places(genes) | _places(originals)
    names = list(dict.fromkeys(listed))
    matches = Matches(places={name: exact[name] for name in names if name in exact})
    left = [name for name in names if name not in exact]
    columns = {f"column {key!r}": column for key, column in annotations.items()}
    columns["gene names"] = genes
    for manner, spell in _SPELLINGS.items():
        if not left:
            break
        tables = {where: _places(map(spell, column)) for where, column in columns.items()}
        unmatched = []
        for name in left:
            key = spell(name)
            hits = {place: where for where, table in tables.items() for place in table.get(key, ())}
            if not hits or not name:
                unmatched.append(name)
            elif len({_without_version(originals[place]) for place in hits}) > 1:
                matches.ambiguous.append(name)
            else:
                matches.places[name] = sorted(hits)
                matches.routes.setdefault(hits[min(hits)] + manner, []).append(name)
        left = unmatched
    matches.absent = left
    return matches
