"""Identify a clip that is sent as a request's body, within limits on its size, time and number."""

import asyncio
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from gaitcore.base.errors import GaitError
from gaitcore.base.limits import LimitError
from gaitcore.io.bundles import private_draft
from gaitcore.serve import schemas
from gaitcore.serve.schemas import TheSite
from gaitcore.serve.settings import Settings
from gaitcore.site.clips import read_clip

router = APIRouter(tags=["clips"])
BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@router.post("/identify", openapi_extra={"requestBody": BODY})
async def identify(site: TheSite, request: Request) -> schemas.Clip:
    """Name everyone in a video, which is the whole body. Nothing of it is kept."""
    state, settings = request.app.state, request.app.state.settings
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the video itself as the body, as `curl --data-binary @clip.mp4` does")
    _check_size(int(request.headers.get("content-length", 0)), settings)
    if state.uploads >= settings.uploads:
        raise HTTPException(429, f"only {settings.uploads} clips are read at once", {"Retry-After": "5"})
    state.uploads += 1
    try:
        # A folder of its own, since a recording is read with the `background.*` beside it.
        state.upload_folder.mkdir(0o700, exist_ok=True)
        with private_draft(state.upload_folder / "clip") as path:
            await _receive(request, path, settings)
            try:
                walks = await run_in_threadpool(read_clip, path, settings.upload_s)
            except GaitError as error:
                raise HTTPException(413 if isinstance(error, LimitError) else 422, str(error)) from None
    finally:
        state.uploads -= 1
    matches = await run_in_threadpool(site.gallery.identify_many, walks)
    return schemas.Clip(
        walks=[
            schemas.Identified(track=walk.track, quality=walk.quality, **vars(match))
            for walk, match in zip(walks, matches, strict=True)
        ]
    )


async def _receive(request: Request, path: Path, settings: Settings) -> None:
    try:
        async with asyncio.timeout(settings.upload_s):
            with path.open("r+b") as file:
                async for chunk in request.stream():
                    _check_size(file.tell() + len(chunk), settings)
                    await run_in_threadpool(file.write, chunk)
    except TimeoutError, ClientDisconnect:
        raise HTTPException(408, f"the clip did not arrive whole within {settings.upload_s:g} s") from None
    except OSError as error:
        raise HTTPException(507, f"the clip cannot be stored: {error.strerror}") from None


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.upload_mb * 1e6:
        raise HTTPException(413, f"the clip is over the limit of {settings.upload_mb:g} MB; cut it in parts")
