"""Which of several columns names the genes."""

import re
from collections import Counter

import numpy as np

from pymcp.data.annotation import is_annotation
from pymcp.data.expression import Annotations
from pymcp.data.names import Names
from pymcp.io.delimited import MISSING
from pymcp.messages import InputError, counted, log, not_found

# Headings of symbols, which people prefer, and of other identifiers.
_SYMBOLS = re.compile(r"genes?|(gene|feature|var|row)?[_. ]?names?|.*(symbols?|gene.?name)", re.I)
_IDENTIFIERS = re.compile(
    r"(?i:(gene|probe|probeset|feature|transcript)s?(id)?|(.*[_. ])?ids?|id_ref|accession|locus.*|"
    r"orf|tf|regulator|(entrez|ensembl|refseq).*)|.*[a-z]I[Dd]"
)
_NO_NAME = MISSING | {"-", "---", "?", "."}


def heads_genes(heading: str) -> bool:
    heading = heading.lstrip("# ")
    return bool(_SYMBOLS.fullmatch(heading) or _IDENTIFIERS.fullmatch(heading))


def are_row_numbers(names: Names) -> bool:
    """Say whether these count the rows, of which most may since have been filtered out."""
    if not all(name.isdecimal() for name in names) or len(set(names)) < len(names):
        return False
    return max(map(int, names), default=0) <= 10 * len(names)


def could_be_names(heading: str, names: Names) -> bool:
    """Tell names from chromosomes, biotypes and descriptions, which repeat or have spaces."""
    if heads_genes(heading):
        return True
    words = {name for name in names if " " not in name}
    return 2 * len(words) > len(names) and not is_annotation(heading)


def best_column(columns: Annotations) -> str | None:
    """Give the heading of the symbols, else of other identifiers, else of any likely names."""
    usable = [heading for heading, names in columns.items() if could_be_names(heading, names)]
    usable.sort(key=lambda heading: (not _SYMBOLS.fullmatch(heading), not heads_genes(heading)))
    return next((heading for heading in usable if not are_row_numbers(columns[heading])), None)


def no_such_column(heading: str, known: list[str]) -> InputError:
    return InputError(f"`gene_names`: {not_found('column', heading, known)}")


def take_names(columns: Annotations, heading: str) -> tuple[Names, Annotations]:
    """Give one column as the genes' names, and the others. These stand in where it has none."""
    if heading not in columns:
        raise no_such_column(heading, list(columns))
    others = dict(columns)
    names = others.pop(heading)
    counts = Counter(name for name in names if name in _NO_NAME)
    # One "NA" or "nan" is a gene; several are gaps.
    lacking = np.array([not name or counts[name] > 1 for name in names], bool)
    spare = (best_column(others) or next(filter(heads_genes, others), None)) if counts else None
    if spare is not None and lacking.any():
        lacking &= others[spare] != ""
        names = np.where(lacking, others[spare], names)
        log.info(f"Named {counted(np.count_nonzero(lacking), 'gene')} by {spare!r} instead")
    return names, others
