"""The jobs' records in SQLite, and their folders."""

import json
import secrets
import shutil
import sqlite3
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pymcp.settings.record import Options

WAITING = ("preview", "queued")  # A preview has been read and priced, but not started.
ENDED = ("done", "failed", "cancelled")

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS jobs (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, status TEXT NOT NULL,
        options TEXT NOT NULL, files TEXT NOT NULL, created REAL NOT NULL,
        started REAL, ended REAL, error TEXT, slurm_id TEXT,
        crashes INTEGER NOT NULL DEFAULT 0, mail_due REAL
    );
    CREATE INDEX IF NOT EXISTS by_status ON jobs (status);
    CREATE INDEX IF NOT EXISTS by_owner ON jobs (owner);
"""


@dataclass(frozen=True)
class Entry:
    id: str
    owner: str
    status: str
    options: Options
    files: dict[str, str]  # The names that the uploads had, by field. They are only ever shown.
    created: float
    started: float | None
    ended: float | None
    error: str | None
    slurm_id: str | None
    crashes: int
    mail_due: float | None


def upload_path(job_folder: Path, field: str) -> Path:
    """Give each upload a folder of its own, so that no reader finds a companion beside it."""
    return job_folder / "files" / field / "upload"


class Store:
    def __init__(self, root: Path) -> None:
        self.jobs = root / "jobs"
        self.scratch = root / "pymcp-scratch"
        shutil.rmtree(self.scratch, ignore_errors=True)
        for folder in (self.jobs, self.scratch):
            folder.mkdir(mode=0o700, exist_ok=True)
        database = root / "jobs.sqlite"
        database.touch(mode=0o600)
        self._connection = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript(_SCHEMA)
        self._lock = threading.Lock()

    def _execute(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    def where(self, condition: str, *values: Any) -> list[Entry]:
        """Give the jobs that meet a condition in SQL, oldest first."""
        entries = []
        for row in self._execute(f"SELECT * FROM jobs WHERE {condition} ORDER BY created", *values):
            decoded = {name: json.loads(row[name]) for name in ("options", "files")}
            entries.append(Entry(**dict(row) | decoded))
        return entries

    def get(self, job_id: str) -> Entry | None:
        return next(iter(self.where("id = ?", job_id)), None)

    def n_waiting(self, owner: str) -> int:
        query = "SELECT count(*) FROM jobs WHERE owner = ? AND status IN (?, ?)"
        return self._execute(query, owner, *WAITING)[0][0]

    def folder(self, entry: Entry) -> Path:
        return self.jobs / entry.id

    def new_scratch(self) -> Path:
        """Make a folder that the next start removes, if nothing has before."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def add(
        self, owner: str, status: str, options: Options, files: dict[str, str], received: Path
    ) -> str:
        """Record a job, and take over the folder that holds its uploads."""
        job_id = secrets.token_hex(8)
        received.rename(self.jobs / job_id)
        self._execute(
            "INSERT INTO jobs (id, owner, status, options, files, created) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(job_id, owner, status, json.dumps(options), json.dumps(files), time.time()),
        )
        return job_id

    def update(self, job_id: str, **columns: Any) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self._execute(f"UPDATE jobs SET {changes} WHERE id = ?", *columns.values(), job_id)

    def remove(self, entry: Entry) -> None:
        # The files go first: if that is cut short, the job is still there to be removed again.
        shutil.rmtree(self.folder(entry), ignore_errors=True)
        self._execute("DELETE FROM jobs WHERE id = ?", entry.id)
