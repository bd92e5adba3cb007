"""What pymcp tells its user: errors and the log.

Messages put options in backticks, as `name` or `name="value"`, so that the command line and R
can each respell them in their own way.
"""

import difflib
import logging
import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any


class InputError(ValueError):
    """A fault in the data, the options or the resources, which the user can put right."""


class Cancelled(Exception):
    """A run was stopped through its ``cancel`` event."""


log = logging.getLogger("pymcp")
# A context variable, so that one quiet call doesn't silence calls in other threads.
lowest_level: ContextVar[int] = ContextVar("lowest_level", default=logging.NOTSET)


class _DefaultHandler(logging.Handler):
    """Writes to standard error, unless the program has set up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if len(log.handlers) == 1 and not logging.root.handlers:
            print(f"pymcp: {record.getMessage()}", file=sys.stderr)


log.addHandler(_DefaultHandler())
log.addFilter(lambda record: record.levelno >= lowest_level.get())
if log.level == logging.NOTSET:
    log.setLevel(logging.INFO)


@contextmanager
def at_least(level: int) -> Iterator[None]:
    """Leave less urgent messages out of the log for a while."""
    earlier = lowest_level.set(max(level, lowest_level.get()))
    try:
        yield
    finally:
        lowest_level.reset(earlier)


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning, message: str = "") -> Iterator[None]:
    """Hide a library's warnings for a while.

    `warnings.catch_warnings` puts back the filters that it found, so two threads that overlap in
    it leave one's filter in place for good. This takes away only what it added.
    """
    filters: Any = warnings.filters
    entry = ("ignore", re.compile(message), category, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # The program has reset its filters meanwhile.
            filters.remove(entry)


def some(names: Iterable[object], most: int = 3) -> str:
    """Quote the first few names."""
    listed = list(names)
    return ", ".join(repr(str(name)) for name in listed[:most]) + ", …" * (len(listed) > most)


def counted(number: Any, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def not_found(kind: str, name: object, known: Collection[str]) -> InputError:
    """Make the error for a name that isn't among the known ones."""
    close = difflib.get_close_matches(str(name), [str(each) for each in known])
    offer = f"did you mean {some(close)}?" if close else f"there are: {some(known, 8) or 'none'}"
    return InputError(f"no {kind} {name!r}; {offer}")


def size_text(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"


def time_text(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
