"""The service's answers, as OpenAPI describes them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal["queued", "running", "done", "failed", "cancelled"]


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in one line.")


class Created(BaseModel):
    id: str


class Preview(Created):
    summary: dict[str, Any] = Field(description="What was read, and the estimated cost.")
    log: str


class Deleted(Created):
    status: Status | Literal["removed"]


class Progress(BaseModel):
    text: str
    share: float | None = Field(None, description="How much of the present stage is done.")


class Listed(Created):
    status: Status
    files: dict[str, str] = Field(description="The name of each uploaded file.")
    options: dict[str, Any]
    created: datetime
    started: datetime | None
    ended: datetime | None
    error: str | None = Field(description="Why it failed, in one line.")
    progress: Progress | None


class Detailed(Listed):
    log: str
    summary: dict[str, Any] | None = Field(description="What was read; then the best edges too.")
    command: str = Field(description="Shell that makes the same network from the same files.")
    key: str = Field(description="Opens this job's edges and report without the token.")
