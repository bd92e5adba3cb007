"""The program that does one task: ``python -m pymcp.web.worker FOLDER``."""

import gc
import logging
import os
import sys
import threading
import traceback
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from pymcp.machine import within
from pymcp.messages import InputError, log
from pymcp.web import work
from pymcp.web.tasks import Outcome, Task

_LONGEST_LINE = 1_000


def _as_told(message: str, names: Mapping[str, str]) -> str:
    """Make one line, which calls files what their owner does, and not by their place here."""
    for path, name in names.items():
        message = message.replace(path, name)
    line = " ".join(message.splitlines()).encode(errors="replace").decode()
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"


class _LogFile(logging.FileHandler):
    def __init__(self, task: Task, names: Mapping[str, str]) -> None:
        super().__init__(task.log_file, encoding="utf-8")
        self.names = names

    def format(self, record: logging.LogRecord) -> str:
        kind = "Warning: " * (record.levelno >= logging.WARNING)
        return kind + _as_told(record.getMessage(), self.names)


def _do(task: Task) -> Outcome:
    order = task.read("order")
    log.addHandler(_LogFile(task, order["names"]))
    try:
        with within(order.get("memory")):
            return Outcome(getattr(work, order["do"])(task, **order["arguments"]))
    except InputError as error:
        cause = str(error)
    except MemoryError as error:
        cause = f"out of memory ({error})"
    except Exception as error:
        traceback.print_exc()
        cause = f"pymcp failed unexpectedly ({type(error).__name__}: {error})"
    return Outcome(error=_as_told(cause, order["names"]))


def _end_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(folder: str, *flags: str) -> None:
    gc.set_threshold(100_000)  # Importing makes many objects, and no garbage.
    if "--until-stdin-closes" in flags:
        threading.Thread(target=_end_with_server, daemon=True).start()
        if hasattr(os, "nice"):
            os.nice(5)  # The server must answer while all cores are busy.
    task = Task(Path(folder))
    # Here no text from a request is the name of a file; see fields.py.
    (task.folder / "empty").mkdir(exist_ok=True)
    os.chdir(task.folder / "empty")
    # A server that was killed may have started this task too.
    with FileLock(task.folder / "lock"):
        if task.outcome() is None:
            task.write("outcome", _do(task)._asdict())
    os._exit(0)  # Unloading numba would only take time.


if __name__ == "__main__":
    main(*sys.argv[1:])
