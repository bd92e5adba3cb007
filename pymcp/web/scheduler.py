"""The queue: starting jobs in turn, and recording how they end."""

import os
import shutil
import threading
import time
from collections import Counter
from typing import NamedTuple

from pymcp.messages import InputError, counted, log
from pymcp.web import slurm
from pymcp.web.errands import Errands, infer_order, order
from pymcp.web.settings import Serving
from pymcp.web.shares import Share
from pymcp.web.store import ENDED, Entry, Store
from pymcp.web.tasks import LocalRun, Outcome, Task

PREVIEW_LIFE = 3_600  # Seconds.
_MOST_CRASHES = 2
_TICK = 0.1


class _Running(NamedTuple):
    entry: Entry
    run: LocalRun | slurm.SlurmRun
    gpu: str | None = None


def find_gpus(settings: Serving, errands: Errands) -> list[str]:
    """Name this machine's usable GPUs, as CUDA_VISIBLE_DEVICES does."""
    if settings.slurm or settings.device == "cpu":
        return []
    count = 0
    # The question takes a second, so it is spared where there is no driver.
    if settings.device == "cuda" or shutil.which("nvidia-smi"):
        try:
            count, _ = errands.run_now(order("count_gpus"))
        except InputError as error:
            log.warning(f"Can't use a GPU: {error}")
    if not count and settings.device == "cuda":
        raise InputError('`device="cuda"` needs an NVIDIA GPU and the extra cuda, but found no GPU')
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(index) for index in range(count)]


class Scheduler:
    """Every change of a job's status is made here, under one lock."""

    def __init__(self, store: Store, settings: Serving, share: Share, gpus: list[str]) -> None:
        self.store = store
        self.settings = settings
        self.share = share
        self.gpus = gpus
        self._running: dict[str, _Running] = {}
        self._lock = threading.Lock()
        for entry in store.where("status = 'running'"):  # When the server last stopped.
            if entry.slurm_id is None:
                store.update(entry.id, status="queued")
            else:
                run = slurm.SlurmRun(Task(store.folder(entry)), share, entry.slurm_id)
                self._running[entry.id] = _Running(entry, run)
        if left := len(store.where("status IN ('queued', 'running')")):
            log.info(f"Going on with {counted(left, 'job')}")

    def serve(self, stopping: threading.Event) -> None:
        while not stopping.wait(_TICK):
            try:
                with self._lock:
                    self._tick()
            except Exception as error:  # A full disk, say. The queue must outlive it.
                log.error(f"The queue is held up: {error}")
                stopping.wait(5)
        with self._lock:
            for running in self._running.values():
                if isinstance(running.run, LocalRun):
                    running.run.stop()  # The next start resumes it.

    def _tick(self) -> None:
        for running in list(self._running.values()):
            if (outcome := running.run.poll()) is not None:
                self._record(running.entry, outcome)
                del self._running[running.entry.id]
        for entry in self.store.where(
            "status = 'preview' AND created < ?", time.time() - PREVIEW_LIFE
        ):
            self.store.remove(entry)
        taken = {running.gpu for running in self._running.values()}
        gpu = next((each for each in self.gpus if each not in taken), None)
        waits_for_gpu = self.settings.device == "cuda" and not self.settings.slurm and gpu is None
        if len(self._running) >= self.share.n_jobs or waits_for_gpu:
            return
        # The oldest job of whoever has the fewest running, so that one member can't hold up all.
        busy = Counter(running.entry.owner for running in self._running.values())
        if queued := self.store.where("status = 'queued'"):
            entry = min(queued, key=lambda each: busy[each.owner])
            self.store.update(entry.id, status="running", started=entry.started or time.time())
            try:
                self._running[entry.id] = self._start(entry, gpu)
            except Exception as error:
                cause = " ".join(str(error).split())
                self._record(entry, Outcome(error=f"the job could not be started: {cause}"))

    def _start(self, entry: Entry, gpu: str | None) -> _Running:
        task = Task(self.store.folder(entry))
        device = "cuda" if gpu is not None or self.settings.device == "cuda" else "cpu"
        task.write(
            "order",
            infer_order(task.folder, entry.options, entry.files, self.share, device, dry=False),
        )
        if self.settings.slurm:
            slurm_id = slurm.submit(task, self.share, gpu=device == "cuda")
            self.store.update(entry.id, slurm_id=slurm_id)
            return _Running(entry, slurm.SlurmRun(task, self.share, slurm_id))
        variables = {} if gpu is None else {"CUDA_VISIBLE_DEVICES": gpu}
        return _Running(
            entry, LocalRun(task, self.share.memory, self.share.seconds, variables), gpu
        )

    def _record(self, entry: Entry, outcome: Outcome) -> None:
        if outcome.crashed and entry.crashes + 1 < _MOST_CRASHES:
            self.store.update(entry.id, status="queued", crashes=entry.crashes + 1, slurm_id=None)
        else:
            self._end(entry, "done" if outcome.error is None else "failed", outcome.error)

    def _end(self, entry: Entry, status: str, error: str | None = None) -> None:
        now = time.time()
        mail_due = now if self.settings.smtp and status != "cancelled" else None
        # First, as on a full disk that makes room for the record.
        shutil.rmtree(self.store.folder(entry) / "checkpoint", ignore_errors=True)
        self.store.update(entry.id, status=status, error=error, ended=now, mail_due=mail_due)
        log.info(f"Job {entry.id}: {status}")

    def start_preview(self, job_id: str) -> None:
        with self._lock:
            if (entry := self.store.get(job_id)) is not None and entry.status == "preview":
                self.store.update(job_id, status="queued", created=time.time())

    def cancel_or_remove(self, job_id: str, may_remove: bool) -> str:
        """Give the job's status afterwards."""
        with self._lock:
            if (entry := self.store.get(job_id)) is None:
                return "removed"
            if entry.status in ("queued", "running"):
                if entry.id in self._running:
                    self._running[entry.id].run.stop()
                    del self._running[entry.id]
                self._end(entry, "cancelled")
                return "cancelled"
            if entry.status in ENDED and not may_remove:
                return entry.status
            self.store.remove(entry)
            return "removed"
