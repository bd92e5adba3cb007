"""Running a call for R.

The call runs on a thread of its own while R polls it. So R alone prints, raises conditions and
notices Ctrl-C, and Python never runs R code, which is safe on no reticulate version.
"""

import gc
import inspect
import json
import logging
import queue
import re
import threading
import weakref
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.execution.progress import BAR_AFTER, Step
from pymcp.messages import Cancelled, InputError, log
from pymcp.r import functions, vectors
from pymcp.r.encoding import decode, encode
from pymcp.version import __version__ as __version__

_R_NAMES = {"genes": "subset.row"}


def respell(message: str) -> str:
    """Write the options in a message as R's arguments."""

    def as_argument(match: re.Match[str]) -> str:
        name = _R_NAMES.get(match[1], match[1].replace("_", "."))
        return f"`{name} = {match[2]}`" if match[2] else f"`{name}`"

    return re.sub(r"`(\w+)(?:=([^`]*))?`", as_argument, message)


class Call(logging.Handler):
    """One call. R sends vectors with `put`, starts it, and takes its events with `poll`."""

    def __init__(self) -> None:
        super().__init__()
        self.events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.incoming: list[NDArray[Any]] = []
        self.outgoing: list[NDArray[Any]] = []
        self.thread: threading.Thread | None = None
        self.waits_for_r = False
        self.borrowed: list[weakref.ref[NDArray[Any]]] = []
        self.scratch = ExitStack()
        self.cancel = threading.Event()

    def put(self, address: str, dtype: str, may_share: bool) -> int | None:
        """Give a vector's number as a buffer, or None if R must first spell out its values."""
        if (values := vectors.view(address)) is None:
            return None
        self.incoming.append(vectors.converted(values, dtype, may_share=may_share))
        if self.incoming[-1] is values:
            self.borrowed.append(weakref.ref(values))  # Every view of it keeps it alive.
        return len(self.incoming) - 1

    allocate = staticmethod(vectors.allocate)

    def take(self, buffer: float, address: str) -> None:
        """Move an array into a new vector of R's."""
        vector = vectors.view(address)
        assert vector is not None
        vectors.fill(vector, self.outgoing[int(buffer)])
        self.outgoing[int(buffer)] = np.empty(0)

    def is_borrowing(self) -> bool:
        """Say whether R must still keep its vectors. A stopped call's last tiles run on."""
        if any(each() is not None for each in self.borrowed):
            gc.collect()
        return any(each() is not None for each in self.borrowed)

    def start(self, name: str, arguments: str, shows_progress: bool) -> None:
        log.addHandler(self)
        self.thread = threading.Thread(
            target=self._run, args=(name, arguments, shows_progress), daemon=True
        )
        self.thread.start()

    def poll(self, patience: float) -> str:
        """Give the next event, or an idle one after so many seconds."""
        try:
            return json.dumps(self.events.get(timeout=patience))
        except queue.Empty:
            return '{"kind": "idle"}'

    def reply(self, value: str) -> None:
        self.replies.put(value)

    def finish(self, interrupted: bool) -> None:
        """End the call. An interrupted one stops after the tiles that are under way."""
        if interrupted:
            self.cancel.set()
            self.replies.put("null")
        if self.thread is not None:
            self.thread.join(0.5)
        log.removeHandler(self)
        self.incoming, self.outgoing = [], []

    def emit(self, record: logging.LogRecord) -> None:
        if not self.waits_for_r:  # Else the record is from a call that the R function made.
            kind = "warning" if record.levelno >= logging.WARNING else "message"
            self.events.put({"kind": kind, "text": respell(record.getMessage())})

    def _ask(self, event: dict[str, Any]) -> Any:
        if self.cancel.is_set():
            raise Cancelled
        self.incoming = []
        self.events.put(event)
        reply = self.replies.get()
        if self.cancel.is_set():
            raise Cancelled
        return decode(reply, self.incoming, self)

    def run_method(self, index: int, data: Any) -> Any:
        from pymcp.io.expression import read_expression

        value, self.outgoing = encode(read_expression(data))
        self.waits_for_r = True
        try:
            return self._ask({"kind": "call", "index": index, "value": value})
        finally:
            self.waits_for_r = False

    def read_tile(self, index: int, genes: slice, samples: slice) -> Any:
        ends = {
            "genes": (genes.start + 1, genes.stop),
            "samples": (samples.start + 1, samples.stop),
        }
        return self._ask({"kind": "tile", "index": index} | ends)

    def _show(self, step: Step) -> None:
        if step.seconds >= BAR_AFTER:  # An empty line clears the last.
            self.events.put({"kind": "progress", "text": str(step) * (step.done < step.total)})

    def _run(self, name: str, arguments: str, shows_progress: bool) -> None:
        try:
            given = decode(arguments, self.incoming, self)
            self.incoming = []
            function = functions.find(name)
            if "cancel" in inspect.signature(function).parameters:
                given["cancel"] = self.cancel
                if shows_progress and given.get("verbose", True):
                    given["on_progress"] = self._show
            with self.scratch:
                value, self.outgoing = encode(function(**given))
            self.borrowed = []  # R takes the result before it lets go of them.
            self.events.put({"kind": "result", "value": value})
        except InputError as error:
            self.events.put({"kind": "error", "text": respell(str(error))})
        except BaseException as error:
            text = f"{type(error).__name__}: {error}"
            if unknown := re.search(r"unexpected keyword argument '(\w+)'", text):
                text = respell(f"unused argument `{unknown[1]}`")
            self.events.put({"kind": "error", "text": text})
