"""Whole matrices on the GPU, for a job that needs none of their tiles on the host."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pymcp.data.bands import Matrix, bands
from pymcp.execution.runner import Runner

Item = TypeVar("Item")

_COPIED_AT_ONCE = 1 << 22


def stays_on_gpu(n_bytes: int, runner: Runner) -> bool:
    """Say whether a stage may keep so much there. Checkpoints and other ranks need tiles."""
    if runner.gpu is None or runner.checkpoint is not None or runner.processes.size > 1:
        return False
    with runner.gpu.in_use():
        return n_bytes < runner.gpu.spare_bytes()


def on_gpu(stage: str, items: Sequence[Item], work: Callable[[Item], Any], runner: Runner) -> None:
    """Take the GPU for one item after another, so that a job shows progress and can be stopped."""
    gpu = runner.gpu
    assert gpu is not None

    def with_gpu(item: Item) -> None:
        with gpu.in_use():
            work(item)

    runner.update(stage, items, with_gpu, serial=True)


def fetch(whole: Any, runner: Runner) -> Matrix:
    """Copy a matrix from the GPU to the job's storage."""
    gpu, matrix = runner.gpu, runner.storage.matrix(whole.shape)
    assert gpu is not None
    with gpu.in_use():
        parts = [(whole[band], matrix[band]) for band in bands(matrix.shape, _COPIED_AT_ONCE)]
    runner.update("Copying from the GPU", parts, lambda part: gpu.download(*part))
    return matrix
