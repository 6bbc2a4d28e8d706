"""Sightings to store, and a site's server on a loopback port."""

import socket
import threading
import time
from contextlib import contextmanager

import httpx
import numpy as np
import uvicorn
from walks import walk_of

from gaitcore import Event, Gallery
from gaitcore.serve import Settings, create_app

TOKEN = "a-token-for-the-tests"


def enrolled(path, *people):
    """A gallery with the built-in model, in which person 1 is "person-1"."""
    gallery = Gallery(path)
    for person in people:
        gallery.enroll(f"person-{person}", walk_of(person), force=True)
    return gallery


def ended(gallery, person, seed=1, **changes):
    """The event at the end of someone's walk, with a picture of seeded noise."""
    walk = changes.pop("walk", None) or walk_of(person, 90, seed)
    match = gallery.identify(walk) if len(gallery) else None
    candidates = tuple(match.candidates) if match else ()
    picture = np.random.default_rng([person, seed]).integers(0, 256, (48, 24, 3), np.uint8)
    name = changes.pop("name", match and match.name)
    return Event("ended", seed, name, 99, 4.0, None, None, None, candidates, walk, picture)


def until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


@contextmanager
def served(site, **settings):
    """Yield a client that bears the token."""
    app = create_app(site, TOKEN, Settings(**settings))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url, headers = f"http://127.0.0.1:{listener.getsockname()[1]}", {"Authorization": f"Bearer {TOKEN}"}
        try:
            with httpx.Client(
                base_url=url, headers=headers, timeout=120, trust_env=False, verify=False
            ) as client:
                client.app = app
                yield client
        finally:
            server.should_exit = app.state.closing = True
            thread.join()
