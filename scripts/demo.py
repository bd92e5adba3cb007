"""Install pymcp into .venv, infer a network from simulated data, and show its top edges."""

import tempfile
from pathlib import Path

from environment import BIN, install, run

install()
with tempfile.TemporaryDirectory() as folder:
    for command in (
        "simulate -o expression.tsv --truth-output truth.tsv --n-genes 500 --n-samples 400",
        "infer expression.tsv -o network.h5",
        "evaluate network.h5 truth.tsv",
        "edges network.h5 --top 10",
    ):
        print(f"\n$ pymcp {command}", flush=True)
        run(BIN / "pymcp", *command.split(), folder=Path(folder))
