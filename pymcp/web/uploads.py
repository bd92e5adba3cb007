"""Receiving a job's files and options."""

import shutil
from collections.abc import AsyncGenerator
from pathlib import Path, PureWindowsPath
from typing import IO, Any

import anyio
from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from pymcp.messages import InputError, not_found, size_text
from pymcp.settings.record import Options
from pymcp.web.fields import EXPRESSION, checked_job, file_fields, read_options, with_files
from pymcp.web.store import upload_path

_LONGEST_NAME = 200
_LONGEST_OPTIONS = 1 << 20


def describe_body() -> dict[str, Any]:
    """Describe the request for OpenAPI. FastAPI would read a declared body before the token."""
    file = {"type": "string", "format": "binary"}
    options = {
        "type": "string",
        "contentMediaType": "application/json",
        "description": "Options of `pymcp infer` as a JSON object; `GET /api/form` lists them.",
        "examples": ['{"method": "mcp", "top": 1000}'],
    }
    properties = dict.fromkeys(file_fields(), file) | {"options": options}
    schema = {"type": "object", "required": [EXPRESSION], "properties": properties}
    content = {"multipart/form-data": {"schema": schema | {"additionalProperties": False}}}
    return {"requestBody": {"required": True, "content": content}}


async def _parse(request: Request, limit: int) -> FormData:
    too_large = HTTPException(413, f"the upload is over this service's limit of {size_text(limit)}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError(f"send multipart/form-data, with a file named `{EXPRESSION}`")

    async def within_limit() -> AsyncGenerator[bytes]:
        received = 0
        async for chunk in request.stream():
            received += len(chunk)
            if received > limit:
                raise too_large
            yield chunk

    most = len(file_fields()) + 1
    parser = MultiPartParser(request.headers, within_limit(), max_files=most, max_fields=most)
    try:
        return await parser.parse()
    except (MultiPartException, ClientDisconnect) as error:
        raise InputError(f"the upload can't be read: {error}") from error


def _shown_name(upload: UploadFile, field: str) -> str:
    name = PureWindowsPath(upload.filename or "").name
    return "".join(filter(str.isprintable, name))[-_LONGEST_NAME:] or field


def _save(source: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True)
    with open(path, "wb") as file:
        shutil.copyfileobj(source, file)


async def receive(request: Request, folder: Path, limit: int) -> tuple[Options, dict[str, str]]:
    """Save the uploads in a folder, and give the checked options and the files' own names."""
    form = await _parse(request, limit)
    try:
        text = ""
        uploads = {}
        fields = file_fields()
        for field, value in form.multi_items():
            if field not in (*fields, "options"):
                raise not_found("field", field, [*fields, "options"])
            if len(form.getlist(field)) > 1:
                raise InputError(f"`{field}` was sent twice")
            if field == "options" and isinstance(value, str):
                text = value
            elif field == "options" and isinstance(value, UploadFile):
                text = (await value.read(_LONGEST_OPTIONS)).decode(errors="replace")
            elif isinstance(value, str):
                raise InputError(f"`{field}` must be an uploaded file")
            elif value.filename or value.size:  # Else it is a form's empty field.
                uploads[field] = value
        if EXPRESSION not in uploads:
            raise InputError(f"there is no `{EXPRESSION}` file")
        options = read_options(text)
        files = {field: _shown_name(upload, field) for field, upload in uploads.items()}
        checked_job(with_files(options, files))
        for field, upload in uploads.items():
            await anyio.to_thread.run_sync(_save, upload.file, upload_path(folder, field))
        return options, files
    finally:
        await form.close()
