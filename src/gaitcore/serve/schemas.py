"""The bodies and parameters of the HTTP API, where they are not the library's own dataclasses."""

from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import Depends, Header, Request
from pydantic import BaseModel, ConfigDict, Field

from gaitcore.gallery import Candidate
from gaitcore.gallery.names import LONGEST_NAME
from gaitcore.site import AuditEntry, CameraHealth, Sighting, Site
from gaitcore.site.people import Profile
from gaitcore.site.site import GROUPED

Id = Annotated[int, Field(ge=1, le=2**53)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=GROUPED)]
Limit = Annotated[int, Field(ge=1, le=1000)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Corner = Annotated[list[Annotated[float, Field(ge=-1e5, le=1e5)]], Field(min_length=2, max_length=2)]
Polygons = Annotated[list[Annotated[list[Corner], Field(min_length=3, max_length=100)]], Field(max_length=50)]


async def _site(request: Request) -> Site:
    return request.app.state.site


async def _actor(
    request: Request,
    x_gaitcore_user: Annotated[
        str, Header(max_length=600, description="Who acts, percent-encoded, for the audit log.")
    ] = "",
) -> str:
    name = "".join(filter(str.isprintable, unquote(x_gaitcore_user))).strip()[:100]
    return f"{name or 'token holder'} at {request.client.host if request.client else 'this machine'}"


TheSite = Annotated[Site, Depends(_site)]
Actor = Annotated[str, Depends(_actor)]


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI description of an answer that is not JSON."""
    return {200: {"content": {media_type: {}}}}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Label(Body):
    ids: Ids
    name: Name | None = Field(description="An enrolled person, or null for a stranger.")


class Enrol(Body):
    ids: Ids
    name: Name
    force: bool = Field(False, description="Take walks that are poor, or plainly someone else's.")


class Regions(Body):
    polygons: Polygons = Field(description="Each a list of [x, y] in the camera's pixels.")


class Problem(BaseModel):
    detail: str


class Storage(BaseModel):
    sightings: int | None
    bytes: int | None
    keep_days: float
    max_mb: float
    waiting: int
    lost: int
    error: str | None


class Health(BaseModel):
    """Without the token it has only the status, which is then always "ok"."""

    status: Literal["ok", "degraded"]
    cameras: list[CameraHealth] = []
    storage: Storage | None = None
    mqtt: Literal["off", "connected", "disconnected"] = "off"


class Cameras(BaseModel):
    cameras: list[CameraHealth]


class InView(BaseModel):
    track: int
    name: str | None
    box: list[float]


class View(BaseModel):
    size: list[int] = Field(description="The camera's width and height, in whose pixels boxes are.")
    people: list[InView]
    picture: str = Field(description="A JPEG file in Base64.")


class CameraRegions(BaseModel):
    polygons: list[list[list[float]]]
    fixed: list[list[list[float]]] = Field(description="Those of the camera's settings.")


class SightingList(BaseModel):
    sightings: list[Sighting]


class Groups(BaseModel):
    groups: list[list[Sighting]]


class People(BaseModel):
    people: list[Profile]
    total: int


class Removed(BaseModel):
    removed: int


class Audit(BaseModel):
    entries: list[AuditEntry]


class Identified(BaseModel):
    track: int | None
    name: str | None
    candidates: list[Candidate]
    false_accept: float
    quality: float
    reason: str | None


class Clip(BaseModel):
    walks: list[Identified]
