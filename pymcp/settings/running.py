"""The options for running a computation."""

from collections.abc import Callable
from typing import Any, Literal

from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import Rule, whole


class Hardware(Settings):
    threads: int | None = setting(
        None, "Threads for each process. By default, the cores that it may use.", whole(1)
    )
    memory: str | float | None = setting(
        None, "Memory for each node, in bytes or such as 16G. By default, what is available."
    )
    device: Literal["cpu", "cuda"] = setting("cpu", "Where to compute.")


class Resources(Hardware):
    """What a computation may use, and who watches it. None of these changes its result."""

    comm: Any = setting(
        None,
        "An mpi4py communicator, all of whose ranks make the same call and get the same result.",
    )
    verbose: bool = setting(True, "False leaves only warnings in the log.")
    cancel: Any = setting(
        None,
        "Once another thread sets this event, the call raises pymcp.Cancelled.",
        Rule(lambda value: hasattr(value, "is_set"), "a threading.Event"),
    )
    on_progress: Callable[[Any], object] | None = setting(
        None,
        "Called in place of the progress bar, up to ten times a second and when a stage ends, with "
        "a record of the stage, the parts done, their total, and the seconds so far.",
        Rule(callable, "a function"),
    )


class Seeded(Settings):
    seed: int = setting(0, "The seed of anything random.", whole(0))


class Checkpointing(Settings):
    checkpoint: Any = setting(None, "A folder for finished work. The same job resumes from it.")
