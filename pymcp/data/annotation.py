"""Rows and columns of numbers that other programs put among the expression values."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.names import Names
from pymcp.messages import log, some

# A heading made of these words alone, one of them telling, describes a gene and is no sample.
# It may be in any case, with or without marks between the words.
_TELLING = (
    "start|end|stop|len(gth)?|width|size|strand|chr(om(osome)?)?|seqnames|gc|alias|description|"
    "symbol|name|biotype|id|entrez|total|sum|mean|median|ave(rage)?|avg|stdev|variance|"
    "l?fc|logcpm|stat(istic)?|[pq]val(ue)?|padj|fdr"
)
_FILLING = (
    "gene|tx|transcript|exon(ic)?|cds|eff(ective)?|ncbi|tax|pos(ition)?|content|bp|kb|"
    "percent(age)?|pct|grand|row|base|expr(ession)?|log(2|10)?|adj(usted)?|se"
)
_DESCRIPTION = re.compile(f"gene|({_FILLING}){{0,3}}({_TELLING})({_TELLING}|{_FILLING}){{0,2}}")
# These count beside any other words, such as the name of a contrast.
_P_VALUE = re.compile(r"(?<![a-z])(adj.?)?([pq].?val(ue)?s?|p.?adj|fdr)(?![a-z])")
_FOLD_CHANGE = re.compile(r"log.?2?.?fc(?![a-z])|fold.?change")
_TEST_STATISTICS = frozenset(["t", "b", "f", "z", "lr"])
_MARKS = re.compile(r"[\W_]+")
# HTSeq and STAR add rows for the reads that they gave to no gene.
_SUMMARY_ROW = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|"
    r"N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?total)"
)


def is_annotation(heading: str) -> bool:
    return _DESCRIPTION.fullmatch(_MARKS.sub("", heading.lower())) is not None


def find_annotations(headings: Sequence[str] | Names) -> NDArray[np.bool_]:
    """Mark the headings that describe genes, among those of a table's samples."""
    lowered = [heading.lower() for heading in headings]
    is_p_value = np.array([bool(_P_VALUE.search(heading)) for heading in lowered], bool)
    found = is_p_value | np.array([is_annotation(heading) for heading in lowered], bool)
    # A lone letter may well be a sample, except where limma and edgeR put theirs.
    for place in np.flatnonzero(is_p_value).tolist():
        for beside in range(max(place - 1, 0), min(place + 2, len(found))):
            found[beside] |= lowered[beside] in _TEST_STATISTICS
    # Fold changes are the data themselves where there is nothing else.
    with_changes = found | np.array([bool(_FOLD_CHANGE.search(each)) for each in lowered], bool)
    return found if with_changes.all() else with_changes


def report_annotations(headings: Sequence[str] | Names) -> None:
    if len(headings):
        log.warning(
            f"Took as annotation, not values: {some(headings, 8)}; if any is a sample, list the "
            "samples in `samples`"
        )


def without_annotations(expression: Expression) -> Expression:
    """Leave out, with a warning, the samples whose names say that they describe the genes."""
    described = find_annotations(expression.samples)
    report_annotations(expression.samples[described])
    return expression.select_samples(~described) if described.any() else expression


def without_summaries(expression: Expression) -> Expression:
    """Leave out, with a warning, the genes whose names say that they are sums of reads."""
    summary = np.array([bool(_SUMMARY_ROW.fullmatch(gene)) for gene in expression.genes], bool)
    if not summary.any():
        return expression
    log.warning(f"Left out as summaries, not genes: {some(expression.genes[summary], 8)}")
    return expression.select_genes(~summary)
