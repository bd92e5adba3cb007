import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pymcp
from pymcp.execution import checkpoint
from pymcp.methods import METHODS

# Runs the command, and kills itself at the given audit event: any opening, renaming or removal.
KILLED = """
import os, sys
from pymcp.cli.main import main
events = []
def watch(event, arguments):
    ours = "saved" in str(arguments) or "pymcp-partial" in str(arguments)
    if ours and event in ("open", "os.rename", "os.mkdir", "os.rmdir"):
        events.append(event)
        if len(events) == int(sys.argv[1]):
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main(sys.argv[2:])
print(len(events))
"""


@pytest.mark.parametrize("method", list(METHODS))
def test_finished_work_is_reused_and_damaged_work_redone(
    data, simulation, method, tmp_path, caplog
):
    options = {"method": method, "checkpoint": tmp_path}
    options |= {"ensemble": {"known": simulation.truth, "step": 0.5}, "cmi": {"order": 2}}.get(
        method, {}
    )
    expected, tiles = pymcp.infer(data, threads=1, **options), sorted(tmp_path.glob("*.tile"))
    whole = [tile.read_bytes() for tile in tiles]
    tiles[0].write_bytes(whole[0][:-1] + bytes([whole[0][-1] ^ 1]))
    tiles[-1].write_bytes(whole[-1][:9])
    np.testing.assert_array_equal(pymcp.infer(data, threads=3, **options).scores, expected.scores)
    assert f"Took {len(tiles) - 2} finished" in caplog.text
    assert [tile.read_bytes() for tile in tiles] == whole


def test_another_job_is_refused(data, tmp_path):
    pymcp.infer(data, method="mcp", checkpoint=tmp_path)
    others = {
        "data": (data[1:], {}),
        "path_length": (data, {"path_length": 3}),
        "regulators": (data, {"regulators": ["G1"]}),
    }
    for difference, (values, options) in others.items():
        with pytest.raises(pymcp.InputError, match=f"another job .*{difference}"):
            pymcp.infer(values, method="mcp", checkpoint=tmp_path, **options)
    (tmp_path / "pymcp-checkpoint.json").write_text(
        "{"
    )  # Without it, the tiles must not pass either.
    found = pymcp.infer(data[1:], method="mcp", checkpoint=tmp_path)
    np.testing.assert_array_equal(found.scores, pymcp.infer(data[1:], method="mcp").scores)


def test_a_tile_is_not_taken_for_one_of_another_place(tmp_path, monkeypatch):
    values = np.random.default_rng(0).random((9, 100))
    options = {"method": "mi", "estimator": "pearson", "checkpoint": tmp_path}
    monkeypatch.setattr("pymcp.association.correlation._TILE", (20, 20))
    expected = pymcp.infer(values, **options).scores
    monkeypatch.setattr("pymcp.data.tiles.Tile.size", lambda tile, shape: -tile.rows.start)
    np.testing.assert_array_equal(pymcp.infer(values, **options).scores, expected)


def test_a_full_disk_spoils_nothing(data, tmp_path, monkeypatch):
    def open_on_full_disk(path, mode):
        return open("/dev/full" if path.name.startswith("2-") else path, mode)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "open", open_on_full_disk, raising=False)
        with pytest.raises(pymcp.InputError, match=r"can't write the checkpoint.*No space left"):
            pymcp.infer(data, method="mcp", checkpoint=tmp_path)
    found = pymcp.infer(data, method="mcp", checkpoint=tmp_path)
    np.testing.assert_array_equal(found.scores, pymcp.infer(data, method="mcp").scores)


def test_killed_at_twenty_moments(cli):
    cli("simulate -o big.h5 --n-genes 150 --n-samples 40")
    expected = pymcp.infer("big.h5", method="mcp").scores

    def run(moment, number):
        command = f"infer big.h5 -o {number}/net.h5 --method mcp --checkpoint {number}/saved"
        os.mkdir(str(number))
        return command, subprocess.run(
            [sys.executable, "-c", KILLED, str(moment), *command.split()], capture_output=True
        )

    n_events = int(run(0, "whole")[1].stdout)
    for moment in [
        *random.Random(0).sample(range(1, n_events - 5), 14),
        *range(n_events - 5, n_events + 1),
    ]:
        command, killed = run(moment, moment)
        assert killed.returncode == -9
        output = Path(f"{moment}/net.h5")
        assert not output.exists() or np.array_equal(pymcp.read_network(output).scores, expected)
        cli(f"{command} --threads {1 + moment % 3}")
        np.testing.assert_array_equal(pymcp.read_network(output).scores, expected)
        assert sorted(os.listdir(output.parent)) == ["net.h5", "saved"]
