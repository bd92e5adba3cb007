"""From regulons and expression to the regulators' activity."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from pymcp.data.expression import Expression
from pymcp.data.names import Names
from pymcp.execution.runner import running
from pymcp.io.files import is_path
from pymcp.io.regulon_tables import read_regulon_table
from pymcp.io.sample_blocks import open_blocks
from pymcp.messages import InputError, log
from pymcp.networks.network import Network
from pymcp.networks.reading import holds_network, read_network
from pymcp.networks.regulons import similar_pairs
from pymcp.preparation.block_values import on_log_scale, without_logarithm
from pymcp.preparation.covariates import read_covariates
from pymcp.preparation.groups import sample_labels
from pymcp.preparation.sample_table import with_sample_table
from pymcp.regulation.activity import activities
from pymcp.regulation.comparison import Comparison
from pymcp.regulation.ranking import ranked_regulators
from pymcp.regulation.sums import gene_moments
from pymcp.regulation.weights import Weights, as_the_data_names, regulon_weights
from pymcp.settings import references
from pymcp.settings.inputs import Reading
from pymcp.settings.public import public
from pymcp.settings.record import Options, merged
from pymcp.settings.regulation import Contrasting, Overlap, RegulonSize, Scale
from pymcp.settings.running import Resources

if TYPE_CHECKING:
    import pandas as pd

SCORING = merged(
    RegulonSize, Scale, Reading, Resources.records("threads", "verbose", "cancel", "on_progress")
)


def load_regulons(regulons: Any, min_targets: int = RegulonSize.min_targets) -> pd.DataFrame:
    """Cut a network or its file into regulons, or take a table as it is."""
    if is_path(regulons) and holds_network(regulons):
        regulons = read_network(regulons)
    if isinstance(regulons, Network):
        return regulons.regulons(min_targets=min_targets)
    return read_regulon_table(regulons)


def _weights(regulons: pd.DataFrame, labels: Expression, is_used: Any, options: Options) -> Weights:
    weights = regulon_weights(regulons, labels, is_used, RegulonSize.of(options).min_targets)
    if "gene_names" not in options:
        return weights
    return weights._replace(regulators=as_the_data_names(weights.regulators, labels))


@public(SCORING, references=[references.DECOUPLER])
def activity(data: Any, regulons: Any, **options: Any) -> pd.DataFrame:
    """Score each regulator's activity in each sample, by the univariate linear model.

    A sample's values are regressed, over all genes, on a regulon's weights, which are 0 for the
    other genes. The score is the slope's t-value. Genes that are 0 in every sample don't count.

    Parameters
    ----------
    data
        Expression, as for `infer`, or log fold changes. AnnData and its files are read a block of
        cells at a time.
    regulons
        A table of source, target and perhaps a signed weight, or its file; a dict of targets; or a
        `Network`, for its ``regulons()``. Targets are found by any identifier that the data has.
    {options}

    Returns
    -------
    A DataFrame of samples × regulators. With ``gene_names``, the regulators have those names too.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200).expression
    >>> pymcp.activity(data, {"mine": ["G1", "G2", "G3", "G4", "G5"]}).shape
    (200, 1)
    """
    import pandas as pd

    scale = Scale.of(options)
    with running(Resources.of(options)) as runner:
        table = load_regulons(regulons, RegulonSize.of(options).min_targets)
        with open_blocks(data, Reading.of(options)) as given:
            blocks = on_log_scale(given, scale.normalize).blocks
            is_used = gene_moments(blocks, runner).mean_squares > 0
            weights = _weights(table, blocks.labels, is_used, options)
            scores = activities(blocks, weights, runner)
    return pd.DataFrame(scores, blocks.labels.samples, weights.regulators, copy=False)


def _label_of(reference: Any, labels: Names) -> str | None:
    """Spell the reference as the labels are: the dose 0 may be 0.0 there."""
    if reference is None:
        return None
    text = str(reference)
    spellings: Collection[str] = text, text.removesuffix(".0"), f"{text}.0"
    return next((each for each in spellings if each in labels), text)


def _comparison(labels: Expression, asked: Contrasting) -> Comparison:
    labels = with_sample_table(labels, asked.sample_table)
    groups = sample_labels(asked.groupby, labels)
    covariates = {} if asked.covariates is None else read_covariates(asked.covariates, labels)
    replicates = None
    if asked.replicate is not None:
        replicates = sample_labels(asked.replicate, labels, "replicate")
    return Comparison(groups, _label_of(asked.reference, groups), covariates, replicates)


@public(Contrasting, SCORING)
def rank_regulators(data: Any, regulons: Any, groupby: Any = None, **options: Any) -> pd.DataFrame:
    """Rank the regulators of each cell type or condition, and test each.

    Every sample gets a level for each regulon: the weighted sum of its standardised targets. The
    levels are then compared across samples, so correlated targets don't make chance significant.

    Parameters
    ----------
    data, regulons
        As for `activity`.
    {options}

    Returns
    -------
    A table of ``group``, ``regulator``, ``score``, ``p`` and ``fdr``, with the highest score first
    within each group. The score is the difference in level, and is negative for a regulator that is
    less active. The p-value is two-sided, and the false discovery rate is over the whole table.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200).expression
    >>> regulons = {"mine": ["G1", "G2", "G3", "G4", "G5"]}
    >>> groups = ["high" if value else "low" for value in data["G1"] > data["G1"].median()]
    >>> pymcp.rank_regulators(data, regulons, groups, reference="low")["group"].tolist()
    ['high']
    """
    if groupby is None:
        raise InputError("`groupby` must say which samples to compare")
    asked, scale = Contrasting.of(options | {"groupby": groupby}), Scale.of(options)
    with running(Resources.of(options)) as runner:
        table = load_regulons(regulons, RegulonSize.of(options).min_targets)
        with open_blocks(data, Reading.of(options)) as given:
            comparison = _comparison(given.labels, asked)
            blocks, is_shallow = on_log_scale(given, scale.normalize)
            if is_shallow:
                # The mean of a logarithm rises with depth, and the mean of a share doesn't.
                blocks = blocks.transformed(without_logarithm)
                if asked.replicate is None:
                    log.info("Testing cells; to compare conditions, give the donors as `replicate`")
            moments = gene_moments(blocks, runner)
            weights = _weights(table, blocks.labels, moments.variances > 0, options)
            return ranked_regulators(blocks, weights, moments, comparison, runner)


@public(Overlap)
def similar_regulons(regulons: Any, *, min_jaccard: float = Overlap.min_jaccard) -> pd.DataFrame:
    """List the pairs of regulons that are nearly the same. Their activities can't be told apart.

    Parameters
    ----------
    regulons
        As for `activity`.
    {options}

    Returns
    -------
    A table of the ``first`` and ``second`` regulator, their number of ``shared`` targets, and
    ``jaccard``, which is that over all their targets. The most similar come first.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.similar_regulons({"A": ["w", "x", "y"], "B": ["x", "y", "z"], "C": ["v"]})
      first second  shared  jaccard
    0     A      B       2      0.5
    """
    return similar_pairs(load_regulons(regulons), min_jaccard)
