"""The requests under /api."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, get_args

import anyio
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field, create_model
from starlette.background import BackgroundTask

from pymcp.machine import parse_size
from pymcp.messages import counted, size_text, time_text
from pymcp.settings.edges import Format, Selection
from pymcp.version import __version__
from pymcp.web import answers
from pymcp.web.access import REPORT_POLICY, member_with
from pymcp.web.errands import Errands, infer_order, order, upload_names
from pymcp.web.fields import EXPRESSION, command_for
from pymcp.web.form import describe_methods
from pymcp.web.members import Member, matches
from pymcp.web.scheduler import Scheduler
from pymcp.web.settings import Serving
from pymcp.web.store import Entry, Store
from pymcp.web.tasks import Task
from pymcp.web.uploads import describe_body, receive
from pymcp.web.work import NETWORK

_EDGE_TABLES = ("csv", "xlsx")
_FORMATS = tuple(dict.fromkeys(["edges", *_EDGE_TABLES, *get_args(Format)]))
_SUFFIXES = {"network": "h5"} | {name: name for name in (*_EDGE_TABLES, "graphml", "sif")}
_MEDIA_TYPES = {"tsv": "text/tab-separated-values", "csv": "text/csv"}
_REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The request came from another site's page.",
    404: "This member has no such job.",
    409: "The job has no result.",
    413: "The upload is too large.",
    422: "A file or an option was refused.",
    429: "This member's queue is full.",
}


@dataclass
class Service:
    settings: Serving
    members: Mapping[str, Member]
    store: Store
    errands: Errands
    scheduler: Scheduler
    example: dict[str, str] = field(default_factory=dict)


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _caller(service: Served, bearer: Bearer) -> Member:
    return member_with(bearer.credentials if bearer else None, service.members)


Caller = Annotated[Member, Depends(_caller)]


def _own_job(id: str, service: Served, caller: Caller) -> Entry:
    entry = service.store.get(id)
    if entry is None or entry.owner != caller.name:
        raise HTTPException(404, "there is no such job")
    return entry


async def _finished_job(id: str, service: Served, bearer: Bearer, key: str = "") -> Entry:
    keyed = (each for each in service.members.values() if matches(each.link_key(id), key))
    entry = _own_job(id, service, next(keyed, None) or await _caller(service, bearer))
    if entry.status != "done":
        raise HTTPException(409, f"the job has no result, as its status is {entry.status}")
    return entry


OwnJob = Annotated[Entry, Depends(_own_job)]
FinishedJob = Annotated[Entry, Depends(_finished_job)]

router = APIRouter(
    prefix="/api",
    responses={
        code: {"model": answers.Refusal, "description": text} for code, text in _REFUSALS.items()
    },
)


def _check_queue(service: Service, caller: Member) -> None:
    if service.store.n_waiting(caller.name) >= (most := service.settings.max_queue):
        raise HTTPException(
            429, f"you have {counted(most, 'job')} waiting, which is this service's limit"
        )


async def _admit(request: Request, service: Service, caller: Member, status: str) -> dict[str, Any]:
    _check_queue(service, caller)
    settings = service.settings
    folder = service.store.new_scratch()
    try:
        options, files = await receive(request, folder, parse_size(settings.max_upload))
        names = upload_names(folder, files)
        limit = parse_size(settings.max_unpacked)
        await service.errands.run(order("inspect", names, paths=list(names), limit=limit))
        answer = {}
        if status == "preview":
            dry_run = infer_order(folder, options, files, service.scheduler.share, "cpu", dry=True)
            answer["summary"], answer["log"] = await service.errands.run(dry_run)
        _check_queue(service, caller)  # Other uploads may have ended meanwhile.
        return answer | {"id": service.store.add(caller.name, status, options, files, folder)}
    finally:
        await anyio.to_thread.run_sync(partial(shutil.rmtree, folder, ignore_errors=True))


@router.post("/jobs", response_model=answers.Created, openapi_extra=describe_body())
async def submit(request: Request, service: Served, caller: Caller) -> Any:
    """Upload files, and queue a job on them."""
    return await _admit(request, service, caller, "queued")


@router.post("/previews", response_model=answers.Preview, openapi_extra=describe_body())
async def preview(request: Request, service: Served, caller: Caller) -> Any:
    """Upload files, and learn what is in them and what the job would cost. It is kept an hour."""
    return await _admit(request, service, caller, "preview")


@router.post("/previews/{id}/start", response_model=answers.Created)
def start(entry: OwnJob, service: Served) -> Any:
    """Queue a job that has been previewed. It keeps its id."""
    service.scheduler.start_preview(entry.id)
    return {"id": entry.id}


def _listed(entry: Entry, store: Store) -> dict[str, Any]:
    progress = None
    if entry.status == "running":
        progress = Task(store.folder(entry)).read("progress") or {"text": "Starting"}
    return vars(entry) | {"progress": progress}


@router.get("/jobs", response_model=list[answers.Listed])
def list_jobs(service: Served, caller: Caller) -> Any:
    """List this member's jobs, newest first."""
    entries = service.store.where("owner = ? AND status != 'preview'", caller.name)
    return [_listed(entry, service.store) for entry in reversed(entries)]


