"""Short tasks that a request waits for: checking uploads, previews, downloads and reports."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio

from pymcp import machine
from pymcp.messages import InputError
from pymcp.settings.record import Options
from pymcp.web.fields import EXPRESSION, with_files
from pymcp.web.shares import Share
from pymcp.web.store import Store, upload_path
from pymcp.web.tasks import LocalRun, Task

_LONGEST = 15 * 60  # Seconds.


def order(do: str, names: Mapping[str, str] | None = None, **arguments: Any) -> Options:
    """Describe a call of a function in work.py. ``names`` replace paths in its messages."""
    return {"do": do, "names": dict(names or {}), "arguments": arguments}


def upload_names(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    return {str(upload_path(folder, field)): name for field, name in files.items()}


def infer_order(
    folder: Path, options: Options, files: Mapping[str, str], share: Share, device: str, dry: bool
) -> Options:
    paths = {field: str(upload_path(folder, field)) for field in files}
    return order(
        "infer",
        upload_names(folder, files) | {str(folder): "the job's folder"},
        data=paths[EXPRESSION],
        options=with_files(options, paths),
        hardware=share.hardware(device),
        seconds=share.seconds,
        dry=dry,
    )


class Errands:
    def __init__(self, store: Store, share: Share) -> None:
        self.store = store
        self.memory = min(share.memory, machine.memory_limit())
        # These wait in lines of their own, and so hold up neither status requests nor each other.
        self._inspections = anyio.CapacityLimiter(2)
        self._others = anyio.CapacityLimiter(2)

    def run_now(self, order: Options) -> tuple[Any, str]:
        """Give the task's result and its log."""
        task = Task(self.store.new_scratch())
        try:
            task.write("order", order | {"memory": self.memory})
            outcome = LocalRun(task, self.memory, _LONGEST).wait()
            if outcome.error is not None:
                raise InputError(outcome.error)
            return outcome.result, task.log()
        finally:
            shutil.rmtree(task.folder, ignore_errors=True)

    async def run(self, order: Options) -> tuple[Any, str]:
        line = self._inspections if order["do"] == "inspect" else self._others
        return await anyio.to_thread.run_sync(self.run_now, order, limiter=line)
