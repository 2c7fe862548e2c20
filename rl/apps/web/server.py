"""The routes, and the server that listens for them."""

import asyncio
import ipaddress
import json
import mimetypes
import socket
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...records.textfile import MAX_BYTES
from ...roster import common_game, opened
from ...support import FlipqError
from ...support.threads import Task
from .views import ForPlayer, Json, Question, Reviewing, Saving, Views

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 4096
SECONDS_TO_HOLD = 0.4  # after which a request with a ticket is told to ask again
SECONDS_TO_RETURN = 5  # a task is cancelled if its page does not poll again within this time
SWITCH_SECONDS = 0.0005
HUNG_UP = 499
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",  # or a browser could mix the modules of two versions
}
# Python reads these from the Windows registry, where other programs may have stored wrong types.
# Browsers refuse to run a script with the wrong type.
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def serve_players(
    names: Sequence[str], game: str | None, board: int | None, host: str, port: int, seed: int
) -> None:
    """Serve the page until Ctrl-C."""
    rules = common_game(names, game, board)
    with (
        opened(names, rules) as players,
        closing(Views(rules, players, seed)) as views,
        listen(host, port) as listener,
    ):
        views.positions("")  # compile now, not during the first request
        app = create_app(views, allowed_hosts(host, listener))
        name = f"[{host}]" if ":" in host else host
        print(f"Open http://{name}:{listener.getsockname()[1]}/ to play. Ctrl-C stops.", flush=True)
        # At the default interval, a player in plain Python would hold the GIL and delay other
        # requests by 5 ms at each of their kernel calls.
        sys.setswitchinterval(SWITCH_SECONDS)
        Server(app).run([listener])


def create_app(views: Views, hosts: Sequence[str]) -> Starlette:
    """`hosts` are the host names that requests may use, which blocks DNS rebinding attacks."""
    for ending, media_type in TYPES.items():
        mimetypes.add_type(media_type, ending)

    async def page(request: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def setup(request: Request) -> Response:
        return JSONResponse(views.setup)

    async def games(request: Request) -> Response:
        content = await _body(request, "application/octet-stream")
        batches = await run_in_threadpool(views.games, content)
        lines = (json.dumps(batch) + "\n" for batch in batches)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    return Starlette(
        routes=[
            Route("/", page),
            Route("/api/setup", setup),
            _route("positions", Question, views.positions),
            _route("move", ForPlayer, views.move),
            _route("advice", ForPlayer, views.advice),
            _route("review", Reviewing, views.review),
            _route("save", Saving, views.save),
            Route("/api/games", games, methods=["POST"], max_body_size=MAX_BYTES),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=hosts),
            Middleware(_with_headers, HEADERS | {"Flipq-Launch": views.setup["launch"]}),
        ],
        exception_handlers={
            FlipqError: lambda request, error: JSONResponse({"error": str(error)}, 400),
            ClientDisconnect: lambda request, error: Response(status_code=HUNG_UP),
        },
        lifespan=PendingAnswers().lifespan,
        max_body_size=MAX_BODY_BYTES,
    )


class PendingAnswers:
    """Running tasks, keyed by the ticket (a request id) that the page sends with each poll."""

    def __init__(self) -> None:
        self._tasks: dict[str, tuple[Task[Any], asyncio.TimerHandle]] = {}

    def keep(self, ticket: str, task: Task[Any]) -> None:
        self._cancel(ticket)
        expiry = asyncio.get_running_loop().call_later(SECONDS_TO_RETURN, self._cancel, ticket)
        self._tasks[ticket] = task, expiry

    def claim(self, ticket: str) -> Task[Any] | None:
        if ticket not in self._tasks:
            return None
        task, expiry = self._tasks.pop(ticket)
        expiry.cancel()
        return task

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[Json]:
        """Every request can reach these tasks, and they end when the server does."""
        yield {"pending": self}
        for ticket in list(self._tasks):
            self._cancel(ticket)

    def _cancel(self, ticket: str) -> None:
        if task := self.claim(ticket):
            task.cancel()


def _route(name: str, kind: type[Question], answer: Callable[..., Json]) -> Route:
    """`answer` takes the fields of the question as its arguments."""

    async def endpoint(request: Request) -> Response:
        try:
            asked = kind.model_validate_json(await _body(request, "application/json"))
        except ValidationError:
            raise FlipqError(f"Send JSON with the keys {', '.join(kind.model_fields)}.") from None
        return await _answer_in_thread(request, partial(answer, **asked.model_dump()))

    return Route(f"/api/{name}", endpoint, methods=["POST"])


async def _answer_in_thread(request: Request, work: Callable[[], Json]) -> Response:
    """Run `work` in a thread, for as long as the browser waits or keeps polling with its ticket."""
    pending: PendingAnswers = request.state.pending
    ticket = request.headers.get("Flipq-Ticket", "")
    task = pending.claim(ticket) or Task(work)
    answer = asyncio.wrap_future(task.future)
    hang_up = asyncio.ensure_future(request.receive())  # after the body, only a disconnect can come
    await asyncio.wait(
        [answer, hang_up],
        timeout=SECONDS_TO_HOLD if ticket else None,
        return_when=asyncio.FIRST_COMPLETED,
    )
    still_there = hang_up.cancel()
    if answer.done():
        return JSONResponse(answer.result())
    answer.cancel()  # this only stops waiting for the task
    if still_there:
        pending.keep(ticket, task)
        return JSONResponse({}, 202)
    task.cancel()
    raise ClientDisconnect


async def _body(request: Request, media_type: str) -> bytes:
    """A form on another site can post here, but cannot send either type that the routes accept."""
    if request.headers.get("content-type", "").partition(";")[0] != media_type:
        raise HTTPException(415, f"Send {media_type}.")
    return await request.body()


def _with_headers(app: ASGIApp, headers: dict[str, str]) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise FlipqError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    # Connections inherit this. Without it a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allowed_hosts(host: str, listener: socket.socket) -> list[str]:
    """On loopback, a request must use a name for it. Elsewhere, any name may be right."""
    address = listener.getsockname()[0]
    if not ipaddress.ip_address(address).is_loopback:
        return ["*"]
    return [host, address, f"[{address}]", "127.0.0.1", "localhost"]


class Server(uvicorn.Server):
    def __init__(self, app: Starlette) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Close every connection, which cancels their searches. Uvicorn would wait for them."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
