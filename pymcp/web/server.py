"""Putting the service together, and starting it."""

import gc
import ipaddress
import os
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from filelock import FileLock, Timeout
from submitit.slurm.slurm import SlurmExecutor

from pymcp.messages import InputError, counted, log, size_text
from pymcp.version import __version__
from pymcp.web.access import OwnPagesOnly
from pymcp.web.errands import Errands
from pymcp.web.mail import Mailer
from pymcp.web.members import Member, check_address, read_members
from pymcp.web.routes import Service, router
from pymcp.web.scheduler import Scheduler, find_gpus
from pymcp.web.settings import Serving
from pymcp.web.shares import share_of
from pymcp.web.store import Store

Loop = Callable[[threading.Event], None]  # It runs until the event is set.
_PACKAGE = Path(__file__).parents[1]


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    cause = str(error)
    if isinstance(error, RequestValidationError):
        cause = "; ".join(f"`{each['loc'][-1]}`: {each['msg']}" for each in error.errors())
    return JSONResponse({"detail": cause}, 422)


async def _admit_failure(request: Request, error: Any) -> JSONResponse:
    log.error(f"Can't answer a request: {error}")
    return JSONResponse({"detail": f"the service can't use its disk: {error.strerror}"}, 507)


def _make_app(service: Service, loops: list[Loop], url: str, is_loopback: bool) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stopping = threading.Event()
        threads = [threading.Thread(target=loop, args=[stopping], daemon=True) for loop in loops]
        for thread in threads:
            thread.start()
        # So that no request waits for routes to be set up, or for a long collection of garbage.
        app.openapi()
        gc.freeze()
        yield
        stopping.set()
        for thread in threads:
            thread.join(5)

    # FastAPI's pages of documentation would fetch their scripts from other sites.
    app = FastAPI(
        title="pymcp", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.service = service
    app.add_middleware(OwnPagesOnly, url=url, is_loopback=is_loopback)
    app.add_exception_handler(InputError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(OSError, _admit_failure)
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=_PACKAGE / "web/static"))
    app.add_route("/", lambda _: FileResponse(_PACKAGE / "web/static/index.html"))
    app.add_route("/base.css", lambda _: FileResponse(_PACKAGE / "explorer/base.css"))
    return app


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"can't listen on {host}, port {port}: {error.strerror}; choose another `port`"
        ) from error
    # Connections inherit this. Without it, each small answer would be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _take_folder(root: Path) -> FileLock:
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(root / "server.lock")
        lock.acquire(timeout=1)
    except Timeout as error:
        raise InputError(f"another service is using {root}; choose another `data`") from error
    except OSError as error:
        raise InputError(f"can't keep jobs in {root}: {error.strerror}") from error
    return lock


def _mailer(settings: Serving, url: str) -> Mailer | None:
    user = os.environ.pop("PYMCP_SMTP_USER", "")
    password = os.environ.pop("PYMCP_SMTP_PASSWORD", "")
    if settings.smtp is None:
        return None
    addresses = [each for each in (settings.mail_from, settings.mail_to) if each is not None]
    for address in addresses:
        check_address(address)
    return Mailer(settings.smtp, addresses[0], (user, password) if user else None, url)


def serve(settings: Serving) -> None:
    # Secrets leave the environment, which jobs inherit and SLURM stores.
    chosen_token = os.environ.pop("PYMCP_TOKEN", "").strip()
    own = Member("", chosen_token or secrets.token_urlsafe(32), settings.mail_to)
    members = read_members(settings.members, own)
    if settings.slurm and SlurmExecutor.affinity() < 0:
        raise InputError("`slurm` needs SLURM's commands, such as sbatch and srun, on the PATH")
    if settings.url is not None and not settings.url.startswith(("http://", "https://")):
        raise InputError("`url` must start with https:// or http://")
    listener = _listen(settings.host, settings.port)
    url = (settings.url or _url_of(listener)).rstrip("/")
    mailer = _mailer(settings, url)
    root = Path(settings.data).expanduser().resolve()
    lock = _take_folder(root)

    store = Store(root)
    share = share_of(settings)
    errands = Errands(store, share)
    scheduler = Scheduler(store, settings, share, find_gpus(settings, errands))
    loops: list[Loop] = [scheduler.serve]
    if mailer is not None:
        loops.append(partial(mailer.serve, store, members))
    is_loopback = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    app = _make_app(Service(settings, members, store, errands, scheduler), loops, url, is_loopback)

    place = "on SLURM" if settings.slurm else f"with {counted(len(scheduler.gpus), 'GPU')}"
    log.info(
        f"Jobs are kept in {root}, and run {share.n_jobs} at once {place}, each with "
        f"{counted(share.threads, 'thread')} and {size_text(share.memory)}"
    )
    if not is_loopback:
        log.warning("Tokens and data cross the network unencrypted, unless a proxy adds HTTPS")
    print(f"Open {url}/" + ("" if chosen_token else f"#token={own.token}"), flush=True)
    # The log of requests would hold the keys of links.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([listener])
    lock.release()
