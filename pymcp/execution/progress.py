"""Progress of one stage: a bar on terminals and in notebooks, plain log lines in batch jobs."""

import logging
import sys
import time
from contextvars import ContextVar
from typing import Any, NamedTuple

from pymcp.messages import Cancelled, log, lowest_level, time_text
from pymcp.settings.running import Resources

# In seconds. A stage that is over sooner shows nothing.
BAR_AFTER = 0.5
LINE_EVERY = 10.0

_is_inside_a_stage: ContextVar[bool] = ContextVar("is_inside_a_stage", default=False)


class Step(NamedTuple):
    """What ``on_progress`` is given."""

    stage: str
    done: int
    total: int
    seconds: float

    def __str__(self) -> str:
        line = f"{self.stage}: {self.done / max(self.total, 1):.0%}"
        if not 0 < self.done < self.total:
            return line
        return f"{line}, about {time_text(self.seconds * (self.total / self.done - 1))} left"


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Shows how far a stage is, and ends it if it is cancelled. Stages within it show nothing."""

    def __init__(self, stage: str, total: int, resources: Resources) -> None:
        self.stage = stage
        self.total = total
        self.resources = resources
        self.is_outermost = not _is_inside_a_stage.get()
        self.is_logged = log.isEnabledFor(logging.INFO) and lowest_level.get() <= logging.INFO
        self.start = self.last_line = time.monotonic()
        self.bar: Any = None

    def _stop_if_cancelled(self) -> None:
        if self.resources.cancel is not None and self.resources.cancel.is_set():
            raise Cancelled(f"cancelled at the stage {self.stage!r}")

    def report(self, done: int) -> None:
        self._stop_if_cancelled()
        if self.is_outermost and done < self.total:
            self._show(Step(self.stage, done, self.total, time.monotonic() - self.start))

    def _show(self, step: Step) -> None:
        if self.resources.on_progress is not None:
            self.resources.on_progress(step)
        elif not self.is_logged or step.seconds < BAR_AFTER:
            return
        elif _is_watched():
            self._move_bar(step.done)
        elif time.monotonic() - self.last_line >= LINE_EVERY:
            self.last_line = time.monotonic()
            log.info(str(step))

    def _move_bar(self, done: int) -> None:
        if self.bar is None:
            from tqdm.auto import tqdm

            layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
            self.bar = tqdm(
                desc=self.stage, total=self.total, initial=done, leave=False, bar_format=layout
            )
        self.bar.update(done - self.bar.n)

    def __enter__(self) -> "Progress":
        self._stop_if_cancelled()
        self.entered = _is_inside_a_stage.set(True)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        _is_inside_a_stage.reset(self.entered)
        if self.bar is not None:
            self.bar.close()
        seconds = time.monotonic() - self.start
        if failure is None and self.is_outermost and self.resources.on_progress is not None:
            self.resources.on_progress(Step(self.stage, self.total, self.total, seconds))
        log.debug(f"{self.stage}: {seconds:.3f} s", extra={"stage": self.stage, "seconds": seconds})
