"""A site's events, as server-sent events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import StreamingResponse

from gaitcore.serve import schemas
from gaitcore.serve.schemas import TheSite

STREAMS = 32
# A client that falls this many events behind is disconnected, so that it knows that it has missed some.
BACKLOG = 1000
TICK_S, KEEP_ALIVE_S = 0.5, 10
MEDIA_TYPE = "text/event-stream"

router = APIRouter(tags=["events"])


@router.get("/events", response_class=StreamingResponse, responses=schemas.binary(MEDIA_TYPE))
async def events(site: TheSite, request: Request) -> StreamingResponse:
    """Each event from now on, as a `data:` line of JSON. The stream does not end."""
    state, loop = request.app.state, asyncio.get_running_loop()
    if state.streams >= STREAMS:
        raise HTTPException(429, f"{STREAMS} streams of events are open; close one, or use MQTT")
    queue: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    def put(record: dict[str, Any]) -> None:
        if queue.qsize() <= BACKLOG:
            with suppress(RuntimeError):  # the server has just stopped
                loop.call_soon_threadsafe(queue.put_nowait, record)

    async def lines() -> AsyncIterator[str]:
        unsubscribe = site.subscribe(put)
        state.streams += 1
        try:
            due = 0.0
            while not state.closing and queue.qsize() < BACKLOG:
                if time.monotonic() >= due:
                    due = time.monotonic() + KEEP_ALIVE_S
                    yield ": connected\n\n"
                try:
                    async with asyncio.timeout(TICK_S):
                        record = await queue.get()
                except TimeoutError:
                    continue
                yield f"data: {json.dumps(record)}\n\n"
        finally:
            state.streams -= 1
            unsubscribe()

    return StreamingResponse(lines(), media_type=MEDIA_TYPE, headers={"X-Accel-Buffering": "no"})
