"""Routes for sightings, people, learning and the audit log."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from gaitcore.serve import schemas
from gaitcore.serve.schemas import Actor, Id, Limit, Name, TheSite
from gaitcore.site import Sighting
from gaitcore.site.learning import Progress
from gaitcore.site.people import profiles
from gaitcore.site.pictures import cycle_strip, main_segment
from gaitcore.site.site import Review

router = APIRouter()
PNG, JPEG = "image/png", "image/jpeg"


@router.get("/sightings", tags=["sightings"])
def sightings(
    site: TheSite,
    limit: Limit = 100,
    before: Annotated[Id | None, Query(description="An id, for the next page.")] = None,
    until: Annotated[datetime | None, Query(description="UTC, unless it has an offset.")] = None,
    camera: str | None = None,
    name: Name | None = None,
    unknown: bool | None = None,
    reviewed: bool | None = None,
) -> schemas.SightingList:
    """One for each ended track with a walk, newest first."""
    found = site.sightings.latest(
        limit, before=before, until=until, camera=camera, name=name, unknown=unknown, reviewed=reviewed
    )
    return schemas.SightingList(sightings=found)


@router.get("/sightings/{id}", tags=["sightings"])
def sighting(site: TheSite, id: Id) -> Sighting:
    """One sighting."""
    return site.sightings.get(id)


@router.delete("/sightings/{id}", tags=["sightings"], status_code=204)
def erase_sighting(site: TheSite, actor: Actor, id: Id) -> None:
    """Erase a sighting. If its walk was enrolled, that stays in the gallery."""
    site.erase([id], actor)


@router.get(
    "/sightings/{id}/picture", tags=["sightings"], response_class=Response, responses=schemas.binary(JPEG)
)
def sighting_picture(site: TheSite, id: Id) -> Response:
    """A small picture of the person."""
    return Response(site.sightings.picture(id), media_type=JPEG)


@router.get(
    "/sightings/{id}/silhouettes", tags=["sightings"], response_class=Response, responses=schemas.binary(PNG)
)
def sighting_silhouettes(site: TheSite, id: Id) -> Response:
    """One gait cycle, as 16 silhouettes of 64 × 64 side by side."""
    return Response(cycle_strip(main_segment([site.sightings.walk(id)])), media_type=PNG)


@router.post("/labels", tags=["sightings"])
def label(site: TheSite, actor: Actor, body: schemas.Label) -> Review:
    """Confirm or correct sightings. The gallery does not change."""
    return site.label(body.ids, body.name, actor)


@router.get("/unknowns", tags=["sightings"])
def unknowns(site: TheSite) -> schemas.Groups:
    """The latest unknown sightings that await review, grouped by who they seem to be, largest first."""
    return schemas.Groups(groups=site.unknowns())


@router.get("/people", tags=["people"])
def people(
    site: TheSite, limit: Limit = 1000, offset: Annotated[int, Query(ge=0)] = 0, search: str = ""
) -> schemas.People:
    """Enrolled people by name, with their walks and the views that they lack."""
    names = [name for name in site.gallery.names if search.casefold() in name.casefold()]
    return schemas.People(people=profiles(site.gallery, names[offset : offset + limit]), total=len(names))


@router.post("/people", tags=["people"])
def enrol(site: TheSite, actor: Actor, body: schemas.Enrol) -> Review:
    """Add the walks of sightings to a person, who may be new."""
    return site.enroll(body.ids, body.name, actor, body.force)


@router.delete("/people", tags=["people"])
def remove(site: TheSite, actor: Actor, name: Name, walk: Id | None = None) -> schemas.Removed:
    """Erase a person and their sightings, or one of their walks."""
    return schemas.Removed(removed=site.remove(name, walk, actor))


@router.get("/people/silhouettes", tags=["people"], response_class=Response, responses=schemas.binary(PNG))
def person_silhouettes(
    site: TheSite, name: Name, view: Annotated[float, Query(ge=0, le=180)] = 90
) -> Response:
    """One gait cycle of an enrolled person, from the view that is nearest to this one."""
    return Response(cycle_strip(main_segment(site.gallery.walks(name), view)), media_type=PNG)


@router.get("/learning", tags=["learning"])
def learning(site: TheSite) -> Progress:
    """Where learning stands, with the scores before and after once it is ready."""
    return site.learning.progress


@router.post("/learning", tags=["learning"], status_code=202)
def start_learning(site: TheSite, actor: Actor) -> Progress:
    """Adapt the model to this site's walks, in the background. Nothing changes until it is applied."""
    return site.learning.start(actor)


@router.delete("/learning", tags=["learning"])
def discard_learning(site: TheSite) -> Progress:
    """Stop learning, and drop what was learnt."""
    return site.learning.discard()


@router.post("/learning/apply", tags=["learning"])
def apply_learning(site: TheSite, actor: Actor) -> Progress:
    """Migrate the gallery to the learnt model."""
    return site.learning.apply(actor)


@router.get("/audit", tags=["audit"])
def audit(site: TheSite, limit: Limit = 100, before: Id | None = None) -> schemas.Audit:
    """Who enrolled, confirmed or erased what, newest first."""
    return schemas.Audit(entries=site.sightings.audit_log(limit, before))