@router.get("/jobs/{id}", response_model=answers.Detailed)
def show_job(entry: OwnJob, service: Served, caller: Caller) -> Any:
    """Give a job's status, progress, log and summary."""
    if entry.status == "preview":
        raise HTTPException(404, "this job has not been started")
    task = Task(service.store.folder(entry))
    outcome = task.outcome() if entry.status == "done" else None
    summary = outcome.result if outcome else task.read("summary")
    return _listed(entry, service.store) | {
        "log": task.log(),
        "summary": summary,
        "command": command_for(entry.options, entry.files, summary["device"] if summary else "cpu"),
        "key": caller.link_key(entry.id),
    }


@router.delete("/jobs/{id}", response_model=answers.Deleted)
def delete_job(entry: OwnJob, service: Served, only_cancel: bool = False) -> Any:
    """Cancel a job, or remove one that has ended. `only_cancel` spares one that just has."""
    may_remove = not only_cancel and entry.status not in ("queued", "running")
    return {"id": entry.id, "status": service.scheduler.cancel_or_remove(entry.id, may_remove)}


_download_fields: dict[str, Any] = {
    name: (record.annotation, Field(None, description=record.help))
    for name, record in Selection.records().items()
}
_download_fields["format"] = (Literal[_FORMATS], "edges")
_Download: Any = create_model("Download", **_download_fields)


@router.get("/jobs/{id}/edges", response_class=FileResponse)
async def download(
    entry: FinishedJob, service: Served, query: Annotated[_Download, Query()]
) -> Any:
    """Give the edge table, with tabs, or the network in another format."""
    wanted = dict(query)
    choice = Selection.of(wanted).in_effect()
    suffix = _SUFFIXES.get(wanted["format"], "tsv")
    format = "edges" if wanted["format"] in _EDGE_TABLES else wanted["format"]
    name = f"{format}-{entry.id}.{suffix}"
    media_type = _MEDIA_TYPES.get(suffix, "application/octet-stream")
    network = service.store.folder(entry) / NETWORK
    if format == "network" and not choice:
        return FileResponse(network, media_type=media_type, filename=name)
    output = service.store.new_scratch() / name
    clean_up = BackgroundTask(shutil.rmtree, output.parent, ignore_errors=True)
    names = {str(network): NETWORK, str(output): name}
    paths = {"network": str(network), "output": str(output)}
    try:
        await service.errands.run(order("export", names, format=format, choice=choice, **paths))
    except Exception:
        await clean_up()
        raise
    return FileResponse(output, media_type=media_type, filename=name, background=clean_up)


@router.get("/jobs/{id}/report", response_class=FileResponse)
async def report(entry: FinishedJob, service: Served, save: bool = False) -> Any:
    """Give the page that `pymcp report` writes."""
    network = service.store.folder(entry) / NETWORK
    page = network.with_name(f"report-{__version__}.html")
    if not page.exists():
        names = {str(network): NETWORK, str(page): "the report"}
        paths = {"network": str(network), "output": str(page)}
        await service.errands.run(order("report", names, title=entry.files[EXPRESSION], **paths))
    name = f"report-{entry.id}.html" if save else None
    return FileResponse(page, headers={"Content-Security-Policy": REPORT_POLICY}, filename=name)


@router.get("/form")
def form(service: Served, caller: Caller) -> dict[str, Any]:
    """Describe the methods with their options, the formats, and this service's limits."""
    settings = service.settings
    share = service.scheduler.share
    limits = {
        "Upload": size_text(parse_size(settings.max_upload)),
        "Unpacked": size_text(parse_size(settings.max_unpacked)),
        "Waiting jobs": f"{settings.max_queue:,}",
        "Run time": time_text(share.seconds),
        "Memory": size_text(share.memory),
        "Threads": str(share.threads),
    }
    return {
        "member": caller.name,
        "mail_to": caller.address if settings.smtp else None,
        "methods": describe_methods(),
        "formats": _FORMATS,
        "limits": limits,
        "max_upload": parse_size(settings.max_upload),
    }


@router.get("/example", dependencies=[Depends(_caller)])
async def example(service: Served) -> dict[str, str]:
    """Give the text of simulated files to try the service with, by field."""
    if not service.example:
        service.example, _ = await service.errands.run(order("example"))
    return service.example
