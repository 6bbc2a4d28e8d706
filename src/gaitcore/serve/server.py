"""`serve`: run a site and its HTTP server until a signal comes."""

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from types import FrameType
from typing import Any

import uvicorn

from gaitcore.base.errors import GaitError
from gaitcore.gallery import Gallery
from gaitcore.gallery.sightings_file import beside
from gaitcore.io.bundles import write_private
from gaitcore.io.files import read_bytes
from gaitcore.serve.app import create_app
from gaitcore.serve.guard import is_loopback
from gaitcore.serve.mqtt import Broker
from gaitcore.serve.settings import Settings
from gaitcore.site import CameraSettings, Site

# Off loopback, a shorter token could be guessed.
SHORTEST_TOKEN = 16
CONNECTIONS = 256

log = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again, before the open tracks could be stored.
        app: Any = self.config.app
        self.force_exit, self.should_exit, app.state.closing = self.should_exit, True, True


def serve(
    gallery: Gallery,
    cameras: Iterable[CameraSettings],
    settings: Settings | None = None,
    token: str | None = None,
    on_ready: Callable[[str, str | None], None] = lambda url, made: None,
) -> None:
    """Watch `cameras` and answer requests, until SIGINT or SIGTERM.

    Parameters
    ----------
    gallery : Gallery
        One that has a file.
    cameras : iterable of CameraSettings
    settings : Settings, optional
    token : str, optional
        By default GAITCORE_TOKEN, or else one that is made once and kept in the private file GALLERY.token.
    on_ready : callable
        Gets the page's URL once it listens, and the token if it is that file's.

    Raises
    ------
    GaitError
        If a setting is wrong or the port is taken.
    """
    settings = settings or Settings()
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        broker = stack.enter_context(closing(Broker(settings.mqtt))) if settings.mqtt else None
        site = Site(gallery, cameras, keep_days=settings.keep_days, max_mb=settings.max_mb)
        stack.callback(site.close)
        assert gallery.path
        given = token or os.environ.get("GAITCORE_TOKEN", "").strip()
        token = given or _own_token(beside(gallery.path, "token"))
        _check_exposure(settings, token)
        app = create_app(site, token, settings)
        if broker:
            app.state.broker = broker
            site.subscribe(broker.publish)
        config = _config(app, settings)
        host, port = listener.getsockname()[:2]
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        on_ready(f"{'https' if config.is_ssl else 'http'}://{address}/", None if given else token)
        site.start()
        Server(config).run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise GaitError(f"cannot listen: {error.strerror}; choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _own_token(path: Path) -> str:
    if not path.exists():
        write_private(path, f"{secrets.token_urlsafe(24)}\n".encode())
    log.info("the token is in %s", path)
    return read_bytes(path).decode("latin1").strip()


def _check_exposure(settings: Settings, token: str) -> None:
    if is_loopback(settings.host):
        return
    if len(token) < SHORTEST_TOKEN:
        raise GaitError(
            f"off loopback, the token needs {SHORTEST_TOKEN} characters; set a longer one, or none"
        )
    if not settings.certificate:
        log.warning("the token and the pictures cross the network unencrypted; set a certificate and its key")


def _config(app: Any, settings: Settings) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.key,
        limit_concurrency=CONNECTIONS,
        timeout_graceful_shutdown=3,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        # A URL can hold a person's name, which could not be erased from a log.
        access_log=False,
        log_config=None,
        log_level="warning",
    )
    try:
        config.load()
    except (OSError, AssertionError) as error:
        raise GaitError(
            f"cannot use the certificate and its key ({error}); give both, as PEM files"
        ) from None
    return config
