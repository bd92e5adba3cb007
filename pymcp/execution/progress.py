"""Progress of one stage: a bar on terminals and in notebooks, plain log lines in batch jobs."""

import logging
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from pymcp.messages import log, lowest_level, time_text

BAR_AFTER, LINE_EVERY = 0.5, 10.0  # Seconds. A stage that is over sooner shows nothing.


# Takes the bar's place where another program owns the screen. An empty line says "finished".
display: ContextVar[Callable[[str], None] | None] = ContextVar("display", default=None)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, stage: str, total: int) -> None:
        self.stage, self.total = stage, total
        self.start = self.last_line = time.monotonic()
        self.shown = log.isEnabledFor(logging.INFO) and lowest_level.get() <= logging.INFO
        self.bar: Any = None

    def report(self, done: int) -> None:
        now = time.monotonic()
        if not self.shown or now - self.start < BAR_AFTER:
            return
        left = time_text((now - self.start) * (self.total - done) / max(done, 1))
        line = f"{self.stage}: {done / max(self.total, 1):.0%}" + f", about {left} left" * bool(
            done
        )
        if show := display.get():
            show(line)
        elif _is_watched():
            if self.bar is None:
                from tqdm.auto import tqdm

                layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
                self.bar = tqdm(
                    desc=self.stage, total=self.total, initial=done, leave=False, bar_format=layout
                )
            self.bar.update(done - self.bar.n)
        elif now - self.last_line >= LINE_EVERY:
            self.last_line = now
            log.info(line)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            self.bar.close()
        seconds = time.monotonic() - self.start
        if seconds >= BAR_AFTER and (show := display.get()):
            show("")
        log.debug(f"{self.stage}: {seconds:.3f} s", extra={"stage": self.stage, "seconds": seconds})
