"""The checkout's own Python environment, which the demo and the tests set up for themselves."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(*command: object, folder: Path = ROOT, **variables: object) -> None:
    """Run a command, and stop if it fails."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    if status := subprocess.run(list(map(str, command)), cwd=folder, env=environment).returncode:
        sys.exit(status)


def install(*extras: str) -> None:
    """Install the checkout, unless it already is with these extras and this pyproject.toml."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pymcp needs Python 3.11 or later")
    record, wanted = VENV / f"installed-{'-'.join(extras)}", (ROOT / "pyproject.toml").read_bytes()
    if any(done.read_bytes() == wanted for done in VENV.glob(f"{record.name}*")):  # Or with more.
        return
    print(f"Installing into {VENV} …", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run(
        BIN / "python",
        "-m",
        "pip",
        "install",
        "-q",
        "-e",
        f".[{','.join(extras)}]" if extras else ".",
    )
    record.write_bytes(wanted)
