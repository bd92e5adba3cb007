"""The options that only the command line has."""

from typing import Any

from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import WORDS, whole


class Files(Settings):
    output: str | None = setting(None, "The file to write; its suffix sets the format.")
    relations: str | None = setting(None, "Also write the chosen edges here, as a 0/1 matrix.")
    grid: str | None = setting(None, "Write every grid point's AUPRC to this table.")
    curves: str | None = setting(None, "Write the precision-recall and ROC curves to this table.")
    truth_output: str | None = setting(None, "Write the true edges to this table.")
    plot: str | None = setting(None, "Save a plot to this .png, .pdf or .svg.")


class RegulationFiles(Settings):
    similar: str | None = setting(None, "List regulons that are nearly the same in this table.")
    eigengenes: str | None = setting(None, "Write samples × modules to this table.")
    hubs: str | None = setting(None, "Write each module's five most central genes to this table.")
    traits: Any = setting(
        None,
        "Traits to correlate the modules with: columns of obs, or a file with a line for each "
        "sample, which may be followed by the columns to use.",
        WORDS,
    )
    associations: str | None = setting(None, "Write those correlations to this table.")
    groupby: str | None = setting(
        None, "The plot's groups: a column of obs, or a file of two columns (sample and group)."
    )


class Launching(Settings):
    mpi: bool | None = setting(None, "Share the work among the ranks that mpiexec started.")


class Trying(Settings):
    dry_run: bool = setting(False, "Check the input, state memory and time, and stop.")


class Logging(Settings):
    quiet: bool = setting(False, "Log only warnings.")
    timings: bool = setting(False, "Log each stage's time.")


class Papers(Settings):
    replicates: int = setting(10, "Noisy data sets for each level of noise.", whole(1))
    repeats: int = setting(100, "Draws of each partial truth.", whole(1))
