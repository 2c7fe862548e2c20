"""Listening for browsers, and stopping at once when told to."""

import ipaddress
import socket
import sys

import uvicorn
from starlette.applications import Starlette

from ..support.errors import FlipqError

SWITCH_SECONDS = 0.0005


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


def serve(app: Starlette, listener: socket.socket) -> None:
    # At the default interval, a player in plain Python would hold the GIL and delay other requests
    # by 5 ms at each of their kernel calls.
    sys.setswitchinterval(SWITCH_SECONDS)
    Server(app).run([listener])


class Server(uvicorn.Server):
    def __init__(self, app: Starlette) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Close every connection, which cancels their searches. Uvicorn would wait for them."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
