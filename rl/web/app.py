"""The server: the page, and three JSON routes."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ..errors import FlipqError
from .views import Json, Views

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 4096
POLICY = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
}


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    transcript: str
    player: StrictInt = 0  # an index into the players named at start-up, never a name


def create_app(views: Views, hosts: Sequence[str]) -> Starlette:
    """`hosts` are the names that requests may use, which shuts out other sites' DNS tricks."""

    async def page(request: Request) -> Response:
        return FileResponse(STATIC / "index.html", headers=POLICY)

    async def setup(request: Request) -> Response:
        return JSONResponse(views.setup())

    return Starlette(
        routes=[
            Route("/", page),
            Route("/api/setup", setup),
            Route(
                "/api/line",
                _answering(lambda asked: views.line(asked.transcript)),
                methods=["POST"],
            ),
            Route(
                "/api/reply",
                _answering(lambda asked: views.reply(asked.transcript, asked.player)),
                methods=["POST"],
            ),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts)],
        max_body_size=MAX_BODY_BYTES,
    )


def _answering(answer: Callable[[Question], Json]) -> Callable[[Request], Awaitable[Response]]:
    """Answers run on the event loop, one at a time: players are not safe to share among threads."""

    async def endpoint(request: Request) -> Response:
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return JSONResponse({"error": "Send application/json."}, 415)
        try:
            return JSONResponse(answer(Question.model_validate_json(await request.body())))
        except ValidationError:
            return JSONResponse({"error": "Send a transcript, and a player's number."}, 400)
        except FlipqError as error:
            return JSONResponse({"error": str(error)}, 400)

    return endpoint
