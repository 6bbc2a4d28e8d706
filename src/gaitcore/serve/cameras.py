"""Routes for the cameras: their health, their live view, and their ignored regions."""

import base64
import os
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from gaitcore.base.errors import GaitError
from gaitcore.io.frames import Frame
from gaitcore.pipeline.annotation import NAMED, UNNAMED, draw_box
from gaitcore.serve import schemas
from gaitcore.serve.schemas import Actor, TheSite
from gaitcore.site import Watcher
from gaitcore.site.pictures import jpeg
from gaitcore.site.sightings import NotFoundError

router = APIRouter(tags=["cameras"])
Width = Annotated[int, Query(ge=16, le=4096, description="The picture is shrunk to this many pixels.")]


@router.get("/health", openapi_extra={"security": [{}]})
def health(site: TheSite, request: Request) -> schemas.Health:
    """How each camera, the storage and the broker are doing."""
    cameras, error = [one.health for one in site.cameras.values()], site.storage_error
    count = size = None
    try:
        count, size = site.sightings.usage()
    except GaitError as failure:
        error = str(failure)
    limits = {"keep_days": site.sightings.keep_days, "max_mb": site.sightings.max_mb}
    storage = schemas.Storage(
        sightings=count, bytes=size, waiting=site.waiting, lost=site.lost, error=error, **limits
    )
    broker = request.app.state.broker
    down = any(one.state in ("offline", "failed") for one in cameras) or (broker and not broker.connected)
    return schemas.Health(
        status="degraded" if error or down else "ok",
        cameras=cameras,
        storage=storage,
        mqtt="off" if broker is None else "connected" if broker.connected else "disconnected",
    )


@router.get("/cameras")
def cameras(site: TheSite) -> schemas.Cameras:
    """Every camera, with its health."""
    return schemas.Cameras(cameras=[one.health for one in site.cameras.values()])


@router.get("/cameras/{camera}/view")
def view(site: TheSite, camera: str, width: Width = 640) -> schemas.View:
    """The latest frame, and the box and the name of everyone in it."""
    watcher = site.camera(camera)
    frame = _latest(watcher)
    people = [schemas.InView(track=track, name=name, box=list(box)) for track, name, box in watcher.in_view]
    picture = base64.b64encode(jpeg(frame.bgr(), width)).decode()
    return schemas.View(size=list(frame.size), people=people, picture=picture)


@router.get("/cameras/{camera}/picture", response_class=Response, responses=schemas.binary("image/jpeg"))
def camera_picture(site: TheSite, camera: str, width: Width = 1280) -> Response:
    """The latest frame, with boxes and names drawn on it."""
    watcher = site.camera(camera)
    image = _latest(watcher).bgr().copy()
    for _, name, box in watcher.in_view:
        draw_box(image, np.array(box), name or "unknown", NAMED if name else UNNAMED)
    return Response(jpeg(image, width), media_type="image/jpeg")


@router.get("/cameras/{camera}/regions")
def regions(site: TheSite, camera: str) -> schemas.CameraRegions:
    """The regions in which nobody is tracked."""
    watcher = site.camera(camera)
    fixed = [one for one in watcher.settings.ignored if not isinstance(one, str | os.PathLike)]
    return schemas.CameraRegions.model_validate({"polygons": watcher.regions, "fixed": fixed})


@router.put("/cameras/{camera}/regions")
def set_regions(site: TheSite, actor: Actor, camera: str, body: schemas.Regions) -> schemas.CameraRegions:
    """Replace the drawn regions. The camera starts again with them."""
    site.ignore(camera, body.polygons, actor)
    return regions(site, camera)


def _latest(watcher: Watcher) -> Frame:
    if watcher.latest is None:
        raise NotFoundError(f"{watcher.settings.name} has given no picture yet")
    return watcher.latest
