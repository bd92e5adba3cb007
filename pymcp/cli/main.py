"""Running a command, and turning whatever stops it into one line and an exit status."""

import errno
import gc
import io
import logging
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from pymcp.cli.commands import commands
from pymcp.cli.parser import make_parser, respell
from pymcp.messages import InputError, at_least, log

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = f"{record.levelname.lower()}: " * (record.levelno >= logging.WARNING)
        print(f"pymcp: {kind}{respell(record.getMessage())}", file=sys.stderr)


def _dispatch(command: str, options: dict[str, Any]) -> None:
    from pymcp.execution.processes import launched_as, world
    from pymcp.machine import within

    computes = "mpi" in commands()[command].records
    mpi = options.pop("mpi", None)
    ranks, rank = launched_as() if computes and mpi is not False else (1, 0)
    with at_least(logging.CRITICAL if rank else logging.NOTSET):
        try:
            if mpi:
                options["comm"] = world()
                rank = options["comm"].rank
            elif ranks > 1:
                raise InputError(
                    f"{ranks} copies were started, and would each do the same work and write the "
                    "same file; add `mpi`, or `no_mpi` if each has files of its own"
                )
            if command == "serve":  # Its `memory` is each job's, not its own.
                import_module("pymcp.cli.serving").serve(options)
                return
            with within(options.pop("memory", None)):
                if computes:
                    import_module("pymcp.cli.computing").compute(command, options)
                else:
                    getattr(import_module(commands()[command].module), command)(**options)
        except (InputError, MemoryError) as error:
            if rank == 0:
                message = (
                    str(error) if isinstance(error, InputError) else f"out of memory ({error})"
                )
                log.error(" ".join(message.splitlines()))
            elif "comm" not in options:
                time.sleep(2)  # The launcher ends all ranks when one fails: let the first speak.
            raise SystemExit(1) from None


def main(arguments: Sequence[str] | None = None) -> int:
    handler, level = _Handler(), log.level
    words = sys.argv[1:] if arguments is None else arguments
    log.addHandler(handler)
    try:
        try:
            options = vars(make_parser(words).parse_args(words))
            timings, quiet = options.pop("timings", False), options.pop("quiet", False)
            log.setLevel(logging.DEBUG if timings else logging.WARNING if quiet else logging.INFO)
            _dispatch(options.pop("command"), options)
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        log.error("interrupted")
        return 130
    except BrokenPipeError:  # As with `pymcp … | head`.
        return 141
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        # Files have their own errors, which name them.
        log.error(f"can't write {error.filename or 'to standard output'}: {error.strerror}")
        return 1
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    return 0


def run() -> NoReturn:
    """Start the program."""
    gc.set_threshold(400_000)  # Importing makes many objects, and no garbage.
    # OpenBLAS's idle threads would spin for a tenth of a second, in every process.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    for stream in (sys.stdout, sys.stderr):
        # Windows would redirect output in a code page, which has no room for most names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main()
    if (mpi := sys.modules.get("mpi4py.MPI")) and status != 130:
        mpi.Finalize()
    # Every file is closed. Unloading numba would take a tenth of a second, and a thread may
    # still be in the tile that Ctrl-C interrupted.
    os._exit(status)
