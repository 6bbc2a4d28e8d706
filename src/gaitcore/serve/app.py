"""The ASGI application: the page, and the API behind its guard."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

import gaitcore
from gaitcore.base.errors import GaitError, RefusedWalkError
from gaitcore.gallery.sightings_file import beside
from gaitcore.io.bundles import remove_stale_drafts
from gaitcore.io.files import FileError
from gaitcore.serve import cameras, events, page, review, uploads
from gaitcore.serve.guard import Guard, is_loopback, refusal
from gaitcore.serve.schemas import Problem
from gaitcore.serve.settings import Settings, complaint
from gaitcore.site import Site
from gaitcore.site.learning import BusyError

# The first kind that fits gives the status. No request names a file, so a FileError is the service's own.
STATUSES = (
    (LookupError, 404),
    (RefusedWalkError | BusyError, 409),
    (FileError | OSError, 507),
    (GaitError, 422),
)
PROBLEMS = {
    400: "The body is not JSON.",
    401: "No token, or a wrong one.",
    403: "A foreign Host or Origin.",
    404: "No such sighting, person, camera or picture.",
    408: "The clip came too slowly.",
    409: "The walk was refused, or the step does not fit now.",
    413: "Over a limit.",
    415: "The clip was sent as a form.",
    422: "Bad input.",
    429: "Too many at once.",
    507: "The disk is full, or a file is damaged.",
}


def create_app(site: Site, token: str, settings: Settings | None = None) -> FastAPI:
    """Make the ASGI application.

    Parameters
    ----------
    site
        The caller starts and closes it.
    token
        Requests must bear it.
    settings
        For the allowed hosts and the limits on uploads.

    Returns
    -------
    FastAPI

    Raises
    ------
    GaitError
        If the token is not printable ASCII.

    Examples
    --------
    >>> with gaitcore.Gallery("people.db") as gallery, Site(gallery) as site:
    ...     "/api/sightings" in create_app(site, "a long secret").openapi()["paths"]
    True
    """
    settings = settings or Settings()
    if not (token and token.isascii() and token.isprintable() and token == token.strip()):
        raise GaitError("the token must be printable ASCII with no outer spaces; set another, or none")
    app = FastAPI(
        title="gaitcore",
        version=gaitcore.__version__,
        docs_url=None,  # both viewers load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    assert site.gallery.path
    state, folder = app.state, beside(site.gallery.path, "uploads")
    remove_stale_drafts(folder)
    state.site, state.settings, state.upload_folder, state.broker = site, settings, folder, None
    state.streams, state.uploads, state.closing = 0, 0, False
    for module in cameras, review, events, uploads:
        app.include_router(
            module.router,
            prefix="/api",
            dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the description; `Guard` checks it
            responses={status: {"model": Problem, "description": text} for status, text in PROBLEMS.items()},
        )
    app.get("/", include_in_schema=False)(lambda: page.response())
    for kind in GaitError, OSError, RequestValidationError:
        app.add_exception_handler(kind, _problem)
    app.add_middleware(Guard, token=token, hosts=settings.allowed_hosts, loopback=is_loopback(settings.host))
    return app


async def _problem(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refusal(422, complaint(error.errors()))
    return refusal(next(status for kind, status in STATUSES if isinstance(error, kind)), str(error))
