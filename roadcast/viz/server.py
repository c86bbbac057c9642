"""Serves the app on loopback, and keeps the page from asking any other server for anything."""

import contextlib
import gc
import os
import socket
import webbrowser
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

from roadcast.base.collector import collection_paused
from roadcast.base.errors import InputError, MissingExtra
from roadcast.viz.subject import Subject
from roadcast.viz.tab import Worker

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

HOST = "127.0.0.1"
USUAL_PORT = 8765
_OWN_NAMES = ("localhost", HOST)
_POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"
_SOLARA = {
    "SOLARA_APP": "roadcast.viz.page",
    "SOLARA_MODE": "production",  # in any other it checks its version with its makers
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "False",
    "SOLARA_ASSETS_PROXY": "True",
    "SOLARA_KERNEL_CULL_TIMEOUT": "5s",  # for a tab that vanishes without saying so
    "SOLARA_THEME_VARIANT": "dark",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "False",
    "SOLARA_THEME_TITLE": "roadcast",
}


def serve(subject: Subject, port: int | None, browser: bool) -> None:
    """Until interrupted. Without a port it takes the usual one, or any that is free."""
    with _listen(port) as listener, contextlib.closing(Worker()) as worker:
        worker.open(subject)  # it loads while this process imports the web server
        os.environ.update(_SOLARA)
        try:
            import uvicorn

            app = _application(subject, worker)
        except ImportError as error:
            raise MissingExtra("viz", error) from None
        worker.wait_until_accepted()
        url = f"http://localhost:{listener.getsockname()[1]}"
        print(f"roadcast is at {url} (Ctrl-C ends it)", flush=True)
        if browser:
            webbrowser.open(url)
        options: dict[str, Any] = {"ws_per_message_deflate": False, "timeout_graceful_shutdown": 2, "loop": "asyncio"}
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning", **options)).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(f"cannot serve on port {port}: {os.strerror(error.errno or 0)}") from None


@collection_paused()
def _application(subject: Subject, worker: Worker) -> "ASGIApp":
    from solara.server import settings, starlette
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    from roadcast.viz import page

    gc.freeze()  # all that is there by now stays as long as the server
    page.offer(subject, worker)
    # Solara's own route would fetch a file that it lacks from the internet.
    starlette.app.routes.insert(0, Mount("/_solara/cdn", StaticFiles(directory=settings.assets.proxy_cache_dir)))
    return _own_pages_only(starlette.app)


def _own_pages_only(app: "ASGIApp") -> "ASGIApp":
    """Any web site can make a browser call loopback, so calls must name this server and come from its page."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse

    def is_own(headers: Headers) -> bool:
        host = headers.get("host", "")
        return host.partition(":")[0] in _OWN_NAMES and headers.get("origin") in (None, f"http://{host}")

    async def guarded(scope: "Scope", receive: "Receive", send: "Send") -> None:
        async def send_with_policy(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"content-security-policy", _POLICY)]
            await send(message)

        if scope["type"] == "lifespan" or is_own(Headers(scope=scope)):
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("roadcast answers only its own page on localhost", 403)(scope, receive, send)

    return guarded
