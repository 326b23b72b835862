"""The review page over HTTP.

The token travels in a header and never in a cookie, so no other site can make a browser send it.
"""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from docproc.core.errors import DocprocError, UsageError
from docproc.review.desk import ConflictError
from docproc.review.service import Service
from docproc.review.typed import UnclearValueError

_STATIC = Path(__file__).parent / "static"
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_CALLS = ("setup", "queue", "overview", "document", "page", "read", "check", "save", "cut")
_LARGEST_BODY = 8 * 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

type Endpoint = Callable[[Request], Awaitable[Response]]


def application(service: Service, token: str) -> Starlette:
    files = [Route(f"/{path.name.removesuffix('index.html')}", _file(path)) for path in _STATIC.iterdir()]
    calls = [Route(f"/api/{name}", _call(getattr(service, name), token), methods=["POST"]) for name in _CALLS]
    return Starlette(routes=[*files, *calls])


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host} port {port}: {error.strerror}. --port chooses another.") from None


def serve(app: Starlette, listener: socket.socket) -> None:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off")).run([listener])


def _file(path: Path) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA.get(path.suffix))

    return endpoint


def _call(method: Callable[[Any], object], token: str) -> Endpoint:
    question = next(iter(get_type_hints(method).values()))

    async def endpoint(request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
            return _json({"error": "The token is missing or wrong."}, 401)
        if int(request.headers.get("Content-Length", _LARGEST_BODY)) >= _LARGEST_BODY:
            return _json({"error": "The request is too large."}, 413)
        try:
            return _json(await run_in_threadpool(method, msgspec.json.decode(await request.body(), type=question)))
        except UnclearValueError as error:
            return _json({"error": error.message, "field": error.name, "choices": error.choices}, 400)
        except (UsageError, msgspec.DecodeError) as error:
            return _json({"error": str(error)}, 409 if isinstance(error, ConflictError) else 400)
        except DocprocError as error:
            return _json({"error": str(error)}, 503)

    return endpoint


def _json(answer: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, _HEADERS, "application/json")
