"""The options for reading expression and known edges, and for what is done to them first."""

from typing import Any, Literal

from pymcp.messages import InputError
from pymcp.settings.record import Options, Settings, setting
from pymcp.settings.rules import WORDS, Rule, whole


class Reading(Settings):
    genes_in: Literal["rows", "columns"] | None = setting(
        None,
        "Where the genes are. By default in the columns of Python objects and AnnData files, and "
        "in the rows of other files.",
    )
    layer: str | None = setting(
        None,
        "The matrix to read where there are several: a layer of AnnData or loom, a sheet of a "
        "workbook, a modality of MuData, or a genome of an old 10x file.",
    )
    use_raw: bool = setting(False, "Read AnnData's raw.")
    missing: Literal["error", "drop_genes", "drop_samples", "impute"] = setting(
        "error", "What to do about missing values; to impute is to take each gene's median."
    )
    decimal: Literal[".", ","] | None = setting(
        None, "The decimal mark, for text in which it is ambiguous. The other marks thousands."
    )
    gene_names: str | None = setting(
        None,
        "The column or attribute that names the genes: of a table, AnnData's var, loom or 10x.",
        Rule(lambda value: isinstance(value, str), "the heading of a column"),
    )
    samples: Any = setting(
        None,
        "The names of the samples to keep, in this order, or a file with one name a line. No other "
        "column of a table is then taken for a sample, and none of these for annotation.",
    )
    header: bool | None = setting(
        None, "Whether a text table's first line names its columns. By default its content decides."
    )
    genes_file: Any = setting(
        None, "The file that names a Matrix Market file's genes. By default it is found beside it."
    )
    samples_file: Any = setting(None, "Likewise for its samples.")


OF_FILES = "decimal", "header", "genes_file", "samples_file"


class TruthReading(Settings):
    minus_one: Literal["unknown", "edge"] | None = setting(
        None, "What the label -1 means beside 0: unknown, as in MCPNet, or a repressing edge."
    )


class GeneChoice(Settings):
    regulators: Any = setting(
        None, "Names, or a file of them. The network is then regulators × genes."
    )
    genes: Any = setting(
        None,
        "Names, or a file of them, to keep once counts have been normalised over all genes. Any "
        "`regulators` are kept too.",
    )
    exclude: Any = setting(
        None,
        "Names, or a file of them, to leave out then, even if they are regulators: ribosomal and "
        "mitochondrial genes, say.",
    )
    candidates: Any = setting(
        None,
        "The only pairs that can be edges, as from motifs or open chromatin: a table, a matrix or "
        "a file.",
    )


class Preparing(Settings):
    covariates: Any = setting(
        None,
        "Batches and continuous variables to condition on, for one pooled network: columns of "
        "AnnData's obs; a table with a line for each sample; or its file, which may be followed by "
        "the columns to use.",
        WORDS,
    )
    normalize: Literal["auto", "always", "never"] = setting(
        "auto",
        "auto recognises the unit, normalises, conditions on depth and leaves out failed samples; "
        "always takes the values for counts; never leaves values and samples as they are.",
    )
    input_unit: Literal["counts", "linear", "log", "scaled", "residuals"] | None = setting(
        None,
        "The values' unit, where it is not to be guessed. counts may be fractional, and linear is "
        "TPM or CPM without a logarithm.",
    )
    size_factors: Any = setting(
        None,
        "A factor for each sample, by which counts are divided; given as one of the `covariates` "
        "would be. By default they are estimated.",
        WORDS,
    )
    min_detected: int | None = setting(
        None,
        "Genes that are non-zero in fewer samples score 0. By default 10, or a tenth of the "
        "samples if that is less. With 0, edges that rest on few cells don't sink either.",
        whole(0),
    )

    @classmethod
    def check_together(cls, given: Options) -> None:
        for name in ("input_unit", "size_factors"):
            if name in given and given.get("normalize") == "never":
                raise InputError(f'`{name}` does not apply with `normalize="never"`')


AS_GIVEN = {"normalize": "never", "min_detected": 0}  # The papers' methods change no value.


class Grouping(Settings):
    groupby: Any = setting(
        None,
        "Infer one network for each group of samples: a column of AnnData's obs, a file of two "
        "columns (sample and group), a mapping from sample to group, or a label for each sample.",
    )
